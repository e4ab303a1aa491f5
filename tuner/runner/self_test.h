/* Tests the check itself, on answers that are known to be wrong. */
#ifndef TSM_RUNNER_SELF_TEST_H
#define TSM_RUNNER_SELF_TEST_H

#include "tuner/runner/workload.h"

/* Sets the workload's `weakness` to a sentence if zeros, an untouched input or a slightly scaled
 * answer would pass, and otherwise to "". */
tsm_status tsm_test_check(tsm_workload *workload, tsm_error *error);

#endif
