#include "tuner/tune/search.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/evaluator/cached.h"
#include "tuner/tune/compiled_space.h"
#include "tuner/tune/pace.h"
#include "tuner/tune/warm_start.h"

static const double tick_seconds = 0.2, gain = 0.995;

/* Of a time limit, this much is kept for the final race. */
static const double race_share = 0.2, longest_reserve = 1.5;

/* With this many compiled trials waiting for the device, a search that learns proposes no more. */
enum { LONGEST_BACKLOG = 3 };

typedef struct searching {
    tsm_run *run;
    tsm_search *search;
    tsm_compiled_space compiled;
    tsm_pace pace;
    double device_seconds_before;
    size_t planned;
    double deadline;
    bool exhausted; /* the strategy has no more to propose */
    bool stopping;  /* only a pending result could make the search go on */
    tsm_warm_start warm_start;
    size_t patience, gained_at, weighed; /* the last two count trials */
    double gained_us;
} searching;

static size_t started(const searching *self) {
    return self->run->result->trials + tsm_evaluation_pending(self->run->evaluation);
}

static bool budget_is_spent(const searching *self) {
    return self->run->options->budget && started(self) >= self->run->options->budget;
}

/* Stored trials count in their order, so a search that ended this way stays ended. */
static bool patience_is_spent(searching *self) {
    for (; self->weighed < self->run->result->trials; self->weighed++) {
        const double time_us = self->run->trials[self->weighed].time_us;
        if (isnan(time_us) || (self->gained_at && time_us >= gain * self->gained_us)) continue;
        self->gained_at = self->weighed + 1;
        self->gained_us = time_us;
    }
    return self->patience && self->gained_at && started(self) >= self->gained_at + self->patience;
}

static tsm_status submit(searching *self, const tsm_config *config, tsm_error *error) {
    return tsm_evaluation_submit(self->run->evaluation, config, TSM_GOAL_TIME, error);
}

/* The default and other devices' winners are measured whatever the strategy thinks of them. They
 * count towards the budget, and are owed even where an earlier run has spent it. */
static tsm_status submit_required(searching *self, const tsm_warm_start *warm_start,
                                  tsm_error *error) {
    tsm_run *run = self->run;
    tsm_map seen = {0};
    tsm_status status = TSM_OK;
    for (size_t i = !run->has_default; status == TSM_OK && i <= warm_start->other_winner_count;
         i++) {
        const tsm_config *config = i ? &warm_start->other_winners[i - 1] : &run->default_config;
        const tsm_hash key = tsm_config_hash(config);
        if (tsm_map_get(&run->positions, key, NULL) || tsm_map_get(&seen, key, NULL)) continue;
        status = tsm_map_put(&seen, key, i) ? tsm_search_claim(self->search, config, error)
                                            : tsm_fail_memory(error);
        if (status == TSM_OK) status = submit(self, config, error);
    }
    tsm_map_free(&seen);
    return status;
}

/* Suggestions come before any proposal, so only a stored or a required trial can be the same. */
static bool is_taken(const searching *self, const tsm_config *config) {
    const tsm_run *run = self->run;
    bool taken = run->has_default && !memcmp(config, &run->default_config, sizeof *config);
    for (size_t i = 0; i < self->warm_start.other_winner_count; i++)
        taken |= !memcmp(config, &self->warm_start.other_winners[i], sizeof *config);
    return taken || tsm_map_get(&run->positions, tsm_config_hash(config), NULL);
}

static tsm_status propose(searching *self, tsm_config *config, tsm_proposal *proposal,
                          tsm_error *error) {
    tsm_warm_start *warm_start = &self->warm_start;
    while (warm_start->suggestion_count) {
        *config = *warm_start->suggestions++;
        warm_start->suggestion_count--;
        *proposal = TSM_PROPOSED;
        if (!is_taken(self, config)) return tsm_search_claim(self->search, config, error);
    }
    return tsm_search_ask(self->search, config, proposal, error);
}

