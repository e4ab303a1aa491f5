/* One problem's pending trials, from their submission to their outcomes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/clock.h"
#include "tuner/evaluator/evaluator.h"
#include "tuner/evaluator/preparation.h"
#include "tuner/evaluator/steps.h"

/* Compiling may run this far ahead of the device, which evens out stretches of slow kernels. */
enum { LONGEST_BACKLOG = 768 };

tsm_status tsm_evaluation_open(tsm_evaluator *evaluator, const tsm_problem *problem,
                               const tsm_config *sample, tsm_evaluation **result,
                               tsm_error *error) {
    tsm_evaluation *evaluation = *result = calloc(1, sizeof *evaluation);
    if (!evaluation) return tsm_fail_memory(error);
    evaluation->evaluator = evaluator;
    evaluation->problem = *problem;
    evaluation->sample = *sample;
    evaluation->best_us = INFINITY;
    return TSM_OK;
}

void tsm_evaluation_cancel(tsm_evaluation *evaluation) {
    for (size_t i = 0; i < evaluation->count; i++) evaluation->trials[i]->run.job.cancelled = true;
    tsm_evaluator_drop_runs(evaluation->evaluator);
    for (size_t i = 0; i < evaluation->count; i++) {
        tsm_trial_release(evaluation->trials[i]);
        free(evaluation->trials[i]);
    }
    evaluation->count = 0;
    tsm_compile_queue_prune(&evaluation->evaluator->compiles);
}

void tsm_evaluation_close(tsm_evaluation *evaluation) {
    if (!evaluation) return;
    tsm_compile_job_release(evaluation->preparation.inputs.compile);
    tsm_compile_job_release(evaluation->preparation.reference.compile);
    tsm_evaluation_cancel(evaluation);
    tsm_text_free(&evaluation->preparation.setup.request);
    tsm_known_results_free(&evaluation->known);
    free(evaluation->trials);
    free(evaluation);
}

tsm_obstacle tsm_evaluation_obstacle(const tsm_evaluation *evaluation) {
    return evaluation->obstacle;
}

const char *tsm_evaluation_weakness(const tsm_evaluation *evaluation) {
    return evaluation->weakness;
}

void tsm_evaluation_set_best(tsm_evaluation *evaluation, double time_us) {
    evaluation->best_us = fmin(evaluation->best_us, time_us);
}

static size_t count_at(const tsm_evaluation *evaluation, tsm_stage stage) {
    size_t count = 0;
    for (size_t i = 0; i < evaluation->count; i++) count += evaluation->trials[i]->stage == stage;
    return count;
}

bool tsm_evaluation_wants_more(const tsm_evaluation *evaluation) {
    const tsm_worker_pool *compilers = &evaluation->evaluator->compiles.pool;
    if (evaluation->failure.status != TSM_OK) return !evaluation->count;
    /* To fill a burst with jobs of one group, several bursts' worth must wait for each worker. */
    const size_t compiles = compilers->size * (compilers->burst ? 4 * compilers->burst : 1);
    if (evaluation->count >= LONGEST_BACKLOG + compiles) return false;
    return count_at(evaluation, TSM_STAGE_COMPILING) <= compiles;
}

size_t tsm_evaluation_pending(const tsm_evaluation *evaluation) {
    return evaluation->count;
}

size_t tsm_evaluation_backlog(const tsm_evaluation *evaluation) {
    size_t count = 0;
    for (size_t i = 0; i < evaluation->count; i++) {
        const tsm_compile_job *compile = evaluation->trials[i]->compile;
        count += compile && compile->ended;
    }
    return count;
}

