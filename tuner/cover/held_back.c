#include "tuner/cover/held_back.h"

#include <math.h>

#include "tuner/cover/timing.h"

/* A smaller space is measured whole. */
enum { FURTHER_TRIALS = 40 };
static const double loss_race_seconds = 0.05;

static tsm_status search_on(tsm_covering *covering, tsm_shape_run *shape, size_t sizes_left,
                            tsm_error *error) {
    TSM_TRY(tsm_try_contestants(covering, &shape->run, error));
    const size_t own = covering->options->tune.budget;
    shape->options.budget =
        shape->result.trials + (own && own < FURTHER_TRIALS ? own : FURTHER_TRIALS);
    const double left = tsm_covering_seconds_until(covering, TSM_HELD_BACK_END);
    return tsm_shape_run_search(shape, left / (double)sizes_left, error);
}

tsm_status tsm_search_held_back(tsm_covering *covering, tsm_held_back *held_back,
                                tsm_error *error) {
    const tsm_size_list wanted = held_back->sizes;
    size_t *kept = &held_back->sizes.count;
    *kept = 0;
    for (size_t i = 0;
         i < wanted.count && tsm_covering_seconds_until(covering, TSM_HELD_BACK_END) > 0; i++) {
        tsm_shape_run shape;
        size_t best;
        tsm_status status = tsm_shape_run_open(covering, &wanted.items[i], &shape, error);
        if (status == TSM_OK) status = search_on(covering, &shape, wanted.count - i, error);
        if (status == TSM_OK &&
            tsm_select_fastest(shape.run.trials, shape.result.trials, 1, 1, &best)) {
            held_back->best[*kept] = shape.run.configs[best];
            held_back->sizes.items[(*kept)++] = wanted.items[i];
        }
        TSM_TRY(tsm_shape_run_leave(covering, &shape, status, error));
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
