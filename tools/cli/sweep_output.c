#include "tools/cli/sweep_output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tools/cli/cover_summary.h"
#include "tools/cli/summary.h"
#include "tools/cli/terminal.h"
#include "tuner/base/json.h"
#include "tuner/base/number.h"

enum { TROUBLES_REPEATED = 10 };

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static size_t ended(const tsm_sweep_totals *totals) {
    return totals->tuned + totals->skipped + totals->failed;
}

static tsm_status print(tsm_sweep_output *output, tsm_text *line, tsm_error *error) {
    tsm_progress_clear(&output->bar);
    tsm_status status = tsm_cli_print(line, error);
    tsm_text_free(line);
    if (status == TSM_OK && fflush(stdout)) status = tsm_terminal_fail(error);
    return status;
}

static void complain(tsm_sweep_output *output, const char *subject, const char *trouble) {
    tsm_progress_clear(&output->bar);
    fprintf(stderr, "tilesmith: %s: %s\n", subject, trouble);
    if (output->failures++ < TROUBLES_REPEATED)
        tsm_text_format(&output->troubles, "  %s: %.*s\n", subject, (int)strcspn(trouble, "\n"),
                        trouble);
}

tsm_status tsm_sweep_output_broken(tsm_sweep_output *output, const tsm_sweep_file *file,
                                   tsm_error *error) {
    for (const tsm_sweep_entry *entry = file->entries; entry < file->entries + file->count;
         entry++) {
        if (!entry->trouble) continue;
        output->broken_specs++;
        complain(output, entry->path, entry->trouble);
        if (!output->json) continue;
        tsm_text line = {0};
        tsm_json_open(&line, NULL, '{');
        tsm_json_string(&line, "kernel", entry->spec ? entry->spec->name : NULL);
        tsm_json_string(&line, "shape", NULL);
        tsm_json_string(&line, "best", NULL);
        tsm_json_integer(&line, "measured", 0);
        tsm_json_string(&line, "spec", entry->path);
        tsm_json_string(&line, "error", entry->trouble);
        tsm_json_close(&line, '}');
        TSM_TRY(print(output, &line, error));
    }
    return TSM_OK;
}

static void add_plan_json(const tsm_sweep_report *report, tsm_text *json) {
    const tsm_problem *problem = report->problem;
    const tsm_sweep_settings *settings = &report->entry->settings;
    tsm_json_string(json, "kernel", problem->spec->name);
    tsm_shape_json(problem->spec, &problem->shape, json, "shape");
    tsm_json_string(json, "arch", problem->device.arch);
    tsm_json_string(json, "device", problem->device.name);
    tsm_json_string(json, "strategy", settings->strategy ? settings->strategy : "bayes");
    tsm_json_number(json, "budget", settings->budget ? (double)settings->budget : NAN);
    tsm_json_number(json, "time", settings->seconds > 0 ? settings->seconds : NAN);
    tsm_json_integer(json, "trials", (int64_t)report->stored.trials);
    tsm_json_bool(json, "has_winner", report->stored.has_winner);
}

static void add_plan(const tsm_sweep_report *report, tsm_text *line) {
    const tsm_sweep_settings *settings = &report->entry->settings;
    const tsm_sweep_stored *stored = &report->stored;
    tsm_text_add(line, settings->strategy ? settings->strategy : "bayes");
    if (settings->budget) tsm_text_format(line, ", budget %lld", (long long)settings->budget);
    if (settings->seconds > 0) tsm_text_format(line, ", %g s", settings->seconds);
    if (stored->trials)
        tsm_text_format(line, "; has %zu trial%s%s", stored->trials, plural(stored->trials),
                        stored->has_winner ? " and a winner" : "");
}

static void add_result(const tsm_sweep_report *report, tsm_text *line) {
    const tsm_tune_result *result = report->result;
    char time[32];
    if (!result->found || report->trouble) {
        tsm_text_add(line, "no winner");
    } else if (report->cover) {
        tsm_cover_outline(report->cover, line);
    } else {
        tsm_text_add(line, tsm_format_time(result->timing.time_us, time));
        if (isfinite(result->default_time_us))
            tsm_text_format(line, " (%.2fx)", result->default_time_us / result->timing.time_us);
        tsm_text_add(line, result->verified ? " with " : ", unverified, with ");
        tsm_config_format(&report->problem->spec->parameters, &result->best, line);
    }
    if (result->interrupted)
        tsm_text_add(line, "; interrupted");
    else if (result->measured)
        tsm_text_format(line, "; %zu new trial%s in %.1f s", result->measured,
                        plural(result->measured), result->seconds);
    else if (result->found)
        tsm_text_add(line, "; done before");
}

