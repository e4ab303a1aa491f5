/* The shapes that a rule is judged at, and that it learns nothing from but which contestants are
 * wrong. */
#ifndef TSM_COVER_HELD_BACK_H
#define TSM_COVER_HELD_BACK_H

#include "tuner/cover/sizes.h"

typedef struct tsm_held_back {
    tsm_size_list sizes;
    tsm_config best[TSM_MOST_HELD_BACK];
} tsm_held_back;

/* Tries the contestants at each size, and searches on from them. Sizes with no best drop out. */
tsm_status tsm_search_held_back(tsm_covering *covering, tsm_held_back *held_back, tsm_error *error);

/* The share of its speed that `served` loses against `best`: 1 if it does not run. */
tsm_status tsm_measure_loss(tsm_covering *covering, const tsm_sizes *sizes,
                            const tsm_config *served, const tsm_config *best, double *loss,
                            tsm_error *error);

#endif
