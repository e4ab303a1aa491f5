/* Chooses the sizes of a range: those that are searched, those at which the contestants are
 * measured, those that are held back, and many more that stand for the rest. */
#ifndef TSM_COVER_SIZES_H
#define TSM_COVER_SIZES_H

#include "tuner/cover/covering.h"

enum { TSM_MOST_SEARCHED = 80, TSM_MOST_HELD_BACK = 12 };

typedef struct tsm_size_list {
    tsm_sizes items[TSM_MOST_SEARCHED];
    size_t count;
    size_t required; /* the first so many are needed, and the others are welcome */
} tsm_size_list;

/* Each is as unlike the earlier ones as can be, and has a configuration that the spec allows. */
void tsm_choose_searched_sizes(tsm_covering *covering, tsm_size_list *searched);

/* Sets the evidence's sizes and weights. Some contestant is allowed at each. Those to be measured
 * come first, beginning with the searched ones, and any first few stand for the range. */
tsm_status tsm_choose_evidence_sizes(tsm_covering *covering, const tsm_size_list *searched,
                                     tsm_size_list *held_back, tsm_error *error);

#endif
