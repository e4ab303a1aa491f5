/* Fills the binary cache with what a sweep will need on one target, with no device. */
#ifndef TSM_SWEEP_PRECOMPILE_H
#define TSM_SWEEP_PRECOMPILE_H

#include "tuner/evaluator/evaluator.h"
#include "tuner/sweep/plan.h"

enum { TSM_PRECOMPILE_DEFAULT_LIMIT = 10000 };

/* These count distinct compiles of kernels. Configurations and shapes may share one. */
typedef struct tsm_precompile_totals {
    size_t compiled, cached, failed;
    size_t unlaunchable; /* among the first two: they do not fit on the target */
    size_t broken_specs; /* with a shape that could not be worked out, or where nothing compiles */
    double cpu_seconds;
} tsm_precompile_totals;

typedef struct tsm_precompile_options {
    tsm_evaluator_options evaluator; /* with a target, and no device */
    tsm_shard shard;
    size_t limit; /* configurations of one shape; a larger space is sampled. 0 is the default */
    void (*progress)(void *user, const tsm_spec *spec, const tsm_precompile_totals *totals);
    void *user;
} tsm_precompile_options;

/* Where the search does not depend on times, this compiles just what it will try, and otherwise the
 * whole space. A spec's own trouble is a warning. `totals` is set whatever the status. */
tsm_status tsm_precompile(const tsm_sweep_file *file, const tsm_precompile_options *options,
                          tsm_precompile_totals *totals, tsm_error *error);

#endif
