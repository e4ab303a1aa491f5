#include "tuner/tune/reverify.h"

#include <math.h>

/* Under a time limit, this share of it is left for searching and racing. */
static const double kept_share = 0.5;

static bool has_time(const tsm_run *run) {
    return tsm_run_seconds_left(run) > kept_share * run->options->seconds;
}

static tsm_status verify_fastest(tsm_run *run, tsm_error *error) {
    size_t fastest;
    while (has_time(run) && tsm_select_fastest(run->trials, run->result->trials, 1, 1, &fastest) &&
           !run->standings[fastest].is_current) {
        tsm_outcome outcome;
        TSM_TRY(
            tsm_evaluation_submit(run->evaluation, &run->configs[fastest], TSM_GOAL_VERIFY, error));
        TSM_TRY(tsm_evaluation_await(run->evaluation, &outcome, error));
        if (outcome.trial.verdict == TSM_TRIAL_OK)
            TSM_TRY(tsm_run_confirm_trial(run, &outcome.config, error));
        else
            TSM_TRY(tsm_run_fail_trial(run, &outcome.config, &outcome.trial, error));
    }
    return TSM_OK;
}

static tsm_status retry_wrong_results(tsm_run *run, tsm_error *error) {
    tsm_evaluation *evaluation = run->evaluation;
    for (size_t next = 0; has_time(run);) {
        for (; next < run->result->trials; next++) {
            const tsm_trial_standing standing = run->standings[next];
            if (standing.is_current || standing.verdict != TSM_TRIAL_WRONG_RESULT) continue;
            if (tsm_evaluation_pending(evaluation) && !tsm_evaluation_wants_more(evaluation)) break;
            TSM_TRY(tsm_evaluation_submit(evaluation, &run->configs[next], TSM_GOAL_TIME, error));
        }
        if (!tsm_evaluation_pending(evaluation)) break;
        tsm_outcome outcome;
        TSM_TRY(tsm_evaluation_await(evaluation, &outcome, error));
        if (outcome.trial.verdict == TSM_TRIAL_WRONG_RESULT)
            TSM_TRY(tsm_run_confirm_trial(run, &outcome.config, error));
        else
            TSM_TRY(tsm_run_add_trial(run, &outcome, error));
    }
    if (tsm_evaluation_pending(evaluation)) tsm_evaluation_cancel(evaluation);
    return TSM_OK;
}

tsm_status tsm_run_reverify(tsm_run *run, tsm_error *error) {
    TSM_TRY(verify_fastest(run, error));
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    return retry_wrong_results(run, error);
}
