/* Results by code and launch, so that configurations that come to the same are measured once. */
#ifndef TSM_EVALUATOR_KNOWN_RESULTS_H
#define TSM_EVALUATOR_KNOWN_RESULTS_H

#include "tuner/base/arena.h"
#include "tuner/base/map.h"
#include "tuner/model/trial.h"

/* A zeroed one is empty. */
typedef struct tsm_known_results {
    tsm_map positions;
    struct tsm_known_result *results;
    size_t capacity;
    tsm_arena messages;
} tsm_known_results;

/* Returns false when memory runs out. */
bool tsm_known_results_put(tsm_known_results *known, tsm_hash key, const tsm_trial *trial);

/* Copies the verdict, the timing, the occupancy and a failure's message. */
bool tsm_known_results_get(const tsm_known_results *known, tsm_hash key, tsm_trial *trial);

void tsm_known_results_free(tsm_known_results *known);

#endif
