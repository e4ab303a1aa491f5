/* The table of strategies, and the record of what was tried. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/search.h"
#include "search/strategy.h"

/* The first is the default. */
static const tsm_strategy *const strategies[] = {
    &tsm_strategy_bayes,
    &tsm_strategy_grid,
    &tsm_strategy_random,
};

static tsm_status find_strategy(const char *name, const tsm_strategy **found, tsm_error *error) {
    tsm_text known = {0};
    for (size_t i = 0; i < TSM_COUNT(strategies); i++) {
        *found = strategies[i];
        if (!name || strcmp(name, strategies[i]->name) == 0) return TSM_OK;
    }
    for (size_t i = 0; i < TSM_COUNT(strategies); i++)
        tsm_text_format(&known, "%s%s", i ? ", " : "", strategies[i]->name);
    tsm_error_set(error, TSM_ERROR_INPUT, "unknown strategy '%s'; the strategies are %s", name,
                  tsm_text_string(&known));
    tsm_text_free(&known);
    return TSM_ERROR_INPUT;
}

tsm_status tsm_search_check_name(const char *strategy, tsm_error *error) {
    const tsm_strategy *found = NULL;
    return find_strategy(strategy, &found, error);
}

tsm_status tsm_search_create(const tsm_space *space, const tsm_search_options *options,
                             tsm_search **search, tsm_error *error) {
    const tsm_strategy *strategy = NULL;
    *search = NULL;
    TSM_TRY(find_strategy(options->strategy, &strategy, error));
    tsm_search *made = calloc(1, sizeof *made);
    if (!made) return tsm_fail_memory(error);
    made->space = space;
    made->strategy = strategy;
    made->random.state = options->seed;
    const tsm_status status = strategy->create ? strategy->create(made, options, error) : TSM_OK;
    if (status == TSM_OK)
        *search = made;
    else
        tsm_search_free(made);
    return status;
}

void tsm_search_free(tsm_search *search) {
    if (!search) return;
    if (search->state) search->strategy->release(search->state);
    tsm_map_free(&search->trials);
    free(search->deck);
    free(search);
}

bool tsm_search_adapts(const tsm_search *search) {
    return search->adapts;
}

bool tsm_search_tried(const tsm_search *search, const tsm_config *config) {
    return tsm_map_get(&search->trials, tsm_config_hash(config), NULL);
}

tsm_status tsm_search_claim(tsm_search *search, const tsm_config *config, tsm_error *error) {
    if (tsm_search_tried(search, config)) return TSM_OK;
    if (!tsm_map_put(&search->trials, tsm_config_hash(config), 2 * search->trials.count))
        return tsm_fail_memory(error);
    search->pending++;
    return search->strategy->started ? search->strategy->started(search, config, error) : TSM_OK;
}

tsm_status tsm_search_ask(tsm_search *search, tsm_config *config, tsm_proposal *proposal,
                          tsm_error *error) {
    search->stop_reason = NULL;
    TSM_TRY(search->strategy->propose(search, config, error));
    if (search->stop_reason) {
        /* A pending result may change the strategy's mind, but cannot add to the space. */
        const bool final = !search->pending || strcmp(search->stop_reason, TSM_STOP_EXHAUSTED) == 0;
        *proposal = final ? TSM_SEARCH_DONE : TSM_SEARCH_WAIT;
        return TSM_OK;
    }
    *proposal = TSM_PROPOSED;
    return tsm_search_claim(search, config, error);
}

tsm_status tsm_search_tell(tsm_search *search, const tsm_config *config, double time,
                           tsm_error *error) {
    const tsm_hash key = tsm_config_hash(config);
    size_t entry = 0;
    TSM_TRY(tsm_search_claim(search, config, error));
    if (!tsm_map_get(&search->trials, key, &entry) || entry % 2) return TSM_OK;
    if (!tsm_map_put(&search->trials, key, entry + 1)) return tsm_fail_memory(error);
    search->pending--;
    if (search->strategy->finished)
        search->strategy->finished(search, entry / 2, isfinite(time) && time > 0 ? time : NAN);
    return TSM_OK;
}

const char *tsm_search_stop_reason(const tsm_search *search) {
    return search->stop_reason ? search->stop_reason : "";
}
