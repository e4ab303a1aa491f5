/* The random strategy: uniform draws without replacement. */
#include <stdlib.h>

#include "search/search.h"
#include "search/strategy.h"

enum { MOST_REPEATS = 64 };

static tsm_status draw_from_list(tsm_search *search, tsm_config *config, tsm_error *error) {
    if (!search->deck) {
        const size_t count = tsm_space_listed(search->space);
        search->deck = calloc(count, sizeof *search->deck);
        if (!search->deck) return tsm_fail_memory(error);
        for (size_t i = 0; i < count; i++) search->deck[i] = (uint32_t)i;
        search->deck_count = count;
    }
    while (search->deck_count) {
        uint32_t *card = &search->deck[tsm_random_below(&search->random, search->deck_count)];
        tsm_space_get(search->space, *card, config);
        *card = search->deck[--search->deck_count];
        if (!tsm_search_tried(search, config)) return TSM_OK;
    }
    search->stop_reason = TSM_STOP_EXHAUSTED;
    return TSM_OK;
}

tsm_status tsm_search_next_at_random(tsm_search *search, tsm_config *config, tsm_error *error) {
    if (tsm_space_listed(search->space)) return draw_from_list(search, config, error);
    for (int i = 0; i < MOST_REPEATS; i++) {
        tsm_space_sample(search->space, &search->random, config);
        if (!tsm_search_tried(search, config)) return TSM_OK;
    }
    /* Little is left that sampling reaches, and only a walk can show that nothing is. */
    return tsm_search_next_in_order(search, config, error);
}

const tsm_strategy tsm_strategy_random = {.name = "random", .propose = tsm_search_next_at_random};
