/* Decides which shapes to probe, one after another, from what the earlier ones showed. Its caller
 * runs each probe and keeps the time, so tests drive it with made-up kernels. */
#ifndef TSM_TUNE_PROBE_PLAN_H
#define TSM_TUNE_PROBE_PLAN_H

#include "tuner/tune/probe_shapes.h"

typedef struct tsm_probe_plan {
    tsm_shape_chooser chooser;
    tsm_probes *probes;    /* what is known of the binary; it gains or updates one for each probe */
    double own_seconds;    /* one call at the tuned shape */
    double allowance;      /* seconds for the probes that soundness does not need, */
    double form_allowance; /* and the part of them for shapes near the tuned size */
    bool tries_large;      /* buffers of TSM_LARGE_BUFFER elements too */
    bool is_thorough;      /* look for untried shapes even if the binary has been probed */

    /* Sets the probe's outcome, and the seconds that it took. A timeout is a failure only where
     * `must_end` says that the shape is too small to explain it. */
    tsm_status (*run)(void *user, tsm_probe *probe, bool must_end, double *seconds,
                      tsm_error *error);
    void *user;
} tsm_probe_plan;

tsm_status tsm_probe_plan_run(const tsm_probe_plan *plan, tsm_error *error);

#endif
