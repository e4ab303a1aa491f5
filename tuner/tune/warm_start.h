/* Finds, among a kernel's other problems, what lets a search start well. */
#ifndef TSM_TUNE_WARM_START_H
#define TSM_TUNE_WARM_START_H

#include "search/search.h"
#include "tuner/tune/run.h"

/* All of it lives in the run's arena. */
typedef struct tsm_warm_start {
    tsm_prior *priors;
    size_t prior_count;
    tsm_config *other_winners; /* of other devices, at this shape */
    size_t other_winner_count;
    tsm_config *suggestions; /* the priors' best, which the binary cache is likely to hold */
    size_t suggestion_count;
} tsm_warm_start;

tsm_status tsm_warm_start_gather(tsm_run *run, tsm_warm_start *found, tsm_error *error);

#endif
