/* Tries a winner at awkward shapes, since a lookup may hand it out for any shape that the
 * constraints allow. */
#include <string.h>

#include "tuner/tune/run.h"

enum { MOST_SHAPES = 12, LONGEST_SCAN = 4096 };

/* Where the search for each dimension's value starts: nearly nothing, and primes that fill no tile.
 * 0 stands for just past the tuned size, which finds a kernel that fits only up to that. */
static const int64_t starts[][3] = {{1, 1, 1}, {131, 37, 67}, {0, 0, 0}};

static bool same_shape(const tsm_spec *spec, const tsm_shape *a, const tsm_shape *b) {
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (a->values[i].number != b->values[i].number) return false;
    return true;
}

static bool allows(const tsm_problem *tuned, const tsm_shape *shape, const tsm_config *config) {
    tsm_problem other;
    tsm_problem_init(&other, tuned->spec, shape, &tuned->device);
    return tsm_problem_allows(&other, config);
}

/* Moves one dimension after another to the first value that the constraints allow. */
static tsm_shape derive(const tsm_problem *tuned, const tsm_config *config, const int64_t from[3]) {
    tsm_shape shape = tuned->shape;
    for (size_t i = 0; i < tuned->spec->dimension_count; i++) {
        int64_t *value = &shape.values[i].number;
        const int64_t own = *value, start = from[i % 3] ? from[i % 3] : own + 1;
        if (tuned->spec->dimensions[i].is_define || own > INT64_MAX / 2) continue;
        for (*value = start; *value < start + LONGEST_SCAN && !allows(tuned, &shape, config);)
            ++*value;
        if (*value == start + LONGEST_SCAN) *value = own;
    }
    return shape;
}

static size_t choose_shapes(const tsm_problem *tuned, const tsm_config *config, tsm_shape *shapes) {
    const tsm_spec *spec = tuned->spec;
    size_t count = 0;
    for (size_t n = 0; n < TSM_COUNT(starts) + spec->check_shapes.count && count < MOST_SHAPES;
         n++) {
        tsm_shape shape = n < TSM_COUNT(starts) ? derive(tuned, config, starts[n])
                                                : spec->check_shapes.items[n - TSM_COUNT(starts)];
        for (size_t i = 0; i < spec->dimension_count; i++)
            if (spec->dimensions[i].is_define) shape.values[i] = tuned->shape.values[i];
        bool is_new = !same_shape(spec, &shape, &tuned->shape);
        for (size_t i = 0; i < count; i++) is_new = is_new && !same_shape(spec, &shape, &shapes[i]);
        if (is_new && allows(tuned, &shape, config)) shapes[count++] = shape;
    }
    return count;
}

static void remark_on(const tsm_problem *problem, const char *cause, tsm_error *remark) {
    tsm_text shape = {0};
    tsm_shape_format(problem->spec, &problem->shape, &shape);
    tsm_error_set(remark, TSM_ERROR_REFUSED, "at %s, which the constraints allow, it fails: %s",
                  tsm_text_string(&shape), cause);
    tsm_text_free(&shape);
}

/* A shape that has no reference, or does not fit in memory, shows nothing either way. But where the
 * reference is the kernel's own default, its failure is the kernel's. */
static tsm_status judge(tsm_evaluation *evaluation, const tsm_problem *problem, bool *general,
                        tsm_error *remark, tsm_error *error) {
    tsm_outcome outcome;
    tsm_config standard;
    const tsm_status status = tsm_evaluation_await(evaluation, &outcome, error);
    if (status != TSM_OK && tsm_evaluation_obstacle(evaluation) == TSM_OBSTACLE_NONE) return status;
    const bool is_own_reference =
        problem->spec->verify.kind == TSM_VERIFY_DEFAULT && tsm_problem_default(problem, &standard);
    if (status == TSM_ERROR_INPUT && is_own_reference)
        remark_on(problem, error->message, remark);
    else if (status == TSM_OK && outcome.trial.verdict != TSM_TRIAL_OK)
        remark_on(problem, outcome.trial.message, remark);
    *general = remark->status == TSM_OK && (*general || status == TSM_OK);
    return TSM_OK;
}

tsm_status tsm_try_other_shapes(tsm_evaluator *evaluator, const tsm_problem *problem,
                                const tsm_config *config, bool *general, tsm_error *remark,
                                tsm_error *error) {
    tsm_shape shapes[MOST_SHAPES];
    tsm_problem others[MOST_SHAPES];
    tsm_evaluation *evaluations[MOST_SHAPES] = {0};
    const size_t count = choose_shapes(problem, config, shapes);
    tsm_status status = TSM_OK;
    *general = false;
    for (size_t i = 0; status == TSM_OK && i < count; i++) {
        tsm_problem_init(&others[i], problem->spec, &shapes[i], &problem->device);
        status = tsm_evaluation_open(evaluator, &others[i], config, &evaluations[i], error);
        if (status == TSM_OK)
            status = tsm_evaluation_submit(evaluations[i], config, TSM_GOAL_VERIFY, error);
    }
    for (size_t i = 0; status == TSM_OK && remark->status == TSM_OK && i < count; i++)
        status = judge(evaluations[i], &others[i], general, remark, error);
    for (size_t i = 0; i < count; i++) tsm_evaluation_close(evaluations[i]);
    return status;
}
