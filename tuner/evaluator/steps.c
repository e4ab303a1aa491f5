#include "tuner/evaluator/steps.h"

#include <math.h>

#include "tuner/evaluator/calls.h"
#include "tuner/evaluator/signatures.h"

/* A new runner costs a context and a reference run, so a short trial gets a moment to end. */
static const double runner_grace_seconds = 0.15;

tsm_status tsm_evaluation_fail(tsm_evaluation *evaluation, tsm_obstacle obstacle,
                               const tsm_error *cause, tsm_error *error) {
    tsm_error *failure = &evaluation->failure;
    if (failure->status == TSM_OK) {
        *failure = *cause;
        evaluation->obstacle = obstacle;
    }
    return tsm_fail(error, failure->status, "%s", failure->message);
}

tsm_status tsm_evaluation_compile(tsm_evaluation *evaluation, tsm_part part,
                                  const tsm_config *config, const tsm_call *call,
                                  tsm_compile_job **job, tsm_error *error) {
    tsm_compile_input input;
    const tsm_status status =
        tsm_compile_input_of(&evaluation->problem, part, config, call, &input, error);
    const bool trust_failure = part == TSM_PART_TUNED && evaluation->trusts_cached_failures;
    if (status == TSM_OK)
        return tsm_compile_queue_submit(&evaluation->evaluator->compiles, &input, trust_failure,
                                        job, error);
    tsm_arena_free(&input.arena);
    return status;
}

tsm_status tsm_trial_start(tsm_evaluation *evaluation, const tsm_config *config, tsm_goal goal,
                           tsm_pending_trial *pending, tsm_error *error) {
    *pending = (tsm_pending_trial){
        .stage = TSM_STAGE_ENDED,
        .goal = goal,
        .outcome = {*config, {TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN}}};
    tsm_trial *trial = &pending->outcome.trial;
    tsm_error cause;
    const tsm_status status =
        tsm_problem_bind(&evaluation->problem, config, &pending->call, &cause);
    if (status == TSM_ERROR_REFUSED) {
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
        tsm_copy_string(trial->message, sizeof trial->message, cause.message);
        return TSM_OK;
    }
    if (status != TSM_OK) return tsm_evaluation_fail(evaluation, TSM_OBSTACLE_SPEC, &cause, error);
    if (tsm_evaluation_compile(evaluation, TSM_PART_TUNED, config, &pending->call,
                               &pending->compile, &cause) != TSM_OK)
        return tsm_evaluation_fail(evaluation, TSM_OBSTACLE_NONE, &cause, error);
    pending->stage = TSM_STAGE_COMPILING;
    return TSM_OK;
}

/* Arguments that do not fit a kernel are no fault of its code. */
static void describe_failure(const tsm_evaluation *evaluation, tsm_pending_trial *pending) {
    tsm_trial *trial = &pending->outcome.trial;
    tsm_text cause = {0};
    if (tsm_describe_failed_compile(evaluation->problem.spec, TSM_PART_TUNED, &pending->call,
                                    tsm_text_string(&pending->compile->binary.log),
                                    sizeof trial->message - 1, &cause))
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
    tsm_copy_string(trial->message, sizeof trial->message, tsm_text_string(&cause));
    tsm_text_free(&cause);
}

tsm_status tsm_trial_accept_compile(tsm_evaluation *evaluation, tsm_pending_trial *pending,
                                    tsm_error *error) {
    const tsm_evaluator *evaluator = evaluation->evaluator;
    const tsm_compile_job *compile = pending->compile;
    const tsm_binary *binary = &compile->binary;
    const bool has_runner = evaluator->options.device != NULL;
    tsm_trial *trial = &pending->outcome.trial;
    if (compile->failure.status != TSM_OK)
        return tsm_evaluation_fail(evaluation, TSM_OBSTACLE_NONE, &compile->failure, error);
    trial->verdict = compile->verdict;
    trial->compile_ms = round(compile->seconds * 1e4) / 10;
    tsm_copy_string(trial->message, sizeof trial->message, tsm_text_string(&binary->log));
    if (trial->verdict == TSM_TRIAL_COMPILE_FAILED) describe_failure(evaluation, pending);
    pending->outcome.cached = compile->cached;
    pending->outcome.unsupported = binary->unsupported;
    if (binary->compiled) {
        trial->resources = binary->resources;
        tsm_call_assess(&pending->call, &evaluator->lease.device, has_runner, trial);
        pending->run_key = pending->outcome.identity = binary->identity;
        tsm_call_hash(&pending->call, &pending->run_key);
        tsm_hash_add_number(&pending->run_key, pending->goal);
    }
    const bool runs =
        has_runner && pending->goal != TSM_GOAL_COMPILE && trial->verdict == TSM_TRIAL_OK;
    pending->stage = runs ? TSM_STAGE_READY : TSM_STAGE_ENDED;
    return TSM_OK;
}

