#include "tuner/evaluator/twins.h"

#include <stdlib.h>

#include "tuner/base/array.h"
#include "tuner/base/text.h"

struct tsm_twin {
    tsm_verdict verdict;
    tsm_timing timing;
    double occupancy;
    const char *message;
};

bool tsm_twins_put(tsm_twins *twins, tsm_hash key, const tsm_trial *trial) {
    const size_t position = twins->positions.count;
    if (tsm_map_get(&twins->positions, key, NULL)) return true;
    const char *message =
        trial->verdict == TSM_TRIAL_OK ? "" : tsm_arena_copy(&twins->messages, trial->message);
    if (!message || !TSM_RESERVE(twins->results, twins->capacity, position + 1)) return false;
    twins->results[position] =
        (struct tsm_twin){trial->verdict, trial->timing, trial->resources.occupancy, message};
    return tsm_map_put(&twins->positions, key, position);
}

bool tsm_twins_get(const tsm_twins *twins, tsm_hash key, tsm_trial *trial) {
    size_t position;
    if (!tsm_map_get(&twins->positions, key, &position)) return false;
    const struct tsm_twin *twin = &twins->results[position];
    trial->verdict = twin->verdict;
    trial->timing = twin->timing;
    trial->resources.occupancy = twin->occupancy;
    if (*twin->message) tsm_copy_string(trial->message, sizeof trial->message, twin->message);
    return true;
}

void tsm_twins_free(tsm_twins *twins) {
    tsm_map_free(&twins->positions);
    tsm_arena_free(&twins->messages);
    free(twins->results);
    *twins = (tsm_twins){0};
}
