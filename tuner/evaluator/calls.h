/* What the coordinator works out from a bound call. */
#ifndef TSM_EVALUATOR_CALLS_H
#define TSM_EVALUATOR_CALLS_H

#include "tuner/model/problem.h"
#include "tuner/model/trial.h"

/* Completes a compiled trial's resources, and fails it, with the numbers that say why, if it cannot
 * fit on the device. Our own count of occupancy fails it only where no driver will be asked. */
void tsm_call_assess(const tsm_call *call, const tsm_device *device, bool has_driver,
                     tsm_trial *trial);

/* Adds all of a call that can change its result or its time. */
void tsm_call_hash(const tsm_call *call, tsm_hash *hash);

#endif
