/* Decides which of a warp's waiting lanes have met, and what each takes away. */
#ifndef TSM_DRIVER_CPU_WARP_H
#define TSM_DRIVER_CPU_WARP_H

#include <stdbool.h>
#include <stdint.h>

#include "tuner/driver/cpu/interface.cuh"

enum { TSM_CPU_MAX_LANES = 64 };

/* Takes each set bit's position in turn. */
#define TSM_EACH_LANE(lane, lanes)                                                                 \
    for (uint64_t left_##lane = (lanes), lane;                                                     \
         left_##lane && ((lane) = (uint64_t)__builtin_ctzll(left_##lane), true);                   \
         left_##lane &= left_##lane - 1)

/* Each mask has a bit for each lane. A live lane in none of the others is at a barrier. */
typedef struct tsm_cpu_warp {
    uint64_t live, runnable, meeting;
    struct tsm_cpu_wait waits[TSM_CPU_MAX_LANES];
    uint64_t results[TSM_CPU_MAX_LANES];
} tsm_cpu_warp;

bool tsm_cpu_same_place(const struct tsm_cpu_wait *a, const struct tsm_cpu_wait *b);

/* With no lane runnable, gives the lanes that can go on their results and makes them runnable.
 * False is a deadlock. */
bool tsm_cpu_warp_resolve(tsm_cpu_warp *warp, unsigned width);

#endif
