#include "tuner/evaluator/known_results.h"

#include <stdlib.h>

#include "tuner/base/array.h"
#include "tuner/base/text.h"

struct tsm_known_result {
    tsm_verdict verdict;
    tsm_timing timing;
    double occupancy;
    const char *message;
};

bool tsm_known_results_put(tsm_known_results *known, tsm_hash key, const tsm_trial *trial) {
    const size_t position = known->positions.count;
    if (tsm_map_get(&known->positions, key, NULL)) return true;
    const char *message =
        trial->verdict == TSM_TRIAL_OK ? "" : tsm_arena_copy(&known->messages, trial->message);
    if (!message || !TSM_RESERVE(known->results, known->capacity, position + 1)) return false;
    known->results[position] = (struct tsm_known_result){trial->verdict, trial->timing,
                                                         trial->resources.occupancy, message};
    return tsm_map_put(&known->positions, key, position);
}

bool tsm_known_results_get(const tsm_known_results *known, tsm_hash key, tsm_trial *trial) {
    size_t position;
    if (!tsm_map_get(&known->positions, key, &position)) return false;
    const struct tsm_known_result *result = &known->results[position];
    trial->verdict = result->verdict;
    trial->timing = result->timing;
    trial->resources.occupancy = result->occupancy;
    if (*result->message) tsm_copy_string(trial->message, sizeof trial->message, result->message);
    return true;
}

void tsm_known_results_free(tsm_known_results *known) {
    tsm_map_free(&known->positions);
    tsm_arena_free(&known->messages);
    free(known->results);
    *known = (tsm_known_results){0};
}
