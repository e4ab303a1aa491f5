/* tilesmith recheck: verifies and times the stored winners again. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/cli/measuring.h"
#include "tools/cli/stored.h"
#include "tuner/base/json.h"
#include "tuner/base/number.h"
#include "tuner/tune/recheck.h"

typedef struct tally {
    bool json, dry_run;
    size_t passed, regressed, unchecked;
} tally;

static bool is_regression(const tsm_recheck_report *report) {
    return report->finding != TSM_RECHECK_OK && report->finding != TSM_RECHECK_UNCHECKED;
}

static void add_json(const tally *self, const tsm_recheck_report *report, tsm_text *json) {
    const tsm_key *key = &report->problem->key;
    const bool marked = is_regression(report) && !self->dry_run;
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "kernel", key->kernel);
    tsm_settings_text_json(key->shape, json, "shape");
    tsm_json_string(json, "arch", key->arch);
    tsm_json_string(json, "device", key->device);
    tsm_settings_text_json(report->winner->config, json, "config");
    tsm_json_string(json, "status", tsm_recheck_status(report));
    tsm_json_bool(json, "regression", is_regression(report));
    tsm_json_number(json, "time_us", report->trial.timing.time_us);
    tsm_json_number(json, "stored_time_us", report->winner->timing.time_us);
    tsm_json_bool(json, "source_changed", report->source_changed);
    tsm_json_bool(json, "renewed", report->renewed);
    tsm_json_bool(json, "stale", marked || (report->winner->stale && !report->renewed));
    tsm_json_string(json, "message", report->trial.message);
    tsm_json_close(json, '}');
}

static void add_words(const tsm_recheck_report *report, tsm_text *line) {
    const tsm_key *key = &report->problem->key;
    const double now_us = report->trial.timing.time_us, then_us = report->winner->timing.time_us;
    const char *message = report->trial.message;
    char now[32], then[32];
    tsm_text_format(line, "%s%s%s: %s", key->kernel, *key->shape ? " " : "", key->shape,
                    tsm_recheck_status(report));
    if (isfinite(now_us))
        tsm_text_format(line, ", %s against %s (%+.1f%%)", tsm_format_time(now_us, now),
                        tsm_format_time(then_us, then), 100 * (now_us / then_us - 1));
    if (report->source_changed) tsm_text_add(line, "; the source has changed");
    if (report->renewed)
        tsm_text_add(line, report->winner->stale ? "; it serves again" : "; stored anew");
    if (*message)
        tsm_text_format(line, "\n  %s: %.*s", report->winner->config, (int)strcspn(message, "\n"),
                        message);
}

static tsm_status on_report(void *user, const tsm_recheck_report *report, tsm_error *error) {
    tally *self = user;
    tsm_text line = {0};
    self->passed += report->finding == TSM_RECHECK_OK;
    self->unchecked += report->finding == TSM_RECHECK_UNCHECKED;
    self->regressed += is_regression(report);
    if (self->json)
        add_json(self, report, &line);
    else
        add_words(report, &line);
    const tsm_status status = tsm_cli_print(&line, error);
    fflush(stdout);
    tsm_text_free(&line);
    return status;
}

static void summarize(const tally *self) {
    FILE *stream = self->json ? stderr : stdout;
    fprintf(stream, "%zu passed, %zu regressed", self->passed, self->regressed);
    if (self->unchecked) fprintf(stream, ", %zu could not be checked", self->unchecked);
    if (self->regressed && !self->dry_run)
        fputs("; what regressed is stale, and is not served until it passes or is tuned again",
              stream);
    fputs("\n", stream);
}

static tsm_status read_tolerance(const char *text, double *tolerance, tsm_error *error) {
    char number[32];
    *tolerance = -1;
    if (!text) return TSM_OK;
    const size_t length = strcspn(text, "%");
    snprintf(number, sizeof number, "%.*s", (int)length, text);
    if (!tsm_parse_real(number, tolerance) || *tolerance < 0 || (text[length] && text[length + 1]))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "--tolerance takes a share such as 10%% or 0.1, not '%s'", text);
    if (text[length])
        *tolerance /= 100;
    else if (*tolerance > 1)
        fprintf(stderr, "warning: --tolerance %s is %g%%; write %s%% for per cent\n", text,
                100 * *tolerance, text);
    return TSM_OK;
}

/* Opening to read comes first, since opening to write would create what is missing. */
static tsm_status recheck(const char *path, const tsm_recheck_options *options, tsm_error *error) {
    tsm_db *db;
    TSM_TRY(tsm_db_open(path, TSM_DB_READ, &db, error));
    if (!options->dry_run) {
        tsm_db_close(db);
        TSM_TRY(tsm_db_open(path, TSM_DB_WRITE, &db, error));
    }
    const tsm_status status = tsm_recheck(db, options, error);
    if (status == TSM_ERROR_NOT_FOUND) tsm_error_prefix(error, "%s: ", path);
    tsm_db_close(db);
    return status;
}

static int run(const tsm_command *command, int argc, char **argv) {
    tally self = {0};
    tsm_measuring measuring = {0};
    tsm_db_filter filter = {0};
    tsm_recheck_options wanted = {.report = on_report, .user = &self};
    const char *database = NULL, *tolerance = NULL;
    const tsm_option options[] = {
        {"--shape", TSM_OPTION_TEXT, &filter.shape, "n=4096,...", "only this shape"},
        {"--spec", TSM_OPTION_TEXT, &wanted.spec_path, "SPEC", "where a kernel's spec is now"},
        {"--tolerance", TSM_OPTION_TEXT, &tolerance, "SHARE",
         "how much slower is no regression (10%, and 100% on the CPU)"},
        {"-n|--dry-run", TSM_OPTION_FLAG, &self.dry_run, NULL, "check, but change nothing"},
        TSM_OPTIONS_MEASURING(&measuring),
        TSM_OPTION_DB(&database),
        TSM_OPTION_JSON(&self.json),
        {0}};
    tsm_words operands;
    tsm_text shape = {0};
    tsm_error error;
    tsm_cli_parse(command, argc, argv, options, 0, 1, &operands);
    tsm_status status = read_tolerance(tolerance, &wanted.tolerance, &error);
    if (measuring.cache)
        tsm_cli_warn(NULL, "--cache is ignored: a winner is timed as it was tuned");
    if (status == TSM_OK) status = tsm_measuring_options(&measuring, &wanted.evaluator, &error);
    if (status == TSM_OK) status = tsm_stored_tidy_filter(&filter, &shape, &error);
    wanted.kernel = operands.count ? operands.items[0] : NULL;
    wanted.shape = filter.shape;
    wanted.dry_run = self.dry_run;
    if (status == TSM_OK) status = recheck(tsm_cli_database(database), &wanted, &error);
    if (self.passed + self.regressed + self.unchecked) summarize(&self);
    tsm_text_free(&shape);
    if (status == TSM_OK && self.regressed + self.unchecked) return TSM_EXIT_FAULT;
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_recheck = {
    "recheck", "[KERNEL]", "Verify and time the stored winners again, after a change", 150, run};
