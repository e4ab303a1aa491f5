/* Gets together what the runner needs for a problem: the device, our own kernels, and the
 * reference. */
#ifndef TSM_EVALUATOR_PREPARATION_H
#define TSM_EVALUATOR_PREPARATION_H

#include "tuner/evaluator/state.h"

/* Starts the preparation if need be, takes it as far as it goes without waiting, and sets `ready`
 * once all is there. An error becomes the evaluation's failure. */
tsm_status tsm_preparation_advance(tsm_evaluation *evaluation, tsm_error *error);

#endif