tsm_status tsm_evaluation_submit(tsm_evaluation *evaluation, const tsm_config *config,
                                 tsm_goal goal, tsm_error *error) {
    if (!TSM_RESERVE(evaluation->trials, evaluation->capacity, evaluation->count + 1))
        return tsm_fail_memory(error);
    tsm_pending_trial *pending = calloc(1, sizeof *pending);
    if (!pending) return tsm_fail_memory(error);
    evaluation->trials[evaluation->count++] = pending;
    /* The evaluation keeps a failure of either step for the next wait. */
    if (goal != TSM_GOAL_COMPILE && evaluation->evaluator->options.device)
        tsm_preparation_advance(evaluation, NULL);
    if (evaluation->failure.status == TSM_OK)
        tsm_trial_start(evaluation, config, goal, pending, NULL);
    return TSM_OK;
}

static tsm_status accept_run(tsm_evaluation *evaluation, tsm_pending_trial *pending,
                             tsm_error *error) {
    const tsm_trial *trial = &pending->outcome.trial;
    TSM_TRY(tsm_run_job_accept(evaluation, &pending->run, error));
    pending->stage = TSM_STAGE_ENDED;
    if (tsm_trial_can_win(trial)) tsm_evaluation_set_best(evaluation, trial->timing.time_us);
    if (!tsm_known_results_put(&evaluation->known, pending->run_key, trial))
        return tsm_fail_memory(error);
    return TSM_OK;
}

static bool is_running(const tsm_evaluation *evaluation, tsm_hash run_key) {
    for (size_t i = 0; i < evaluation->count; i++) {
        const tsm_pending_trial *other = evaluation->trials[i];
        if (other->stage == TSM_STAGE_RUNNING && tsm_hash_equal(other->run_key, run_key))
            return true;
    }
    return false;
}

/* A trial whose equal is with the runner waits for that one's result. */
static void start_run(tsm_evaluation *evaluation, tsm_pending_trial *pending) {
    const tsm_worker_pool *runner = &evaluation->evaluator->lease.runner;
    if (tsm_known_results_get(&evaluation->known, pending->run_key, &pending->outcome.trial)) {
        pending->outcome.reused = true;
        pending->stage = TSM_STAGE_ENDED;
        evaluation->evaluator->reused++;
    } else if (tsm_pool_load(runner) < runner->depth && !is_running(evaluation, pending->run_key)) {
        pending->run.timed = pending->goal == TSM_GOAL_TIME;
        pending->run.best_us = evaluation->best_us;
        tsm_run_job_add(&pending->run, pending);
        tsm_run_job_submit(evaluation, &pending->run);
        pending->stage = TSM_STAGE_RUNNING;
    }
}

/* Moves every trial as far as it goes without waiting. */
static tsm_status advance(tsm_evaluation *evaluation, tsm_error *error) {
    if (evaluation->failure.status != TSM_OK)
        return tsm_evaluation_fail(evaluation, evaluation->obstacle, &evaluation->failure, error);
    if (evaluation->preparation.started) TSM_TRY(tsm_preparation_advance(evaluation, error));
    for (size_t i = 0; i < evaluation->count; i++) {
        tsm_pending_trial *pending = evaluation->trials[i];
        if (pending->stage == TSM_STAGE_RUNNING && pending->run.job.state != TSM_JOB_PENDING)
            TSM_TRY(accept_run(evaluation, pending, error));
        if (pending->stage == TSM_STAGE_COMPILING && pending->compile->ended)
            TSM_TRY(tsm_trial_accept_compile(evaluation, pending, error));
    }
    for (size_t i = 0; evaluation->preparation.ready && i < evaluation->count; i++)
        if (evaluation->trials[i]->stage == TSM_STAGE_READY)
            start_run(evaluation, evaluation->trials[i]);
    return TSM_OK;
}

/* It must not be with the runner. */
static void remove_trial(tsm_evaluation *evaluation, size_t position) {
    tsm_pending_trial **place = &evaluation->trials[position];
    tsm_trial_release(*place);
    free(*place);
    evaluation->count--;
    memmove(place, place + 1, (evaluation->count - position) * sizeof(tsm_pending_trial *));
    tsm_compile_queue_prune(&evaluation->evaluator->compiles);
}

