#include "tuner/cover/contestants.h"

#include <math.h>

#include "tuner/cover/ahead.h"
#include "tuner/cover/gaps.h"
#include "tuner/evaluator/cached.h"
#include "tuner/tune/final_race.h"

/* The first search has nothing to learn from, and gets this many shares of the time. */
static const double first_search_shares = 3;

/* A shape's runners-up are often faster at the shapes around it. Where those cost too much to
 * search, they are kept while there is room. */
enum { FASTEST_KEPT = 3, ROOM_FOR_RUNNERS_UP = 32, MOST_FOR_WHOLE_RANGE = 64 };
static const double kept_margin = 1.15;

/* Each contestant is timed all over the range, and one that only ties does not repay that. */
static const double tie_margin = 1.01;

/* Small spaces, as hints make them, differ from size to size and cost little to search, so their
 * trials are not counted. */
enum { TRIALS_WANTED = 1600, SEARCHES_AHEAD = 12 };

/* A search that is cut off before its compiles end gains nothing, so under a time limit it is
 * better to make fewer. */
static const double shortest_search_seconds = 3, share_for_small_space = 0.5;

enum { SUGGESTIONS = 24, PATIENCE = 40 };

/* A local contestant is timed at so many sizes, which is enough to predict it between them. */
enum { LOCAL_SIZES = 16 };
static const double least_local_gain = 1.03;

static void add_contestant(tsm_covering *covering, tsm_run *run, const tsm_config *config) {
    size_t *count = &covering->evidence.candidate_count;
    for (size_t i = 0; i < *count; i++)
        if (!memcmp(&covering->contestants[i].config, config, sizeof *config)) return;
    if (*count == TSM_MAX_CANDIDATES) return;
    tsm_outcome outcome;
    tsm_evaluation_peek(run->evaluation, config, &outcome);
    covering->contestants[(*count)++] =
        (tsm_contestant){*config, tsm_covering_sizes_of(covering, &run->problem->shape),
                         outcome.trial.resources, INFINITY};
}

/* The fastest plain launch is kept too, for callers that can take no other. */
static void add_fastest(tsm_covering *covering, tsm_run *run, size_t most) {
    size_t fastest[FASTEST_KEPT], plain = SIZE_MAX;
    const size_t count =
        tsm_select_fastest(run->trials, run->result->trials, kept_margin, most, fastest);
    for (size_t i = 0; i < count; i++) add_contestant(covering, run, &run->configs[fastest[i]]);
    double plain_us = INFINITY;
    for (size_t i = 0; i < run->result->trials; i++) {
        if (!(run->trials[i].time_us < plain_us)) continue;
        if (!tsm_config_is_plain(run->problem, &run->configs[i])) continue;
        plain_us = run->trials[i].time_us;
        plain = i;
    }
    if (plain != SIZE_MAX) add_contestant(covering, run, &run->configs[plain]);
}

static bool has_tie(const tsm_covering *covering, const tsm_run *run) {
    for (size_t i = 0; i < covering->evidence.candidate_count; i++) {
        const tsm_config *config = &covering->contestants[i].config;
        if (tsm_run_time_of(run, config) <= tie_margin * run->best_us &&
            tsm_config_is_plain(run->problem, config))
            return true;
    }
    return false;
}

static void note_no_pass(tsm_covering *covering, const tsm_run *run) {
    for (tsm_verdict verdict = TSM_TRIAL_OK + 1; verdict < TSM_VERDICT_COUNT; verdict++)
        if (run->result->verdicts[verdict])
            tsm_error_set(&covering->trouble, TSM_ERROR_NOT_FOUND, "at %s, none passes (%s): %s",
                          run->key.shape, tsm_verdict_name(verdict),
                          run->result->examples[verdict]);
}

static double seconds_from(double left, double share) {
    return fmax(share * left, fmin(left, shortest_search_seconds));
}