void tsm_trial_release(tsm_pending_trial *pending) {
    tsm_compile_job_release(pending->compile);
    pending->compile = NULL;
    tsm_job_free(&pending->run.job);
}

void tsm_run_job_add(tsm_run_job *run, tsm_pending_trial *pending) {
    run->kernels[run->count].call = &pending->call;
    run->kernels[run->count].binary = &pending->compile->binary;
    run->kernels[run->count].trial = &pending->outcome.trial;
    run->count++;
}

void tsm_run_job_submit(tsm_evaluation *evaluation, tsm_run_job *run) {
    tsm_write_run_job(run);
    run->job.setup = &evaluation->preparation.setup;
    run->job.timeout = evaluation->evaluator->options.timeout;
    tsm_pool_submit(&evaluation->evaluator->lease.runner, &run->job);
}

/* A lost GPU fails just as a kernel does, but a new process cannot open it either. */
static tsm_status confirm_crash(tsm_evaluator *evaluator, const tsm_run_job *run,
                                tsm_error *error) {
    tsm_worker_pool *runner = &evaluator->lease.runner;
    if (evaluator->compiles.driver->is_host) return TSM_OK;
    for (size_t i = 0; i < run->count; i++) {
        if (run->kernels[i].trial->verdict != TSM_TRIAL_CRASHED) continue;
        const tsm_status status = tsm_pool_revive(runner, evaluator->options.interrupt, error);
        if (status == TSM_OK || status == TSM_ERROR_INTERRUPTED) return status;
        tsm_error_prefix(error, "%s was lost: ", evaluator->lease.device.name);
        return error->status = TSM_ERROR_DEVICE;
    }
    return TSM_OK;
}

tsm_status tsm_run_job_accept(tsm_evaluation *evaluation, tsm_run_job *run, tsm_error *error) {
    tsm_error cause;
    tsm_status status = tsm_read_run_job(run, &evaluation->evaluator->device_busy_seconds,
                                         evaluation->weakness, &cause);
    tsm_job_free(&run->job);
    if (status == TSM_OK) status = confirm_crash(evaluation->evaluator, run, &cause);
    if (status == TSM_OK) return TSM_OK;
    if (status == TSM_ERROR_INTERRUPTED) return tsm_fail(error, status, "%s", cause.message);
    tsm_obstacle obstacle = TSM_OBSTACLE_NONE;
    if (status == TSM_ERROR_INPUT) obstacle = TSM_OBSTACLE_REFERENCE;
    if (status == TSM_ERROR_MEMORY) obstacle = TSM_OBSTACLE_MEMORY;
    return tsm_evaluation_fail(evaluation, obstacle, &cause, error);
}

void tsm_evaluator_drop_runs(tsm_evaluator *evaluator) {
    tsm_pool_drop_cancelled(&evaluator->lease.runner, runner_grace_seconds);
}

tsm_status tsm_evaluator_wait(tsm_evaluator *evaluator, double deadline, tsm_error *error) {
    tsm_worker_pool *const pools[] = {&evaluator->lease.runner, &evaluator->compiles.pool};
    const tsm_status status =
        tsm_pools_wait(pools, TSM_COUNT(pools), deadline, evaluator->options.interrupt, error);
    tsm_compile_queue_collect(&evaluator->compiles);
    return status;
}

tsm_status tsm_evaluator_await_binary(tsm_evaluator *evaluator, const tsm_compile_job *job,
                                      tsm_binary *binary, tsm_error *error) {
    while (!job->ended) TSM_TRY(tsm_evaluator_wait(evaluator, INFINITY, error));
    if (job->failure.status != TSM_OK)
        return tsm_fail(error, job->failure.status, "%s", job->failure.message);
    tsm_compile_job_copy_binary(job, binary);
    return TSM_OK;
}
