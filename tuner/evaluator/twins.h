/* Results by code and launch, so that configurations that come to the same are measured once. */
#ifndef TSM_EVALUATOR_TWINS_H
#define TSM_EVALUATOR_TWINS_H

#include "tuner/base/arena.h"
#include "tuner/base/map.h"
#include "tuner/model/trial.h"

/* A zeroed one is empty. */
typedef struct tsm_twins {
    tsm_map positions;
    struct tsm_twin *results;
    size_t capacity;
    tsm_arena messages;
} tsm_twins;

/* Returns false when memory runs out. */
bool tsm_twins_put(tsm_twins *twins, tsm_hash key, const tsm_trial *trial);

/* Copies the verdict, the timing, the occupancy and a failure's message. */
bool tsm_twins_get(const tsm_twins *twins, tsm_hash key, tsm_trial *trial);

void tsm_twins_free(tsm_twins *twins);

#endif
