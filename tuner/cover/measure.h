/* The steps of covering that use the device. Each stores its trials, and takes the stored ones for
 * granted. A shape at which the spec has no meaning, or that does not fit, is passed over. */
#ifndef TSM_COVER_MEASURE_H
#define TSM_COVER_MEASURE_H

#include "tuner/cover/sizes.h"

/* Searches at each size, and makes contestants of the fastest. */
tsm_status tsm_find_contestants(tsm_covering *covering, const tsm_size_list *searched,
                                tsm_error *error);

/* Times the contestants at the evidence's measured sizes. If the time is up first, fewer of the
 * sizes count as measured. */
tsm_status tsm_time_contestants(tsm_covering *covering, tsm_error *error);

typedef struct tsm_held_back {
    tsm_size_list sizes;
    tsm_config best[TSM_MOST_HELD_BACK];
} tsm_held_back;

/* Verifies the contestants at each size, and searches on from them. Sizes with no best drop out. */
tsm_status tsm_search_held_back(tsm_covering *covering, tsm_held_back *held_back, tsm_error *error);

/* The share of its speed that `served` loses against `best`: 1 if it does not run. */
tsm_status tsm_measure_loss(tsm_covering *covering, const tsm_sizes *sizes,
                            const tsm_config *served, const tsm_config *best, double *loss,
                            tsm_error *error);

#endif
