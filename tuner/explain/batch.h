/* Explains many configurations of a spec at one shape, on several threads. */
#ifndef TSM_EXPLAIN_BATCH_H
#define TSM_EXPLAIN_BATCH_H

#include "tuner/explain/explain.h"

/* A configuration for each target, which differ where their vendors' defaults do. */
typedef struct tsm_batch_row {
    const tsm_config *configs;
    uint32_t targets; /* a bit for each that it is wanted on */
} tsm_batch_row;

typedef struct tsm_explain_batch {
    const tsm_problem *problems; /* one for each target */
    size_t target_count;
    const tsm_batch_row *rows;
    size_t row_count;
    tsm_explain_options options;
    tsm_evaluator_options compiling; /* `jobs` is the number of threads */
    bool skips_missing;              /* a target with no compiler gives a warning, and no error */

    /* Called for each row in order, on one thread at a time. */
    tsm_status (*visit)(void *user, const tsm_explanation *explanations, size_t count,
                        tsm_error *error);
    void *user;
} tsm_explain_batch;

tsm_status tsm_explain_each(const tsm_explain_batch *batch, tsm_error *error);

#endif
