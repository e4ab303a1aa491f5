/* Compile jobs, the processes that serve them, and the cache in front of those. */
#ifndef TSM_EVALUATOR_COMPILE_QUEUE_H
#define TSM_EVALUATOR_COMPILE_QUEUE_H

#include "tuner/compiler/cache.h"
#include "tuner/evaluator/compile_request.h"
#include "tuner/evaluator/options.h"
#include "tuner/worker/pool.h"

/* One program being compiled, or compiled. All who ask for the same program share it. */
typedef struct tsm_compile_job {
    bool ended, cached;
    tsm_error failure;   /* the machine's and not the source's; otherwise the rest is set */
    tsm_verdict verdict; /* ok, compile_failed or timeout */
    tsm_binary binary;   /* its log says why it did not compile */
    double seconds;

    /* The queue's own. */
    tsm_job job;
    tsm_compile_input input;
    tsm_hash key;
    size_t holders;
} tsm_compile_job;

typedef struct tsm_compile_queue {
    const tsm_driver *driver;
    tsm_worker_pool pool;
    tsm_cache cache;
    const char *version;
    tsm_hash salt; /* the compiler's version and our own program's */
    double timeout;
    bool caches_failures;
    tsm_compile_job **jobs;
    size_t count, capacity;
    size_t compiled, cache_hits;
    double cpu_seconds;
} tsm_compile_queue;

/* `open` starts a compiler, and `await` waits until it has loaded. */
tsm_status tsm_compile_queue_open(tsm_compile_queue *queue, const tsm_driver *driver,
                                  const tsm_evaluator_options *options, tsm_error *error);
tsm_status tsm_compile_queue_await(tsm_compile_queue *queue, const tsm_evaluator_options *options,
                                   tsm_error *error);
void tsm_compile_queue_close(tsm_compile_queue *queue);

/* Takes the input, whatever the status. The job may have ended already. A failure in the cache is
 * compiled again, unless `trust_failure` is set. */
tsm_status tsm_compile_queue_submit(tsm_compile_queue *queue, tsm_compile_input *input,
                                    bool trust_failure, tsm_compile_job **result, tsm_error *error);

/* Sets a job's results from the cache, by its key alone. */
bool tsm_compile_queue_recall(const tsm_compile_queue *queue, tsm_compile_job *job);

/* Ends the jobs whose workers have answered, and caches their binaries. */
void tsm_compile_queue_collect(tsm_compile_queue *queue);

/* Replaces `binary` with a copy of an ended job's. */
void tsm_compile_job_copy_binary(const tsm_compile_job *job, tsm_binary *binary);

/* Gives up a hold on a job, which may be NULL. */
void tsm_compile_job_release(tsm_compile_job *job);

/* Frees the jobs that nobody holds, and stops their compiles. */
void tsm_compile_queue_prune(tsm_compile_queue *queue);

#endif
