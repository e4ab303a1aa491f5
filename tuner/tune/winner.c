#include "tuner/tune/winner.h"

#include <math.h>

#include "db/scope.h"
#include "tuner/base/clock.h"
#include "tuner/tune/final_race.h"
#include "tuner/tune/stored.h"
#include "tuner/tune/under_load.h"
#include "tuner/tune/verify_range.h"

static size_t count_lines(const char *text) {
    size_t count = text && *text;
    for (; text && *text; text++) count += *text == '\n';
    return count;
}

static void report_winner(tsm_run *run, const tsm_config *config, const tsm_db_winner *winner) {
    tsm_tune_result *result = run->result;
    if (tsm_winner_is_plain(winner->kind)) {
        result->plain = *config;
        result->plain_time_us = winner->timing.time_us;
        return;
    }
    result->found = true;
    result->best = *config;
    result->objective = tsm_winner_objective(winner->kind);
    result->timing = winner->timing;
    result->metrics = winner->metrics;
    result->plain_time_us = NAN;
    result->resources = winner->resources;
    result->exact_only = winner->exact_only;
    result->default_time_us = winner->default_time_us;
    result->ties = count_lines(winner->ties);
    if (winner->weak_check)
        tsm_copy_string(result->weak_check, sizeof result->weak_check, winner->weak_check);
}

/* The range is read back, so that it is the very one that lookups use. */
static tsm_status report_range(tsm_run *run, tsm_error *error) {
    const tsm_spec *spec = run->problem->spec;
    const tsm_db_problem row = {.key = run->key, .spec_path = spec->path};
    tsm_tune_result *result = run->result;
    tsm_db_winner winner;
    tsm_winner_scope scope;
    TSM_TRY(tsm_db_get_winner_of_kind(run->db, run->problem_id,
                                      tsm_winner_kind_of(result->objective, false), &run->arena,
                                      &winner, error));
    TSM_TRY(tsm_db_winner_scope(run->db, &row, &winner, &run->arena, &scope, error));
    result->exact_only = scope.exact_only;
    result->has_range = scope.has_range && tsm_range_in_spec_order(&scope, spec, result->range);
    return TSM_OK;
}

static const char *list_ties(tsm_run *run, tsm_objective objective, const tsm_final_race *race) {
    const tsm_trial *won = &race->trials[race->winner];
    const tsm_timing best = tsm_figure_for(objective, &won->timing, &won->metrics);
    tsm_text ties = {0};
    for (size_t lane = 0; lane < race->count; lane++) {
        const tsm_trial *trial = &race->trials[lane];
        if (lane == race->winner || !tsm_trial_can_win(trial)) continue;
        const tsm_timing own = tsm_figure_for(objective, &trial->timing, &trial->metrics);
        if (!tsm_timings_tie(&own, &best)) continue;
        if (ties.length) tsm_text_add(&ties, "\n");
        tsm_config_format(&run->problem->spec->parameters, &race->configs[lane], &ties);
    }
    const char *copy = ties.failed ? NULL : tsm_arena_copy(&run->arena, tsm_text_string(&ties));
    tsm_text_free(&ties);
    return copy;
}

/* After an interrupt only the cache answers, and without it the winner is stored with no code. */
static tsm_status fetch_code(tsm_run *run, const tsm_config *config, tsm_db_code *code,
                             tsm_error *error) {
    const tsm_status status = tsm_fetch_code(run->evaluation, config, &run->arena, code, error);
    return status == TSM_ERROR_INTERRUPTED && run->result->interrupted ? TSM_OK : status;
}

static tsm_status add_default(tsm_run *run, const tsm_final_race *race, tsm_db_winner *winner,
                              tsm_error *error) {
    winner->default_time_us = run->has_default ? tsm_run_time_of(run, &run->default_config) : NAN;
    if (isnan(winner->default_time_us)) return TSM_OK;
    if (race->default_lane != TSM_NO_LANE)
        winner->default_time_us = race->trials[race->default_lane].timing.time_us;
    winner->default_config = tsm_config_text(run->problem->spec, &run->default_config, &run->arena);
    if (!winner->default_config) return tsm_fail_memory(error);
    return fetch_code(run, &run->default_config, &winner->default_code, error);
}

