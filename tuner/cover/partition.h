/* Divides a range into boxes, each with one of the chosen candidates. */
#ifndef TSM_COVER_PARTITION_H
#define TSM_COVER_PARTITION_H

#include "tuner/cover/selection.h"

enum { TSM_MAX_BOXES = 256 };

/* Every size of the range lies in exactly one box. */
typedef struct tsm_partition {
    tsm_box boxes[TSM_MAX_BOXES];
    size_t candidates[TSM_MAX_BOXES];
    size_t count;
} tsm_partition;

tsm_status tsm_partition_range(const tsm_evidence *evidence, const tsm_costs *costs,
                               tsm_box_kind kind, const tsm_chosen *chosen,
                               tsm_partition *partition, tsm_error *error);

/* SIZE_MAX outside the range. */
size_t tsm_partition_candidate(const tsm_partition *partition, size_t axis_count,
                               const tsm_sizes *sizes);

#endif
