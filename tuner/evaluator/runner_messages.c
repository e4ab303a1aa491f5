#include "tuner/evaluator/runner_messages.h"

#include <stdio.h>
#include <string.h>

#include "tuner/spec/arch.h"
#include "tuner/worker/worker.h"

tsm_status tsm_read_runner_greeting(const tsm_text *greeting, tsm_device *device, int *device_count,
                                    tsm_error *error) {
    tsm_reader reader = tsm_reader_of(greeting);
    tsm_runner_greeting found;
    TSM_GET(&reader, found);
    TSM_TRY(tsm_reader_status(&reader, error));
    *device = found.device;
    *device_count = found.device_count;
    tsm_arch_complete(device);
    return TSM_OK;
}

void tsm_write_activation(tsm_job *job) {
    const tsm_runner_request request = TSM_RUNNER_ACTIVATE;
    TSM_PUT(&job->request, request);
}

bool tsm_read_activation_busy(const tsm_job *job) {
    tsm_reader reader = tsm_reader_of(&job->reply);
    bool busy;
    TSM_GET(&reader, busy);
    return busy;
}

tsm_status tsm_write_setup(const tsm_problem *problem, const tsm_evaluator_options *options,
                           const tsm_compiled_call *inputs, const tsm_compiled_call *reference,
                           const tsm_binary *support, tsm_setup *setup, tsm_error *error) {
    const tsm_runner_request request = TSM_RUNNER_PREPARE;
    const tsm_verify *verify = &problem->spec->verify;
    tsm_workload_options workload = {
        verify->kind, {verify->rtol, verify->atol, verify->equal_nan}, .timeout = options->timeout};
    /* Twice the cache, since its replacement policy is not plain least-recently-used. */
    if (!options->warm_cache) workload.flush_bytes = 2 * problem->device.cache_bytes;
    tsm_problem_work(problem, NULL, &workload.flops, &(double){0});
    TSM_PUT(&setup->request, request);
    tsm_put_binary(&setup->request, support);
    return tsm_put_workload(&setup->request, problem, &workload, inputs, reference, error);
}

void tsm_write_run_job(tsm_run_job *run) {
    const tsm_runner_request kind = TSM_RUNNER_TRY;
    const tsm_run_request header = {run->count, run->timed, run->best_us, run->race_seconds,
                                    run->sustained_seconds};
    tsm_text *request = &run->job.request;
    TSM_PUT(request, kind);
    TSM_PUT(request, header);
    for (size_t i = 0; i < run->count; i++)
        tsm_put_call(request, run->kernels[i].call, run->kernels[i].binary);
}

static void merge(tsm_trial *trial, const tsm_trial *found) {
    trial->verdict = found->verdict;
    trial->timing = found->timing;
    trial->metrics = found->metrics;
    if (found->resources.occupancy >= 0) trial->resources.occupancy = found->resources.occupancy;
    if (found->verdict != TSM_TRIAL_OK)
        memcpy(trial->message, found->message, sizeof trial->message);
}

static void blame_kernel(const tsm_job *job, tsm_trial *trial) {
    const bool crashed = job->state == TSM_JOB_CRASHED;
    trial->verdict = crashed ? TSM_TRIAL_CRASHED : TSM_TRIAL_TIMEOUT;
    snprintf(trial->message, sizeof trial->message, "the kernel %s: %s",
             crashed ? "crashed" : "timed out", job->cause.message);
}

tsm_status tsm_read_run_job(tsm_run_job *run, double *busy_seconds,
                            char weakness[TSM_WEAKNESS_SIZE], tsm_error *error) {
    const tsm_job *job = &run->job;
    if (job->state == TSM_JOB_FAILED)
        return tsm_fail(error, job->cause.status, "%s", job->cause.message);
    if (job->state != TSM_JOB_ANSWERED) {
        for (size_t i = 0; i < run->count; i++) blame_kernel(job, run->kernels[i].trial);
        return TSM_OK;
    }
    tsm_reader reader = tsm_reader_of(&job->reply);
    double seconds;
    TSM_GET(&reader, seconds);
    *busy_seconds += seconds;
    tsm_copy_string(weakness, TSM_WEAKNESS_SIZE, tsm_get_string(&reader));
    for (size_t i = 0; i < run->count; i++) {
        tsm_trial found;
        TSM_GET(&reader, found);
        merge(run->kernels[i].trial, &found);
    }
    return tsm_reader_status(&reader, error);
}
