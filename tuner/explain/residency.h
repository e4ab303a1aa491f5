/* How a launch fills a device: the blocks that a compute unit holds, the least change that lets it
 * hold more, and the waves in which the grid then runs. */
#ifndef TSM_EXPLAIN_RESIDENCY_H
#define TSM_EXPLAIN_RESIDENCY_H

#include "tuner/spec/arch.h"

typedef struct tsm_residency {
    bool is_known;
    tsm_occupancy occupancy;

    /* With all of these, occupancy rises to `lifted`. A figure that need not change is -1. */
    int32_t registers, scalar_registers, shared_bytes, threads;
    double lifted; /* 0 if nothing would raise it */

    int64_t wave_blocks, waves, last_wave_blocks;
    double wave_waste; /* the part of all the waves' places that stays empty */
} tsm_residency;

/* `resources->shared_bytes` is static plus dynamic. */
tsm_residency tsm_residency_of(const tsm_device *device, const tsm_resources *resources,
                               int64_t threads, int64_t blocks);

/* The lanes of a block's last warp that have no thread. */
static inline int64_t tsm_idle_lanes(int64_t threads, int64_t warp_size) {
    return (warp_size - threads % warp_size) % warp_size;
}

#endif
