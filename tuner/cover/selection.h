/* Chooses the few candidates that serve a range best between them. */
#ifndef TSM_COVER_SELECTION_H
#define TSM_COVER_SELECTION_H

#include "tuner/cover/evidence.h"

/* What serving each size with each candidate would cost, against the best that a caller could be
 * given there, as a weighted share of time. */
typedef struct tsm_costs {
    size_t size_count, candidate_count;
    double *items[TSM_BOX_KINDS]; /* candidate by candidate; the plain ones may be NULL */
} tsm_costs;

static inline double tsm_cost_of(const tsm_costs *costs, tsm_box_kind kind, size_t candidate,
                                 size_t size) {
    return costs->items[kind][candidate * costs->size_count + size];
}

/* Every usable cell that can serve must have its time. Plain costs are left out where they would be
 * the same, or where no candidate is plain. */
tsm_status tsm_costs_of(const tsm_evidence *evidence, tsm_arena *arena, tsm_costs *costs,
                        tsm_error *error);

typedef struct tsm_chosen {
    size_t candidates[TSM_MAX_CANDIDATES];
    size_t count;
} tsm_chosen;

/* At least one and at most `most`. A candidate that would gain next to nothing is left out. */
void tsm_choose_candidates(const tsm_costs *costs, size_t most, tsm_chosen *chosen);

#endif
