#include "tuner/evaluator/evaluator.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/evaluator/steps.h"

static const double default_timeout = 10, default_compile_timeout = 120;

static tsm_evaluator_options with_defaults(tsm_evaluator_options options) {
    if (options.compile_timeout <= 0 && options.timeout > 0)
        options.compile_timeout = fmax(20, 5 * options.timeout);
    if (options.compile_timeout <= 0) options.compile_timeout = default_compile_timeout;
    if (options.timeout <= 0) options.timeout = default_timeout;
    return options;
}

tsm_status tsm_evaluator_open(const tsm_evaluator_options *options, tsm_evaluator **result,
                              tsm_error *error) {
    tsm_evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (!evaluator) return tsm_fail_memory(error);
    evaluator->options = with_defaults(*options);
    const tsm_status status =
        tsm_device_lease_open(&evaluator->lease, &evaluator->compiles, &evaluator->options, error);
    if (status != TSM_OK) tsm_evaluator_close(evaluator);
    *result = status == TSM_OK ? evaluator : NULL;
    return status;
}

void tsm_evaluator_close(tsm_evaluator *evaluator) {
    if (!evaluator) return;
    /* A runner takes longest to die, so it starts first. */
    tsm_pool_kill(&evaluator->lease.runner);
    tsm_compile_queue_close(&evaluator->compiles);
    tsm_device_lease_close(&evaluator->lease);
    tsm_job_free(&evaluator->activation);
    free(evaluator);
}

const tsm_device *tsm_evaluator_device(const tsm_evaluator *evaluator) {
    return &evaluator->lease.device;
}

const char *tsm_evaluator_compiler(const tsm_evaluator *evaluator) {
    return evaluator->compiles.version;
}

/* The number rises when a change to the timer makes its times incomparable with older ones. */
const char *tsm_evaluator_method(const tsm_evaluator *evaluator) {
    return evaluator->options.warm_cache ? "warm/1" : "cold/1";
}

tsm_evaluator_load tsm_evaluator_load_of(const tsm_evaluator *evaluator) {
    return (tsm_evaluator_load){.compile_cpu_seconds = evaluator->compiles.cpu_seconds,
                                .device_busy_seconds = evaluator->device_busy_seconds,
                                .compiled = evaluator->compiles.compiled,
                                .cache_hits = evaluator->compiles.cache_hits,
                                .reused = evaluator->reused,
                                .jobs = (int)evaluator->compiles.pool.size};
}

tsm_status tsm_evaluator_compile(tsm_evaluator *evaluator, const tsm_compile_request *request,
                                 tsm_hash source_hash, tsm_binary *binary, tsm_error *error) {
    tsm_compile_input input = {.request = *request, .source_hash = source_hash};
    tsm_compile_job *job;
    TSM_TRY(tsm_compile_queue_submit(&evaluator->compiles, &input, false, &job, error));
    const tsm_status status = tsm_evaluator_await_binary(evaluator, job, binary, error);
    tsm_compile_job_release(job);
    tsm_compile_queue_prune(&evaluator->compiles);
    return status;
}
