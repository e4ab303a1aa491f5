#include "tuner/cover/measure.h"

#include <math.h>

#include "tuner/base/clock.h"
#include "tuner/evaluator/cached.h"
#include "tuner/tune/final_race.h"
#include "tuner/tune/reverify.h"
#include "tuner/tune/search.h"

/* Of a time limit, the share by which each step is done. Storing the winners takes the rest. */
static const double searches_end = 0.5, timings_end = 0.7, held_back_end = 0.82;

/* The first search has nothing to learn from, and gets this many shares of the time. */
static const double first_search_shares = 3;

/* A shape's runners-up are often faster at the shapes around it. */
enum { FASTEST_KEPT = 3, FEWEST_TIMED = 8 };
static const double kept_margin = 1.15;

enum { SUGGESTIONS = 24, PATIENCE = 40, HELD_BACK_TRIALS = 24 };
static const double loss_race_seconds = 0.05;

/* Closes the run. What is wrong with its shape alone becomes a warning. */
static tsm_status leave_shape(tsm_covering *covering, tsm_shape_run *shape, tsm_status status,
                              tsm_error *error) {
    const tsm_evaluation *evaluation = shape->run.evaluation;
    const bool has_obstacle =
        evaluation && tsm_evaluation_obstacle(evaluation) != TSM_OBSTACLE_NONE;
    const bool is_passed_over = status != TSM_OK && (has_obstacle || status == TSM_ERROR_NOT_FOUND);
    if (is_passed_over) {
        covering->trouble = *error;
        tsm_error_prefix(error,
                         "%s is left out of the range, as are any like it: ", shape->run.key.shape);
        if (!covering->warned_of_shape) tsm_covering_warn(covering, error->message);
        covering->warned_of_shape = true;
    }
    tsm_shape_run_close(covering, shape);
    return is_passed_over ? TSM_OK : status;
}

static void limit_time(tsm_shape_run *shape, double seconds) {
    if (isfinite(seconds)) shape->options.seconds = fmax(seconds, 1e-3);
}

static tsm_status search(tsm_run *run, tsm_error *error) {
    TSM_TRY(tsm_run_reverify(run, error));
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    return tsm_run_search(run, error);
}

/* ---- Finding contestants ---- */

