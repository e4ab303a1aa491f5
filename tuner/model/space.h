/* The configurations that satisfy a set of constraints. A small space is listed, and has an index;
 * one past TSM_SPACE_LIST_LIMIT, or too tangled to count, can only be tested, sampled and walked.
 * It never changes. */
#ifndef TSM_MODEL_SPACE_H
#define TSM_MODEL_SPACE_H

#include "tuner/base/random.h"
#include "tuner/model/config.h"

enum { TSM_SPACE_LIST_LIMIT = 1 << 20 };

typedef struct tsm_space tsm_space;

typedef struct tsm_space_size {
    double total, valid;
    bool exact; /* otherwise `valid` is an estimate */
} tsm_space_size;

/* The number of configurations before any constraint. */
double tsm_parameters_total(const tsm_parameters *parameters);

void tsm_config_set_slots(const tsm_parameters *parameters, const tsm_config *config,
                          int64_t *slots);

/* The first constraint that is false or faults, or NULL. */
const tsm_formula *tsm_first_broken(const tsm_formula *constraints, size_t count,
                                    const int64_t *slots);

/* Borrows the parameters' items and the constraints, and copies `slots` (TSM_SLOT_COUNT of them).
 * An empty space is TSM_ERROR_NOT_FOUND, and the error names the constraint that emptied it.
 * In a listed space, a constraint that faults where all the others hold is TSM_ERROR_INPUT. */
tsm_status tsm_space_create(const tsm_parameters *parameters, const tsm_formula *constraints,
                            size_t constraint_count, const int64_t *slots, tsm_space **space,
                            tsm_error *error);

/* A listed space of exactly these distinct configurations, in this order. They are copied. */
tsm_status tsm_space_from_list(const tsm_parameters *parameters, const tsm_config *configs,
                               size_t count, tsm_space **space, tsm_error *error);

void tsm_space_free(tsm_space *space);

const tsm_parameters *tsm_space_parameters(const tsm_space *space);
tsm_space_size tsm_space_size_of(const tsm_space *space);
bool tsm_space_contains(const tsm_space *space, const tsm_config *config);

/* The number of listed configurations: 0 for a space too large to list. */
size_t tsm_space_listed(const tsm_space *space);
void tsm_space_get(const tsm_space *space, size_t position, tsm_config *config);
bool tsm_space_find(const tsm_space *space, const tsm_config *config, size_t *position);

/* A valid configuration, uniform where that can be had in bounded time. */
void tsm_space_sample(const tsm_space *space, tsm_random *random, tsm_config *config);

/* Walks any space in a fixed order. `next` steps from a valid configuration, and returns false
 * after the last. */
void tsm_space_first(const tsm_space *space, tsm_config *config);
bool tsm_space_next(const tsm_space *space, tsm_config *config);

#endif
