#include "tuner/tune/recheck.h"

#include <math.h>
#include <string.h>

#include "db/selection.h"
#include "tuner/spec/load.h"
#include "tuner/tune/run.h"

/* A CPU shares its cores and caches with everything else on the machine. */
static const double gpu_tolerance = 0.1, host_tolerance = 1;
static const double race_seconds = 0.2;

/* A disturbance only ever slows a kernel, so one time within the tolerance acquits it. */
enum { ATTEMPTS = 3 };
enum { WINNER, DEFAULT, LANES };

typedef struct rechecking {
    tsm_db *db;
    const tsm_recheck_options *options;
    tsm_evaluator_options opened_with;
    tsm_evaluator *evaluator;
    tsm_device device;
    tsm_spec *spec; /* the last one read */
    size_t reported;
} rechecking;

typedef struct hearing {
    tsm_arena arena;
    const tsm_db_problem *row;
    tsm_problem problem;
    tsm_evaluation *evaluation;
    tsm_key key;
    int64_t winner_id; /* the problem whose winner this is */
    tsm_db_winner winner;
    tsm_config configs[LANES];
    tsm_trial trials[LANES];
    bool has_default;
    tsm_recheck_report report;
} hearing;

const char *tsm_recheck_status(const tsm_recheck_report *report) {
    static const char *const names[] = {"ok", "slower", NULL, "forbidden", "unchecked"};
    return names[report->finding] ? names[report->finding]
                                  : tsm_verdict_name(report->trial.verdict);
}

static tsm_status use_method(rechecking *self, const char *method, tsm_error *error) {
    const bool warm = !strncmp(method, "warm", strlen("warm"));
    if (self->evaluator && self->opened_with.warm_cache == warm) return TSM_OK;
    tsm_evaluator_close(self->evaluator);
    self->evaluator = NULL;
    self->opened_with.warm_cache = warm;
    return tsm_evaluator_open(&self->opened_with, &self->evaluator, error);
}

static tsm_status use_spec(rechecking *self, const tsm_db_problem *row, tsm_error *error) {
    if (!self->options->spec_path &&
        (!self->spec || strcmp(self->spec->path, row->spec_path) != 0)) {
        tsm_spec_free(self->spec);
        const tsm_status status = tsm_spec_load(row->spec_path, &self->spec, error);
        if (status != TSM_OK && tsm_dependency_of(row->spec_path).size < 0)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "its spec, %s, is gone; --spec says where it is now", row->spec_path);
        TSM_TRY(status);
    }
    if (!strcmp(self->spec->name, row->key.kernel)) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s now describes %s", self->spec->shown_path,
                    self->spec->name);
}

static tsm_status read_winner(tsm_db *db, int64_t id, hearing *own, tsm_error *error) {
    tsm_db_winner winner;
    TSM_TRY(tsm_db_get_winner(db, id, &own->arena, &winner, error));
    if (!tsm_is_measured(&winner.provenance)) return TSM_ERROR_NOT_FOUND;
    own->winner = winner;
    own->winner_id = id;
    return TSM_OK;
}

/* A source that went back to an earlier state has a winner of its own, and that one is heard. */
static tsm_status prepare(rechecking *self, hearing *own, tsm_error *error) {
    tsm_shape shape;
    int64_t id;
    TSM_TRY(use_spec(self, own->row, error));
    TSM_TRY(tsm_shape_parse(self->spec, own->row->key.shape, &own->arena, &shape, error));
    tsm_problem_init(&own->problem, self->spec, &shape, &self->device);
    TSM_TRY(tsm_problem_key(&own->problem, &own->arena, &own->key, error));
    own->report.source_changed = strcmp(own->key.hash, own->row->key.hash) != 0;
    tsm_status status = tsm_db_find_problem(self->db, &own->key, &id, error);
    if (status == TSM_OK && id != own->winner_id) status = read_winner(self->db, id, own, error);
    if (status != TSM_ERROR_NOT_FOUND) TSM_TRY(status);
    own->has_default = tsm_problem_default(&own->problem, &own->configs[DEFAULT]);
    status = tsm_config_parse(&self->spec->parameters, own->winner.config, own->configs, error);
    if (status != TSM_ERROR_NOT_FOUND) return status;
    return tsm_fail(error, TSM_ERROR_INPUT, "it is no longer in the space of %s; tune it again",
                    self->spec->shown_path);
}