/* A search that learns should learn of results soon, so it runs only a little ahead. */
static bool has_room(const searching *self) {
    const tsm_evaluation *evaluation = self->run->evaluation;
    if (!tsm_evaluation_wants_more(evaluation)) return false;
    if (!tsm_search_adapts(self->search)) return true;
    const size_t backlog = tsm_evaluation_backlog(evaluation);
    return backlog < LONGEST_BACKLOG &&
           tsm_evaluation_pending(evaluation) < tsm_pace_most_pending(&self->pace, backlog == 0);
}

static tsm_status feed(searching *self, tsm_error *error) {
    while (!self->exhausted && !self->stopping && !budget_is_spent(self) && has_room(self) &&
           !patience_is_spent(self)) {
        tsm_config config;
        tsm_proposal proposal;
        TSM_TRY(propose(self, &config, &proposal, error));
        self->exhausted = proposal == TSM_SEARCH_DONE;
        self->stopping = proposal == TSM_SEARCH_WAIT;
        if (proposal != TSM_PROPOSED) break;
        TSM_TRY(submit(self, &config, error));
    }
    return TSM_OK;
}

static void report(const searching *self, const tsm_outcome *outcome) {
    const tsm_run *run = self->run;
    const tsm_tune_result *result = run->result;
    if (!run->options->progress) return;
    tsm_tune_progress progress = {
        result->trials, result->measured, self->planned, tsm_now() - run->start, NAN,
        run->best_us,   outcome};
    if (self->planned >= result->trials && result->measured)
        progress.seconds_left =
            progress.seconds * (double)(self->planned - result->trials) / (double)result->measured;
    if (isfinite(self->deadline))
        progress.seconds_left = fmin(progress.seconds_left, fmax(0, self->deadline - tsm_now()));
    run->options->progress(run->options->user, run->problem, &progress);
}

static void note_pace(searching *self, const tsm_outcome *outcome) {
    const tsm_trial *trial = &outcome->trial;
    const double compile_seconds = trial->compile_ms / 1e3;
    tsm_pace *pace = &self->pace;
    pace->trials++;
    if (!outcome->cached) pace->compile_seconds += compile_seconds;
    pace->device_seconds = tsm_evaluator_load_of(self->run->evaluator).device_busy_seconds -
                           self->device_seconds_before;
    if (trial->timing.time_us <= self->run->best_us) pace->best_compile_seconds = compile_seconds;
}

static tsm_status accept(searching *self, const tsm_outcome *outcome, tsm_error *error) {
    tsm_run *run = self->run;
    TSM_TRY(tsm_run_add_trial(run, outcome, error));
    note_pace(self, outcome);
    /* A result can give a strategy that had given up a reason to go on. */
    self->exhausted = self->stopping = false;
    return tsm_search_tell(self->search, &outcome->config, tsm_run_time_of(run, &outcome->config),
                           error);
}

/* With nothing to race, the race's time is better spent on finding something. */
static double deadline_of(const searching *self) {
    const tsm_run *run = self->run;
    if (!isnan(run->best_us) || isinf(self->deadline)) return self->deadline;
    return run->start + run->options->seconds + run->options->spare_seconds;
}

static bool has_required_trials(const searching *self) {
    const tsm_run *run = self->run;
    for (size_t i = 0; i < self->warm_start.other_winner_count; i++)
        if (!tsm_map_get(&run->positions, tsm_config_hash(&self->warm_start.other_winners[i]),
                         NULL))
            return false;
    return !run->has_default ||
           tsm_map_get(&run->positions, tsm_config_hash(&run->default_config), NULL);
}

static tsm_status drive(searching *self, const char **reason, tsm_error *error) {
    tsm_evaluation *evaluation = self->run->evaluation;
    for (;;) {
        tsm_outcome outcome;
        bool got;
        TSM_TRY(feed(self, error));
        if (self->stopping && has_required_trials(self))
            tsm_evaluation_drop_slow_compiles(evaluation,
                                              tsm_pace_longest_last_compile(&self->pace));
        if (!tsm_evaluation_pending(evaluation)) break;
        *reason = "its time was up";
        const double deadline = deadline_of(self);
        if (tsm_now() >= deadline) return TSM_OK;
        TSM_TRY(tsm_evaluation_next(evaluation, fmin(deadline, tsm_now() + tick_seconds), &outcome,
                                    &got, error));
        if (got) TSM_TRY(accept(self, &outcome, error));
        report(self, got ? &outcome : NULL);
    }
    if (!budget_is_spent(self))
        *reason = patience_is_spent(self) ? "it gained nothing more on its neighbours' best"
                                          : tsm_search_stop_reason(self->search);
    else if (self->run->result->measured)
        *reason = "its budget was spent";
    else
        *reason = "the stored trials already cover the budget; raise it to search on";
    return TSM_OK;
}