static double seconds_for(const tsm_covering *covering, const tsm_run *run, size_t searches_left) {
    const double left = tsm_covering_seconds_until(covering, TSM_SEARCHES_END);
    const double shares = covering->evidence.candidate_count ? 1 : first_search_shares;
    double share = shares / (shares + (double)searches_left - 1);
    if (tsm_is_tried_whole(covering, run->space)) share = fmax(share, share_for_small_space);
    return seconds_from(left, share);
}

static void shorten_search(tsm_tune_options *options) {
    options->suggestions = SUGGESTIONS;
    if (options->budget && options->budget / 2 < SUGGESTIONS)
        options->suggestions = options->budget / 2;
    if (!options->patience) options->patience = PATIENCE;
}

static tsm_status search_at(tsm_covering *covering, tsm_shape_run *shape, size_t searches_left,
                            tsm_error *error) {
    const size_t found = covering->evidence.candidate_count;
    const double seconds = seconds_for(covering, &shape->run, searches_left);
    if (found)
        shorten_search(&shape->options);
    else if (isfinite(seconds))
        shape->options.spare_seconds = fmax(0, tsm_covering_seconds_until(covering, 1));
    TSM_TRY(tsm_shape_run_search(shape, seconds, error));
    if (isnan(shape->run.best_us)) note_no_pass(covering, &shape->run);
    if (found < ROOM_FOR_RUNNERS_UP && !tsm_is_tried_whole(covering, shape->run.space))
        add_fastest(covering, &shape->run, FASTEST_KEPT);
    else if (!has_tie(covering, &shape->run))
        add_fastest(covering, &shape->run, 1);
    return TSM_OK;
}

static bool is_enough(const tsm_covering *covering, bool is_required, size_t trials) {
    const size_t found = covering->evidence.candidate_count;
    if (found && tsm_covering_seconds_until(covering, TSM_SEARCHES_END) <= 0) return true;
    return !is_required && (!found || found >= MOST_FOR_WHOLE_RANGE || trials >= TRIALS_WANTED);
}

tsm_status tsm_find_contestants(tsm_covering *covering, tsm_size_list *searched, tsm_error *error) {
    tsm_ahead ahead = {covering, searched, .started = 1};
    size_t done = 0, trials = 0;
    tsm_status status = TSM_OK;
    for (; status == TSM_OK && done < searched->count; done++) {
        const bool is_required = done < searched->required;
        if (is_enough(covering, is_required, trials)) break;
        if (done) tsm_ahead_extend(&ahead, done + 1 + SEARCHES_AHEAD);
        tsm_shape_run shape;
        status = tsm_shape_run_open(covering, &searched->items[done], &shape, error);
        if (status == TSM_OK)
            status =
                search_at(covering, &shape, is_required ? searched->required - done : 1, error);
        if (status == TSM_OK && !tsm_is_tried_whole(covering, shape.run.space))
            trials += shape.result.trials;
        tsm_ahead_drop(&ahead, done);
        status = tsm_shape_run_leave(covering, &shape, status, error);
    }
    tsm_ahead_close(&ahead);
    searched->count = done;
    return status;
}

tsm_status tsm_find_local_contestants(tsm_covering *covering, size_t size, tsm_error *error) {
    const tsm_evidence *evidence = &covering->evidence;
    const size_t first = evidence->candidate_count;
    tsm_shape_run shape;
    tsm_status status = tsm_shape_run_open(covering, &evidence->sizes[size], &shape, error);
    if (status == TSM_OK) {
        shorten_search(&shape.options);
        /* The contestants' trials take none of the budget, and none of the patience. */
        if (shape.options.budget) shape.options.budget += shape.result.trials;
        shape.options.patience += shape.result.trials;
        const double left = tsm_covering_seconds_until(covering, TSM_GAPS_END);
        status = tsm_shape_run_search(&shape, seconds_from(left, 0.5), error);
    }
    if (status == TSM_OK && shape.run.best_us * least_local_gain < tsm_best_time(evidence, size))
        add_fastest(covering, &shape.run, 1);
    for (size_t i = first; i < evidence->candidate_count; i++)
        covering->contestants[i].reach = tsm_reach_of(evidence, size, LOCAL_SIZES);
    return tsm_shape_run_leave(covering, &shape, status, error);
}
