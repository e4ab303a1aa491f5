/* tilesmith tune: finds and stores a spec's winner at each shape. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "search/search.h"
#include "tools/cli/cover_summary.h"
#include "tools/cli/measuring.h"
#include "tools/cli/progress.h"
#include "tools/cli/source_file.h"
#include "tools/cli/summary.h"
#include "tuner/base/clock.h"
#include "tuner/base/json.h"
#include "tuner/cover/agenda.h"
#include "tuner/cover/cover.h"
#include "tuner/spec/load.h"
#include "tuner/sweep/misses.h"

/* Under a time limit, a range gets as much as this many shapes. */
static const double shares_of_range = 8;

typedef struct tuning {
    tsm_words given_shapes, given_ranges;
    tsm_measuring measuring;
    const char *database, *strategy, *misses, *log_path, *caller, *objective_name;
    int64_t budget, seed, most_binaries;
    double seconds;
    bool json, no_prior, retry, sustained;

    double start;
    tsm_objective objective;
    tsm_arena arena;
    tsm_spec *spec;
    tsm_agenda agenda;
    tsm_shapes missed;
    const double *miss_counts;
    tsm_db *db;
    tsm_evaluator *evaluator;
    FILE *log;
    tsm_progress_bar bar;
    tsm_text label;
    bool lacks_winner, log_failed;
} tuning;

/* The trials are in the database all the same, so tuning goes on. */
static void close_log(tuning *self, bool failed) {
    const bool closed = !fclose(self->log);
    self->log = NULL;
    self->log_failed = failed || !closed;
    if (!self->log_failed) return;
    tsm_error error;
    const tsm_status status = tsm_fail_errno(&error, "cannot write the log %s", self->log_path);
    tsm_progress_clear(&self->bar);
    tsm_cli_finish(status, &error);
}

static void log_trial(tuning *self, const tsm_problem *problem, const tsm_outcome *outcome) {
    tsm_text line = {0};
    tsm_json_open(&line, NULL, '{');
    tsm_json_number(&line, "seconds", round((tsm_now() - self->start) * 1e4) / 1e4);
    tsm_shape_json(problem->spec, &problem->shape, &line, "shape");
    tsm_config_json(&problem->spec->parameters, &outcome->config, &line, "config");
    tsm_json_string(&line, "status", tsm_verdict_name(outcome->trial.verdict));
    tsm_json_number(&line, "time_us", outcome->trial.timing.time_us);
    tsm_json_bool(&line, "twin", outcome->reused);
    tsm_json_close(&line, '}');
    if (line.failed || fprintf(self->log, "%s\n", line.data) < 0 || fflush(self->log))
        close_log(self, true);
    tsm_text_free(&line);
}

static void on_progress(void *user, const tsm_problem *problem, const tsm_tune_progress *progress) {
    tuning *self = user;
    if (self->log && progress->outcome) log_trial(self, problem, progress->outcome);
    tsm_progress_show(&self->bar, tsm_text_string(&self->label), progress);
}

static void add_load(tsm_evaluator_load before, tsm_evaluator_load after, tsm_text *json) {
    tsm_json_open(json, "load", '{');
    tsm_json_integer(json, "jobs", after.jobs);
    tsm_json_integer(json, "compiled", (int64_t)(after.compiled - before.compiled));
    tsm_json_integer(json, "cache_hits", (int64_t)(after.cache_hits - before.cache_hits));
    tsm_json_integer(json, "twins", (int64_t)(after.reused - before.reused));
    tsm_json_number(json, "compile_cpu_seconds",
                    after.compile_cpu_seconds - before.compile_cpu_seconds);
    tsm_json_number(json, "device_busy_seconds",
                    after.device_busy_seconds - before.device_busy_seconds);
    tsm_json_close(json, '}');
}

/* `range` is NULL for one shape, whose result is `result->tune`. */
static tsm_status print_result(const tuning *self, const tsm_problem *problem,
                               const tsm_cover_range *range, const tsm_cover_result *result,
                               tsm_evaluator_load before, tsm_error *error) {
    tsm_text text = {0};
    if (range)
        tsm_cover_text(problem, range, result, &text);
    else
        tsm_summary_text(problem, &result->tune, &text);
    if (self->json) {
        fprintf(stderr, "%s\n", tsm_text_string(&text));
        tsm_text_truncate(&text, 0);
        tsm_json_open(&text, NULL, '{');
        tsm_summary_json(problem, &result->tune, &text);
        if (range) tsm_cover_json(problem->spec, range, result, &text);
        add_load(before, tsm_evaluator_load_of(self->evaluator), &text);
        tsm_json_close(&text, '}');
    }
    const tsm_status status = tsm_cli_print(&text, error);
    fflush(stdout);
    tsm_text_free(&text);
    return status;
}

