/* Finds the range of shapes at which a winner's binary is right, and stores the probes. */
#ifndef TSM_TUNE_VERIFY_RANGE_H
#define TSM_TUNE_VERIFY_RANGE_H

#include "db/db.h"
#include "db/range.h"
#include "tuner/evaluator/evaluator.h"

typedef struct tsm_range_request {
    tsm_evaluator *evaluator;
    tsm_db *db;
    const tsm_problem *problem;
    const tsm_key *key;
    const tsm_config *config;    /* it has just passed at the problem's shape */
    const tsm_db_winner *winner; /* its text, code, time and check */
    double seconds;              /* what a time limit leaves, or INFINITY */
    double tuning_seconds;       /* that the winner took to find, or INFINITY */
    int64_t since;               /* probes from before this instant are made again */
    bool is_thorough;            /* look for untried shapes even if the binary has been probed */
    bool dry_run;
    tsm_shapes passed; /* other shapes at which the same binary has just passed */

    /* If set, a failure at a shape that this rules out is no finding, unless the spec lists it. Its
     * dimensions are in the spec's order. */
    const tsm_shape_range *known;
} tsm_range_request;

typedef struct tsm_range_findings {
    bool has_other_shapes;
    bool has_failed_trial;           /* at the problem's own shape, where it rules the winner out */
    char failure[sizeof(tsm_error)]; /* the first that this call found, or "" */
    size_t probes;
    double seconds;
} tsm_range_findings;

tsm_status tsm_verify_range(const tsm_range_request *request, tsm_range_findings *findings,
                            tsm_error *error);

/* Stores that the binary has failed at the problem's own shape. */
tsm_status tsm_store_own_failure(const tsm_range_request *request, const char *message,
                                 tsm_error *error);

#endif
