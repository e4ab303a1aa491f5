#include "tuner/tune/run.h"
#include "tuner/model/hints.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "db/scope.h"
#include "tuner/base/array.h"
#include "tuner/base/clock.h"
#include "tuner/evaluator/calls.h"
#include "tuner/tune/stored.h"

void tsm_run_warn(const tsm_run *run, const char *format, ...) {
    char message[sizeof(tsm_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (run->options->warn) run->options->warn(run->options->user, message);
}

double tsm_run_seconds_left(const tsm_run *run) {
    return run->options->seconds > 0 ? run->start + run->options->seconds - tsm_now() : INFINITY;
}

tsm_status tsm_run_note_weak_check(tsm_run *run, tsm_error *error) {
    const char *weakness = tsm_evaluation_weakness(run->evaluation);
    if (run->weak_check || !*weakness) return TSM_OK;
    tsm_run_warn(run, "%s", weakness);
    run->weak_check = tsm_arena_copy(&run->arena, weakness);
    return run->weak_check ? TSM_OK : tsm_fail_memory(error);
}

/* ---- Trials ---- */

static bool find_trial(const tsm_run *run, const tsm_config *config, size_t *position) {
    return tsm_map_get(&run->positions, tsm_config_hash(config), position);
}

double tsm_run_time_of(const tsm_run *run, const tsm_config *config) {
    size_t position;
    return find_trial(run, config, &position) ? run->trials[position].time_us : NAN;
}

bool tsm_run_has_failed(const tsm_run *run, const tsm_config *config) {
    return find_trial(run, config, NULL) && isnan(tsm_run_time_of(run, config));
}

static bool append_trial(tsm_run *run, const tsm_config *config) {
    const size_t position = run->result->trials;
    if (!TSM_RESERVE(run->configs, run->config_capacity, position + 1) ||
        !TSM_RESERVE(run->trials, run->trial_capacity, position + 1) ||
        !TSM_RESERVE(run->standings, run->standing_capacity, position + 1) ||
        !tsm_map_put(&run->positions, tsm_config_hash(config), position))
        return false;
    run->configs[position] = *config;
    run->result->trials++;
    return true;
}

static tsm_status note_trial(tsm_run *run, const tsm_config *config, const tsm_db_trial *row,
                             tsm_error *error) {
    tsm_tune_result *result = run->result;
    const tsm_trial *trial = &row->trial;
    const double time_us = tsm_trial_can_win(trial) ? trial->timing.time_us : NAN;
    size_t position = result->trials;
    const bool is_replaced = find_trial(run, config, &position);
    if (is_replaced)
        result->verdicts[run->standings[position].verdict]--;
    else if (!append_trial(run, config))
        return tsm_fail_memory(error);
    run->trials[position] = (tsm_trial_time){time_us, row->identity};
    run->standings[position] = (tsm_trial_standing){
        trial->verdict, .is_current = !strcmp(row->provenance.check, run->provenance.check)};
    run->best_us = is_replaced ? NAN : fmin(run->best_us, time_us);
    for (size_t i = 0; is_replaced && i < result->trials; i++)
        run->best_us = fmin(run->best_us, run->trials[i].time_us);
    result->verdicts[trial->verdict]++;
    char *example = result->examples[trial->verdict];
    if (!*example) tsm_copy_string(example, sizeof result->examples[0], trial->message);
    return TSM_OK;
}

static tsm_status store_trial(tsm_run *run, const tsm_config *config, const tsm_trial *trial,
                              int64_t identity, tsm_error *error) {
    const bool is_default = run->problem->spec->has_default && run->has_default &&
                            !memcmp(config, &run->default_config, sizeof *config);
    /* A fault in the source fails every trial, and should not wait for the summary to be seen. */
    if (trial->verdict != TSM_TRIAL_OK && is_default)
        tsm_run_warn(run, "the default fails (%s): %s", tsm_verdict_name(trial->verdict),
                     trial->message);
    tsm_text text = {0};
    tsm_config_format(&run->problem->spec->parameters, config, &text);
    const tsm_db_trial row = {text.data, *trial, run->provenance, identity};
    tsm_status status = tsm_text_status(&text, error);
    if (status == TSM_OK) status = tsm_db_put_trial(run->db, run->problem_id, &row, error);
    tsm_text_free(&text);
    return status == TSM_OK ? note_trial(run, config, &row, error) : status;
}

static int64_t identity_of(const tsm_run *run, const tsm_outcome *outcome) {
    tsm_hash hash = outcome->identity;
    tsm_call call;
    if (outcome->trial.verdict != TSM_TRIAL_OK || tsm_hash_equal(hash, (tsm_hash){0})) return 0;
    if (tsm_problem_bind(run->problem, &outcome->config, &call, NULL) != TSM_OK) return 0;
    tsm_call_hash(&call, &hash);
    return (int64_t)hash.low;
}

tsm_status tsm_run_add_trial(tsm_run *run, const tsm_outcome *outcome, tsm_error *error) {
    /* If this run is killed, the next one must see that a race is owed. */
    for (tsm_winner_kind kind = 0; kind < TSM_WINNER_KINDS; kind++) {
        tsm_incumbent *incumbent = &run->incumbents[kind];
        if (!incumbent->stands || !incumbent->winner.raced) continue;
        incumbent->winner.raced = false;
        TSM_TRY(tsm_db_put_winner(run->db, run->problem_id, NULL, &incumbent->winner, true, error));
    }
    TSM_TRY(store_trial(run, &outcome->config, &outcome->trial, identity_of(run, outcome), error));
    run->result->measured++;
    return tsm_run_note_weak_check(run, error);
}

tsm_status tsm_run_fail_trial(tsm_run *run, const tsm_config *config, const tsm_trial *trial,
                              tsm_error *error) {
    TSM_TRY(store_trial(run, config, trial, 0, error));
    for (tsm_winner_kind kind = 0; kind < TSM_WINNER_KINDS; kind++) {
        tsm_incumbent *incumbent = &run->incumbents[kind];
        if (!incumbent->stands || memcmp(&incumbent->config, config, sizeof *config) != 0) continue;
        incumbent->stands = false;
        TSM_TRY(tsm_db_mark_stale(run->db, run->problem_id, kind, error));
    }
    return TSM_OK;
}

tsm_status tsm_run_confirm_trial(tsm_run *run, const tsm_config *config, tsm_error *error) {
    size_t position;
    if (!find_trial(run, config, &position)) return TSM_OK;
    run->standings[position].is_current = true;
    const char *text = tsm_config_text(run->problem->spec, config, &run->arena);
    if (!text) return tsm_fail_memory(error);
    return tsm_db_confirm_trial(run->db, run->problem_id, text, &run->provenance, error);
}

/* ---- Resuming ---- */

/* Trials outside today's space, or timed another way, stay in the database and are passed over. */
static tsm_status resume_trial(void *user, const tsm_db_trial *row, tsm_error *error) {
    tsm_run *run = user;
    tsm_config config;
    if (!tsm_is_measured(&row->provenance) ||
        strcmp(row->provenance.method, run->provenance.method) != 0)
        return TSM_OK;
    /* Another compiler may well succeed where that one failed. */
    const bool may_pass_now =
        run->options->retry || strcmp(row->provenance.compiler, run->provenance.compiler) != 0;
    if (row->trial.verdict != TSM_TRIAL_OK && may_pass_now) return TSM_OK;
    const tsm_status status =
        tsm_config_parse(&run->problem->spec->parameters, row->config, &config, error);
    if (status == TSM_ERROR_MEMORY) return status;
    if (status != TSM_OK || !tsm_space_contains(run->space, &config)) return TSM_OK;
    return note_trial(run, &config, row, error);
}

static tsm_status read_incumbent(tsm_run *run, tsm_winner_kind kind, tsm_error *error) {
    const tsm_spec *spec = run->problem->spec;
    tsm_incumbent *incumbent = &run->incumbents[kind];
    tsm_db_winner *winner = &incumbent->winner;
    const tsm_status status =
        tsm_db_get_winner_of_kind(run->db, run->problem_id, kind, &run->arena, winner, error);
    if (status == TSM_ERROR_NOT_FOUND) return TSM_OK;
    TSM_TRY(status);
    incumbent->is_stored = true;
    if (!tsm_is_measured(&winner->provenance) || winner->stale) return TSM_OK;
    const tsm_db_problem row = {.key = run->key, .spec_path = spec->path};
    tsm_winner_scope scope;
    TSM_TRY(tsm_db_winner_scope(run->db, &row, winner, &run->arena, &scope, error));
    if (scope.withdrawn) {
        tsm_run_warn(run, "the stored winner at %s (%s) is withdrawn: %s", run->key.shape,
                     winner->config, scope.withdrawn);
        return TSM_OK;
    }
    incumbent->stands =
        tsm_config_parse(&spec->parameters, winner->config, &incumbent->config, NULL) == TSM_OK;
    return TSM_OK;
}

static void choose_default(tsm_run *run) {
    const tsm_problem *problem = run->problem;
    run->has_default = tsm_problem_default(problem, &run->default_config);
    if (run->has_default) return;
    tsm_space_first(run->space, &run->default_config);
    /* A spec with no default still gets a base for its gain: its first configuration. */
    run->has_default = !problem->spec->has_default;
    if (!run->has_default)
        tsm_run_warn(run,
                     "%s: the constraints forbid the default at %s on %s, so a gain has no base",
                     problem->spec->shown_path, run->key.shape, run->key.arch);
}

typedef struct withdrawals {
    tsm_run *run;
    size_t count;
    const char *first_reason;
} withdrawals;

static tsm_status count_withdrawn(void *user, const tsm_db_problem *problem, tsm_error *error) {
    withdrawals *found = user;
    const tsm_key *key = &problem->key, *own = &found->run->key;
    if (problem->superseded) return TSM_OK;
    if (!strcmp(key->shape, own->shape) && !strcmp(key->arch, own->arch)) return TSM_OK;
    tsm_arena arena = {0};
    tsm_db_winner winner;
    tsm_winner_scope scope = {0};
    tsm_status status = tsm_db_get_winner(found->run->db, problem->id, &arena, &winner, error);
    if (status == TSM_OK && !winner.stale)
        status = tsm_db_winner_scope(found->run->db, problem, &winner, &arena, &scope, error);
    if (scope.withdrawn && !found->count++) found->first_reason = scope.withdrawn;
    tsm_arena_free(&arena);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

/* An edit may take winners out of service at shapes that this command does not tune. */
static tsm_status note_spec(tsm_run *run, tsm_error *error) {
    const tsm_spec *spec = run->problem->spec;
    withdrawals found = {run};
    bool is_last;
    TSM_TRY(tsm_db_is_last_spec(run->db, spec, &is_last, error));
    TSM_TRY(tsm_db_put_spec(run->db, spec, &run->key, error));
    if (is_last) return TSM_OK;
    TSM_TRY(
        tsm_db_each_problem(run->db, &(tsm_db_filter){spec->name}, count_withdrawn, &found, error));
    if (found.count)
        tsm_run_warn(run, "%zu other %s of %s will not serve until tuned again (%s)", found.count,
                     found.count == 1 ? "winner" : "winners", spec->name, found.first_reason);
    return TSM_OK;
}

/* The spec is noted first, since it holds even where it leaves this shape no configuration. */
tsm_status tsm_run_open(tsm_run *run, tsm_error *error) {
    const tsm_problem *problem = run->problem;
    *run->result = tsm_empty_tune_result(problem->spec);
    run->start = tsm_now();
    run->best_us = NAN;
    TSM_TRY(tsm_provenance_of(run->evaluator, problem, &run->arena, &run->provenance, error));
    TSM_TRY(tsm_problem_key(problem, &run->arena, &run->key, error));
    TSM_TRY(note_spec(run, error));
    TSM_TRY(tsm_rules_checksum(problem->spec, &run->rules_checksum, error));
    TSM_TRY(tsm_problem_search_space(problem, &run->space, error));
    choose_default(run);
    tsm_problem_work(problem, &run->default_config, &run->result->flops, &run->result->bytes);
    TSM_TRY(tsm_store_problem(run->db, problem, &run->key, &run->default_config, run->has_default,
                              &run->problem_id, error));
    TSM_TRY(tsm_db_each_trial(run->db, run->problem_id, resume_trial, run, error));
    for (tsm_winner_kind kind = 0; kind < TSM_WINNER_KINDS; kind++)
        TSM_TRY(read_incumbent(run, kind, error));
    return tsm_evaluation_open(run->evaluator, problem, &run->default_config, &run->evaluation,
                               error);
}

void tsm_run_close(tsm_run *run) {
    tsm_evaluation_close(run->evaluation);
    tsm_map_free(&run->positions);
    free(run->configs);
    free(run->trials);
    free(run->standings);
    tsm_space_free(run->space);
    tsm_arena_free(&run->arena);
}