/* NULL if it went well. */
static const char *trouble_of(const tsm_sweep_report *report, tsm_error *words) {
    const tsm_tune_result *result = report->result;
    if (report->trouble || !result || result->found || result->interrupted) return report->trouble;
    int usual = TSM_TRIAL_OK + 1;
    for (int verdict = usual; verdict < TSM_VERDICT_COUNT; verdict++)
        if (result->verdicts[verdict] > result->verdicts[usual]) usual = verdict;
    if (!result->verdicts[usual]) return result->stop_reason;
    tsm_error_set(words, TSM_ERROR_NOT_FOUND, "no configuration passed; %zu %s, such as: %s",
                  result->verdicts[usual], tsm_verdict_name((tsm_verdict)usual),
                  result->examples[usual]);
    return words->message;
}

static tsm_status on_report(void *user, const tsm_sweep_report *report,
                            const tsm_sweep_totals *totals, tsm_error *error) {
    tsm_sweep_output *output = user;
    tsm_text label = {0}, line = {0};
    tsm_error words;
    const char *trouble = trouble_of(report, &words);
    if (report->range)
        tsm_cover_label(report->problem->spec, report->range, &label);
    else
        tsm_summary_label(report->problem, &label);
    if (output->names_devices) tsm_text_format(&label, " on %s", report->device_id);
    if (trouble) complain(output, tsm_text_string(&label), trouble);
    if (output->json) {
        tsm_json_open(&line, NULL, '{');
        if (report->result)
            tsm_summary_json(report->problem, report->result, &line);
        else
            add_plan_json(report, &line);
        if (report->range)
            tsm_cover_json(report->problem->spec, report->range, report->cover, &line);
        tsm_json_string(&line, "spec", report->entry->path);
        tsm_json_string(&line, "device_id", report->device_id);
        if (trouble) tsm_json_string(&line, "error", trouble);
        tsm_json_close(&line, '}');
    } else {
        if (report->result) tsm_text_format(&line, "[%zu/%zu] ", ended(totals), totals->problems);
        tsm_text_format(&line, "%s: ", tsm_text_string(&label));
        (report->result ? add_result : add_plan)(report, &line);
    }
    tsm_text_free(&label);
    return print(output, &line, error);
}

static void on_progress(void *user, const tsm_sweep_totals *totals) {
    tsm_sweep_output *output = user;
    char label[64];
    const tsm_tune_progress progress = {.done = totals->measured,
                                        .measured = totals->measured,
                                        .seconds = totals->seconds,
                                        .seconds_left = totals->seconds_left,
                                        .best_us = NAN};
    snprintf(label, sizeof label, "%zu/%zu shapes", ended(totals), totals->problems);
    if (totals->measured) tsm_progress_show(&output->bar, label, &progress);
}

void tsm_sweep_output_attach(tsm_sweep_output *output, tsm_sweep_options *options) {
    output->names_devices = options->devices->count > 1;
    options->report = on_report;
    options->progress = on_progress;
    options->warn = tsm_cli_warn;
    options->user = output;
}

bool tsm_sweep_output_finish(tsm_sweep_output *output, const tsm_sweep_totals *totals,
                             bool dry_run) {
    FILE *stream = output->json ? stderr : stdout;
    const size_t unfinished = dry_run ? 0 : totals->problems - ended(totals);
    tsm_progress_clear(&output->bar);
    fprintf(stream, "%zu shape%s", totals->problems, plural(totals->problems));
    if (dry_run)
        fputs(" planned", stream);
    else
        fprintf(stream, ": %zu tuned, %zu done before", totals->tuned, totals->skipped);
    if (totals->failed) fprintf(stream, ", %zu failed", totals->failed);
    if (unfinished) fprintf(stream, ", %zu unfinished", unfinished);
    if (output->broken_specs)
        fprintf(stream, "; %zu broken spec%s", output->broken_specs, plural(output->broken_specs));
    if (totals->lost_devices)
        fprintf(stream, "; %zu lost device%s", totals->lost_devices, plural(totals->lost_devices));
    if (!dry_run)
        fprintf(stream, "; %zu new trial%s in %.1f s (%zu compiled, %zu from the cache)",
                totals->measured, plural(totals->measured), totals->seconds, totals->compiled,
                totals->cache_hits);
    fprintf(stream, "\n%s", tsm_text_string(&output->troubles));
    if (output->failures > TROUBLES_REPEATED)
        fprintf(stream, "  and %zu more\n", output->failures - TROUBLES_REPEATED);
    fflush(stream);
    tsm_text_free(&output->troubles);
    return !output->failures && !unfinished && !totals->lost_devices;
}
