/* The grid strategy: every configuration, in the space's order. */
#include "search/search.h"
#include "search/strategy.h"

static bool step(const tsm_space *space, tsm_walk *walk) {
    if (!walk->begun)
        tsm_space_first(space, &walk->at);
    else if (!walk->ended)
        walk->ended = !tsm_space_next(space, &walk->at);
    walk->begun = true;
    return !walk->ended;
}

tsm_status tsm_search_next_in_order(tsm_search *search, tsm_config *config, tsm_error *error) {
    (void)error;
    while (step(search->space, &search->walk)) {
        *config = search->walk.at;
        if (!tsm_search_tried(search, config)) return TSM_OK;
    }
    search->stop_reason = TSM_STOP_EXHAUSTED;
    return TSM_OK;
}

const tsm_strategy tsm_strategy_grid = {.name = "grid", .propose = tsm_search_next_in_order};
