#include "tuner/evaluator/flow.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/runner/workload.h"
#include "tuner/spec/arch.h"

enum { REFERENCE_BLOCK = 256 };

static tsm_candidate *allocate_candidate(tsm_purpose purpose) {
    tsm_candidate *candidate = calloc(1, sizeof *candidate);
    if (!candidate) return NULL;
    candidate->purpose = purpose;
    candidate->outcome.trial = (tsm_trial){TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN};
    return candidate;
}

tsm_status tsm_flow_create(tsm_pipeline *pipeline, const tsm_config *config, tsm_purpose purpose,
                           tsm_candidate **result, tsm_error *error) {
    tsm_candidate *candidate = allocate_candidate(purpose);
    if (!candidate) return tsm_fail_memory(error);
    tsm_trial *trial = &candidate->outcome.trial;
    candidate->outcome.config = *config;
    const tsm_status status = tsm_problem_bind(pipeline->problem, config, &candidate->call, error);
    if (status == TSM_ERROR_REFUSED) {
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
        tsm_copy_string(trial->message, sizeof trial->message, error->message);
    } else if (status != TSM_OK) {
        free(candidate);
        return status;
    }
    *result = candidate;
    return TSM_OK;
}

static void complete_part(tsm_pipeline *pipeline) {
    if (--pipeline->missing_parts) return;
    tsm_crew *crew = &pipeline->station.crew;
    const tsm_runner_request request = TSM_RUNNER_PREPARE;
    /* Twice the cache, since its replacement policy is not plain least-recently-used. */
    const int64_t flush_bytes =
        pipeline->options.warm_cache ? 0 : 2 * pipeline->station.device.cache_bytes;
    TSM_PUT(&crew->setup, request);
    tsm_put_binary(&crew->setup, &pipeline->service);
    tsm_put_workload(&crew->setup, pipeline->problem, &pipeline->reference_call,
                     &pipeline->reference, flush_bytes);
    crew->setup_name = "preparing the inputs and running the reference";
    crew->setup_timeout = fmax(120, 30 * pipeline->options.timeout);
    tsm_crew_renew_setup(crew);
}

static tsm_status launch_over_threads(const tsm_problem *problem, const tsm_config *config,
                                      tsm_launch *launch, tsm_error *error) {
    const tsm_formula *formula = &problem->spec->verify.threads;
    int64_t threads;
    TSM_TRY(tsm_problem_evaluate(problem, config, formula, 1, &threads, error));
    if (threads < 1 || threads / REFERENCE_BLOCK >= INT32_MAX)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s:%d: the reference cannot have %" PRId64 " threads", formula->file,
                        formula->line, threads);
    *launch = (tsm_launch){{(uint32_t)((threads - 1) / REFERENCE_BLOCK + 1), 1, 1},
                           {REFERENCE_BLOCK, 1, 1}};
    return TSM_OK;
}

static tsm_status start_reference(tsm_pipeline *pipeline, const tsm_config *sample,
                                  tsm_error *error) {
    const tsm_problem *problem = pipeline->problem;
    const tsm_verify_kind kind = problem->spec->verify.kind;
    tsm_config config;
    const bool has_default = tsm_problem_default(problem, &config);
    if (!has_default && kind == TSM_VERIFY_DEFAULT && problem->spec->has_default)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s: verification needs the default, which the constraints forbid here",
                        problem->spec->shown_path);
    if (!has_default) config = *sample;
    tsm_candidate *candidate;
    TSM_TRY(tsm_flow_create(pipeline, &config, TSM_FOR_REFERENCE, &candidate, error));
    pipeline->reference_call = candidate->call;
    const tsm_trial *trial = &candidate->outcome.trial;
    tsm_status status = TSM_OK;
    if (kind == TSM_VERIFY_REFERENCE) {
        candidate->kind = TSM_BUILD_REFERENCE;
        status = launch_over_threads(problem, &config, &pipeline->reference_call.launch, error);
    } else if (kind == TSM_VERIFY_DEFAULT && trial->verdict != TSM_TRIAL_OK) {
        status = tsm_fail(error, TSM_ERROR_INPUT, "the default cannot serve as the reference: %s",
                          trial->message);
    }
    if (status != TSM_OK || kind == TSM_VERIFY_FILES || kind == TSM_VERIFY_NONE) {
        tsm_job_free(&candidate->job);
        return status;
    }
    pipeline->missing_parts++;
    return tsm_builder_submit(&pipeline->builder, problem, candidate, error);
}

