/* The work of a sweep: which shapes, in which order, with which settings. It is the same wherever
 * it is worked out, so that the shards of a cluster fit together. */
#ifndef TSM_SWEEP_PLAN_H
#define TSM_SWEEP_PLAN_H

#include "tuner/model/cover.h"
#include "tuner/spec/sweep.h"

/* `index` is from 0. A zeroed one is the whole sweep. */
typedef struct tsm_shard {
    size_t index, count;
} tsm_shard;

typedef struct tsm_sweep_job {
    const tsm_sweep_entry *entry;
    const tsm_shape *shape;
    const tsm_cover_range
        *range; /* if set, the job is to cover it, and `shape` is its high corner */
} tsm_sweep_job;

typedef struct tsm_sweep_plan {
    tsm_sweep_job *jobs; /* an entry's stand together, and like shapes side by side */
    size_t count;
    tsm_arena arena;
} tsm_sweep_plan;

/* Reads "I/N". I = N stands for 0, so that a count from 0 and a count from 1 both cover the work.
 */
tsm_status tsm_shard_parse(const char *text, tsm_shard *shard, tsm_error *error);

/* Lets what is set in `overrides` replace the file's settings, and checks them. */
tsm_status tsm_sweep_override(tsm_sweep_file *file, const tsm_sweep_settings *overrides,
                              tsm_error *error);

/* Loads the file, and does that. Whatever the status, free the file afterwards. */
tsm_status tsm_sweep_load(const char *path, const tsm_sweep_settings *overrides,
                          tsm_sweep_file *file, tsm_error *error);

/* If there are any ranges, they replace every entry's shapes and ranges. They are borrowed. */
tsm_status tsm_sweep_cover_instead(tsm_sweep_file *file, tsm_strings ranges, tsm_error *error);

/* Borrows the file. Broken entries have no jobs, and an entry's repeated shapes have one. The CPU
 * takes a spec's check shapes where the entry gives none. */
tsm_status tsm_sweep_plan_create(const tsm_sweep_file *file, tsm_vendor vendor, tsm_shard shard,
                                 tsm_sweep_plan *plan, tsm_error *error);
void tsm_sweep_plan_free(tsm_sweep_plan *plan);

/* Doublings, summed over the dimensions. Infinite between shapes that compile differently. */
double tsm_sweep_distance(const tsm_spec *spec, const tsm_shape *a, const tsm_shape *b);

#endif