/* --time is for the whole command, so each shape or range gets its part of what is left. */
static tsm_tune_options options_for(tuning *self, double part) {
    const double left = self->start + self->seconds - tsm_now(), share = part * left;
    return (tsm_tune_options){.strategy = self->strategy,
                              .budget = (size_t)self->budget,
                              .seconds = self->seconds > 0 ? fmax(share, 1e-3) : 0,
                              .spare_seconds = fmax(0, left - share),
                              .seed = (uint64_t)self->seed,
                              .objective = self->objective,
                              .sustained = self->sustained,
                              .no_prior = self->no_prior,
                              .retry = self->retry,
                              .progress = on_progress,
                              .warn = tsm_cli_warn,
                              .user = self};
}

static tsm_status tune_shape(tuning *self, size_t index, tsm_error *error) {
    const tsm_agenda *agenda = &self->agenda;
    const double shares_left =
        (double)(agenda->shapes.count - index) + shares_of_range * (double)agenda->ranges.count;
    const tsm_tune_options options = options_for(self, 1 / shares_left);
    const tsm_evaluator_load before = tsm_evaluator_load_of(self->evaluator);
    tsm_problem problem;
    tsm_cover_result result;
    tsm_problem_init(&problem, self->spec, &agenda->shapes.items[index],
                     tsm_evaluator_device(self->evaluator));
    tsm_text_truncate(&self->label, 0);
    tsm_summary_label(&problem, &self->label);
    const tsm_status status =
        tsm_tune(self->evaluator, self->db, &problem, &options, &result.tune, error);
    tsm_progress_clear(&self->bar);
    self->lacks_winner |= !result.tune.found;
    if (status == TSM_ERROR_NOT_FOUND) { /* an empty space spoils no other shape */
        tsm_cli_finish(status, error);
        return TSM_OK;
    }
    TSM_TRY(status);
    TSM_TRY(print_result(self, &problem, NULL, &result, before, error));
    if (!result.tune.interrupted) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INTERRUPTED, "interrupted; the same command resumes");
}

static tsm_status cover_range(tuning *self, size_t index, tsm_error *error) {
    const tsm_cover_range *range = &self->agenda.ranges.items[index];
    const tsm_cover_options options = {
        options_for(self, 1 / (double)(self->agenda.ranges.count - index)),
        (size_t)self->most_binaries, self->missed, self->miss_counts};
    const tsm_evaluator_load before = tsm_evaluator_load_of(self->evaluator);
    tsm_cover_result result;
    tsm_problem problem;
    tsm_text_truncate(&self->label, 0);
    tsm_cover_label(self->spec, range, &self->label);
    const tsm_status status =
        tsm_cover(self->evaluator, self->db, self->spec, range, &options, &result, error);
    tsm_progress_clear(&self->bar);
    self->lacks_winner |= !result.tune.found;
    if (status == TSM_ERROR_NOT_FOUND) {
        tsm_cli_finish(status, error);
        return TSM_OK;
    }
    if (status == TSM_ERROR_INTERRUPTED)
        return tsm_fail(error, status, "interrupted; the same command resumes");
    TSM_TRY(status);
    tsm_problem_init(&problem, self->spec, &result.winners[0].shape,
                     tsm_evaluator_device(self->evaluator));
    return print_result(self, &problem, range, &result, before, error);
}

static tsm_status parse_shapes(tuning *self, tsm_error *error) {
    const size_t count = self->given_shapes.count;
    tsm_shape *items = tsm_arena_array(&self->arena, count, sizeof *items);
    if (!items) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        TSM_TRY(tsm_shape_parse(self->spec, self->given_shapes.items[i], &self->arena, &items[i],
                                error));
    self->agenda.shapes = (tsm_shapes){items, count};
    return tsm_cover_parse(self->spec, tsm_strings_of(&self->given_ranges), self->spec->shapes,
                           &self->arena, &self->agenda.ranges, error);
}

static tsm_status choose_shapes(tuning *self, tsm_error *error) {
    const tsm_device *device = tsm_evaluator_device(self->evaluator);
    const tsm_spec *spec = self->spec;
    const tsm_strings ranges = tsm_strings_of(&self->given_ranges);
    if (self->misses)
        TSM_TRY(tsm_misses_read(self->misses, spec, device->arch, tsm_cli_warn, &self->arena,
                                &self->missed, &self->miss_counts, error));
    if (self->misses && !ranges.count)
        self->agenda.shapes = self->missed;
    else
        TSM_TRY(tsm_agenda_of(spec, device->vendor, self->agenda.shapes, ranges, &self->arena,
                              &self->agenda, error));
    if (self->most_binaries && !self->agenda.ranges.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "--max-binaries needs a range to cover");
    return TSM_OK;
}

