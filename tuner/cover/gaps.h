/* Finds the measured sizes that no candidate suits. At such a gap the best time for each element is
 * longer than at a smaller size nearby and at a larger one. A cost that rises or falls steadily
 * with the size makes no gap. */
#ifndef TSM_COVER_GAPS_H
#define TSM_COVER_GAPS_H

#include "tuner/cover/evidence.h"

bool tsm_is_gap(const tsm_evidence *evidence, size_t size);

/* Of the measured sizes from `first` on, the `most` deepest gaps, the deepest first. Returns how
 * many there are. */
size_t tsm_find_gaps(const tsm_evidence *evidence, size_t first, size_t most, size_t *gaps);

/* The least distance from a measured size, in doublings, that takes in `count` of them. */
double tsm_reach_of(const tsm_evidence *evidence, size_t size, size_t count);

#endif
