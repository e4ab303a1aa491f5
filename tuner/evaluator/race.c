/* Times several configurations interleaved, in one run job; or one under continuous load. */
#include <math.h>
#include <stdlib.h>

#include "tuner/evaluator/evaluator.h"
#include "tuner/evaluator/preparation.h"
#include "tuner/evaluator/steps.h"

static const double shortest_race_seconds = 1e-3;

static tsm_status compile_all(tsm_evaluation *evaluation, const tsm_config *configs, size_t count,
                              tsm_pending_trial *racers, tsm_error *error) {
    TSM_TRY(tsm_preparation_advance(evaluation, error));
    for (size_t i = 0; i < count; i++)
        TSM_TRY(tsm_trial_start(evaluation, &configs[i], TSM_GOAL_TIME, &racers[i], error));
    for (size_t i = 0; i < count; i++) {
        if (racers[i].stage != TSM_STAGE_COMPILING) continue;
        while (!racers[i].compile->ended)
            TSM_TRY(tsm_evaluator_wait(evaluation->evaluator, INFINITY, error));
        TSM_TRY(tsm_trial_accept_compile(evaluation, &racers[i], error));
    }
    return tsm_evaluation_prepare(evaluation, error);
}

static tsm_status run_to_end(tsm_evaluation *evaluation, tsm_run_job *run, tsm_error *error) {
    tsm_status status = TSM_OK;
    tsm_run_job_submit(evaluation, run);
    while (status == TSM_OK && run->job.state == TSM_JOB_PENDING)
        status = tsm_evaluator_wait(evaluation->evaluator, INFINITY, error);
    if (status == TSM_OK) return tsm_run_job_accept(evaluation, run, error);
    run->job.cancelled = true;
    tsm_evaluator_drop_runs(evaluation->evaluator);
    tsm_job_free(&run->job);
    return status;
}

/* No one racer can be blamed for a crash or a hang. */
static bool was_cut_short(const tsm_run_job *run) {
    for (size_t i = 0; i < run->count; i++)
        if (run->kernels[i].trial->verdict == TSM_TRIAL_CRASHED) return true;
    return run->job.state != TSM_JOB_ANSWERED;
}

static tsm_status time_apart(tsm_evaluation *evaluation, tsm_pending_trial *racers, size_t count,
                             tsm_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (racers[i].stage != TSM_STAGE_READY) continue;
        tsm_run_job alone = {.timed = true, .best_us = INFINITY};
        TSM_TRY(tsm_trial_accept_compile(evaluation, &racers[i], error));
        tsm_run_job_add(&alone, &racers[i]);
        TSM_TRY(run_to_end(evaluation, &alone, error));
    }
    return TSM_OK;
}

static tsm_status time_together(tsm_evaluation *evaluation, tsm_pending_trial *racers, size_t count,
                                double seconds, tsm_error *error) {
    tsm_run_job race = {
        .timed = true, .best_us = INFINITY, .race_seconds = fmax(seconds, shortest_race_seconds)};
    for (size_t i = 0; i < count; i++)
        if (racers[i].stage == TSM_STAGE_READY) tsm_run_job_add(&race, &racers[i]);
    if (!race.count) return TSM_OK;
    TSM_TRY(run_to_end(evaluation, &race, error));
    return was_cut_short(&race) ? time_apart(evaluation, racers, count, error) : TSM_OK;
}

tsm_status tsm_evaluation_race(tsm_evaluation *evaluation, const tsm_config *configs, size_t count,
                               double seconds, tsm_trial *trials, tsm_hash *identities,
                               tsm_error *error) {
    if (count > TSM_MAX_RACERS) return tsm_fail(error, TSM_ERROR_INTERNAL, "too many racers");
    tsm_pending_trial *racers = calloc(TSM_MAX_RACERS, sizeof *racers);
    if (!racers) return tsm_fail_memory(error);
    tsm_status status = compile_all(evaluation, configs, count, racers, error);
    if (status == TSM_OK) status = time_together(evaluation, racers, count, seconds, error);
    for (size_t i = 0; i < count; i++) {
        trials[i] = racers[i].outcome.trial;
        if (identities) identities[i] = racers[i].outcome.identity;
        tsm_trial_release(&racers[i]);
    }
    free(racers);
    tsm_compile_queue_prune(&evaluation->evaluator->compiles);
    return status;
}

tsm_status tsm_evaluation_sustain(tsm_evaluation *evaluation, const tsm_config *config,
                                  double seconds, tsm_trial *trial, tsm_error *error) {
    tsm_pending_trial pending = {0};
    tsm_run_job run = {.timed = true, .best_us = INFINITY, .sustained_seconds = seconds};
    tsm_status status = compile_all(evaluation, config, 1, &pending, error);
    if (status == TSM_OK && pending.stage == TSM_STAGE_READY) {
        tsm_run_job_add(&run, &pending);
        status = run_to_end(evaluation, &run, error);
    }
    *trial = pending.outcome.trial;
    tsm_trial_release(&pending);
    tsm_compile_queue_prune(&evaluation->evaluator->compiles);
    return status;
}
