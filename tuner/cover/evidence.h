/* What a rule is learned from: some candidates' launches at many sizes, and their times at a few.
 */
#ifndef TSM_COVER_EVIDENCE_H
#define TSM_COVER_EVIDENCE_H

#include <math.h>

#include "db/region.h"

enum { TSM_MAX_CANDIDATES = 80, TSM_MAX_MEASURED = 160 };

/* Alignment past 16 does not widen any load. */
static inline int64_t tsm_load_alignment(int64_t value) {
    return tsm_alignment_of(value | 16);
}

static inline double tsm_doublings_between(size_t axis_count, const tsm_sizes *a,
                                           const tsm_sizes *b) {
    double squares = 0;
    for (size_t axis = 0; axis < axis_count; axis++)
        squares += pow(log2((double)a->values[axis] / (double)b->values[axis]), 2);
    return sqrt(squares);
}

/* One candidate at one size. */
typedef struct tsm_cell {
    bool usable;      /* the spec allows it there, with the same binary */
    bool is_plain;    /* one launch, which any caller can be given */
    bool is_measured; /* it passed here, and its time is no estimate */
    double tiles;     /* blocks' worth of work; a persistent grid has fewer blocks than this */
    double padding;   /* the work of whole tiles over the work asked for, at least 1 */
    double time;      /* NaN until it is measured or predicted */
} tsm_cell;

typedef struct tsm_candidate {
    double resident_blocks; /* on the whole device at once */
    tsm_cell *cells;        /* for each size */
} tsm_candidate;

typedef struct tsm_evidence {
    size_t axis_count;
    tsm_range ranges[TSM_MAX_AXES];
    double compute_units;

    /* The first `measured_count` were measured. Together they stand for the whole range. */
    const tsm_sizes *sizes;
    const double *weights;
    size_t size_count, measured_count;

    tsm_candidate *candidates;
    size_t candidate_count;
} tsm_evidence;

/* Infinite if no candidate has a time there. */
static inline double tsm_best_time(const tsm_evidence *evidence, size_t size) {
    double best = INFINITY;
    for (size_t i = 0; i < evidence->candidate_count; i++)
        best = fmin(best, evidence->candidates[i].cells[size].time);
    return best;
}

#endif
