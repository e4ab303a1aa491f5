#include "tuner/tune/recheck.h"

#include <math.h>
#include <string.h>

#include "db/scope.h"
#include "db/selection.h"
#include "tuner/driver/driver.h"
#include "tuner/spec/load.h"
#include "tuner/tune/stored.h"
#include "tuner/tune/verify_range.h"

/* A CPU shares its cores and caches with everything else on the machine. */
static const double gpu_tolerance = 0.1, host_tolerance = 1;
static const double race_seconds = 0.2;

/* A disturbance only ever slows a kernel, so one time within the tolerance is enough. */
enum { ATTEMPTS = 3 };
enum { WINNER, DEFAULT, LANES };

typedef struct rechecking {
    tsm_db *db;
    const tsm_recheck_options *options;
    tsm_evaluator_options opened_with;
    tsm_evaluator *evaluator;
    tsm_device device;
    tsm_spec *spec; /* the last one read */
    int64_t began;  /* as the database tells the time */
    size_t reported;
} rechecking;

/* The recheck of one winner. */
typedef struct winner_check {
    tsm_arena arena;
    const tsm_db_problem *row;
    tsm_winner_kind kind;
    tsm_db_problem home; /* the problem whose winner this is; only its id and key are set */
    tsm_db_winner stored, today;
    tsm_winner_scope scope; /* of the stored one */
    tsm_problem problem;
    tsm_key key;
    tsm_evaluation *evaluation;
    tsm_config configs[LANES];
    tsm_trial trials[LANES];
    bool has_default;
    tsm_recheck_report report;
} winner_check;

const char *tsm_recheck_status(const tsm_recheck_report *report) {
    static const char *const names[] = {"ok", "slower", NULL, "forbidden", "unchecked"};
    return names[report->finding] ? names[report->finding]
                                  : tsm_verdict_name(report->trial.verdict);
}

static void conclude(winner_check *check, tsm_recheck_finding finding, const char *reason) {
    check->report.finding = finding;
    tsm_copy_string(check->report.trial.message, sizeof check->report.trial.message, reason);
}

/* ---- What to check, and with what ---- */

static tsm_status use_method(rechecking *self, const char *method, tsm_error *error) {
    const bool warm = !strncmp(method, "warm", strlen("warm"));
    if (self->evaluator && self->opened_with.warm_cache == warm) return TSM_OK;
    tsm_evaluator_close(self->evaluator);
    self->evaluator = NULL;
    self->opened_with.warm_cache = warm;
    return tsm_evaluator_open(&self->opened_with, &self->evaluator, error);
}

static bool is_gone(const char *path) {
    return tsm_dependency_of(path).size < 0;
}

/* The spec that was tuned last comes before an older copy at which this shape was tuned. */
static tsm_status use_spec(rechecking *self, const winner_check *check, tsm_error *error) {
    const tsm_rules *rules = check->scope.rules;
    const char *path = check->row->spec_path;
    if (rules && !is_gone(rules->spec_path)) path = rules->spec_path;
    if (!self->options->spec_path && (!self->spec || strcmp(self->spec->path, path) != 0)) {
        tsm_spec_free(self->spec);
        const tsm_status status = tsm_spec_load(path, &self->spec, error);
        if (status != TSM_OK && is_gone(path))
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "its spec, %s, is gone; --spec says where it is now", path);
        TSM_TRY(status);
    }
    if (!strcmp(self->spec->name, check->row->key.kernel)) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s now describes %s", self->spec->shown_path,
                    self->spec->name);
}

/* TSM_ERROR_NOT_FOUND, with nothing changed, unless the problem has a measured winner. */
static tsm_status read_winner(tsm_db *db, const tsm_db_problem *home, winner_check *check,
                              tsm_error *error) {
    tsm_db_winner winner;
    TSM_TRY(tsm_db_get_winner_of_kind(db, home->id, check->kind, &check->arena, &winner, error));
    if (!tsm_is_measured(&winner.provenance)) return TSM_ERROR_NOT_FOUND;
    check->stored = winner;
    check->home = *home;
    return tsm_db_winner_scope(db, home, &winner, &check->arena, &check->scope, error);
}

