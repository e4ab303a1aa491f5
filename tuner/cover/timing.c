#include "tuner/cover/timing.h"

#include <math.h>

#include "tuner/base/clock.h"
#include "tuner/cover/estimate.h"

enum { FEWEST_TIMED = 8 };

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

/* 0 if it is to be timed. At the corners all are, since their verified ranges must reach those. */
static double slowdown_at(const tsm_covering *covering, const tsm_run *run, size_t contestant) {
    const tsm_evidence *evidence = &covering->evidence;
    const tsm_sizes sizes = tsm_covering_sizes_of(covering, &run->problem->shape);
    bool is_corner = true;
    for (size_t axis = 0; axis < evidence->axis_count; axis++)
        is_corner &= sizes.values[axis] == evidence->ranges[axis].low ||
                     sizes.values[axis] == evidence->ranges[axis].high;
    if (is_corner) return 0;
    return tsm_known_slowdown(evidence, contestant, &covering->contestants[contestant].origin,
                              &sizes);
}

tsm_status tsm_try_contestants(tsm_covering *covering, tsm_run *run, tsm_error *error) {
    const size_t count = covering->evidence.candidate_count;
    const tsm_sizes sizes = tsm_covering_sizes_of(covering, &run->problem->shape);
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    for (size_t i = 0; i < count; i++) {
        const tsm_config *config = &covering->contestants[i].config;
        if (covering->contestants[i].is_wrong || standing_of(run, config)) continue;
        if (!tsm_contestant_reaches(covering, i, &sizes)) continue;
        if (tsm_problem_allows(run->problem, config) && !slowdown_at(covering, run, i))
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

static void note_times(tsm_covering *covering, const tsm_run *run, size_t size) {
    for (size_t i = 0; i < covering->evidence.candidate_count; i++) {
        const tsm_config *config = &covering->contestants[i].config;
        tsm_cell *cell = &covering->evidence.candidates[i].cells[size];
        if (!tsm_contestant_reaches(covering, i, &covering->evidence.sizes[size])) continue;
        if (standing_of(run, config)) {
            cell->time = tsm_run_time_of(run, config);
            cell->is_measured = cell->time > 0;
        } else if (cell->usable) {
            const double slowdown = slowdown_at(covering, run, i);
            cell->time = slowdown ? slowdown * run->best_us : NAN;
        }
    }
}

static tsm_status time_at(tsm_covering *covering, size_t size, tsm_error *error) {
    tsm_shape_run shape;
    tsm_status status =
        tsm_shape_run_open(covering, &covering->evidence.sizes[size], &shape, error);
    if (status == TSM_OK) status = tsm_try_contestants(covering, &shape.run, error);
    if (status == TSM_OK) note_times(covering, &shape.run, size);
    return tsm_shape_run_leave(covering, &shape, status, error);
}

tsm_status tsm_time_contestants(tsm_covering *covering, tsm_error *error) {
    tsm_evidence *evidence = &covering->evidence;
    for (size_t size = 0; size < evidence->measured_count; size++) {
        if (size >= FEWEST_TIMED && tsm_covering_seconds_until(covering, TSM_TIMINGS_END) <= 0) {
            evidence->measured_count = size;
            break;
        }
        TSM_TRY(time_at(covering, size, error));
    }
    return TSM_OK;
}

tsm_status tsm_time_local_contestants(tsm_covering *covering, size_t first, tsm_error *error) {
    tsm_evidence *evidence = &covering->evidence;
    for (size_t size = 0; size < evidence->measured_count; size++) {
        bool is_reached = false;
        for (size_t i = first; i < evidence->candidate_count; i++)
            is_reached |= evidence->candidates[i].cells[size].usable;
        if (!is_reached) continue;
        if (tsm_covering_seconds_until(covering, TSM_GAPS_END) <= 0) {
            evidence->candidate_count = first;
            break;
        }
        TSM_TRY(time_at(covering, size, error));
    }
    return TSM_OK;
}