static void add_contestant(tsm_covering *covering, tsm_run *run, const tsm_config *config) {
    size_t *count = &covering->evidence.candidate_count;
    for (size_t i = 0; i < *count; i++)
        if (!memcmp(&covering->contestants[i].config, config, sizeof *config)) return;
    if (*count == TSM_MAX_CANDIDATES) return;
    tsm_outcome outcome;
    tsm_evaluation_peek(run->evaluation, config, &outcome);
    covering->contestants[(*count)++] = (tsm_contestant){
        *config, tsm_covering_sizes_of(covering, &run->problem->shape), outcome.trial.resources};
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

static void note_no_pass(tsm_covering *covering, const tsm_run *run) {
    for (tsm_verdict verdict = TSM_TRIAL_OK + 1; verdict < TSM_VERDICT_COUNT; verdict++)
        if (run->result->verdicts[verdict])
            tsm_error_set(&covering->trouble, TSM_ERROR_NOT_FOUND, "at %s, none passes (%s): %s",
                          run->key.shape, tsm_verdict_name(verdict),
                          run->result->examples[verdict]);
}

static tsm_status search_at(tsm_covering *covering, tsm_shape_run *shape, size_t searches_left,
                            tsm_error *error) {
    const size_t found = covering->evidence.candidate_count;
    const double shares = found ? 1 : first_search_shares;
    const double left = tsm_covering_seconds_until(covering, searches_end);
    tsm_tune_options *options = &shape->options;
    limit_time(shape, left * shares / (shares + (double)searches_left - 1));
    if (found) {
        options->suggestions =
            options->budget ? (size_t)fmin(SUGGESTIONS, (double)options->budget / 2) : SUGGESTIONS;
        if (!options->patience) options->patience = PATIENCE;
    } else if (isfinite(left)) {
        options->spare_seconds = fmax(0, tsm_covering_seconds_until(covering, 1));
    }
    TSM_TRY(search(&shape->run, error));
    if (isnan(shape->run.best_us)) note_no_pass(covering, &shape->run);
    const size_t room = (TSM_MAX_CANDIDATES - found) / searches_left;
    add_fastest(covering, &shape->run, (size_t)fmax(1, fmin(FASTEST_KEPT, (double)room - 1)));
    return TSM_OK;
}

tsm_status tsm_find_contestants(tsm_covering *covering, const tsm_size_list *searched,
                                tsm_error *error) {
    for (size_t i = 0; i < searched->count; i++) {
        const bool is_late = tsm_covering_seconds_until(covering, searches_end) <= 0;
        if (is_late && covering->evidence.candidate_count) break;
        tsm_shape_run shape;
        tsm_status status = tsm_shape_run_open(covering, &searched->items[i], &shape, error);
        if (status == TSM_OK) status = search_at(covering, &shape, searched->count - i, error);
        TSM_TRY(leave_shape(covering, &shape, status, error));
    }
    return TSM_OK;
}

/* ---- Timing them ---- */

/* NULL unless today's check has judged the configuration here. */
static const tsm_trial_standing *standing_of(const tsm_run *run, const tsm_config *config) {
    size_t position;
    if (!tsm_map_get(&run->positions, tsm_config_hash(config), &position)) return NULL;
    return run->standings[position].is_current ? &run->standings[position] : NULL;
}

static void rule_out(tsm_covering *covering, const tsm_run *run, tsm_contestant *contestant,
                     tsm_verdict verdict) {
    tsm_text config = {0};
    tsm_config_format(&covering->spec->parameters, &contestant->config, &config);
    tsm_error_set(&covering->trouble, TSM_ERROR_NOT_FOUND,
                  "%s is ruled out of the range: at %s, which the constraints allow, it fails: %s",
                  tsm_text_string(&config), run->key.shape, run->result->examples[verdict]);
    tsm_text_free(&config);
    tsm_covering_warn(covering, covering->trouble.message);
    contestant->is_wrong = true;
}

static tsm_status store_next(tsm_run *run, tsm_error *error) {
    tsm_outcome outcome;
    TSM_TRY(tsm_evaluation_await(run->evaluation, &outcome, error));
    TSM_TRY(tsm_run_add_trial(run, &outcome, error));
    const tsm_tune_progress progress = {.done = run->result->trials,
                                        .measured = run->result->measured,
                                        .seconds = tsm_now() - run->start,
                                        .seconds_left = NAN,
                                        .best_us = run->best_us,
                                        .outcome = &outcome};
    if (run->options->progress) run->options->progress(run->options->user, run->problem, &progress);
    return TSM_OK;
}

static tsm_status try_contestants(tsm_covering *covering, tsm_run *run, tsm_error *error) {
    const size_t count = covering->evidence.candidate_count;
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    for (size_t i = 0; i < count; i++) {
        const tsm_config *config = &covering->contestants[i].config;
        if (covering->contestants[i].is_wrong || standing_of(run, config)) continue;
        if (tsm_problem_allows(run->problem, config))
            TSM_TRY(tsm_evaluation_submit(run->evaluation, config, TSM_GOAL_TIME, error));
    }
    while (tsm_evaluation_pending(run->evaluation)) TSM_TRY(store_next(run, error));
    for (size_t i = 0; i < count; i++) {
        tsm_contestant *contestant = &covering->contestants[i];
        const tsm_trial_standing *standing = standing_of(run, &contestant->config);
        if (!standing || contestant->is_wrong) continue;
        if (standing->verdict == TSM_TRIAL_WRONG_RESULT || standing->verdict == TSM_TRIAL_CRASHED)
            rule_out(covering, run, contestant, standing->verdict);
    }
    return TSM_OK;
}

tsm_status tsm_time_contestants(tsm_covering *covering, tsm_error *error) {
    tsm_evidence *evidence = &covering->evidence;
    for (size_t size = 0; size < evidence->measured_count; size++) {
        if (size >= FEWEST_TIMED && tsm_covering_seconds_until(covering, timings_end) <= 0) {
            evidence->measured_count = size;
            break;
        }
        tsm_shape_run shape;
        tsm_status status = tsm_shape_run_open(covering, &evidence->sizes[size], &shape, error);
        if (status == TSM_OK) status = try_contestants(covering, &shape.run, error);
        for (size_t i = 0; status == TSM_OK && i < evidence->candidate_count; i++)
            evidence->candidates[i].cells[size].time =
                tsm_run_time_of(&shape.run, &covering->contestants[i].config);
        TSM_TRY(leave_shape(covering, &shape, status, error));
    }
    return TSM_OK;
}

/* ---- Shapes held back ---- */

static tsm_status search_on(tsm_covering *covering, tsm_shape_run *shape, size_t sizes_left,
                            tsm_error *error) {
    TSM_TRY(try_contestants(covering, &shape->run, error));
    const size_t own = covering->options->tune.budget;
    shape->options.budget = covering->evidence.candidate_count + HELD_BACK_TRIALS;
    if (own && own < shape->options.budget) shape->options.budget = own;
    limit_time(shape, tsm_now() - shape->run.start +
                          tsm_covering_seconds_until(covering, held_back_end) / (double)sizes_left);
    return search(&shape->run, error);
}

tsm_status tsm_search_held_back(tsm_covering *covering, tsm_held_back *held_back,
                                tsm_error *error) {
    const tsm_size_list wanted = held_back->sizes;
    size_t *kept = &held_back->sizes.count;
    *kept = 0;
    for (size_t i = 0; i < wanted.count && tsm_covering_seconds_until(covering, held_back_end) > 0;
         i++) {
        tsm_shape_run shape;
        size_t best;
        tsm_status status = tsm_shape_run_open(covering, &wanted.items[i], &shape, error);
        if (status == TSM_OK) status = search_on(covering, &shape, wanted.count - i, error);
        if (status == TSM_OK &&
            tsm_select_fastest(shape.run.trials, shape.result.trials, 1, 1, &best)) {
            held_back->best[*kept] = shape.run.configs[best];
            held_back->sizes.items[(*kept)++] = wanted.items[i];
        }
        TSM_TRY(leave_shape(covering, &shape, status, error));
    }
    return TSM_OK;
}

/* The fastest of many short trials is a lucky one, so the two are raced. */
tsm_status tsm_measure_loss(tsm_covering *covering, const tsm_sizes *sizes,
                            const tsm_config *served, const tsm_config *best, double *loss,
                            tsm_error *error) {
    const tsm_config configs[] = {*served, *best};
    tsm_trial trials[TSM_COUNT(configs)];
    tsm_problem problem;
    tsm_evaluation *evaluation;
    *loss = 0;
    if (!memcmp(served, best, sizeof *best)) return TSM_OK;
    tsm_covering_problem(covering, sizes, &problem);
    TSM_TRY(tsm_evaluation_open(covering->evaluator, &problem, best, &evaluation, error));
    const tsm_status status = tsm_evaluation_race(evaluation, configs, TSM_COUNT(configs),
                                                  loss_race_seconds, trials, NULL, error);
    tsm_evaluation_close(evaluation);
    TSM_TRY(status);
    if (!tsm_trial_can_win(&trials[0]))
        *loss = 1;
    else if (tsm_trial_can_win(&trials[1]))
        *loss = fmax(0, 1 - trials[1].timing.time_us / trials[0].timing.time_us);
    return TSM_OK;
}
