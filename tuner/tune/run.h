/* The state of one tuning run, shared by its steps. */
#ifndef TSM_TUNE_RUN_H
#define TSM_TUNE_RUN_H

#include "search/search.h"
#include "tuner/base/map.h"
#include "tuner/tune/tune.h"

typedef struct tsm_run {
    tsm_evaluator *evaluator;
    tsm_evaluation *evaluation;
    tsm_db *db;
    const tsm_problem *problem;
    const tsm_tune_options *options;
    tsm_tune_result *result;
    tsm_arena arena;
    tsm_key key;
    int64_t problem_id;
    tsm_space *space;
    tsm_provenance provenance;
    double start;

    bool has_default;
    tsm_config default_config;

    bool has_incumbent; /* the stored winner, if we measured it and it still stands */
    tsm_db_winner incumbent;

    /* Every trial of the problem, stored or new, and where each is in that list. */
    tsm_observation *trials;
    size_t trial_capacity;
    tsm_map positions;
    double best_us;
} tsm_run;

/* What other problems of the same kernel have to teach. All of it lives in the run's arena. */
typedef struct tsm_lessons {
    tsm_prior *priors;
    size_t prior_count;
    tsm_config *rivals; /* other devices' winners at this shape */
    size_t rival_count;
    tsm_config *favourites; /* the priors' best, which the binary cache is likely to hold */
    size_t favourite_count;
} tsm_lessons;

tsm_status tsm_run_gather_lessons(tsm_run *run, tsm_lessons *lessons, tsm_error *error);

/* Stores a trial, and notes it in the run. */
tsm_status tsm_run_store(tsm_run *run, const tsm_config *config, const tsm_trial *trial,
                         tsm_error *error);

/* NaN if the configuration failed, or was not tried. */
double tsm_run_time_of(const tsm_run *run, const tsm_config *config);

/* Measures until the budget, the time or the search ends. */
tsm_status tsm_run_search(tsm_run *run, tsm_error *error);

/* Races the finalists, or takes the best so far after an interrupt, and stores the winner. */
tsm_status tsm_run_crown(tsm_run *run, tsm_error *error);

/* Whether the configuration is also right at awkward shapes that the constraints allow. */
tsm_status tsm_try_other_shapes(tsm_evaluator *evaluator, const tsm_problem *problem,
                                const tsm_config *config, bool *general, tsm_error *remark,
                                tsm_error *error);

void tsm_run_warn(const tsm_run *run, const char *format, ...) TSM_PRINTF(2);

#endif
