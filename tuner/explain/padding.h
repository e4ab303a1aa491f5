/* Finds the padding that would remove bank conflicts, by moving the addresses that were seen. */
#ifndef TSM_EXPLAIN_PADDING_H
#define TSM_EXPLAIN_PADDING_H

#include "tuner/explain/tally.h"

/* `bytes` more after every `pitch`. Zeros are no padding. */
typedef struct tsm_padding {
    uint32_t pitch, bytes;
} tsm_padding;

typedef struct tsm_padded_cost {
    double passes, conflicts;
    bool
        narrows; /* it leaves wide accesses unaligned, so they are counted as several narrow ones */
} tsm_padded_cost;

/* All that overlaps the span of the pattern's instruction, and so on: as a rule, one array. */
tsm_shared_array tsm_array_around(const tsm_tally *tally, const tsm_pattern *pattern);

/* Of all accesses to the array. */
tsm_padded_cost tsm_cost_with_padding(const tsm_tally *tally, tsm_shared_array array,
                                      tsm_padding padding);

/* The padding that leaves the fewest passes, and of equals the smallest on the likeliest rows. None
 * if none helps. */
tsm_padding tsm_best_padding(const tsm_tally *tally, tsm_shared_array array);

#endif
