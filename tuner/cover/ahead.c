#include "tuner/cover/ahead.h"

#include "tuner/model/hints.h"

/* What goes wrong here shows again in the search. */
static tsm_evaluation *compile_at(const tsm_covering *covering, const tsm_sizes *sizes) {
    tsm_evaluation *evaluation = NULL;
    tsm_problem problem;
    tsm_space *space;
    tsm_config config;
    tsm_error ignored;
    tsm_covering_problem(covering, sizes, &problem);
    if (tsm_problem_search_space(&problem, &space, &ignored) != TSM_OK) return NULL;
    const size_t count = tsm_space_listed(space);
    tsm_space_first(space, &config);
    if (tsm_is_tried_whole(covering, space))
        tsm_evaluation_open(covering->evaluator, &problem, &config, &evaluation, &ignored);
    for (size_t i = 0; evaluation && i < count; i++) {
        tsm_space_get(space, i, &config);
        tsm_evaluation_submit(evaluation, &config, TSM_GOAL_COMPILE, &ignored);
    }
    tsm_space_free(space);
    return evaluation;
}

void tsm_ahead_extend(tsm_ahead *ahead, size_t end) {
    for (; ahead->started < end && ahead->started < ahead->sizes->count; ahead->started++)
        ahead->evaluations[ahead->started] =
            compile_at(ahead->covering, &ahead->sizes->items[ahead->started]);
}

void tsm_ahead_drop(tsm_ahead *ahead, size_t position) {
    tsm_evaluation_close(ahead->evaluations[position]);
    ahead->evaluations[position] = NULL;
}

void tsm_ahead_close(tsm_ahead *ahead) {
    for (size_t i = 0; i < ahead->started; i++) tsm_ahead_drop(ahead, i);
}