tsm_status tsm_flow_start_setup(tsm_pipeline *pipeline, const tsm_config *sample,
                                tsm_error *error) {
    tsm_crew *crew = &pipeline->station.crew;
    tsm_text_truncate(&crew->setup, 0);
    tsm_binary_free(&pipeline->reference);
    pipeline->missing_parts = 1;
    pipeline->setup_was_cancelled = false;
    if (!pipeline->activated) {
        const tsm_runner_request request = TSM_RUNNER_ACTIVATE;
        tsm_candidate *activation = allocate_candidate(TSM_FOR_ACTIVATION);
        if (!activation) return tsm_fail_memory(error);
        TSM_PUT(&activation->job.request, request);
        activation->job.timeout = 120;
        tsm_queue_push(&crew->waiting, &activation->job);
        pipeline->activated = true;
        pipeline->missing_parts++;
    }
    if (!pipeline->service.compiled) {
        tsm_candidate *service = allocate_candidate(TSM_FOR_SERVICE);
        if (!service) return tsm_fail_memory(error);
        service->kind = TSM_BUILD_SERVICE;
        pipeline->missing_parts++;
        TSM_TRY(tsm_builder_submit(&pipeline->builder, pipeline->problem, service, error));
    }
    TSM_TRY(start_reference(pipeline, sample, error));
    complete_part(pipeline);
    return TSM_OK;
}

/* Gives the symbols that the reference was compiled without an empty name. */
static void leave_gaps(const tsm_spec *spec, tsm_text *names) {
    tsm_text spaced = {0};
    const char *name = names->data;
    tsm_text_add_bytes(&spaced, name, strlen(name) + 1);
    for (size_t i = 0; i < spec->argument_count; i++) {
        if (spec->arguments[i].kind != TSM_ARGUMENT_SYMBOL) continue;
        if (tsm_source_names(&spec->verify.source, spec->arguments[i].name))
            tsm_text_add(&spaced, name += strlen(name) + 1);
        tsm_text_add_bytes(&spaced, "", 1);
    }
    tsm_text_free(names);
    *names = spaced;
}

static tsm_status accept_part(tsm_pipeline *pipeline, tsm_candidate *candidate, tsm_binary *binary,
                              tsm_error *error) {
    const tsm_spec *spec = pipeline->problem->spec;
    const bool is_service = candidate->purpose == TSM_FOR_SERVICE;
    const bool has_symbols = spec->argument_count &&
                             spec->arguments[spec->argument_count - 1].kind == TSM_ARGUMENT_SYMBOL;
    if (!binary->compiled && candidate->kind == TSM_BUILD_REFERENCE && has_symbols) {
        candidate->kind = TSM_BUILD_BARE_REFERENCE;
        return tsm_builder_submit(&pipeline->builder, pipeline->problem, candidate, error);
    }
    tsm_status status = TSM_OK;
    if (binary->compiled) {
        if (candidate->kind == TSM_BUILD_BARE_REFERENCE) leave_gaps(spec, &binary->names);
        *(is_service ? &pipeline->service : &pipeline->reference) = *binary;
        *binary = (tsm_binary){0};
        complete_part(pipeline);
    } else if (is_service || binary->unsupported) {
        status = tsm_fail(
            error, TSM_ERROR_UNAVAILABLE, "%s cannot compile %s: %s", pipeline->builder.version,
            is_service ? "our own kernels" : "the reference", candidate->outcome.trial.message);
    } else {
        status = tsm_fail(
            error, TSM_ERROR_INPUT, "%s: the %s does not compile: %s", spec->shown_path,
            candidate->kind == TSM_BUILD_KERNEL ? "default, which is the reference," : "reference",
            candidate->outcome.trial.message);
    }
    tsm_job_free(&candidate->job);
    return status;
}

