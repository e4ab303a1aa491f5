/* Measures a race's finalists under continuous load. */
#ifndef TSM_TUNE_UNDER_LOAD_H
#define TSM_TUNE_UNDER_LOAD_H

#include "tuner/tune/run.h"

/* Whether the run asks for these metrics, outright or by its objective. */
bool tsm_run_wants_load(const tsm_run *run);

/* Adds the metrics to each trial that passed. A run measures each
 * configuration once, and lists it in its result. One that fails under load gets that failure. */
tsm_status tsm_run_measure_under_load(tsm_run *run, const tsm_config *configs, tsm_trial *trials,
                                      size_t count, tsm_error *error);

#endif
