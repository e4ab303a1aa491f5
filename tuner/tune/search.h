/* The ask/tell loop, and the limits that end it. */
#ifndef TSM_TUNE_SEARCH_H
#define TSM_TUNE_SEARCH_H

#include "tuner/tune/run.h"

/* Measures until the budget, the time or the search ends. */
tsm_status tsm_run_search(tsm_run *run, tsm_error *error);

#endif
