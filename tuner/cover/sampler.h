/* Spreads sizes over a range, so that any first few of them stand for all of it. Most are spread
 * evenly over the doublings and some over the values, and half are round, as applications' are. */
#ifndef TSM_COVER_SAMPLER_H
#define TSM_COVER_SAMPLER_H

#include "db/region.h"

typedef struct tsm_sampler {
    size_t axis_count;
    tsm_range ranges[TSM_MAX_AXES];
    double places[2 * TSM_MAX_AXES], steps[2 * TSM_MAX_AXES];
} tsm_sampler;

void tsm_sampler_start(tsm_sampler *sampler, const tsm_range *ranges, size_t axis_count,
                       uint64_t seed);
tsm_sizes tsm_sampler_next(tsm_sampler *sampler);

/* Moves the sizes to nearby ones in the range that are allowed, if they are not. False if it finds
 * none. */
bool tsm_sampler_move_to_allowed(const tsm_sampler *sampler, tsm_sizes *sizes,
                                 bool (*allows)(void *user, const tsm_sizes *sizes), void *user);

#endif
