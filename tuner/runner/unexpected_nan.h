/* Refuses expected outputs that hold NaN, and finds out by experiment where the NaN comes from. */
#ifndef TSM_RUNNER_UNEXPECTED_NAN_H
#define TSM_RUNNER_UNEXPECTED_NAN_H

#include "tuner/runner/loaded_call.h"

/* `reference` made the expected outputs, or is NULL if files gave them. TSM_ERROR_REFUSED names the
 * element and the cause. Where the spec expects NaN, only an unwritten element is refused. */
tsm_status tsm_refuse_unexpected_nan(tsm_workload *workload, tsm_loaded_call *reference,
                                     tsm_error *error);

#endif
