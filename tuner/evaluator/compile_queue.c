#include "tuner/evaluator/compile_queue.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/base/array.h"
#include "tuner/compiler/batch.h"
#include "tuner/evaluator/cache_key.h"
#include "tuner/worker/worker.h"

tsm_status tsm_compile_queue_open(tsm_compile_queue *queue, const tsm_driver *driver,
                                  const tsm_evaluator_options *options, tsm_error *error) {
    int workers = options->jobs > 0 ? options->jobs : tsm_evaluator_default_jobs();
    if (workers > TSM_MAX_WORKERS) workers = TSM_MAX_WORKERS;
    *queue = (tsm_compile_queue){.driver = driver,
                                 .timeout = options->compile_timeout,
                                 .caches_failures = options->cache_failures};
    return tsm_pool_open(&queue->pool, "compile", driver->name, 0, (size_t)workers, 1, error);
}

tsm_status tsm_compile_queue_await(tsm_compile_queue *queue, const tsm_evaluator_options *options,
                                   tsm_error *error) {
    TSM_TRY(tsm_pool_await_greeting(&queue->pool, options->interrupt, error));
    tsm_reader greeting = tsm_reader_of(&queue->pool.greeting);
    queue->version = tsm_get_string(&greeting);
    tsm_error trouble;
    if (tsm_cache_salt(queue->version, &queue->salt, &trouble) != TSM_OK ||
        tsm_cache_open(&queue->cache, &trouble) != TSM_OK) {
        tsm_error_prefix(&trouble, "compiled kernels will not be cached: ");
        tsm_evaluator_warn(options, trouble.message);
    }
    return tsm_reader_status(&greeting, error);
}

static void free_job(tsm_compile_job *job) {
    tsm_job_free(&job->job);
    tsm_arena_free(&job->input.arena);
    tsm_binary_free(&job->binary);
    free(job);
}

void tsm_compile_queue_close(tsm_compile_queue *queue) {
    tsm_pool_close(&queue->pool);
    tsm_cache_close(&queue->cache);
    for (size_t i = 0; i < queue->count; i++) free_job(queue->jobs[i]);
    free(queue->jobs);
    *queue = (tsm_compile_queue){0};
}

static tsm_status read_reply(tsm_compile_job *job, tsm_error *error) {
    tsm_reader reader = tsm_reader_of(&job->job.reply);
    tsm_get_binary(&reader, &job->binary);
    TSM_GET(&reader, job->seconds);
    job->verdict = job->binary.compiled ? TSM_TRIAL_OK : TSM_TRIAL_COMPILE_FAILED;
    return tsm_reader_status(&reader, error);
}

/* A job borrows from its spec, so only those who keep that spec alive may share it. */
static tsm_compile_job *find_equal(const tsm_compile_queue *queue, const tsm_compile_job *wanted) {
    for (size_t i = 0; i < queue->count; i++) {
        tsm_compile_job *job = queue->jobs[i];
        if (tsm_hash_equal(job->key, wanted->key) && job->input.spec == wanted->input.spec)
            return job;
    }
    return NULL;
}

bool tsm_compile_queue_recall(const tsm_compile_queue *queue, tsm_compile_job *job) {
    const bool found =
        tsm_cache_get(&queue->cache, job->key, &job->job.reply) && read_reply(job, NULL) == TSM_OK;
    tsm_text_free(&job->job.reply);
    return found;
}

static void start(tsm_compile_queue *queue, tsm_compile_job *job, bool trust_failure) {
    job->cached = tsm_compile_queue_recall(queue, job) && (job->binary.compiled || trust_failure);
    if (job->cached) {
        queue->cache_hits++;
        job->ended = true;
        return;
    }
    tsm_binary_free(&job->binary);
    tsm_put_compile_request(&job->job.request, &job->input.request);
    job->job.timeout = queue->timeout;
    job->job.group = tsm_batch_group(&job->input.request);
    tsm_pool_submit(&queue->pool, &job->job);
}

