#include "tuner/evaluator/build.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"
#include "tuner/base/number.h"
#include "tuner/runner/service.h"
#include "tuner/worker/worker.h"

/* A container may be shown every core and be allowed the time of a few. */
static int core_quota(void) {
    tsm_text limit = {0};
    int64_t quota = 0, period = 1;
    char *space = tsm_file_read("/sys/fs/cgroup/cpu.max", 64, &limit, NULL) == TSM_OK
                      ? strchr(limit.data, ' ')
                      : NULL;
    if (space) *space = '\0';
    const bool limited = space && tsm_parse_integer(limit.data, &quota) &&
                         tsm_parse_integer(space + 1, &period) && quota > 0 && period > 0;
    tsm_text_free(&limit);
    return limited ? (int)((quota + period - 1) / period) : TSM_MAX_WORKERS;
}

int tsm_pipeline_default_jobs(void) {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    const int quota = core_quota();
    return cores < quota ? cores : quota;
}

tsm_status tsm_builder_open(tsm_builder *builder, const tsm_driver *driver,
                            const tsm_pipeline_options *options, tsm_error *error) {
    const int jobs = options->jobs > 0 ? options->jobs : tsm_pipeline_default_jobs();
    *builder = (tsm_builder){.driver = driver, .timeout = options->compile_timeout};
    builder->load.jobs = jobs < TSM_MAX_WORKERS ? jobs : TSM_MAX_WORKERS;
    return tsm_crew_open(&builder->crew, "compile", driver->name, 0, (size_t)builder->load.jobs, 1,
                         error);
}

tsm_status tsm_builder_await(tsm_builder *builder, const tsm_pipeline_options *options,
                             tsm_error *error) {
    TSM_TRY(tsm_crew_await_greeting(&builder->crew, options->interrupt, error));
    tsm_reader greeting = tsm_reader_of(&builder->crew.greeting);
    builder->version = tsm_get_string(&greeting);
    /* Preludes and compiler flags live in the program, so another build of it starts afresh. */
    struct stat program = {0};
    stat("/proc/self/exe", &program);
    tsm_hash_add_string(&builder->salt, builder->version);
    tsm_hash_add_number(&builder->salt, program.st_size);
    tsm_hash_add_number(&builder->salt, program.st_mtime);
    tsm_error trouble;
    if (tsm_cache_open(&builder->cache, &trouble) != TSM_OK && options->warn) {
        tsm_error_prefix(&trouble, "compiled kernels will not be cached: ");
        options->warn(options->user, trouble.message);
    }
    return tsm_reader_status(&greeting, error);
}

void tsm_builder_close(tsm_builder *builder) {
    tsm_crew_close(&builder->crew);
    tsm_cache_close(&builder->cache);
}

static void add_define(tsm_text *defines, const char *name, tsm_value value) {
    tsm_text_format(defines, "#define %s ", name);
    tsm_value_format(value, defines);
    tsm_text_add(defines, "\n");
}

/* They are lines of source and not -D options, which would also reach the compiler's own headers:
 * a parameter named T or x would break those. */
static void add_defines(const tsm_problem *problem, const tsm_candidate *candidate,
                        const tsm_compile_request *request, tsm_text *defines) {
    const tsm_spec *spec = problem->spec;
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (spec->dimensions[i].is_define)
            add_define(defines, spec->dimensions[i].name, problem->shape.values[i]);
    for (size_t i = 0; i < spec->parameters.count; i++) {
        const tsm_parameter *parameter = &spec->parameters.items[i];
        add_define(defines, parameter->name, parameter->values[candidate->outcome.config.index[i]]);
    }
    add_define(defines, "TSM_BLOCK_THREADS", (tsm_value){request->block_threads});
    add_define(defines, "TSM_REGISTER_BUDGET", (tsm_value){request->register_budget});
}

