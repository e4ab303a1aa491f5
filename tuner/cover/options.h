/* What covering a range is asked to do, and what it reports. */
#ifndef TSM_COVER_OPTIONS_H
#define TSM_COVER_OPTIONS_H

#include "tuner/cover/evidence.h"
#include "tuner/model/cover.h"
#include "tuner/tune/options.h"

enum { TSM_COVER_DEFAULT_BINARIES = 12 };

typedef struct tsm_cover_options {
    /* The budget is for each shape that is searched, and the time is a cap for the whole range. */
    tsm_tune_options tune;
    size_t most_binaries; /* 0 is the default */

    /* Shapes that applications asked for, the most frequent first, and how often. Those in the
     * range share half of its weight. */
    tsm_shapes misses;
    const double *miss_counts;
} tsm_cover_options;

/* One binary of a covered range. It is stored as the winner of one shape. */
typedef struct tsm_cover_winner {
    tsm_shape shape;
    tsm_config config;
    double time_us;
    double share; /* of the range's weight that it serves */
} tsm_cover_winner;

typedef struct tsm_cover_result {
    /* That of the first winner, but with the counts and seconds of the whole range. */
    tsm_tune_result tune;
    tsm_cover_winner winners[TSM_MAX_CANDIDATES]; /* the largest share first */
    size_t winner_count;

    /* The share of speed lost against a search of its own, at shapes that the rule never saw. NaN
     * where the range is too small to hold any back. */
    size_t held_back;
    double mean_loss, worst_loss;
} tsm_cover_result;

#endif