tsm_status tsm_compile_queue_submit(tsm_compile_queue *queue, tsm_compile_input *input,
                                    bool trust_failure, tsm_compile_job **result,
                                    tsm_error *error) {
    tsm_compile_job *job = calloc(1, sizeof *job);
    if (!job) {
        tsm_arena_free(&input->arena);
        return tsm_fail_memory(error);
    }
    job->input = *input;
    if (tsm_cache_key(queue->salt, input, &job->key, error) != TSM_OK ||
        !TSM_RESERVE(queue->jobs, queue->capacity, queue->count + 1)) {
        free_job(job);
        return tsm_fail_memory(error);
    }
    tsm_compile_job *equal = find_equal(queue, job);
    if (equal) {
        free_job(job);
        job = equal;
        queue->cache_hits++;
    } else {
        queue->jobs[queue->count++] = job;
        start(queue, job, trust_failure);
    }
    job->holders++;
    *result = job;
    return TSM_OK;
}

static tsm_status accept_reply(tsm_compile_queue *queue, tsm_compile_job *job, tsm_error *error) {
    TSM_TRY(read_reply(job, error));
    const char *changed = job->input.spec ? tsm_spec_changed_file(job->input.spec) : NULL;
    if (changed)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s changed during the run; run it again", changed);
    const tsm_toolchain *toolchain = tsm_toolchain_of(queue->driver);
    const double fitting = toolchain->unit_seconds / fmax(job->seconds, 1e-3);
    queue->pool.burst = fitting < 2 ? 0 : (size_t)fmin(fitting, TSM_MAX_SHARING);
    queue->compiled++;
    queue->cpu_seconds += job->seconds;
    /* A failure may be the machine's, such as a missing system header, and be mended. */
    if (job->binary.compiled || queue->caches_failures)
        tsm_cache_put(&queue->cache, job->key, &job->job.reply);
    return TSM_OK;
}

static void finish(tsm_compile_queue *queue, tsm_compile_job *job) {
    const tsm_job_state state = job->job.state;
    if (state == TSM_JOB_ANSWERED) {
        accept_reply(queue, job, &job->failure);
    } else if (state == TSM_JOB_FAILED) {
        job->failure = job->job.cause;
    } else {
        const bool crashed = state == TSM_JOB_CRASHED;
        job->verdict = crashed ? TSM_TRIAL_COMPILE_FAILED : TSM_TRIAL_TIMEOUT;
        tsm_text_format(&job->binary.log, "%s %s while compiling for %s: %s", queue->version,
                        crashed ? "crashed" : "hung", job->input.request.target,
                        job->job.cause.message);
    }
    job->ended = true;
    tsm_job_free(&job->job);
}

void tsm_compile_queue_collect(tsm_compile_queue *queue) {
    for (size_t i = 0; i < queue->count; i++) {
        tsm_compile_job *job = queue->jobs[i];
        if (!job->ended && job->job.state != TSM_JOB_PENDING) finish(queue, job);
    }
}

void tsm_compile_job_copy_binary(const tsm_compile_job *job, tsm_binary *binary) {
    tsm_text message = {0};
    tsm_put_binary(&message, &job->binary);
    tsm_reader reader = tsm_reader_of(&message);
    tsm_get_binary(&reader, binary);
    tsm_text_free(&message);
}

void tsm_compile_job_release(tsm_compile_job *job) {
    if (job) job->holders--;
}

void tsm_compile_queue_prune(tsm_compile_queue *queue) {
    for (size_t i = 0; i < queue->count; i++)
        queue->jobs[i]->job.cancelled = !queue->jobs[i]->holders;
    tsm_pool_drop_cancelled(&queue->pool, 0);
    size_t kept = 0;
    for (size_t i = 0; i < queue->count; i++) {
        if (queue->jobs[i]->holders)
            queue->jobs[kept++] = queue->jobs[i];
        else
            free_job(queue->jobs[i]);
    }
    queue->count = kept;
}