static tsm_status describe_winner(tsm_run *run, tsm_winner_kind kind, const tsm_final_race *race,
                                  tsm_db_winner *winner, tsm_error *error) {
    const tsm_config *config = &race->configs[race->winner];
    TSM_TRY(tsm_run_note_weak_check(run, error));
    *winner = (tsm_db_winner){.config = tsm_config_text(run->problem->spec, config, &run->arena),
                              .timing = race->trials[race->winner].timing,
                              .resources = race->trials[race->winner].resources,
                              .provenance = run->provenance,
                              .ties = list_ties(run, tsm_winner_objective(kind), race),
                              .metrics = race->trials[race->winner].metrics,
                              .kind = kind,
                              .exact_only = true,
                              .weak_check = run->weak_check};
    if (!winner->config || !winner->ties) return tsm_fail_memory(error);
    TSM_TRY(add_default(run, race, winner, error));
    return fetch_code(run, config, &winner->code, error);
}

/* A stored winner that this run saw has lost or cannot stand. One that another run has stored
 * meanwhile yields only to a better one. */
static tsm_status store_winner(tsm_run *run, const tsm_config *config, tsm_db_winner *winner,
                               tsm_error *error) {
    const bool supersede = run->incumbents[winner->kind].is_stored;
    TSM_TRY(tsm_db_put_winner(run->db, run->problem_id, run->problem, winner, supersede, error));
    report_winner(run, config, winner);
    return TSM_OK;
}

/* Other rules may allow shapes that the binary's earlier probes had to avoid. */
static tsm_status verify_range(tsm_run *run, const tsm_config *config, tsm_shapes passed,
                               tsm_db_winner *winner, tsm_error *error) {
    const tsm_incumbent *incumbent = &run->incumbents[winner->kind];
    const bool rules_changed = incumbent->is_stored && incumbent->winner.rules_checksum &&
                               incumbent->winner.rules_checksum != run->rules_checksum;
    const tsm_range_request request = {.evaluator = run->evaluator,
                                       .db = run->db,
                                       .problem = run->problem,
                                       .key = &run->key,
                                       .config = config,
                                       .winner = winner,
                                       .seconds = tsm_run_seconds_left(run),
                                       .tuning_seconds = tsm_now() - run->start,
                                       .is_thorough = rules_changed,
                                       .passed = passed,
                                       .since = run->options->retry ? tsm_db_now() : 0};
    tsm_range_findings findings;
    TSM_TRY(tsm_verify_range(&request, &findings, error));
    run->result->probes += findings.probes;
    run->result->probe_seconds += findings.seconds;
    winner->exact_only = !findings.has_other_shapes;
    if (*findings.failure && winner->exact_only)
        tsm_run_warn(run, "the winner will serve only %s, because %s", run->key.shape,
                     findings.failure);
    else if (*findings.failure)
        tsm_run_warn(run, "the winner of %s will not serve every shape, because %s", run->key.shape,
                     findings.failure);
    return TSM_OK;
}

static bool is_current(const tsm_run *run, const tsm_incumbent *incumbent) {
    const tsm_db_winner *winner = &incumbent->winner;
    if (!incumbent->stands || run->options->retry) return false;
    return winner->rules_checksum == run->rules_checksum &&
           !strcmp(winner->provenance.method, run->provenance.method) &&
           !strcmp(winner->provenance.check, run->provenance.check);
}

static tsm_status settle(tsm_run *run, tsm_winner_kind kind, tsm_error *error) {
    tsm_incumbent *incumbent = &run->incumbents[kind];
    const bool lacks_metrics =
        tsm_run_wants_load(run) &&
        isnan(tsm_metric_value(&incumbent->winner.metrics, TSM_SUSTAINED_TIME));
    if (is_current(run, incumbent) && incumbent->winner.raced && !lacks_metrics) {
        report_winner(run, &incumbent->config, &incumbent->winner);
        return TSM_OK;
    }
    tsm_final_race race;
    tsm_db_winner winner;
    TSM_TRY(tsm_run_final_race(run, kind, &race, error));
    if (race.winner == TSM_NO_LANE) return TSM_OK;
    const tsm_config *config = &race.configs[race.winner];
    TSM_TRY(describe_winner(run, kind, &race, &winner, error));
    TSM_TRY(verify_range(run, config, (tsm_shapes){0}, &winner, error));
    winner.raced = true;
    TSM_TRY(store_winner(run, config, &winner, error));
    *incumbent = (tsm_incumbent){.is_stored = true, .stands = true, winner, *config};
    return TSM_OK;
}