/* Completes the resources, and fails what cannot fit on the device with the numbers that say so. */
static void assess(const tsm_pipeline *pipeline, tsm_candidate *candidate) {
    const tsm_device *device = &pipeline->station.device;
    const tsm_launch *launch = &candidate->call.launch;
    tsm_trial *trial = &candidate->outcome.trial;
    tsm_resources *resources = &trial->resources;
    const int64_t fixed = resources->shared_bytes > 0 ? resources->shared_bytes : 0;
    const int64_t shared = fixed + launch->shared_bytes;
    const int64_t threads = (int64_t)launch->block[0] * launch->block[1] * launch->block[2];
    tsm_occupancy occupancy;
    resources->shared_bytes = (int32_t)(shared < INT32_MAX ? shared : INT32_MAX);
    resources->occupancy =
        tsm_arch_occupancy(device->arch, resources, threads, &occupancy) ? occupancy.fraction : -1;
    if (shared > device->max_shared_bytes) {
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
        snprintf(trial->message, sizeof trial->message,
                 "the kernel needs %" PRId64 " bytes of shared memory (%" PRId64
                 " static, %u dynamic), and %" PRId64 " are available",
                 shared, fixed, launch->shared_bytes, device->max_shared_bytes);
    } else if (!pipeline->options.device && resources->occupancy == 0) {
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
        snprintf(trial->message, sizeof trial->message,
                 "a block of %" PRId64 " threads does not fit on a compute unit: its limit is %s",
                 threads, occupancy.limit);
    }
}

static tsm_status leave_builder(tsm_pipeline *pipeline, tsm_candidate *candidate,
                                tsm_binary *binary, tsm_error *error) {
    const tsm_status status =
        tsm_builder_finish(&pipeline->builder, pipeline->problem, candidate, binary, error);
    if (status != TSM_OK) {
        tsm_job_free(&candidate->job);
        return status;
    }
    if (candidate->purpose == TSM_FOR_SERVICE || candidate->purpose == TSM_FOR_REFERENCE)
        return accept_part(pipeline, candidate, binary, error);
    if (binary->compiled) assess(pipeline, candidate);
    candidate->key = binary->identity;
    tsm_hash_add(&candidate->key, &candidate->call.launch, sizeof candidate->call.launch);
    tsm_hash_add(&candidate->key, candidate->call.arguments,
                 pipeline->problem->spec->argument_count * sizeof *candidate->call.arguments);
    tsm_hash_add_number(&candidate->key, candidate->purpose);
    tsm_text_free(&candidate->job.request);
    candidate->job.retried = false;
    const bool runs = pipeline->options.device && candidate->purpose != TSM_FOR_BINARY &&
                      candidate->outcome.trial.verdict == TSM_TRIAL_OK;
    tsm_queue_push(runs ? &pipeline->compiled : &pipeline->done, &candidate->job);
    return TSM_OK;
}

void tsm_flow_put_heat(tsm_text *request, const tsm_heat *heat) {
    const tsm_runner_request kind = TSM_RUNNER_TRY;
    TSM_PUT(request, kind);
    TSM_PUT(request, *heat);
}

tsm_status tsm_flow_put_entrant(tsm_text *request, const tsm_candidate *candidate,
                                tsm_error *error) {
    tsm_binary binary = {0};
    const tsm_status status = tsm_candidate_binary(candidate, &binary, error);
    TSM_PUT(request, candidate->call);
    tsm_put_binary(request, &binary);
    tsm_binary_free(&binary);
    return status;
}

/* A candidate whose twin is with the runner waits for that one's result. */
static tsm_status feed_runner(tsm_pipeline *pipeline, tsm_error *error) {
    tsm_crew *crew = &pipeline->station.crew;
    while (!pipeline->missing_parts && pipeline->compiled.first) {
        tsm_candidate *candidate = (tsm_candidate *)pipeline->compiled.first;
        const size_t load = tsm_crew_load(crew);
        if (tsm_twins_get(&pipeline->twins, candidate->key, &candidate->outcome.trial)) {
            candidate->outcome.twin = true;
            pipeline->builder.load.twins++;
            tsm_queue_push(&pipeline->done, tsm_queue_pop(&pipeline->compiled));
            continue;
        }
        if (load >= crew->depth || (load && tsm_hash_equal(candidate->key, pipeline->last_sent)))
            break;
        const tsm_heat heat = {1, candidate->purpose == TSM_FOR_TRIAL, pipeline->best_us};
        tsm_flow_put_heat(&candidate->job.request, &heat);
        TSM_TRY(tsm_flow_put_entrant(&candidate->job.request, candidate, error));
        candidate->job.timeout = pipeline->options.timeout;
        pipeline->last_sent = candidate->key;
        tsm_queue_push(&crew->waiting, tsm_queue_pop(&pipeline->compiled));
    }
    return TSM_OK;
}

