/* How a kernel is launched, with every expression worked out. Plain data: it crosses pipes. */
#ifndef TSM_OPERATION_LAUNCH_H
#define TSM_OPERATION_LAUNCH_H

#include <stdint.h>

#include "tuner/operation/type.h"

enum { TSM_MAX_TENSOR_RANK = 5, TSM_TENSOR_MAP_BYTES = 128, TSM_TENSOR_MAP_ALIGNMENT = 64 };

typedef struct tsm_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_bytes; /* dynamic */
} tsm_launch;

/* A tiled view of a dense buffer for a bulk copy engine. Dimension 0 is the contiguous one. */
typedef struct tsm_tensor_map {
    tsm_type type;
    uint32_t rank;
    uint32_t swizzle_bytes; /* 0, 32, 64 or 128 */
    uint32_t box[TSM_MAX_TENSOR_RANK];
    uint64_t dims[TSM_MAX_TENSOR_RANK];
} tsm_tensor_map;

#endif
