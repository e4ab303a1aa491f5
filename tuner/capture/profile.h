/* A program's kernels by their share of its GPU time, summed over its processes. */
#ifndef TSM_CAPTURE_PROFILE_H
#define TSM_CAPTURE_PROFILE_H

#include "tuner/capture/names.h"
#include "tuner/capture/record.h"

typedef struct tsm_profiled_kernel {
    tsm_kernel_name source;
    const char *name; /* for its spec: the plain name, with a suffix where kernels share that */
    uint64_t count, nanoseconds;
    double share;
    tsm_tally_record *geometries; /* the most time first */
    size_t geometry_count, geometry_capacity;

    /* For a kernel that was chosen, either the first two or the last is set. */
    const char *spec_path, *shape, *refusal;
} tsm_profiled_kernel;

typedef struct tsm_profile {
    tsm_arena arena;
    tsm_profiled_kernel *kernels; /* the most time first */
    size_t kernel_count, kernel_capacity;
    uint64_t count, nanoseconds;
} tsm_profile;

/* From a watch's folder. Free the profile whatever the status. */
tsm_status tsm_profile_read(const char *folder, tsm_profile *profile, tsm_error *error);
void tsm_profile_free(tsm_profile *profile);

/* The weights that `compare` and `report` read. */
void tsm_profile_csv(const tsm_profile *profile, tsm_text *csv);
void tsm_profiled_kernel_json(const tsm_profiled_kernel *kernel, tsm_text *json);

#endif
