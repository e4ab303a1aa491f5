/* A small space cannot keep all the compilers busy, so this starts the compiles of the searches to
 * come. */
#ifndef TSM_COVER_AHEAD_H
#define TSM_COVER_AHEAD_H

#include "tuner/cover/sizes.h"

/* Set the first two members, and zero the rest. */
typedef struct tsm_ahead {
    const tsm_covering *covering;
    const tsm_size_list *sizes;
    size_t started; /* the sizes before this one were started or passed over */
    tsm_evaluation *evaluations[TSM_MOST_SEARCHED];
} tsm_ahead;

/* Starts the compiles for the sizes before `end`, which may lie past the last. */
void tsm_ahead_extend(tsm_ahead *ahead, size_t end);

/* After the search at a size, what is left of its compiles would hold the next ones up. */
void tsm_ahead_drop(tsm_ahead *ahead, size_t position);

void tsm_ahead_close(tsm_ahead *ahead);

#endif
