/* The Bayesian strategy: a Gaussian process over the trials' ranks, and expected improvement.
 * Starting and finishing a trial only record it; the model catches up when it is next asked. */
#include <math.h>
#include <stdlib.h>

#include "search/fit.h"
#include "search/pool.h"
#include "search/scores.h"
#include "search/stop.h"
#include "tuner/base/array.h"

enum {
    RANDOM_STARTS = 3,
    START_DRAWS = 64,
    FIRST_FIT = 10,
    KEPT_FINISHED = 176, /* what a full model starts again with */
    KEPT_PENDING = 48
};

/* The weights are fitted again each time the results grow by this factor. */
static const double refit_growth = 1.25;

/* What was expected before any result fades over about this many trials. Otherwise a value that is
 * expected to be slow is never tried, and the expectation is never put right. */
static const double fading_trials = 30;

typedef struct trial {
    tsm_observation result;
    bool finished;
} trial;

typedef struct bayes {
    bool stops_itself;
    tsm_stop_rule stop;
    tsm_space_encoding encoding;
    tsm_transfer transfer;
    tsm_gp model;
    tsm_pool *pool;

    trial *trials;
    tsm_ranked *ranked; /* scratch, with room for every trial */
    size_t count, capacity, ranked_capacity, finished;
    size_t fitted_at; /* the finished trials at the last fit */
    size_t seen;      /* trials from here on are new to the model */

    /* For each of the model's points. */
    size_t trial_of[TSM_GP_LIMIT];
    tsm_config configs[TSM_GP_LIMIT];
    bool revealed[TSM_GP_LIMIT];

    tsm_observation leaders[TSM_MAX_LEADERS];
} bayes;

static tsm_status create(tsm_search *search, const tsm_search_options *options, tsm_error *error) {
    bayes *self = search->state = calloc(1, sizeof *self);
    if (!self) return tsm_fail_memory(error);
    const tsm_space_size size = tsm_space_size_of(search->space);
    const size_t affordable = options->stops_itself ? TSM_SMALL_SPACE : options->budget;
    search->adapts = !size.exact || size.valid > (double)affordable;
    if (!search->adapts) return TSM_OK;
    self->stops_itself = options->stops_itself;
    self->stop = tsm_stop_rule_for(size.valid);
    TSM_TRY(tsm_encoding_create(&self->encoding, tsm_space_parameters(search->space), error));
    TSM_TRY(tsm_transfer_create(&self->transfer, &self->encoding, options->priors,
                                options->prior_count, &search->random, error));
    if (options->resources)
        TSM_TRY(tsm_code_inputs_create(&self->transfer.code, search->space, options->resources,
                                       &self->transfer.kernel, error));
    TSM_TRY(tsm_gp_create(&self->model, &self->transfer.kernel, error));
    return tsm_pool_create(search, &self->transfer, &self->pool, error);
}

static void release(void *state) {
    bayes *self = state;
    tsm_pool_free(self->pool);
    tsm_gp_free(&self->model);
    tsm_transfer_free(&self->transfer);
    tsm_encoding_free(&self->encoding);
    free(self->trials);
    free(self->ranked);
    free(self);
}

static tsm_status started(tsm_search *search, const tsm_config *config, tsm_error *error) {
    bayes *self = search->state;
    if (!search->adapts) return TSM_OK;
    if (!TSM_RESERVE(self->trials, self->capacity, self->count + 1) ||
        !TSM_RESERVE(self->ranked, self->ranked_capacity, self->count + 1))
        return tsm_fail_memory(error);
    self->trials[self->count++] = (trial){{*config, NAN}, false};
    return TSM_OK;
}

static void finished(tsm_search *search, size_t number, double time) {
    bayes *self = search->state;
    if (number >= self->count) return;
    self->trials[number].result.time = time;
    self->trials[number].finished = true;
    self->finished++;
    tsm_stop_rule_add(&self->stop, time);
}

/* Puts at most `limit` finished trials at the head of `ranked`. */
static size_t choose_finished(bayes *self, size_t limit, tsm_random *random) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->trials[i].finished)
            self->ranked[count++] = (tsm_ranked){self->trials[i].result.time, i};
    tsm_rank(self->ranked, count);
    return tsm_thin(self->ranked, count, limit, random);
}

/* It borrows the model's points, so `rebuild` must follow. */
static tsm_status refit(bayes *self, tsm_random *random, tsm_error *error) {
    tsm_kernel *kernel = &self->model.kernel;
    double results[TSM_FIT_LIMIT];
    const size_t count = choose_finished(self, TSM_FIT_LIMIT, random);
    for (size_t i = 0; i < count; i++) {
        self->configs[i] = self->trials[self->ranked[i].index].result.config;
        results[i] = self->ranked[i].score;
    }
    tsm_transfer_encode(&self->transfer, self->configs, count, self->model.points);
    const float left = (float)exp(-(double)self->finished / fading_trials);
    for (size_t t = 0; t < kernel->term_count; t++)
        kernel->terms[t].slope = left * self->transfer.kernel.terms[t].slope;
    self->fitted_at = self->finished;
    return tsm_kernel_fit(kernel, self->model.points, results, count, error);
}

