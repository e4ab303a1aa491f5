/* What a strategy implements, and the bookkeeping that search.c keeps for all of them. A new
 * strategy is one file that defines a tsm_strategy, and a row in search.c's table. */
#ifndef TSM_SEARCH_STRATEGY_H
#define TSM_SEARCH_STRATEGY_H

#include "search/options.h"
#include "tuner/base/map.h"
#include "tuner/model/space.h"

typedef struct tsm_search tsm_search;

/* Only `name` and `propose` are required. Trials are numbered from 0 as they start. */
typedef struct tsm_strategy {
    const char *name;

    /* Sets search->state. `release` follows even when this fails. */
    tsm_status (*create)(tsm_search *search, const tsm_search_options *options, tsm_error *error);
    void (*release)(void *state);

    /* Picks a valid configuration that is not tried. To propose nothing it sets
     * search->stop_reason, and is asked again once another result is in. */
    tsm_status (*propose)(tsm_search *search, tsm_config *config, tsm_error *error);

    /* Every trial starts once, whoever chose it, and then finishes at most once. `time` is above
     * zero and finite, or NaN. */
    tsm_status (*started)(tsm_search *search, const tsm_config *config, tsm_error *error);
    void (*finished)(tsm_search *search, size_t trial, double time);
} tsm_strategy;

/* Where a walk through the space has got to. A zeroed one is at the start. */
typedef struct tsm_walk {
    tsm_config at;
    bool begun, ended;
} tsm_walk;

struct tsm_search {
    const tsm_space *space;
    const tsm_strategy *strategy;
    void *state;
    tsm_random random;
    bool adapts; /* set by the strategy's `create` */
    const char *stop_reason;
    tsm_map trials; /* a configuration's hash to twice its trial's number, plus 1 once told */
    size_t pending;
    tsm_walk walk;
    uint32_t *deck; /* a listed space's positions that have not been drawn */
    size_t deck_count;
};

extern const tsm_strategy tsm_strategy_bayes, tsm_strategy_grid, tsm_strategy_random;

/* The next untried configuration in the space's order, and a uniformly random one. They fit
 * tsm_strategy.propose, and set the stop reason when none is left. */
tsm_status tsm_search_next_in_order(tsm_search *search, tsm_config *config, tsm_error *error);
tsm_status tsm_search_next_at_random(tsm_search *search, tsm_config *config, tsm_error *error);

#define TSM_STOP_EXHAUSTED "every configuration was tried"

#endif