static tsm_status measure(rechecking *self, hearing *own, tsm_error *error) {
    const tsm_trial *trial = &own->trials[WINNER];
    double tolerance = self->options->tolerance;
    if (tolerance < 0)
        tolerance =
            tsm_driver_for_target(self->device.arch)->is_host ? host_tolerance : gpu_tolerance;
    const bool comparable =
        !strcmp(own->winner.provenance.method, tsm_evaluator_method(self->evaluator));
    TSM_TRY(
        tsm_evaluation_open(self->evaluator, &own->problem, own->configs, &own->evaluation, error));
    bool slower = true;
    for (int attempt = 0; slower && attempt < ATTEMPTS; attempt++) {
        TSM_TRY(tsm_evaluation_race(own->evaluation, own->configs, 1 + own->has_default,
                                    race_seconds, own->trials, NULL, error));
        slower = comparable && tsm_trial_can_win(trial) &&
                 tsm_is_slower(&own->winner.timing, &trial->timing, tolerance);
    }
    if (trial->verdict == TSM_TRIAL_OK && !tsm_trial_can_win(trial))
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the timer gave no usable time");
    own->report.trial = *trial;
    own->report.finding = trial->verdict != TSM_TRIAL_OK ? TSM_RECHECK_FAILED
                          : slower                       ? TSM_RECHECK_SLOWER
                                                         : TSM_RECHECK_OK;
    return TSM_OK;
}

static void find(hearing *own, tsm_recheck_finding finding, const char *reason) {
    own->report.finding = finding;
    tsm_copy_string(own->report.trial.message, sizeof own->report.trial.message, reason);
}

/* A winner that lookups hand out for other shapes must still be right at those. */
static tsm_status examine(rechecking *self, hearing *own, tsm_error *error) {
    tsm_error remark = {0};
    bool general;
    TSM_TRY(prepare(self, own, error));
    const tsm_formula *broken = tsm_problem_forbids(&own->problem, own->configs);
    if (broken) {
        tsm_error_set(&remark, TSM_ERROR_REFUSED, "%s:%d: %s does not hold", broken->file,
                      broken->line, broken->text);
        find(own, TSM_RECHECK_FORBIDDEN, remark.message);
        return TSM_OK;
    }
    TSM_TRY(use_method(self, own->winner.provenance.method, error));
    TSM_TRY(measure(self, own, error));
    if (own->report.finding == TSM_RECHECK_FAILED) return TSM_OK;
    find(own, own->report.finding, "");
    if (own->report.finding != TSM_RECHECK_OK || own->winner.exact_only) return TSM_OK;
    TSM_TRY(tsm_try_other_shapes(self->evaluator, &own->problem, own->configs, &general, &remark,
                                 error));
    if (remark.status == TSM_OK) return TSM_OK;
    own->report.trial.verdict = TSM_TRIAL_WRONG_RESULT;
    find(own, TSM_RECHECK_FAILED, remark.message);
    return TSM_OK;
}

static tsm_db_code code_of(const tsm_binary *binary) {
    if (!binary->compiled) return (tsm_db_code){0};
    return (tsm_db_code){binary->code.data, binary->code.length, binary->names.data,
                         binary->names.length};
}

/* Under a new source it has met no rival yet, so it does not count as raced. */
static tsm_db_winner renewal(const rechecking *self, const hearing *own,
                             const tsm_binary binaries[LANES], const char *default_config) {
    const bool same_problem = !own->report.source_changed || own->winner_id != own->row->id;
    const bool default_works = own->has_default && tsm_trial_can_win(&own->trials[DEFAULT]);
    return (tsm_db_winner){
        .config = own->winner.config,
        .timing = own->trials[WINNER].timing,
        .resources = own->trials[WINNER].resources,
        .provenance = {tsm_evaluator_compiler(self->evaluator), self->device.driver,
                       tsm_evaluator_method(self->evaluator), TSM_MEASURED,
                       self->spec->verify.kind != TSM_VERIFY_NONE},
        .code = code_of(&binaries[WINNER]),
        .ties = same_problem ? own->winner.ties : "",
        .raced = same_problem && own->winner.raced,
        .exact_only = own->winner.exact_only,
        .default_config = default_works ? default_config : NULL,
        .default_time_us = default_works ? own->trials[DEFAULT].timing.time_us : NAN,
        .default_code = default_works ? code_of(&binaries[DEFAULT]) : (tsm_db_code){0}};
}

