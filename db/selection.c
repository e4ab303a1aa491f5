#include "db/selection.h"

#include <math.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static bool is_time(double time_us) {
    return isfinite(time_us) && time_us > 0;
}

static int compare_texts(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "");
}

/* Positive if `a` is preferred, whatever the two times are. "cold" sorts before "warm". */
static int compare_standing(const tsm_contender *a, const tsm_contender *b) {
    int order = COMPARE(b->imported, a->imported);
    if (!order) order = COMPARE(a->doubted, b->doubted);
    if (!order) order = COMPARE(b->withdrawn, a->withdrawn);
    if (!order) order = COMPARE(a->check_version, b->check_version);
    if (!order) order = compare_texts(b->method, a->method);
    return order;
}

/* What follows the time only makes the order total. */
static int compare(const tsm_contender *a, const tsm_contender *b) {
    int order = compare_standing(a, b);
    if (!order) order = COMPARE(b->timing.time_us, a->timing.time_us);
    if (!order) order = COMPARE(a->updated, b->updated);
    if (!order) order = COMPARE(a->raced, b->raced);
    if (!order) order = compare_texts(a->config, b->config);
    if (!order) order = COMPARE(a->stale, b->stale);
    if (!order) order = COMPARE(a->exact_only, b->exact_only);
    return order;
}

size_t tsm_select_winner(const tsm_contender *contenders, size_t count) {
    size_t best = count;
    for (size_t i = 0; i < count; i++) {
        if (!is_time(contenders[i].timing.time_us)) continue;
        if (best == count || compare(&contenders[i], &contenders[best]) > 0) best = i;
    }
    for (size_t i = 0; i < count && best < count; i++) {
        const tsm_contender *held = &contenders[i];
        if (!held->is_incumbent || compare_standing(held, &contenders[best])) continue;
        if (tsm_timings_tie(&held->timing, &contenders[best].timing)) return i;
    }
    return best;
}

/* A metric of continuous load is one long measurement, with no interval of its own. Two that are
 * within about 1% are taken to tie. */
tsm_timing tsm_figure_for(tsm_objective objective, const tsm_timing *timing,
                          const tsm_metrics *metrics) {
    if (objective == TSM_OBJECTIVE_TIME) return *timing;
    const double value = tsm_metric_value(metrics, tsm_objective_metric(objective));
    return (tsm_timing){value, 0.995 * value, 1.005 * value, 1};
}

bool tsm_timings_tie(const tsm_timing *a, const tsm_timing *b) {
    if (!is_time(a->time_us) || !is_time(b->time_us)) return false;
    return a->low_us <= b->high_us && b->low_us <= a->high_us;
}

bool tsm_is_slower(const tsm_timing *stored, const tsm_timing *today, double tolerance) {
    return fmin(today->low_us, today->time_us) >
           (1 + tolerance) * fmax(stored->high_us, stored->time_us);
}

static bool is_represented(const tsm_trial_time *trials, size_t trial, const size_t *chosen,
                           size_t chosen_count) {
    const int64_t identity = trials[trial].identity;
    for (size_t i = 0; i < chosen_count; i++) {
        if (chosen[i] == trial) return true;
        if (identity && trials[chosen[i]].identity == identity) return true;
    }
    return false;
}

size_t tsm_select_fastest(const tsm_trial_time *trials, size_t count, double margin, size_t most,
                          size_t *chosen) {
    size_t chosen_count = 0;
    while (chosen_count < most) {
        size_t next = count;
        for (size_t i = 0; i < count; i++) {
            if (!is_time(trials[i].time_us)) continue;
            if (next < count && trials[i].time_us >= trials[next].time_us) continue;
            if (!is_represented(trials, i, chosen, chosen_count)) next = i;
        }
        if (next == count) break;
        if (chosen_count && trials[next].time_us > margin * trials[chosen[0]].time_us) break;
        chosen[chosen_count++] = next;
    }
    return chosen_count;
}
