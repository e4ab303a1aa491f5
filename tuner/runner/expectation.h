/* Works out what a workload's outputs must be, and how closely. */
#ifndef TSM_RUNNER_EXPECTATION_H
#define TSM_RUNNER_EXPECTATION_H

#include "tuner/runner/workload.h"

/* Fills the buffers, runs the setup and the reference, sets each output's tolerance, and tests the
 * check that results. A setup or a reference that fails is bad input; `faulted` says that the
 * device can no longer be used after it. */
tsm_status tsm_establish_expectation(tsm_workload *workload, bool *faulted, tsm_error *error);

/* Whether tsm_learn_allowances has anything to add. */
bool tsm_can_learn_allowances(const tsm_workload *workload);

/* Runs the reference on inputs that are changed a little, and lets each output be off by the part
 * of its own change that rounding could cause. That costs several runs, so it is for when a kernel
 * has failed without it. `stay_alive` is called between them. */
tsm_status tsm_learn_allowances(tsm_workload *workload, void (*stay_alive)(void *user), void *user,
                                tsm_error *error);

#endif
