/* How a kernel is launched, with every expression worked out. Plain data: it crosses pipes. */
#ifndef TSM_OPERATION_LAUNCH_H
#define TSM_OPERATION_LAUNCH_H

#include <stdint.h>

#include "tuner/operation/type.h"

enum { TSM_MAX_TENSOR_RANK = 5, TSM_TENSOR_MAP_BYTES = 128, TSM_TENSOR_MAP_ALIGNMENT = 64 };

typedef struct tsm_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_bytes; /* dynamic */
    uint32_t cluster[3];   /* blocks that share their shared memory; zeros for no cluster */
    uint32_t cooperative;  /* nonzero: the whole grid is resident, and may synchronise */
} tsm_launch;

/* An address on the device. */
typedef uint64_t tsm_address;

/* A double, since the product of unchecked sizes may overflow. */
static inline double tsm_volume(const uint32_t sides[3]) {
    return (double)sides[0] * sides[1] * sides[2];
}

/* A tiled view of a dense buffer for a bulk copy engine. Dimension 0 is the contiguous one. */
typedef struct tsm_tensor_map {
    tsm_type type;
    uint32_t rank;
    uint32_t swizzle_bytes; /* 0, 32, 64 or 128 */
    uint32_t box[TSM_MAX_TENSOR_RANK];
    uint64_t dims[TSM_MAX_TENSOR_RANK];
} tsm_tensor_map;

#endif
