/* What a check is given, and the table of results that it fills. */
#ifndef TSM_CHECK_CHECK_TYPES_H
#define TSM_CHECK_CHECK_TYPES_H

#include <stdatomic.h>

#include "tuner/model/problem.h"
#include "tuner/model/trial.h"

enum { TSM_CHECK_MAX_CONFIGS = 100000 };

typedef struct tsm_check_options {
    bool at_32, at_64; /* the lane counts to run at */
    tsm_strings targets;
    bool targets_optional; /* one whose compiler is missing is left out, and is no fault */
    tsm_shapes shapes;     /* if any, they replace the spec's shapes and check shapes */

    /* Which configurations: these, as NAME=VALUE,... over the default; or else all; or else the
     * default and `sample` others. */
    tsm_strings configs;
    bool all;
    size_t sample;
    uint64_t seed;

    int jobs;       /* as in tsm_evaluator_options */
    double timeout; /* likewise */
    const atomic_int *interrupt;
    void (*warn)(void *user, const char *message);
    void (*progress)(void *user, const char *where, size_t done, size_t total);
    void *user;
} tsm_check_options;

/* What came of one configuration in one column. */
typedef struct tsm_check_result {
    const tsm_shape *shape; /* where it failed, or else its first; NULL if it fits none */
    tsm_verdict verdict;
    bool not_runnable; /* it needs something that the cpu device lacks */
    tsm_resources resources;
    const char *limit;   /* what limits occupancy, or NULL */
    const char *message; /* never NULL where there is a shape */
} tsm_check_result;

/* A lane count with every check shape, or a target with shapes that compile to the same code. */
typedef struct tsm_check_column {
    int lanes; /* 0 for a target */
    const char *name;
    tsm_problem *problems;
    size_t problem_count;
    const char *unavailable;   /* why nothing could be tried, or NULL */
    bool left_out;             /* it is unavailable, but was not asked for */
    tsm_check_result *results; /* one for each configuration */
} tsm_check_column;

typedef struct tsm_check {
    tsm_arena arena;
    const tsm_spec *spec;
    tsm_check_column *columns; /* the lane counts, and then the targets */
    size_t column_count;
    tsm_config *configs;
    size_t config_count, config_capacity;
} tsm_check;

#endif
