#include "tuner/sweep/precompile.h"
#include "tuner/model/hints.h"

#include <math.h>

#include "search/search.h"
#include "tuner/base/map.h"
#include "tuner/cover/sizes.h"
#include "tuner/evaluator/cached.h"

typedef struct precompiling {
    const tsm_precompile_options *options;
    tsm_precompile_totals *totals;
    tsm_evaluator *evaluator;
    tsm_map seen; /* the cache's keys of all shards, which take turns at them */
    const tsm_sweep_entry *broken, *sampled; /* the last entry of each kind, to report it once */
} precompiling;

/* One shape of one spec. */
typedef struct shape_work {
    precompiling *whole;
    const tsm_sweep_entry *entry;
    tsm_problem problem;
    tsm_space *space;
    tsm_search *search;
    size_t limit;
    tsm_evaluation *evaluation;
    bool is_first; /* of its spec: later shapes may have nothing new to compile but failures */
    char first_failure[512];
} shape_work;

static tsm_status count_next(shape_work *work, tsm_error *error) {
    const tsm_precompile_options *options = work->whole->options;
    tsm_precompile_totals *totals = work->whole->totals;
    tsm_outcome outcome;
    bool got;
    TSM_TRY(tsm_evaluation_next(work->evaluation, INFINITY, &outcome, &got, error));
    if (!got) return TSM_OK;
    const tsm_verdict verdict = outcome.trial.verdict;
    if (verdict == TSM_TRIAL_COMPILE_FAILED || verdict == TSM_TRIAL_TIMEOUT)
        totals->failed++;
    else if (outcome.cached)
        totals->cached++;
    else
        totals->compiled++;
    totals->unlaunchable += verdict == TSM_TRIAL_LAUNCH_FAILED;
    if (verdict != TSM_TRIAL_OK && !work->first_failure[0])
        tsm_copy_string(work->first_failure, sizeof work->first_failure, outcome.trial.message);
    if (options->progress) options->progress(options->user, work->problem.spec, totals);
    return TSM_OK;
}

static tsm_status offer(shape_work *work, const tsm_config *config, tsm_error *error) {
    const tsm_shard shard = work->whole->options->shard;
    tsm_map *seen = &work->whole->seen;
    tsm_hash key;
    const tsm_status status = tsm_evaluation_cache_key(work->evaluation, config, &key, error);
    if (status != TSM_OK) return status == TSM_ERROR_REFUSED ? TSM_OK : status;
    if (tsm_map_get(seen, key, NULL)) return TSM_OK;
    const size_t turn = seen->count;
    if (!tsm_map_put(seen, key, turn)) return tsm_fail_memory(error);
    if (shard.count && turn % shard.count != shard.index) return TSM_OK;
    while (!tsm_evaluation_wants_more(work->evaluation)) TSM_TRY(count_next(work, error));
    return tsm_evaluation_submit(work->evaluation, config, TSM_GOAL_COMPILE, error);
}

/* A search that learns may ask for anything, so a random one stands in for it. */
static tsm_status create_search(shape_work *work, tsm_error *error) {
    const tsm_sweep_settings *settings = &work->entry->settings;
    const size_t limit = work->whole->options->limit;
    tsm_search_options options = {.strategy = settings->strategy,
                                  .seed = settings->seed < 0 ? 0 : (uint64_t)settings->seed,
                                  .budget = (size_t)settings->budget,
                                  .stops_itself = !settings->budget};
    work->limit = limit ? limit : TSM_PRECOMPILE_DEFAULT_LIMIT;
    TSM_TRY(tsm_search_create(work->space, &options, &work->search, error));
    if (!tsm_search_adapts(work->search)) {
        if (options.budget && (!limit || options.budget < limit)) work->limit = options.budget;
        return TSM_OK;
    }
    tsm_search_free(work->search);
    options.strategy = "random";
    return tsm_search_create(work->space, &options, &work->search, error);
}

static void warn_of_sample(shape_work *work) {
    precompiling *whole = work->whole;
    const double size = tsm_space_size_of(work->space).valid;
    const bool was_chosen = whole->options->limit || work->limit != TSM_PRECOMPILE_DEFAULT_LIMIT;
    if (was_chosen || size <= (double)work->limit || whole->sampled == work->entry) return;
    whole->sampled = work->entry;
    tsm_error notice;
    tsm_error_set(&notice, TSM_OK, "%s: only %zu of %.0f configurations are compiled; see --limit",
                  work->problem.spec->shown_path, work->limit, size);
    tsm_evaluator_warn(&whole->options->evaluator, notice.message);
}

static tsm_status compile_shape(shape_work *work, tsm_error *error) {
    tsm_config config;
    TSM_TRY(tsm_problem_search_space(&work->problem, &work->space, error));
    if (!tsm_problem_default(&work->problem, &config)) tsm_space_first(work->space, &config);
    TSM_TRY(tsm_evaluation_open(work->whole->evaluator, &work->problem, &config, &work->evaluation,
                                error));
    TSM_TRY(create_search(work, error));
    warn_of_sample(work);
    TSM_TRY(tsm_search_claim(work->search, &config, error));
    tsm_proposal proposal = TSM_PROPOSED;
    for (size_t i = 0; i < work->limit && proposal == TSM_PROPOSED; i++) {
        TSM_TRY(offer(work, &config, error));
        TSM_TRY(tsm_search_ask(work->search, &config, &proposal, error));
    }
    while (tsm_evaluation_pending(work->evaluation)) TSM_TRY(count_next(work, error));
    if (work->whole->options->shard.index != 0) return TSM_OK;
    return tsm_evaluation_prepare(work->evaluation, error);
}