static tsm_status store(rechecking *self, const hearing *own, const tsm_db_winner *winner,
                        const char *default_config, tsm_error *error) {
    tsm_db_problem row = {.key = own->key,
                          .work_type = own->row->work_type,
                          .spec_path = self->spec->path,
                          .default_config = default_config};
    tsm_problem_work(&own->problem, &own->configs[own->has_default], &row.flops, &row.bytes);
    TSM_TRY(tsm_db_begin(self->db, error));
    tsm_status status = tsm_db_put_problem(self->db, &row, &row.id, error);
    if (status == TSM_OK)
        status = tsm_db_put_winner(self->db, row.id, &own->problem, winner, true, error);
    if (status == TSM_OK) return tsm_db_commit(self->db, error);
    tsm_db_rollback(self->db);
    return status;
}

static tsm_status renew(rechecking *self, hearing *own, tsm_error *error) {
    tsm_binary binaries[LANES] = {0};
    tsm_text default_config = {0};
    if (own->has_default)
        tsm_config_format(&self->spec->parameters, &own->configs[DEFAULT], &default_config);
    tsm_status status = tsm_text_status(&default_config, error);
    for (int lane = 0; status == TSM_OK && lane <= own->has_default; lane++)
        status =
            tsm_evaluation_binary(own->evaluation, &own->configs[lane], &binaries[lane], error);
    const tsm_db_winner winner = renewal(self, own, binaries, default_config.data);
    if (status == TSM_OK) status = store(self, own, &winner, default_config.data, error);
    own->report.renewed = status == TSM_OK;
    for (int lane = 0; lane < LANES; lane++) tsm_binary_free(&binaries[lane]);
    tsm_text_free(&default_config);
    return status;
}

/* Where nothing has changed the stored time stays, so that a slow drift adds up to a finding. */
static tsm_status act(rechecking *self, hearing *own, tsm_error *error) {
    const tsm_provenance *then = &own->winner.provenance;
    if (own->report.finding == TSM_RECHECK_UNCHECKED) return TSM_OK;
    if (own->report.finding != TSM_RECHECK_OK) {
        TSM_TRY(tsm_db_mark_stale(self->db, own->winner_id, TSM_WINNER_BEST, error));
        return tsm_db_mark_stale(self->db, own->row->id, TSM_WINNER_BEST, error);
    }
    const bool changed = own->report.source_changed || own->winner.stale ||
                         strcmp(own->row->spec_path, self->spec->path) != 0 ||
                         strcmp(then->compiler, tsm_evaluator_compiler(self->evaluator)) != 0 ||
                         strcmp(then->driver, self->device.driver) != 0 ||
                         strcmp(then->method, tsm_evaluator_method(self->evaluator)) != 0;
    return changed ? renew(self, own, error) : TSM_OK;
}

static tsm_status hear(rechecking *self, hearing *own, tsm_error *error) {
    tsm_status status = read_winner(self->db, own->row->id, own, error);
    if (status != TSM_OK) return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
    status = examine(self, own, error);
    if (!self->evaluator || status == TSM_ERROR_IO || status == TSM_ERROR_DEVICE ||
        status == TSM_ERROR_INTERRUPTED)
        return status;
    if (status != TSM_OK) find(own, TSM_RECHECK_UNCHECKED, error->message);
    if (!self->options->dry_run) TSM_TRY(act(self, own, error));
    self->reported++;
    return self->options->report(self->options->user, &own->report, error);
}

static tsm_status visit(void *user, const tsm_db_problem *row, tsm_error *error) {
    rechecking *self = user;
    if (row->superseded || row->key.compute_units != self->device.compute_units) return TSM_OK;
    hearing own = {.row = row,
                   .report = {row, &own.winner,
                              .trial = {TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN}}};
    const tsm_status status = hear(self, &own, error);
    tsm_evaluation_close(own.evaluation);
    tsm_arena_free(&own.arena);
    return status;
}

static tsm_status conduct(rechecking *self, tsm_error *error) {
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
    rechecking self = {db, options, options->evaluator};
    const tsm_status status = conduct(&self, error);
    tsm_evaluator_close(self.evaluator);
    tsm_spec_free(self.spec);
    return status;
}
