/* Turns configurations into trials: compile processes feed one runner process, which verifies and
 * times. A worker that dies or hangs costs one trial. An evaluator belongs to the thread that
 * opened it, and that thread never loads a vendor's library.
 *
 * An evaluation is the handle for one problem. Any number may be open. Their compiles overlap, and
 * equal ones are made once. The runner works for the evaluation that is being waited on, and is
 * given that problem's buffers and expected outputs whenever it holds another's. */
#ifndef TSM_EVALUATOR_EVALUATOR_H
#define TSM_EVALUATOR_EVALUATOR_H

#include "tuner/compiler/compiler.h"
#include "tuner/evaluator/options.h"
#include "tuner/evaluator/types.h"
#include "tuner/model/problem.h"

/* A missing compiler, device or target is TSM_ERROR_UNAVAILABLE, and the error says which. */
tsm_status tsm_evaluator_open(const tsm_evaluator_options *options, tsm_evaluator **result,
                              tsm_error *error);
void tsm_evaluator_close(tsm_evaluator *evaluator); /* after its evaluations; NULL is allowed */

const tsm_device *tsm_evaluator_device(const tsm_evaluator *evaluator);
const char *tsm_evaluator_compiler(const tsm_evaluator *evaluator);
const char *tsm_evaluator_method(const tsm_evaluator *evaluator);
tsm_evaluator_load tsm_evaluator_load_of(const tsm_evaluator *evaluator);

/* Compiles a request that comes from no spec, and replaces `binary`; one that did not compile has
 * the reason in its log. `source_hash` must cover every file that the request may read. */
tsm_status tsm_evaluator_compile(tsm_evaluator *evaluator, const tsm_compile_request *request,
                                 tsm_hash source_hash, tsm_binary *binary, tsm_error *error);

/* Starts no work. The problem is copied, and its spec and words are borrowed. `sample` is a valid
 * configuration, for the reference to be built with where the default is not. */
tsm_status tsm_evaluation_open(tsm_evaluator *evaluator, const tsm_problem *problem,
                               const tsm_config *sample, tsm_evaluation **result, tsm_error *error);
void tsm_evaluation_close(tsm_evaluation *evaluation); /* NULL is allowed */

/* Has the device taken and the reference compiled while the caller does something else. */
void tsm_evaluation_start(tsm_evaluation *evaluation);

/* Waits until the reference and the runner's own kernels are compiled. Trials and races do that by
 * themselves. */
tsm_status tsm_evaluation_prepare(tsm_evaluation *evaluation, tsm_error *error);

/* An obstacle makes every wait on this evaluation, and on no other, fail: with TSM_ERROR_MEMORY for
 * memory, and otherwise TSM_ERROR_INPUT. After any other error this gives TSM_OBSTACLE_NONE. */
tsm_obstacle tsm_evaluation_obstacle(const tsm_evaluation *evaluation);

/* A sentence that says what wrong answer the check would let through, or "" if its own test found
 * none. It is known once a trial has run. */
const char *tsm_evaluation_weakness(const tsm_evaluation *evaluation);

/* The best time known, against which clear losers stop early. It falls by itself as trials end. */
void tsm_evaluation_set_best(tsm_evaluation *evaluation, double time_us);

/* Whether a worker would go idle without another submission. More may be submitted anyway. */
bool tsm_evaluation_wants_more(const tsm_evaluation *evaluation);
size_t tsm_evaluation_pending(const tsm_evaluation *evaluation);

/* The pending trials that need no more than the device. */
size_t tsm_evaluation_backlog(const tsm_evaluation *evaluation);

/* Does not wait, and leaves an obstacle for the next wait to report. */
tsm_status tsm_evaluation_submit(tsm_evaluation *evaluation, const tsm_config *config,
                                 tsm_goal goal, tsm_error *error);

/* Waits for a trial to end, in any order. `got` stays false if nothing is pending, if tsm_now()
 * passes `deadline` (which may be INFINITY), or if the evaluation has come to want more. */
tsm_status tsm_evaluation_next(tsm_evaluation *evaluation, double deadline, tsm_outcome *outcome,
                               bool *got, tsm_error *error);

/* Waits for a trial to end, however long that takes. One must be pending. */
tsm_status tsm_evaluation_await(tsm_evaluation *evaluation, tsm_outcome *outcome, tsm_error *error);

/* Drops the pending trials. The evaluation stays usable. */
void tsm_evaluation_cancel(tsm_evaluation *evaluation);

/* Drops those that have been with a compiler for longer than this. */
void tsm_evaluation_drop_slow_compiles(tsm_evaluation *evaluation, double seconds);

/* Verifies up to TSM_MAX_RACERS configurations again, and times them interleaved for about
 * `seconds`. `identities` may be NULL. */
tsm_status tsm_evaluation_race(tsm_evaluation *evaluation, const tsm_config *configs, size_t count,
                               double seconds, tsm_trial *trials, tsm_hash *identities,
                               tsm_error *error);

#define TSM_USUAL_SUSTAINED_SECONDS 2.5

/* Verifies a configuration again, and launches it without a pause for about `seconds`. The trial
 * gets the metrics of continuous load. */
tsm_status tsm_evaluation_sustain(tsm_evaluation *evaluation, const tsm_config *config,
                                  double seconds, tsm_trial *trial, tsm_error *error);

/* Replaces `binary` with a configuration's, from the cache or else compiled now. It needs no
 * runner, and the cache answers even after an interrupt. */
tsm_status tsm_evaluation_binary(tsm_evaluation *evaluation, const tsm_config *config,
                                 tsm_binary *binary, tsm_error *error);

#endif
