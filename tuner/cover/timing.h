/* Verifies and times the contestants across a range. Trials are stored, and stored ones are taken
 * for granted. */
#ifndef TSM_COVER_TIMING_H
#define TSM_COVER_TIMING_H

#include "tuner/cover/covering.h"

/* At the evidence's measured sizes. If the time is up first, fewer of them count as measured. */
tsm_status tsm_time_contestants(tsm_covering *covering, tsm_error *error);

/* The contestants from `first` on, at the measured sizes that they reach. If the time is up first,
 * they are dropped, because a few sizes would predict them badly. */
tsm_status tsm_time_local_contestants(tsm_covering *covering, size_t first, tsm_error *error);

/* At one run's shape, but for those known to be far behind. The wrong ones are ruled out. */
tsm_status tsm_try_contestants(tsm_covering *covering, tsm_run *run, tsm_error *error);

#endif
