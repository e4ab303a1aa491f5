/* Chooses finalists and winners from numbers alone. Tuning, rechecking and merging all decide here,
 * so they cannot disagree. Nothing in it reads a clock, a device or a database. */
#ifndef TSM_DB_SELECTION_H
#define TSM_DB_SELECTION_H

#include <stddef.h>

#include "tuner/model/trial.h"

/* A configuration that may become, or stay, a problem's winner. What is left zero decides nothing.
 */
typedef struct tsm_contender {
    const char *config;
    tsm_timing timing; /* one without a finite time above zero never wins */
    const char *method;
    int check_version;
    int64_t doubted; /* when it, or a winner that it replaced, was last found wrong or slower */
    int64_t updated;
    bool imported, withdrawn, raced, stale, exact_only;
    bool is_incumbent; /* it is deployed, and was timed side by side with the others */
} tsm_contender;

/* The winner's position, or `count` if none can win. The first of these that differs decides:
 * measured before imported, the later doubt, allowed before withdrawn, the stronger check, a cold
 * cache before a warm one, and the shorter time. So times of two methods are never compared, and
 * the contenders' order makes no difference. An incumbent keeps its place in a tie, so that noise
 * does not change what is deployed. */
size_t tsm_select_winner(const tsm_contender *contenders, size_t count);

/* What an objective minimises, in the form of a timing, for a contender. */
tsm_timing tsm_figure_for(tsm_objective objective, const tsm_timing *timing,
                          const tsm_metrics *metrics);

/* Whether the confidence intervals overlap. */
bool tsm_timings_tie(const tsm_timing *a, const tsm_timing *b);

/* Whether even the low end of today's interval is beyond the tolerance of the stored one's top. */
bool tsm_is_slower(const tsm_timing *stored, const tsm_timing *today, double tolerance);

typedef struct tsm_trial_time {
    double time_us;   /* NaN for a trial that cannot win */
    int64_t identity; /* the same for trials of the same code and launch; 0 is unknown */
} tsm_trial_time;

/* Writes the positions of at most `most` trials, the fastest first, that take no longer than
 * `margin` times the fastest. One trial stands for all of its identity. Returns how many. */
size_t tsm_select_fastest(const tsm_trial_time *trials, size_t count, double margin, size_t most,
                          size_t *chosen);

#endif
