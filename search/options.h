/* What a search starts from, as its caller gives it and its strategy gets it. */
#ifndef TSM_SEARCH_OPTIONS_H
#define TSM_SEARCH_OPTIONS_H

#include "tuner/model/config.h"
#include "tuner/model/trial.h"

enum { TSM_SMALL_SPACE = 96 }; /* with no budget, it is measured whole */

typedef struct tsm_observation {
    tsm_config config;
    double time; /* in any one unit; NaN for a failure */
} tsm_observation;

/* Trials of the same kernel at another shape or on another device. They need not be in the space.
 */
typedef struct tsm_prior {
    const tsm_observation *observations;
    size_t count;
} tsm_prior;

typedef struct tsm_search_options {
    const char *strategy; /* NULL is the default */
    uint64_t seed;
    size_t budget;           /* all trials, stored ones too; 0 if none. The caller enforces it. */
    bool stops_itself;       /* no budget or time was given: stop when more is unlikely to pay */
    const tsm_prior *priors; /* the most alike first; needed only during tsm_search_create */
    size_t prior_count;
    /* If set, what is known of the code at each position of a listed space; needed as long. */
    const tsm_resources *resources;
} tsm_search_options;

#endif