static tsm_status tune(tuning *self, const char *spec_path, tsm_error *error) {
    tsm_evaluator_options options;
    if (self->misses && self->given_shapes.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "give --shape or --misses, not both");
    TSM_TRY(tsm_measuring_options(&self->measuring, &options, error));
    TSM_TRY(tsm_objective_parse(self->objective_name, &self->objective, error));
    TSM_TRY(tsm_search_check_name(self->strategy, error));
    if (self->caller) prctl(PR_SET_PDEATHSIG, SIGTERM);
    TSM_TRY(tsm_spec_load_for_caller(spec_path, self->caller, &self->spec, error));
    tsm_print_source_remarks(self->spec);
    TSM_TRY(parse_shapes(self, error));
    TSM_TRY(tsm_evaluator_open(&options, &self->evaluator, error));
    if (!self->measuring.device && tsm_evaluator_device(self->evaluator)->vendor == TSM_VENDOR_CPU)
        tsm_cli_warn(NULL, "no GPU can be used ('tilesmith devices' says why), so this runs on the "
                           "CPU, whose winners never answer for a GPU");
    TSM_TRY(choose_shapes(self, error));
    TSM_TRY(tsm_db_open(tsm_cli_database(self->database), TSM_DB_WRITE, &self->db, error));
    if (self->log_path && !(self->log = fopen(self->log_path, "ae")))
        return tsm_fail_errno(error, "cannot write %s", self->log_path);
    for (size_t i = 0; i < self->agenda.shapes.count; i++) TSM_TRY(tune_shape(self, i, error));
    for (size_t i = 0; i < self->agenda.ranges.count; i++) TSM_TRY(cover_range(self, i, error));
    return TSM_OK;
}

static int run(const tsm_command *command, int argc, char **argv) {
    tuning self = {.start = tsm_now()};
    const tsm_option options[] = {
        {"--shape", TSM_OPTION_LIST, &self.given_shapes, "n=4096,...",
         "tune this shape and not the spec's; may be repeated"},
        {"--cover", TSM_OPTION_LIST, &self.given_ranges, "m=1..8192,...",
         "tune this whole range; may be repeated"},
        {"--max-binaries", TSM_OPTION_COUNT, &self.most_binaries, "N", "for each range (12)"},
        {"--misses", TSM_OPTION_TEXT, &self.misses, "FILE",
         "tune the shapes that applications missed, or weight a range by them"},
        {"--strategy", TSM_OPTION_TEXT, &self.strategy, "NAME",
         "bayes (the default), grid or random"},
        {"--budget", TSM_OPTION_COUNT, &self.budget, "N",
         "trials for each shape, stored ones included"},
        {"--time", TSM_OPTION_SECONDS, &self.seconds, "TIME", "the limit for the whole command"},
        {"--seed", TSM_OPTION_INTEGER, &self.seed, "S", "the search's seed (0)"},
        {"--no-prior", TSM_OPTION_FLAG, &self.no_prior, NULL,
         "learn nothing from other shapes and devices"},
        {"--retry", TSM_OPTION_FLAG, &self.retry, NULL, "try stored failures again"},
        TSM_OPTIONS_OBJECTIVE(&self.sustained, &self.objective_name),
        TSM_OPTIONS_MEASURING(&self.measuring),
        {"--log", TSM_OPTION_TEXT, &self.log_path, "FILE", "append a JSON line as each trial ends"},
        {"--caller", TSM_OPTION_TEXT, &self.caller, "FILE", "for the Python package's own use"},
        TSM_OPTION_DB(&self.database),
        TSM_OPTION_JSON(&self.json),
        {0}};
    tsm_words operands;
    tsm_error error;
    tsm_cli_parse(command, argc, argv, options, 1, 1, &operands);
    const tsm_status status = tune(&self, operands.items[0], &error);
    if (self.log) close_log(&self, false);
    tsm_db_close(self.db);
    tsm_evaluator_close(self.evaluator);
    tsm_spec_free(self.spec);
    tsm_text_free(&self.label);
    tsm_arena_free(&self.arena);
    if (status == TSM_OK && (self.lacks_winner || self.log_failed)) return TSM_EXIT_FAULT;
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_tune = {
    "tune", "SPEC", "Search a kernel's configurations and store the winner for each shape", 30,
    run};
