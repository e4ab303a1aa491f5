/* Skips the middle of a warp's long loops, so that the time taken does not grow with the shape.
 *
 * A period is a fixed number of trips. If two periods in a row take the same path and change each
 * register by the same amount, later ones do too, until some comparison comes out differently. The
 * registers are moved on to the last period before that, which then counts for those left out. */
#ifndef TSM_EXPLAIN_CODE_LOOPS_H
#define TSM_EXPLAIN_CODE_LOOPS_H

#include "tuner/explain/code/order.h"
#include "tuner/explain/code/registers.h"

enum { TSM_MAX_WATCHES = 4 };

/* A loop whose periods are being compared. */
typedef struct tsm_loop_watch {
    tsm_rank head;
    uint64_t period, ends_at; /* in trips */
    unsigned periods_seen;
    tsm_registers before[2];
    size_t gaps_before[2];
    uint64_t path_before[2];
    double outer_weight;
} tsm_loop_watch;

typedef struct tsm_loops {
    double weight; /* how many times what runs now counts */
    bool has_skipped;
    bool is_endless; /* a loop waits for something outside the block */
    uint64_t path;   /* a sum over all that has run, which the interpreter adds to */
    uint64_t work;   /* spent here */

    uint64_t *trips; /* of each loop, since it was entered */
    tsm_loop_watch watches[TSM_MAX_WATCHES];
    size_t watch_count;
    int64_t *gaps; /* between the two sides of each comparison, in each lane */
    size_t gap_count, gap_capacity;
} tsm_loops;

/* False when memory runs out; free it either way. */
bool tsm_loops_create(tsm_loops *loops, size_t loop_count);
void tsm_loops_free(tsm_loops *loops);

void tsm_loops_note_comparison(tsm_loops *loops, const uint64_t *a, const uint64_t *b,
                               uint64_t lanes);

/* The warp has come to the start of a loop, from outside it or `again`. */
void tsm_loops_arrive(tsm_loops *loops, const tsm_rank *head, bool again, bool may_skip,
                      tsm_registers *registers);

#endif
