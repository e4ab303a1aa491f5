/* The end of a run: settles its winners, stores them, and puts them in the result. */
#ifndef TSM_TUNE_WINNER_H
#define TSM_TUNE_WINNER_H

#include "tuner/tune/run.h"

/* Races the finalists and verifies the winner's range, unless the stored winner has been through
 * all that with today's trials, check and rules. */
tsm_status tsm_run_settle_winners(tsm_run *run, tsm_error *error);

/* A winner that was chosen for more than this shape. */
typedef struct tsm_given_winner {
    const tsm_config *config;
    const char *region;
    tsm_shapes passed; /* other shapes at which its binary has just passed */
} tsm_given_winner;

/* Times it, verifies its range, and stores it in place of any other. */
tsm_status tsm_run_store_given(tsm_run *run, const tsm_given_winner *given, tsm_error *error);

/* Puts the stored winner in the result, if it stands under today's check and rules. */
tsm_status tsm_run_report_stored(tsm_run *run, tsm_error *error);

/* After an interrupt: stores the best trial so far for its own shape, without using the device. */
tsm_status tsm_run_store_best_so_far(tsm_run *run, tsm_error *error);

#endif
