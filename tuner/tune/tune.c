#include "tuner/tune/tune.h"

#include "tuner/base/clock.h"
#include "tuner/tune/reverify.h"
#include "tuner/tune/search.h"
#include "tuner/tune/winner.h"

static tsm_status take_steps(tsm_run *run, tsm_error *error) {
    TSM_TRY(tsm_run_reverify(run, error));
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    TSM_TRY(tsm_run_search(run, error));
    tsm_evaluation_cancel(run->evaluation);
    return tsm_run_settle_winners(run, error);
}

static tsm_status tune(tsm_run *run, tsm_error *error) {
    if (run->options->objective == TSM_OBJECTIVE_ENERGY &&
        run->problem->device.vendor == TSM_VENDOR_CPU)
        return tsm_fail(error, TSM_ERROR_INPUT, "the cpu device reports no energy");
    TSM_TRY(tsm_run_open(run, error));
    const tsm_status status = take_steps(run, error);
    if (status != TSM_ERROR_INTERRUPTED) return status;
    tsm_evaluation_cancel(run->evaluation);
    run->result->interrupted = true;
    tsm_copy_string(run->result->stop_reason, sizeof run->result->stop_reason,
                    "it was interrupted");
    return tsm_run_store_best_so_far(run, error);
}

tsm_status tsm_tune(tsm_evaluator *evaluator, tsm_db *db, const tsm_problem *problem,
                    const tsm_tune_options *options, tsm_tune_result *result, tsm_error *error) {
    tsm_run run = {evaluator, db, problem, options, result};
    const tsm_status status = tune(&run, error);
    result->seconds = tsm_now() - run.start;
    tsm_run_close(&run);
    return status;
}
