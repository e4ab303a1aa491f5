/* The end of a run: settles its winners, stores them, and puts them in the result. */
#ifndef TSM_TUNE_WINNER_H
#define TSM_TUNE_WINNER_H

#include "tuner/tune/run.h"

/* Races the finalists and verifies the winner's range, unless the stored winner has been through
 * all that with today's trials, check and rules. */
tsm_status tsm_run_settle_winners(tsm_run *run, tsm_error *error);

/* After an interrupt: stores the best trial so far for its own shape, without using the device. */
tsm_status tsm_run_store_best_so_far(tsm_run *run, tsm_error *error);

#endif