static void plan(searching *self) {
    const tsm_run *run = self->run;
    const tsm_tune_options *options = run->options;
    const tsm_evaluator_load load = tsm_evaluator_load_of(run->evaluator);
    const tsm_space *space = self->compiled.space ? self->compiled.space : run->space;
    const bool adapts = tsm_search_adapts(self->search);
    self->pace.compilers = (size_t)load.jobs;
    self->device_seconds_before = load.device_busy_seconds;
    self->planned = adapts && !options->budget ? 0 : tsm_space_listed(space);
    if (options->budget && (!self->planned || options->budget < self->planned))
        self->planned = options->budget;
    self->patience = adapts && self->warm_start.suggestion_count ? options->patience : 0;
    if (!adapts) self->warm_start.suggestion_count = 0;
    self->deadline = INFINITY;
    if (options->seconds > 0)
        self->deadline =
            run->start + options->seconds - fmin(race_share * options->seconds, longest_reserve);
}

/* Where the default did compile, the machine that filled the cache lacked nothing. */
static bool cache_is_trustworthy(const tsm_run *run) {
    tsm_outcome outcome;
    return !run->options->retry &&
           tsm_evaluation_peek(run->evaluation, &run->default_config, &outcome) &&
           outcome.trial.verdict == TSM_TRIAL_OK;
}

/* Priors say more than the compiler can, and a search that has them is too short to repay reading
 * the whole cache. */
static tsm_status create_search(searching *self, tsm_error *error) {
    const tsm_run *run = self->run;
    const bool may_stop = !run->options->seconds || run->options->time_is_a_cap;
    tsm_search_options options = {.strategy = run->options->strategy,
                                  .seed = run->options->seed,
                                  .budget = run->options->budget,
                                  .stops_itself = !run->options->budget && may_stop,
                                  .priors = self->warm_start.priors,
                                  .prior_count = self->warm_start.prior_count};
    TSM_TRY(tsm_search_create(run->space, &options, &self->search, error));
    if (!cache_is_trustworthy(run)) return TSM_OK;
    tsm_evaluation_trust_cached_failures(run->evaluation);
    if (!tsm_search_adapts(self->search) || options.prior_count || budget_is_spent(self))
        return TSM_OK;
    if (!tsm_space_is_compiled(run->evaluation, run->space)) return TSM_OK;
    if (!run->result->trials) tsm_evaluation_start(run->evaluation);
    TSM_TRY(tsm_compiled_space_read(run->evaluation, run->space, &self->compiled, error));
    if (!self->compiled.space) return TSM_OK;
    tsm_search_free(self->search);
    options.resources = self->compiled.resources;
    return tsm_search_create(self->compiled.space, &options, &self->search, error);
}

tsm_status tsm_run_search(tsm_run *run, tsm_error *error) {
    searching self = {run};
    const char *reason = "";
    TSM_TRY(tsm_warm_start_gather(run, &self.warm_start, error));
    tsm_status status = create_search(&self, error);
    if (status == TSM_OK) plan(&self);
    for (size_t i = 0; status == TSM_OK && i < run->result->trials; i++)
        status = tsm_search_tell(self.search, &run->configs[i], run->trials[i].time_us, error);
    if (status == TSM_OK) status = submit_required(&self, &self.warm_start, error);
    if (status == TSM_OK) status = drive(&self, &reason, error);
    tsm_copy_string(run->result->stop_reason, sizeof run->result->stop_reason, reason);
    tsm_search_free(self.search);
    tsm_compiled_space_free(&self.compiled);
    return status;
}
