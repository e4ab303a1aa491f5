/* The final race: the fastest trials, the stored winner and the default are verified again and
 * timed side by side. */
#ifndef TSM_TUNE_FINAL_RACE_H
#define TSM_TUNE_FINAL_RACE_H

#include "tuner/tune/run.h"

enum { TSM_NO_LANE = TSM_MAX_RACERS };

/* A trial within this factor of the fastest may well be the faster. */
#define TSM_FINALIST_MARGIN 1.1

typedef struct tsm_final_race {
    tsm_config configs[TSM_MAX_RACERS];
    tsm_trial trials[TSM_MAX_RACERS];
    size_t count;
    size_t winner, default_lane; /* or TSM_NO_LANE */
} tsm_final_race;

/* For a plain kind, only plain launches can win. There is no winner if none passes. */
tsm_status tsm_run_final_race(tsm_run *run, tsm_winner_kind kind, tsm_final_race *race,
                              tsm_error *error);

/* Races one configuration, which wins whatever its time, against the default alone. Their trials
 * are stored. TSM_ERROR_NOT_FOUND if it fails. */
tsm_status tsm_run_race_given(tsm_run *run, const tsm_config *config, tsm_final_race *race,
                              tsm_error *error);

bool tsm_config_is_plain(const tsm_problem *problem, const tsm_config *config);

#endif
