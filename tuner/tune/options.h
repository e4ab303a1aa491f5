/* What a tuning run is asked to do, and what it reports. */
#ifndef TSM_TUNE_OPTIONS_H
#define TSM_TUNE_OPTIONS_H

#include <math.h>

#include "db/range.h"
#include "tuner/evaluator/evaluator.h"

typedef struct tsm_tune_progress {
    size_t done, measured; /* all of the problem's trials, and this run's */
    size_t planned;        /* 0 if the search decides when to stop */
    double seconds;
    double seconds_left;        /* NaN if unknown */
    double best_us;             /* NaN before the first good trial */
    const tsm_outcome *outcome; /* the trial that was just stored, or NULL for a mere tick */
} tsm_tune_progress;

typedef struct tsm_tune_options {
    const char *strategy; /* NULL is the default */
    size_t budget;        /* the problem's trials in all, stored ones too; 0 is no limit */
    double seconds;       /* 0 is no limit */
    double spare_seconds; /* may be spent besides, for as long as no trial has passed */
    uint64_t seed;
    tsm_objective objective; /* the search goes by the time; this chooses among its finalists */
    bool sustained; /* measure the finalists under continuous load, as any other objective does */
    bool no_prior;
    bool retry;         /* forget the stored trials that failed */
    bool time_is_a_cap; /* with no budget, the search may stop before `seconds` are up */

    /* For a shape whose neighbours are tuned. The last two bind only a strategy that learns. */
    tsm_shapes neighbours; /* if any, priors are sought at these shapes and this one alone */
    size_t suggestions;    /* how many of the priors' best configurations are tried first */
    size_t patience;       /* with priors, stop after this many trials with no gain; 0 is never */

    void (*progress)(void *user, const tsm_problem *problem, const tsm_tune_progress *progress);
    void (*warn)(void *user, const char *message);
    void *user;
} tsm_tune_options;

typedef struct tsm_finalist {
    tsm_config config;
    double time_us;
    tsm_metrics metrics;
} tsm_finalist;

typedef struct tsm_tune_result {
    bool found;       /* false: no configuration passed */
    bool interrupted; /* the best so far was stored, without a race */
    bool verified, exact_only;
    tsm_config best;
    tsm_objective objective; /* that chose it */
    tsm_timing timing;
    tsm_metrics metrics;
    tsm_resources resources;
    double default_time_us; /* NaN if the default is not valid here, or failed */
    double flops, bytes;    /* NaN if the spec does not say */
    size_t measured, trials, ties;
    size_t verdicts[TSM_VERDICT_COUNT];    /* over all of the problem's trials */
    char examples[TSM_VERDICT_COUNT][512]; /* the message of the first trial of each verdict */
    double seconds;
    char stop_reason[160];
    char weak_check[512]; /* what wrong output the verification would pass, or "" */

    /* Where the best is no plain launch: the best that is, if `plain_time_us` is a number. */
    tsm_config plain;
    double plain_time_us;

    /* The values at which the best was verified, and those at which a lookup may give it. */
    bool has_range;
    tsm_dimension_range range[TSM_MAX_DIMENSIONS];
    size_t probes; /* other shapes that this run tried its winners at */
    double probe_seconds;

    tsm_finalist finalists[TSM_MAX_RACERS]; /* those that this run measured under load */
    size_t finalist_count;
} tsm_tune_result;

/* Before anything is known. */
static inline tsm_tune_result tsm_empty_tune_result(const tsm_spec *spec) {
    return (tsm_tune_result){.verified = spec->verify.kind != TSM_VERIFY_NONE,
                             .timing = TSM_TIMING_NONE,
                             .resources = TSM_RESOURCES_UNKNOWN,
                             .default_time_us = NAN,
                             .plain_time_us = NAN};
}

#endif
