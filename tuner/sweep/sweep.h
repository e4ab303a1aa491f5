/* Runs a sweep on several devices at once, with a thread, an evaluator and a database connection
 * for each. Identical devices share the work, and different models each do all of it. */
#ifndef TSM_SWEEP_SWEEP_H
#define TSM_SWEEP_SWEEP_H

#include "tuner/sweep/options.h"

/* A problem that fails is reported, and a device that fails leaves its work to its like. An error
 * comes back only for what stops them all: a failing disk, an interrupt, or the last of a model's
 * devices. `totals` is set whatever the status. */
tsm_status tsm_sweep_run(const tsm_sweep_file *file, const tsm_sweep_options *options,
                         tsm_sweep_totals *totals, tsm_error *error);

/* Reports each problem that a run would take up. It takes no device and creates no file. */
tsm_status tsm_sweep_preview(const tsm_sweep_file *file, const tsm_sweep_options *options,
                             tsm_sweep_totals *totals, tsm_error *error);

#endif
