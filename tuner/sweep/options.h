/* What a sweep is asked to do, and what it reports. */
#ifndef TSM_SWEEP_OPTIONS_H
#define TSM_SWEEP_OPTIONS_H

#include "tuner/cover/options.h"
#include "tuner/sweep/devices.h"
#include "tuner/sweep/plan.h"
#include "tuner/tune/tune.h"

/* A problem is one shape of one spec on one model of device. */
typedef struct tsm_sweep_totals {
    size_t problems;
    size_t tuned;   /* they have a winner, and new trials */
    size_t skipped; /* they were done before */
    size_t failed;  /* they ended with an error, or with no winner */
    size_t measured, compiled, cache_hits;
    size_t lost_devices;
    double seconds;
    double seconds_left; /* NaN if unknown */
} tsm_sweep_totals;

/* What is stored of a problem. */
typedef struct tsm_sweep_stored {
    size_t trials; /* by any method, and in any space */
    bool has_winner;
} tsm_sweep_stored;

typedef struct tsm_sweep_report {
    const tsm_sweep_entry *entry;
    const tsm_problem *problem;
    const char *device_id;
    const tsm_tune_result *result; /* NULL in a preview */
    const char *trouble;           /* the error that ended it, or NULL */
    tsm_sweep_stored stored;       /* in a preview alone */
    const tsm_cover_range *range;  /* NULL for a single shape */
    const tsm_cover_result *cover; /* NULL unless the range has been covered */
} tsm_sweep_report;

/* The callbacks come from any thread, but never two at once. */
typedef struct tsm_sweep_options {
    const tsm_sweep_devices *devices;
    const char *database;
    tsm_shard shard;
    double seconds; /* for the whole sweep; 0 is no limit */
    int jobs;       /* compile processes for all the devices together; 0 is one per core */
    tsm_objective objective;
    bool sustained, no_prior;
    const atomic_int *interrupt;
    tsm_status (*report)(void *user, const tsm_sweep_report *report, const tsm_sweep_totals *totals,
                         tsm_error *error);
    void (*progress)(void *user, const tsm_sweep_totals *totals);
    void (*warn)(void *user, const char *message);
    void *user;
} tsm_sweep_options;

#endif
