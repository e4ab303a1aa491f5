/* One tuning run's record: the problem, its trials, and the winners that it found stored. The steps
 * of a run read and add to this, and know nothing of each other. */
#ifndef TSM_TUNE_RUN_H
#define TSM_TUNE_RUN_H

#include "db/db.h"
#include "db/selection.h"
#include "tuner/base/map.h"
#include "tuner/tune/options.h"

/* A winner that was stored when the run began. */
typedef struct tsm_incumbent {
    bool is_stored;
    bool stands; /* we measured it, it is not stale, and the spec allows it; `config` is then set */
    tsm_db_winner winner;
    tsm_config config;
} tsm_incumbent;

typedef struct tsm_trial_standing {
    tsm_verdict verdict;
    bool is_current; /* today's check gave the verdict */
} tsm_trial_standing;

typedef struct tsm_run {
    tsm_evaluator *evaluator;
    tsm_db *db;
    const tsm_problem *problem;
    const tsm_tune_options *options;
    tsm_tune_result *result;

    tsm_evaluation *evaluation;
    tsm_arena arena;
    tsm_key key;
    int64_t problem_id, rules_checksum;
    tsm_space *space;
    tsm_provenance provenance;
    double start;
    const char *weak_check; /* what wrong output the verification would pass, or NULL */

    bool has_default;
    tsm_config default_config; /* without one, any valid configuration */
    tsm_incumbent incumbents[TSM_WINNER_KINDS];

    /* Every trial of the problem, stored or new, in three lists of `result->trials`. */
    tsm_config *configs;
    tsm_trial_time *trials;
    tsm_trial_standing *standings;
    size_t config_capacity, trial_capacity, standing_capacity;
    tsm_map positions; /* in the lists, by the configuration's hash */
    double best_us;
} tsm_run;

/* Set the first five members, and zero the rest. Notes the spec as the last one tuned, and reads
 * what is stored of the problem. Whatever the status, close the run afterwards. */
tsm_status tsm_run_open(tsm_run *run, tsm_error *error);
void tsm_run_close(tsm_run *run);

/* Stores a newly measured trial. The stored winners have not raced it, and are marked so. */
tsm_status tsm_run_add_trial(tsm_run *run, const tsm_outcome *outcome, tsm_error *error);

/* Stores the failure of a configuration that had passed. A winner that has it becomes stale. */
tsm_status tsm_run_fail_trial(tsm_run *run, const tsm_config *config, const tsm_trial *trial,
                              tsm_error *error);

/* Notes that today's check gave the trial's verdict again. */
tsm_status tsm_run_confirm_trial(tsm_run *run, const tsm_config *config, tsm_error *error);

/* Warns, once, if the verification's own test has shown that it would pass a wrong output. */
tsm_status tsm_run_note_weak_check(tsm_run *run, tsm_error *error);

/* NaN if the configuration failed, or was not tried. */
double tsm_run_time_of(const tsm_run *run, const tsm_config *config);
bool tsm_run_has_failed(const tsm_run *run, const tsm_config *config);

/* Infinite with no time limit. */
double tsm_run_seconds_left(const tsm_run *run);

void tsm_run_warn(const tsm_run *run, const char *format, ...) TSM_PRINTF(2);

#endif