/* A source that went back to an earlier state has a winner of its own, and that one is checked. */
static tsm_status prepare(rechecking *self, winner_check *check, tsm_error *error) {
    const tsm_key *stored = &check->row->key;
    tsm_shape shape;
    TSM_TRY(use_spec(self, check, error));
    const tsm_spec *spec = self->spec;
    if (!self->options->dry_run) TSM_TRY(tsm_db_put_spec(self->db, spec, stored, error));
    TSM_TRY(tsm_shape_parse(spec, stored->shape, &check->arena, &shape, error));
    tsm_problem_init(&check->problem, spec, &shape, &self->device);
    TSM_TRY(tsm_problem_key(&check->problem, &check->arena, &check->key, error));
    check->report.source_changed =
        strcmp(stored->hash, spec->hash) != 0 && strcmp(stored->hash, spec->former_hash) != 0;
    check->has_default = tsm_problem_default(&check->problem, &check->configs[DEFAULT]);
    tsm_db_problem current = {.key = check->key, .spec_path = spec->path};
    tsm_status status = tsm_db_find_problem(self->db, &check->key, &current.id, error);
    if (status == TSM_OK && current.id != check->home.id)
        status = read_winner(self->db, &current, check, error);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

static bool is_forbidden(winner_check *check) {
    const tsm_spec *spec = check->problem.spec;
    tsm_error why;
    if (tsm_config_parse(&spec->parameters, check->stored.config, check->configs, &why) != TSM_OK) {
        tsm_error_prefix(&why, "it is no longer in the space of %s: ", spec->shown_path);
    } else {
        const tsm_formula *broken = tsm_problem_forbids(&check->problem, check->configs);
        if (!broken) return false;
        tsm_error_set(&why, TSM_ERROR_REFUSED, "%s:%d: %s does not hold", broken->file,
                      broken->line, broken->text);
    }
    conclude(check, TSM_RECHECK_FORBIDDEN, why.message);
    return true;
}

/* ---- Checking ---- */

static tsm_status measure(rechecking *self, winner_check *check, tsm_error *error) {
    const tsm_trial *trial = &check->trials[WINNER];
    const bool is_host = tsm_driver_for_target(self->device.arch)->is_host;
    double tolerance = self->options->tolerance;
    if (tolerance < 0) tolerance = is_host ? host_tolerance : gpu_tolerance;
    const bool comparable =
        !strcmp(check->stored.provenance.method, tsm_evaluator_method(self->evaluator));
    TSM_TRY(tsm_evaluation_open(self->evaluator, &check->problem, check->configs,
                                &check->evaluation, error));
    bool slower = true;
    for (int attempt = 0; slower && attempt < ATTEMPTS; attempt++) {
        TSM_TRY(tsm_evaluation_race(check->evaluation, check->configs, 1 + check->has_default,
                                    race_seconds, check->trials, NULL, error));
        slower = comparable && tsm_trial_can_win(trial) &&
                 tsm_is_slower(&check->stored.timing, &trial->timing, tolerance);
    }
    if (trial->verdict == TSM_TRIAL_OK && !tsm_trial_can_win(trial))
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the timer gave no usable time");
    check->report.trial = *trial;
    if (trial->verdict != TSM_TRIAL_OK)
        check->report.finding = TSM_RECHECK_FAILED;
    else
        conclude(check, slower ? TSM_RECHECK_SLOWER : TSM_RECHECK_OK, "");
    return TSM_OK;
}

/* Under a new source it has been compared with nothing yet, so it does not count as raced. */
static tsm_status describe_today(rechecking *self, winner_check *check, tsm_error *error) {
    const tsm_db_winner *stored = &check->stored;
    tsm_db_winner *today = &check->today;
    const bool same_problem = !check->report.source_changed || check->home.id != check->row->id;
    *today = (tsm_db_winner){.config = stored->config,
                             .timing = check->trials[WINNER].timing,
                             .resources = check->trials[WINNER].resources,
                             .metrics = stored->metrics,
                             .ties = same_problem ? stored->ties : "",
                             .kind = check->kind,
                             .raced = same_problem && stored->raced,
                             .exact_only = stored->exact_only,
                             .default_time_us = NAN,
                             .weak_check = tsm_evaluation_weakness(check->evaluation),
                             .region = stored->region,
                             .rules_checksum = stored->rules_checksum};
    tsm_metrics_add(&today->metrics, &check->trials[WINNER].metrics);
    TSM_TRY(tsm_provenance_of(self->evaluator, &check->problem, &check->arena, &today->provenance,
                              error));
    TSM_TRY(tsm_fetch_code(check->evaluation, check->configs, &check->arena, &today->code, error));
    if (!check->has_default || !tsm_trial_can_win(&check->trials[DEFAULT])) return TSM_OK;
    today->default_time_us = check->trials[DEFAULT].timing.time_us;
    today->default_config = tsm_config_text(self->spec, &check->configs[DEFAULT], &check->arena);
    if (!today->default_config) return tsm_fail_memory(error);
    return tsm_fetch_code(check->evaluation, &check->configs[DEFAULT], &check->arena,
                          &today->default_code, error);
}

static tsm_range_request range_request(const rechecking *self, const winner_check *check) {
    return (tsm_range_request){.evaluator = self->evaluator,
                               .db = self->db,
                               .problem = &check->problem,
                               .key = &check->key,
                               .config = check->configs,
                               .winner = &check->today,
                               .seconds = INFINITY,
                               .tuning_seconds = INFINITY,
                               .since = self->began,
                               .dry_run = self->options->dry_run};
}

/* A winner that lookups give for other shapes must still be right at those. */
static tsm_status check_range(rechecking *self, winner_check *check, tsm_error *error) {
    tsm_dimension_range dimensions[TSM_MAX_DIMENSIONS];
    tsm_shape_range known = check->scope.range;
    tsm_range_request request = range_request(self, check);
    tsm_range_findings findings;
    if (tsm_range_in_spec_order(&check->scope, self->spec, dimensions)) {
        known.dimensions = dimensions;
        request.known = &known;
    }
    TSM_TRY(tsm_verify_range(&request, &findings, error));
    check->today.exact_only = !findings.has_other_shapes;
    const char *failure = check->scope.exact_only ? "" : findings.failure;
    if (findings.has_failed_trial)
        failure = "it passes now, but a stored trial of it failed; 'tune --retry' tries that again";
    if (!*failure) return TSM_OK;
    check->report.trial.verdict = TSM_TRIAL_WRONG_RESULT;
    conclude(check, TSM_RECHECK_FAILED, failure);
    return TSM_OK;
}

/* Other winners may have the same configuration, and must not be given for this shape either. */
static tsm_status store_failure(rechecking *self, const winner_check *check, tsm_error *error) {
    if (self->options->dry_run || !check->today.code.bytes) return TSM_OK;
    const tsm_range_request request = range_request(self, check);
    return tsm_store_own_failure(&request, check->report.trial.message, error);
}

static tsm_status examine(rechecking *self, winner_check *check, tsm_error *error) {
    TSM_TRY(prepare(self, check, error));
    if (is_forbidden(check)) return TSM_OK;
    TSM_TRY(use_method(self, check->stored.provenance.method, error));
    TSM_TRY(measure(self, check, error));
    if (check->report.finding == TSM_RECHECK_SLOWER) return TSM_OK;
    if (check->report.trial.verdict == TSM_TRIAL_COMPILE_FAILED) return TSM_OK;
    TSM_TRY(describe_today(self, check, error));
    if (check->report.finding == TSM_RECHECK_FAILED) return store_failure(self, check, error);
    return check_range(self, check, error);
}

/* ---- Acting on the finding ---- */

static tsm_status renew(rechecking *self, winner_check *check, tsm_error *error) {
    const tsm_config *sample = &check->configs[check->has_default ? DEFAULT : WINNER];
    int64_t id;
    TSM_TRY(tsm_db_begin(self->db, error));
    tsm_status status = tsm_store_problem(self->db, &check->problem, &check->key, sample,
                                          check->has_default, &id, error);
    if (status == TSM_OK)
        status = tsm_db_put_winner(self->db, id, &check->problem, &check->today, true, error);
    if (status == TSM_OK) status = tsm_db_commit(self->db, error);
    tsm_db_rollback(self->db);
    check->report.renewed = status == TSM_OK;
    return status;
}

static bool differ(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") != 0;
}

/* A configuration that is compiled along with others comes in another file of the same
 * instructions. Today's probes are of today's file, so that one must be kept if the rules, and so
 * perhaps the check shapes, are new. */
static bool needs_todays_probes(const winner_check *check) {
    const tsm_db_code *then = &check->stored.code, *now = &check->today.code;
    int64_t rules_checksum = 0;
    if (then->size == now->size && (!then->size || !memcmp(then->bytes, now->bytes, then->size)))
        return false;
    tsm_rules_checksum(check->problem.spec, &rules_checksum, NULL);
    return !then->size || rules_checksum != check->stored.rules_checksum;
}

static bool has_changed(const winner_check *check) {
    const tsm_db_winner *stored = &check->stored, *today = &check->today;
    const tsm_provenance *then = &stored->provenance, *now = &today->provenance;
    if (check->report.source_changed || stored->stale || stored->damaged) return true;
    if (stored->exact_only != today->exact_only || needs_todays_probes(check)) return true;
    if (check->has_default && differ(stored->default_config, today->default_config)) return true;
    return differ(check->row->spec_path, check->problem.spec->path) ||
           differ(then->compiler, now->compiler) || differ(then->driver, now->driver) ||
           differ(then->method, now->method) || differ(then->check, now->check) ||
           differ(stored->weak_check, today->weak_check);
}

/* Where nothing has changed the stored time stays, so that a slow drift adds up to a finding. */
static tsm_status act(rechecking *self, winner_check *check, tsm_error *error) {
    if (check->report.finding == TSM_RECHECK_UNCHECKED) return TSM_OK;
    if (check->report.finding == TSM_RECHECK_OK)
        return has_changed(check) ? renew(self, check, error) : TSM_OK;
    TSM_TRY(tsm_db_mark_stale(self->db, check->home.id, check->kind, error));
    return tsm_db_mark_stale(self->db, check->row->id, check->kind, error);
}

static tsm_status check_winner(rechecking *self, winner_check *check, tsm_error *error) {
    tsm_status status = read_winner(self->db, check->row, check, error);
    if (status != TSM_OK) return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
    status = examine(self, check, error);
    if (!self->evaluator || status == TSM_ERROR_IO || status == TSM_ERROR_DEVICE ||
        status == TSM_ERROR_INTERRUPTED)
        return status;
    if (status != TSM_OK) conclude(check, TSM_RECHECK_UNCHECKED, error->message);
    if (!self->options->dry_run) TSM_TRY(act(self, check, error));
    self->reported++;
    return self->options->report(self->options->user, &check->report, error);
}

static tsm_status visit(void *user, const tsm_db_problem *row, tsm_error *error) {
    rechecking *self = user;
    if (row->superseded || row->key.compute_units != self->device.compute_units) return TSM_OK;
    for (tsm_winner_kind kind = 0; kind < TSM_WINNER_KINDS; kind++) {
        winner_check check = {
            .row = row,
            .kind = kind,
            .report = {row, &check.stored,
                       .trial = {TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN}}};
        const tsm_status status = check_winner(self, &check, error);
        tsm_evaluation_close(check.evaluation);
        tsm_arena_free(&check.arena);
        TSM_TRY(status);
    }
    return TSM_OK;
}

static tsm_status recheck_all(rechecking *self, tsm_error *error) {
    const tsm_recheck_options *options = self->options;
    const char *kernel = options->kernel;
    if (options->spec_path) {
        TSM_TRY(tsm_spec_load(options->spec_path, &self->spec, error));
        if (kernel && strcmp(kernel, self->spec->name) != 0)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s describes %s, not %s", options->spec_path,
                            self->spec->name, kernel);
        kernel = self->spec->name;
    }
    TSM_TRY(use_method(self, "cold", error));
    self->device = *tsm_evaluator_device(self->evaluator);
    const tsm_db_filter filter = {kernel, options->shape, self->device.arch, self->device.name};
    TSM_TRY(tsm_db_each_problem(self->db, &filter, visit, self, error));
    if (self->reported) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_NOT_FOUND, "no winner%s%s was measured on %s (%s)",
                    kernel ? " of " : "", kernel ? kernel : "", self->device.name,
                    self->device.arch);
}

tsm_status tsm_recheck(tsm_db *db, const tsm_recheck_options *options, tsm_error *error) {
    rechecking self = {db, options, options->evaluator, .began = tsm_db_now()};
    const tsm_status status = recheck_all(&self, error);
    tsm_evaluator_close(self.evaluator);
    tsm_spec_free(self.spec);
    return status;
}
