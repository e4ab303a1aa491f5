/* The steps of one trial, which single trials and races share. */
#ifndef TSM_EVALUATOR_STEPS_H
#define TSM_EVALUATOR_STEPS_H

#include "tuner/evaluator/state.h"

/* Keeps the evaluation's first failure, and returns that one. */
tsm_status tsm_evaluation_fail(tsm_evaluation *evaluation, tsm_obstacle obstacle,
                               const tsm_error *cause, tsm_error *error);

/* Starts the compile of one of the problem's programs. */
tsm_status tsm_evaluation_compile(tsm_evaluation *evaluation, tsm_part part,
                                  const tsm_config *config, const tsm_call *call,
                                  tsm_compile_job **job, tsm_error *error);

/* Binds a configuration and starts its compile. One that cannot be launched ends at once. Whatever
 * the status, release the trial afterwards. */
tsm_status tsm_trial_start(tsm_evaluation *evaluation, const tsm_config *config, tsm_goal goal,
                           tsm_pending_trial *pending, tsm_error *error);

/* Once its compile has ended: moves it to ready or to ended. */
tsm_status tsm_trial_accept_compile(tsm_evaluation *evaluation, tsm_pending_trial *pending,
                                    tsm_error *error);

/* Prune the compile queue afterwards. */
void tsm_trial_release(tsm_pending_trial *pending);

void tsm_run_job_add(tsm_run_job *run, tsm_pending_trial *pending);

/* The preparation must be ready. */
void tsm_run_job_submit(tsm_evaluation *evaluation, tsm_run_job *run);

/* Once it has ended: completes its trials, and frees its messages. */
tsm_status tsm_run_job_accept(tsm_evaluation *evaluation, tsm_run_job *run, tsm_error *error);

/* Takes the run jobs that are marked as cancelled away from the runner. */
void tsm_evaluator_drop_runs(tsm_evaluator *evaluator);

/* Serves the workers, and sleeps until one speaks or tsm_now() reaches `deadline`. */
tsm_status tsm_evaluator_wait(tsm_evaluator *evaluator, double deadline, tsm_error *error);

/* Waits for a compile to end, and replaces `binary` with a copy of its own. */
tsm_status tsm_evaluator_await_binary(tsm_evaluator *evaluator, const tsm_compile_job *job,
                                      tsm_binary *binary, tsm_error *error);

#endif
