#include "tuner/cover/covering.h"

#include <math.h>

#include "search/search.h"
#include "tuner/base/clock.h"
#include "tuner/tune/reverify.h"
#include "tuner/tune/search.h"

_Static_assert((int)TSM_COVER_MAX_AXES <= (int)TSM_MAX_AXES, "a region holds any range's axes");

void tsm_covering_start(tsm_covering *covering) {
    tsm_evidence *evidence = &covering->evidence;
    covering->start = tsm_now();
    evidence->candidates = covering->candidates;
    evidence->compute_units =
        fmax(1, (double)tsm_evaluator_device(covering->evaluator)->compute_units);
    for (size_t i = 0; i < covering->spec->dimension_count; i++) {
        const tsm_range values = {covering->range->low.values[i].number,
                                  covering->range->high.values[i].number};
        if (values.low == values.high) continue;
        covering->axes[evidence->axis_count] = (uint8_t)i;
        evidence->ranges[evidence->axis_count++] = values;
    }
}

void tsm_covering_problem(const tsm_covering *covering, const tsm_sizes *sizes,
                          tsm_problem *problem) {
    tsm_shape shape = covering->range->low;
    for (size_t i = 0; i < covering->evidence.axis_count; i++)
        shape.values[covering->axes[i]].number = sizes->values[i];
    tsm_problem_init(problem, covering->spec, &shape, tsm_evaluator_device(covering->evaluator));
}

tsm_sizes tsm_covering_sizes_of(const tsm_covering *covering, const tsm_shape *shape) {
    tsm_sizes sizes = {{0}};
    for (size_t i = 0; i < covering->evidence.axis_count; i++)
        sizes.values[i] = shape->values[covering->axes[i]].number;
    return sizes;
}

bool tsm_contestant_reaches(const tsm_covering *covering, size_t contestant,
                            const tsm_sizes *sizes) {
    const tsm_contestant *own = &covering->contestants[contestant];
    return tsm_doublings_between(covering->evidence.axis_count, &own->origin, sizes) <= own->reach;
}

double tsm_covering_seconds_until(const tsm_covering *covering, double share) {
    const double limit = covering->options->tune.seconds;
    return limit > 0 ? covering->start + share * limit - tsm_now() : INFINITY;
}

void tsm_covering_warn(const tsm_covering *covering, const char *message) {
    const tsm_tune_options *options = &covering->options->tune;
    if (options->warn) options->warn(options->user, message);
}

tsm_status tsm_shape_run_open(tsm_covering *covering, const tsm_sizes *sizes, tsm_shape_run *shape,
                              tsm_error *error) {
    tsm_covering_problem(covering, sizes, &shape->problem);
    shape->options = covering->options->tune;
    shape->options.seconds = shape->options.spare_seconds = 0;
    shape->options.time_is_a_cap = true;
    shape->run = (tsm_run){covering->evaluator, covering->db, &shape->problem, &shape->options,
                           &shape->result};
    return tsm_run_open(&shape->run, error);
}

void tsm_shape_run_close(tsm_covering *covering, tsm_shape_run *shape) {
    covering->totals.measured += shape->result.measured;
    tsm_run_close(&shape->run);
}

tsm_status tsm_shape_run_leave(tsm_covering *covering, tsm_shape_run *shape, tsm_status status,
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

tsm_status tsm_shape_run_search(tsm_shape_run *shape, double seconds, tsm_error *error) {
    tsm_run *run = &shape->run;
    if (isfinite(seconds)) shape->options.seconds = tsm_now() - run->start + fmax(seconds, 1e-3);
    TSM_TRY(tsm_run_reverify(run, error));
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    return tsm_run_search(run, error);
}

bool tsm_is_tried_whole(const tsm_covering *covering, const tsm_space *space) {
    const size_t count = tsm_space_listed(space), budget = covering->options->tune.budget;
    return count && count <= TSM_SMALL_SPACE && (!budget || count <= budget);
}