static tsm_status settle_objective(tsm_run *run, tsm_objective objective, tsm_error *error) {
    const tsm_winner_kind plain = tsm_winner_kind_of(objective, true);
    TSM_TRY(settle(run, tsm_winner_kind_of(objective, false), error));
    if (!run->result->found || run->result->objective != objective) return TSM_OK;
    TSM_TRY(report_range(run, error));
    if (!tsm_config_is_plain(run->problem, &run->result->best)) return settle(run, plain, error);
    if (!run->incumbents[plain].is_stored) return TSM_OK;
    return tsm_db_drop_winner(run->db, run->problem_id, plain, error);
}

/* Every problem has a winner by time, which serves where no objective is asked for. */
tsm_status tsm_run_settle_winners(tsm_run *run, tsm_error *error) {
    const tsm_objective objective = run->options->objective;
    TSM_TRY(settle_objective(run, TSM_OBJECTIVE_TIME, error));
    if (!run->result->found || objective == TSM_OBJECTIVE_TIME) return TSM_OK;
    TSM_TRY(settle_objective(run, objective, error));
    if (run->result->objective == objective) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                    "%s gave no %s, so only the winner by time is stored; energy is read through "
                    "NVML or AMD SMI",
                    run->problem->device.name, tsm_metric_name(tsm_objective_metric(objective)));
}

tsm_status tsm_run_store_given(tsm_run *run, const tsm_given_winner *given, tsm_error *error) {
    tsm_final_race race;
    tsm_db_winner winner;
    TSM_TRY(tsm_run_race_given(run, given->config, &race, error));
    TSM_TRY(describe_winner(run, TSM_WINNER_BEST, &race, &winner, error));
    TSM_TRY(verify_range(run, given->config, given->passed, &winner, error));
    winner.raced = true;
    winner.region = given->region;
    TSM_TRY(store_winner(run, given->config, &winner, error));
    return report_range(run, error);
}

tsm_status tsm_run_report_stored(tsm_run *run, tsm_error *error) {
    const tsm_incumbent *incumbent = &run->incumbents[TSM_WINNER_BEST];
    if (!is_current(run, incumbent)) return TSM_OK;
    report_winner(run, &incumbent->config, &incumbent->winner);
    return report_range(run, error);
}

/* With no race, a time from the search has to beat the stored winner's clearly. */
static bool is_clearly_faster(const tsm_run *run, double time_us, const tsm_db_winner *stored) {
    return !strcmp(stored->provenance.method, run->provenance.method) &&
           time_us * TSM_FINALIST_MARGIN <= stored->timing.time_us;
}

tsm_status tsm_run_store_best_so_far(tsm_run *run, tsm_error *error) {
    const tsm_incumbent *incumbent = &run->incumbents[TSM_WINNER_BEST];
    tsm_final_race race = {.count = 1, .default_lane = TSM_NO_LANE};
    double best_us = INFINITY;
    if (run->result->found) return TSM_OK;
    /* No plain winner is stored beside this one, so programs that need one must not lose theirs. */
    const bool must_be_plain =
        incumbent->stands && tsm_config_is_plain(run->problem, &incumbent->config);
    for (size_t i = 0; i < run->result->trials; i++) {
        if (!run->standings[i].is_current || !(run->trials[i].time_us < best_us)) continue;
        if (must_be_plain && !tsm_config_is_plain(run->problem, &run->configs[i])) continue;
        best_us = run->trials[i].time_us;
        race.configs[0] = run->configs[i];
    }
    if (incumbent->stands && !is_clearly_faster(run, best_us, &incumbent->winner)) {
        report_winner(run, &incumbent->config, &incumbent->winner);
        return TSM_OK;
    }
    if (isinf(best_us)) return TSM_OK;
    tsm_db_winner winner;
    race.trials[0] = (tsm_trial){TSM_TRIAL_OK, {best_us, NAN, NAN, 1}, TSM_RESOURCES_UNKNOWN};
    TSM_TRY(describe_winner(run, TSM_WINNER_BEST, &race, &winner, error));
    return store_winner(run, race.configs, &winner, error);
}