void tsm_evaluation_drop_slow_compiles(tsm_evaluation *evaluation, double seconds) {
    for (size_t i = evaluation->count; i-- > 0;) {
        const tsm_compile_job *compile = evaluation->trials[i]->compile;
        if (!compile || compile->ended || !compile->job.sent_at) continue;
        if (tsm_now() - compile->job.sent_at > seconds) remove_trial(evaluation, i);
    }
}

static bool take_ended(tsm_evaluation *evaluation, tsm_outcome *outcome) {
    for (size_t i = 0; i < evaluation->count; i++) {
        if (evaluation->trials[i]->stage != TSM_STAGE_ENDED) continue;
        *outcome = evaluation->trials[i]->outcome;
        remove_trial(evaluation, i);
        return true;
    }
    return false;
}

tsm_status tsm_evaluation_next(tsm_evaluation *evaluation, double deadline, tsm_outcome *outcome,
                               bool *got, tsm_error *error) {
    const bool wanted_more = tsm_evaluation_wants_more(evaluation);
    *got = false;
    while (evaluation->count) {
        TSM_TRY(advance(evaluation, error));
        const bool has_news = count_at(evaluation, TSM_STAGE_ENDED) > 0 || tsm_now() >= deadline ||
                              (!wanted_more && tsm_evaluation_wants_more(evaluation));
        /* The workers are served even so, lest they idle while the caller is busy. */
        TSM_TRY(tsm_evaluator_wait(evaluation->evaluator, has_news ? 0 : deadline, error));
        if (has_news) break;
    }
    *got = take_ended(evaluation, outcome);
    return TSM_OK;
}

tsm_status tsm_evaluation_await(tsm_evaluation *evaluation, tsm_outcome *outcome,
                                tsm_error *error) {
    if (!evaluation->count) return tsm_fail(error, TSM_ERROR_INTERNAL, "no trial is pending");
    for (bool got = false; !got;)
        TSM_TRY(tsm_evaluation_next(evaluation, INFINITY, outcome, &got, error));
    return TSM_OK;
}

/* A program may look for an extern "C" kernel by its name. Should it come out differently by
 * itself, the code that was verified and timed is kept. */
static tsm_status restore_name(tsm_evaluation *evaluation, const tsm_pending_trial *pending,
                               tsm_binary *binary, tsm_error *error) {
    tsm_compile_input input;
    tsm_binary alone = {0};
    tsm_status status =
        tsm_compile_input_of(&evaluation->problem, TSM_PART_TUNED, &pending->outcome.config,
                             &pending->call, &input, error);
    input.request.stands_alone = true;
    if (status == TSM_OK)
        status = tsm_evaluator_compile(evaluation->evaluator, &input.request, input.source_hash,
                                       &alone, error);
    tsm_arena_free(&input.arena);
    if (status == TSM_OK && alone.compiled && tsm_hash_equal(alone.identity, binary->identity)) {
        tsm_binary_free(binary);
        *binary = alone;
    } else {
        tsm_binary_free(&alone);
    }
    return status;
}

tsm_status tsm_evaluation_binary(tsm_evaluation *evaluation, const tsm_config *config,
                                 tsm_binary *binary, tsm_error *error) {
    tsm_pending_trial pending;
    tsm_binary_free(binary);
    tsm_status status = tsm_trial_start(evaluation, config, TSM_GOAL_COMPILE, &pending, error);
    if (status == TSM_OK && pending.compile)
        status = tsm_evaluator_await_binary(evaluation->evaluator, pending.compile, binary, error);
    if (status == TSM_OK && binary->is_renamed)
        status = restore_name(evaluation, &pending, binary, error);
    tsm_trial_release(&pending);
    tsm_compile_queue_prune(&evaluation->evaluator->compiles);
    return status;
}