/* Adds the trials in trial_of, up to `count`, that the model does not hold yet. */
static void add_points(bayes *self, size_t count) {
    tsm_gp *model = &self->model;
    const size_t first = model->count / TSM_BLOCK * TSM_BLOCK;
    for (size_t i = model->count; i < count; i++) {
        self->configs[i] = self->trials[self->trial_of[i]].result.config;
        self->revealed[i] = false;
    }
    tsm_transfer_encode(&self->transfer, self->configs + first, count - first,
                        model->points + tsm_point_offset(&model->kernel, first));
    while (model->count < count) tsm_gp_add(model);
    self->seen = self->count;
}

static void rebuild(bayes *self, tsm_random *random) {
    size_t count = choose_finished(self, KEPT_FINISHED, random);
    const size_t limit = count + KEPT_PENDING;
    for (size_t i = 0; i < count; i++) self->trial_of[i] = self->ranked[i].index;
    for (size_t i = self->count; i-- && count < limit;)
        if (!self->trials[i].finished) self->trial_of[count++] = i;
    tsm_gp_clear(&self->model);
    tsm_pool_forget(self->pool);
    add_points(self, count);
}

static tsm_status catch_up(bayes *self, tsm_random *random, tsm_error *error) {
    size_t count = self->model.count;
    const bool due = self->finished >= FIRST_FIT &&
                     (double)self->finished >= refit_growth * (double)self->fitted_at;
    if (due) TSM_TRY(refit(self, random, error));
    if (due || count + self->count - self->seen > TSM_GP_LIMIT) {
        rebuild(self, random);
    } else {
        for (size_t i = self->seen; i < self->count; i++) self->trial_of[count++] = i;
        add_points(self, count);
    }
    for (size_t i = 0; i < self->model.count; i++) {
        if (self->revealed[i] || !self->trials[self->trial_of[i]].finished) continue;
        self->revealed[i] = true;
        tsm_gp_reveal(&self->model, i);
    }
    return TSM_OK;
}

static const tsm_observation *known_result(const bayes *self, size_t known) {
    return &self->trials[self->trial_of[self->model.known[known]]].result;
}

/* Ranks shift with every result, so all of the model's scores are set again. */
static tsm_outlook survey(bayes *self) {
    const size_t count = self->model.known_count;
    tsm_ranked *ranked = self->ranked;
    double results[TSM_GP_LIMIT], failed[TSM_GP_LIMIT];
    size_t leaders = 0;
    for (size_t i = 0; i < count; i++) ranked[i] = (tsm_ranked){known_result(self, i)->time, i};
    tsm_rank(ranked, count);
    for (size_t i = 0; i < count; i++) {
        results[ranked[i].index] = ranked[i].score;
        failed[ranked[i].index] = isnan(ranked[i].time) ? 1 : 0;
        if (i < TSM_MAX_LEADERS && !isnan(ranked[i].time))
            self->leaders[leaders++] = *known_result(self, ranked[i].index);
    }
    tsm_gp_solve(&self->model, results);
    tsm_gp_solve_failures(&self->model, failed);
    return (tsm_outlook){&self->model, tsm_score_to_beat(ranked, count), self->leaders, leaders,
                         self->stop.finished - self->stop.gained_at};
}

/* A random start, in which each odd value divides a configuration's chance by e squared. */
static bool draw_start(tsm_search *search, tsm_config *config) {
    const bayes *self = search->state;
    double total = 0;
    for (int i = 0; i < START_DRAWS; i++) {
        tsm_config drawn;
        tsm_space_sample(search->space, &search->random, &drawn);
        if (tsm_search_tried(search, &drawn)) continue;
        const double weight = exp(-2 * (double)tsm_encoding_odd_values(&self->encoding, &drawn));
        total += weight;
        if (tsm_random_unit(&search->random) * total <= weight) *config = drawn;
    }
    return total > 0;
}

static tsm_status propose(tsm_search *search, tsm_config *config, tsm_error *error) {
    bayes *self = search->state;
    if (!search->adapts) return tsm_search_next_at_random(search, config, error);
    if (!self->transfer.count && self->count < RANDOM_STARTS && draw_start(search, config))
        return TSM_OK;
    TSM_TRY(catch_up(self, &search->random, error));
    const tsm_outlook outlook = survey(self);
    if (self->stops_itself) {
        const double vouched = tsm_transfer_vouched(&self->transfer, outlook.leaders,
                                                    outlook.leader_count, self->stop.patience);
        search->stop_reason = tsm_stop_rule_reason(&self->stop, vouched);
    }
    if (search->stop_reason || tsm_pool_take(self->pool, &outlook, config)) return TSM_OK;
    return tsm_search_next_at_random(search, config, error);
}

const tsm_strategy tsm_strategy_bayes = {"bayes", create, release, propose, started, finished};