void tsm_flow_merge(tsm_trial *trial, const tsm_trial *found) {
    trial->verdict = found->verdict;
    trial->timing = found->timing;
    if (found->resources.occupancy >= 0) trial->resources.occupancy = found->resources.occupancy;
    if (found->verdict != TSM_TRIAL_OK)
        memcpy(trial->message, found->message, sizeof trial->message);
}

static tsm_status accept_activation(tsm_pipeline *pipeline, const tsm_job *job, tsm_error *error) {
    const char *name = pipeline->station.device.name;
    if (job->fate != TSM_JOB_ANSWERED)
        return tsm_fail(error, TSM_ERROR_DEVICE, "cannot take %s: %s", name, job->cause);
    tsm_reader reader = tsm_reader_of(&job->reply);
    tsm_error notice;
    bool busy;
    TSM_GET(&reader, busy);
    tsm_error_set(&notice, TSM_OK, "%s is busy with other work, which will disturb the timings",
                  name);
    if (busy && pipeline->options.warn)
        pipeline->options.warn(pipeline->options.user, notice.message);
    complete_part(pipeline);
    return TSM_OK;
}

static tsm_status leave_runner(tsm_pipeline *pipeline, tsm_candidate *candidate, tsm_error *error) {
    tsm_job *job = &candidate->job;
    tsm_trial *trial = &candidate->outcome.trial;
    if (candidate->purpose == TSM_FOR_ACTIVATION) {
        const tsm_status status = accept_activation(pipeline, job, error);
        tsm_job_free(job);
        return status;
    }
    tsm_queue_push(&pipeline->done, job);
    if (candidate->purpose == TSM_FOR_RACE) return TSM_OK;
    if (job->fate == TSM_JOB_ANSWERED) {
        tsm_reader reader = tsm_reader_of(&job->reply);
        double busy_seconds;
        tsm_trial found;
        TSM_GET(&reader, busy_seconds);
        TSM_GET(&reader, found);
        TSM_TRY(tsm_reader_status(&reader, error));
        pipeline->builder.load.device_busy_seconds += busy_seconds;
        tsm_flow_merge(trial, &found);
    } else {
        trial->verdict = job->fate == TSM_JOB_CRASHED ? TSM_TRIAL_CRASHED : TSM_TRIAL_TIMEOUT;
        snprintf(trial->message, sizeof trial->message, "the kernel %s: %s",
                 job->fate == TSM_JOB_CRASHED ? "crashed" : "timed out", job->cause);
    }
    if (tsm_trial_can_win(trial))
        pipeline->best_us = fmin(pipeline->best_us, trial->timing.time_us);
    return tsm_twins_put(&pipeline->twins, candidate->key, trial) ? TSM_OK : tsm_fail_memory(error);
}

tsm_status tsm_flow_advance(tsm_pipeline *pipeline, double deadline, tsm_error *error) {
    tsm_crew *const crews[] = {&pipeline->station.crew, &pipeline->builder.crew};
    if (!crews[0]->finished.count && !crews[1]->finished.count)
        TSM_TRY(
            tsm_crews_wait(crews, TSM_COUNT(crews), deadline, pipeline->options.interrupt, error));
    for (tsm_job *job; (job = tsm_queue_pop(&crews[0]->finished));)
        TSM_TRY(leave_runner(pipeline, (tsm_candidate *)job, error));
    for (tsm_job *job; (job = tsm_queue_pop(&crews[1]->finished));) {
        tsm_binary binary = {0};
        const tsm_status status = leave_builder(pipeline, (tsm_candidate *)job, &binary, error);
        tsm_binary_free(&binary);
        TSM_TRY(status);
    }
    return feed_runner(pipeline, error);
}