static void put_request(const tsm_problem *problem, tsm_candidate *candidate) {
    const tsm_spec *spec = problem->spec;
    const bool is_kernel = candidate->kind == TSM_BUILD_KERNEL;
    const tsm_source *source = is_kernel ? &spec->source : &spec->verify.source;
    const uint32_t *block = candidate->call.launch.block;
    const char *symbols[TSM_MAX_ARGUMENTS];
    tsm_compile_request request = {
        .target = problem->device.target,
        .path = source->path,
        .source = source->text,
        .kernels = {is_kernel ? &spec->kernel : &spec->verify.reference, 1},
        .symbols = {symbols, 0},
        .include_dirs = spec->include_dirs,
        .options = spec->options[problem->device.vendor],
        .block_threads = block[0] * block[1] * block[2],
        .register_budget = is_kernel ? candidate->call.register_budget : 0};
    for (size_t i = 0; i < spec->argument_count; i++)
        if (spec->arguments[i].kind == TSM_ARGUMENT_SYMBOL &&
            (candidate->kind != TSM_BUILD_BARE_REFERENCE ||
             tsm_source_names(source, spec->arguments[i].name)))
            symbols[request.symbols.count++] = spec->arguments[i].name;
    tsm_text defines = {0};
    add_defines(problem, candidate, &request, &defines);
    request.defines = tsm_text_string(&defines);
    if (!is_kernel) request.block_threads = 0;
    tsm_put_compile_request(&candidate->job.request, &request);
    candidate->job.request.failed |= defines.failed;
    tsm_text_free(&defines);
    tsm_hash_add(&candidate->key, &source->hash, sizeof source->hash);
}

bool tsm_source_names(const tsm_source *source, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const size_t length = strlen(name);
    for (const char *at = source->text; (at = strstr(at, name)); at++)
        if ((at == source->text || !strchr(letters, at[-1])) && !strspn(at + length, letters))
            return true;
    return false;
}

tsm_status tsm_builder_submit(tsm_builder *builder, const tsm_problem *problem,
                              tsm_candidate *candidate, tsm_error *error) {
    tsm_job *job = &candidate->job;
    tsm_text_truncate(&job->request, 0);
    candidate->key = builder->salt;
    if (candidate->kind == TSM_BUILD_SERVICE) {
        tsm_compile_request request;
        tsm_service_request(builder->driver, problem->device.target, &request);
        tsm_put_compile_request(&job->request, &request);
    } else {
        put_request(problem, candidate);
    }
    tsm_hash_add(&candidate->key, job->request.data, job->request.length);
    job->timeout = builder->timeout;
    candidate->cached = tsm_cache_get(&builder->cache, candidate->key, &job->reply);
    tsm_queue_push(candidate->cached ? &builder->crew.finished : &builder->crew.waiting, job);
    return tsm_text_status(&job->request, error);
}

tsm_status tsm_candidate_binary(const tsm_candidate *candidate, tsm_binary *binary,
                                tsm_error *error) {
    tsm_reader reader = tsm_reader_of(&candidate->job.reply);
    tsm_get_binary(&reader, binary);
    return tsm_reader_status(&reader, error);
}

tsm_status tsm_builder_finish(tsm_builder *builder, const tsm_problem *problem,
                              tsm_candidate *candidate, tsm_binary *binary, tsm_error *error) {
    const tsm_job *job = &candidate->job;
    tsm_trial *trial = &candidate->outcome.trial;
    if (job->fate != TSM_JOB_ANSWERED) {
        const bool crashed = job->fate == TSM_JOB_CRASHED;
        trial->verdict = crashed ? TSM_TRIAL_COMPILE_FAILED : TSM_TRIAL_TIMEOUT;
        snprintf(trial->message, sizeof trial->message, "%s %s for %s: %s", builder->version,
                 crashed ? "crashed while compiling" : "hung while compiling",
                 problem->device.target, job->cause);
        return TSM_OK;
    }
    tsm_reader reader = tsm_reader_of(&job->reply);
    double seconds;
    tsm_get_binary(&reader, binary);
    TSM_GET(&reader, seconds);
    TSM_TRY(tsm_reader_status(&reader, error));
    if (candidate->cached) {
        builder->load.cache_hits++;
    } else {
        const char *changed = tsm_spec_changed_file(problem->spec);
        if (changed)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s changed during the run; run it again",
                            changed);
        builder->load.compiled++;
        builder->load.compile_cpu_seconds += seconds;
        /* A failure may be the machine's, such as a missing system header, and be mended. */
        if (binary->compiled) tsm_cache_put(&builder->cache, candidate->key, &job->reply);
    }
    trial->verdict = binary->compiled ? TSM_TRIAL_OK : TSM_TRIAL_COMPILE_FAILED;
    trial->compile_ms = round(seconds * 1e4) / 10;
    if (binary->compiled) trial->resources = binary->resources;
    tsm_copy_string(trial->message, sizeof trial->message, tsm_text_string(&binary->log));
    candidate->outcome.unsupported = binary->unsupported;
    return TSM_OK;
}
