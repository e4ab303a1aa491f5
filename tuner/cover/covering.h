/* The state of one range being covered, which its steps share. */
#ifndef TSM_COVER_COVERING_H
#define TSM_COVER_COVERING_H

#include "tuner/cover/options.h"
#include "tuner/tune/run.h"

/* A configuration that was among the fastest at some shape. */
typedef struct tsm_contestant {
    tsm_config config;
    tsm_sizes origin;
    tsm_resources resources;
    double reach;  /* it may serve sizes up to so many doublings from its origin */
    bool is_wrong; /* somewhere in the range, which rules it out for all of it */
} tsm_contestant;

typedef struct tsm_covering {
    tsm_evaluator *evaluator;
    tsm_db *db;
    const tsm_spec *spec;
    const tsm_cover_range *range;
    const tsm_cover_options *options;
    tsm_cover_result *result;

    double start;
    tsm_arena arena;
    uint8_t axes[TSM_MAX_AXES]; /* positions among the dimensions */
    tsm_evidence evidence;      /* its candidates are the contestants, in their order */
    tsm_contestant contestants[TSM_MAX_CANDIDATES];
    tsm_candidate candidates[TSM_MAX_CANDIDATES];
    tsm_tune_result totals; /* only its counts */
    tsm_error trouble;      /* the last thing that cost a shape or a contestant */
    bool warned_of_shape;
} tsm_covering;

/* Set the first six members, and zero the rest. */
void tsm_covering_start(tsm_covering *covering);

void tsm_covering_problem(const tsm_covering *covering, const tsm_sizes *sizes,
                          tsm_problem *problem);
tsm_sizes tsm_covering_sizes_of(const tsm_covering *covering, const tsm_shape *shape);

bool tsm_contestant_reaches(const tsm_covering *covering, size_t contestant,
                            const tsm_sizes *sizes);

/* Of a time limit, the share by which each step is done. Storing the winners takes the rest. */
#define TSM_SEARCHES_END 0.52
#define TSM_TIMINGS_END 0.78
#define TSM_GAPS_END 0.82
#define TSM_HELD_BACK_END 0.86

/* Until this share of the time limit is spent; infinite with no limit. */
double tsm_covering_seconds_until(const tsm_covering *covering, double share);

void tsm_covering_warn(const tsm_covering *covering, const char *message);

/* A run at one shape of the range, with all that it points to. */
typedef struct tsm_shape_run {
    tsm_problem problem;
    tsm_tune_options options;
    tsm_tune_result result;
    tsm_run run;
} tsm_shape_run;

/* Whatever the status, close it afterwards. That adds its counts to the totals. */
tsm_status tsm_shape_run_open(tsm_covering *covering, const tsm_sizes *sizes, tsm_shape_run *shape,
                              tsm_error *error);
void tsm_shape_run_close(tsm_covering *covering, tsm_shape_run *shape);

/* Closes it after a step that ended with `status`. What is wrong with its shape alone, as where the
 * spec has no meaning or the buffers do not fit, becomes a warning. */
tsm_status tsm_shape_run_leave(tsm_covering *covering, tsm_shape_run *shape, tsm_status status,
                               tsm_error *error);

/* Searches for up to this long from now, which may be INFINITY. */
tsm_status tsm_shape_run_search(tsm_shape_run *shape, double seconds, tsm_error *error);

/* Whether the space is so small that a search will try all of it. */
bool tsm_is_tried_whole(const tsm_covering *covering, const tsm_space *space);

#endif
