/* Architecture data: the files of configs/arch, built into the program. */
#ifndef TSM_SPEC_ARCH_H
#define TSM_SPEC_ARCH_H

#include "tuner/base/status.h"
#include "tuner/model/trial.h"
#include "tuner/operation/device.h"
#include "tuner/operation/launch.h"
#include "tuner/spec/peaks.h"

typedef struct tsm_occupancy {
    double fraction; /* resident warps over the most that a compute unit holds; 0: cannot launch */
    int blocks;      /* resident on one compute unit */
    const char *limit; /* "registers", "shared memory", "block size", ... */
} tsm_occupancy;

/* The typical device of a target (sm_90, gfx942, cpu32, cpu64), for work with no GPU at hand. A
 * suffix, as in sm_90a or gfx942:xnack-, stays in `target` only. A target with no file of its own
 * gets the cautious facts of its family; one of no family is bad input. */
tsm_status tsm_arch_device(const char *target, tsm_device *device, tsm_error *error);

/* Adds what a driver does not tell, such as the last-level cache. An unknown GPU is left alone. */
void tsm_arch_complete(tsm_device *device);

/* `resources->shared_bytes` is static plus dynamic. False for an unknown architecture. */
bool tsm_arch_occupancy(const char *arch, const tsm_resources *resources, int64_t block_threads,
                        tsm_occupancy *occupancy);

/* Matches the name that a driver reports. False for an unknown device, and for a partition of
 * one, whose share of the bandwidth is not fixed. `compute_units` is 0 if unknown. */
bool tsm_arch_peaks(const char *device_name, int64_t compute_units, tsm_peaks *peaks);

/* The architecture of a model that is named anywhere in the text, such as "RTX3090" or
 * "gemm_mi250x.json". NULL if there is none. */
const char *tsm_arch_of_device(const char *device_name);

#endif
