/* Saves timing a candidate where it is known to be far behind. A kernel for small sizes can take
 * many times as long as the best at large ones. */
#ifndef TSM_COVER_ESTIMATE_H
#define TSM_COVER_ESTIMATE_H

#include "tuner/cover/evidence.h"

/* If the candidate was far behind at a measured size that lies between `origin` and `sizes`, and is
 * aligned as `sizes` is, gives its time over the best there. Otherwise 0. */
double tsm_known_slowdown(const tsm_evidence *evidence, size_t candidate, const tsm_sizes *origin,
                          const tsm_sizes *sizes);

#endif