static void report_broken(precompiling *self, const tsm_sweep_entry *entry, const char *message) {
    if (self->broken == entry) return;
    self->broken = entry;
    self->totals->broken_specs++;
    tsm_evaluator_warn(&self->options->evaluator, message);
}

/* A shard's few configurations may all be bad ones, so only a whole space can be blamed. */
static void check_something_compiled(const shape_work *work, const tsm_precompile_totals *before) {
    const tsm_precompile_totals *after = work->whole->totals;
    const bool none = after->compiled + after->cached == before->compiled + before->cached;
    if (!work->is_first || !none || after->failed == before->failed) return;
    tsm_error notice;
    tsm_error_set(&notice, TSM_OK, "%s: no configuration compiles for %s: %s",
                  work->problem.spec->shown_path, work->problem.device.target, work->first_failure);
    if (work->whole->options->shard.count > 1)
        tsm_evaluator_warn(&work->whole->options->evaluator, notice.message);
    else
        report_broken(work->whole, work->entry, notice.message);
}

static tsm_status compile_at(precompiling *self, const tsm_sweep_job *job, const tsm_shape *shape,
                             bool is_first, tsm_error *error) {
    const tsm_precompile_totals before = *self->totals;
    shape_work work = {self, job->entry, .is_first = is_first};
    tsm_problem_init(&work.problem, job->entry->spec, shape, tsm_evaluator_device(self->evaluator));
    tsm_status status = compile_shape(&work, error);
    if (status == TSM_OK) check_something_compiled(&work, &before);
    if (status == TSM_ERROR_NOT_FOUND && job->range) status = TSM_OK;
    if (status == TSM_ERROR_INPUT || status == TSM_ERROR_NOT_FOUND) {
        report_broken(self, job->entry, error->message);
        status = TSM_OK;
    }
    tsm_evaluation_close(work.evaluation);
    tsm_search_free(work.search);
    tsm_space_free(work.space);
    return status;
}

/* A range needs what its searches may try. */
static tsm_status compile_job(precompiling *self, const tsm_sweep_job *job, bool is_first,
                              tsm_error *error) {
    if (!job->range) return compile_at(self, job, job->shape, is_first, error);
    const tsm_sweep_settings *settings = &job->entry->settings;
    const tsm_cover_options options = {.tune.seed =
                                           settings->seed < 0 ? 0 : (uint64_t)settings->seed};
    tsm_covering covering = {self->evaluator, NULL, job->entry->spec, job->range, &options};
    tsm_size_list searched;
    tsm_covering_start(&covering);
    tsm_choose_searched_sizes(&covering, &searched);
    if (!searched.count) report_broken(self, job->entry, covering.trouble.message);
    for (size_t i = 0; i < searched.count; i++) {
        tsm_problem problem;
        tsm_covering_problem(&covering, &searched.items[i], &problem);
        TSM_TRY(compile_at(self, job, &problem.shape, is_first && !i, error));
    }
    return TSM_OK;
}

static tsm_status compile_file(precompiling *self, const tsm_sweep_file *file, tsm_error *error) {
    const tsm_vendor vendor = tsm_evaluator_device(self->evaluator)->vendor;
    tsm_sweep_plan plan;
    if (!tsm_evaluator_cache_folder(self->evaluator))
        return tsm_fail(
            error, TSM_ERROR_INPUT,
            "there is no binary cache to fill; see TILESMITH_CACHE and TILESMITH_CACHE_MB");
    TSM_TRY(tsm_sweep_plan_create(file, vendor, (tsm_shard){0}, &plan, error));
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < plan.count; i++) {
        const bool is_first = i == 0 || plan.jobs[i - 1].entry != plan.jobs[i].entry;
        status = compile_job(self, &plan.jobs[i], is_first, error);
    }
    tsm_sweep_plan_free(&plan);
    self->totals->cpu_seconds = tsm_evaluator_load_of(self->evaluator).compile_cpu_seconds;
    if (tsm_evaluator_cache_overflowed(self->evaluator))
        tsm_evaluator_warn(&self->options->evaluator,
                           "the cache is too small to keep all of this; raise TILESMITH_CACHE_MB");
    return status;
}

tsm_status tsm_precompile(const tsm_sweep_file *file, const tsm_precompile_options *options,
                          tsm_precompile_totals *totals, tsm_error *error) {
    precompiling self = {options, totals};
    tsm_evaluator_options opened_with = options->evaluator;
    opened_with.cache_failures = true;
    *totals = (tsm_precompile_totals){0};
    TSM_TRY(tsm_evaluator_open(&opened_with, &self.evaluator, error));
    const tsm_status status = compile_file(&self, file, error);
    tsm_evaluator_close(self.evaluator);
    tsm_map_free(&self.seen);
    return status;
}
