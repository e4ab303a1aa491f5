/* tilesmith check: finds what would go wrong on another vendor's GPU, without one. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/check_file_output.h"
#include "tools/cli/check_output.h"
#include "tools/cli/cli.h"
#include "tools/cli/source_file.h"
#include "tools/cli/terminal.h"
#include "tuner/source/includer.h"
#include "tuner/spec/load.h"

enum { USUAL_SAMPLE = 8, MOST_SAMPLE = 2000, MOST_JOBS = 1024, MOST_ITEMS = 64 };

typedef struct check_flags {
    tsm_words targets, lanes, shapes, configs;
    int64_t sample, seed, jobs;
    double timeout;
    bool all, json;
    tsm_source_flags source;
} check_flags;

/* Splits the flag's values at commas, and drops "none". */
static tsm_status split(const char *flag, const tsm_words *values, tsm_arena *arena,
                        tsm_strings *list, tsm_error *error) {
    const char **items = tsm_arena_array(arena, MOST_ITEMS, sizeof *items);
    if (!items) return tsm_fail_memory(error);
    *list = (tsm_strings){items, 0};
    for (size_t i = 0; i < values->count; i++) {
        char *copy = tsm_arena_copy(arena, values->items[i]), *rest = NULL;
        if (!copy) return tsm_fail_memory(error);
        const char *item = strtok_r(copy, ", ", &rest);
        if (!item)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s is empty; use 'none' for none", flag);
        for (; item; item = strtok_r(NULL, ", ", &rest)) {
            if (list->count == MOST_ITEMS)
                return tsm_fail(error, TSM_ERROR_INPUT, "%s takes at most %d", flag, MOST_ITEMS);
            if (strcmp(item, "none") != 0) items[list->count++] = item;
        }
    }
    return TSM_OK;
}

static tsm_status read_places(const check_flags *flags, tsm_arena *arena,
                              tsm_check_options *options, tsm_error *error) {
    static const char *const usual_targets[] = {"sm_90", "gfx942"};
    tsm_strings lanes;
    TSM_TRY(split("--lanes", &flags->lanes, arena, &lanes, error));
    options->at_32 = options->at_64 = !flags->lanes.count;
    for (size_t i = 0; i < lanes.count; i++) {
        const bool is_32 = strcmp(lanes.items[i], "32") == 0;
        if (!is_32 && strcmp(lanes.items[i], "64") != 0)
            return tsm_fail(error, TSM_ERROR_INPUT, "--lanes takes 32, 64 or none, but not '%s'",
                            lanes.items[i]);
        *(is_32 ? &options->at_32 : &options->at_64) = true;
    }
    if (flags->targets.count)
        return split("--target", &flags->targets, arena, &options->targets, error);
    options->targets = (tsm_strings){usual_targets, TSM_COUNT(usual_targets)};
    options->targets_optional = true;
    return TSM_OK;
}

static void show_progress(void *user, const char *where, size_t done, size_t total) {
    (void)user;
    tsm_terminal_erase_line();
    if (isatty(STDERR_FILENO)) {
        if (done < total) fprintf(stderr, "%s: %zu of %zu", where, done, total);
    } else if (done % 100 == 0) {
        fprintf(stderr, "%s: %zu of %zu\n", where, done, total);
    }
}

static tsm_status read_options(const check_flags *flags, const tsm_spec *spec, tsm_arena *arena,
                               tsm_check_options *options, tsm_error *error) {
    if (flags->all + (flags->sample >= 0) + (flags->configs.count > 0) > 1)
        return tsm_fail(error, TSM_ERROR_INPUT, "give only one of --all, --sample and --config");
    if (flags->sample > MOST_SAMPLE)
        return tsm_fail(error, TSM_ERROR_INPUT, "--sample is at most %d", MOST_SAMPLE);
    tsm_shape *shapes = tsm_arena_array(arena, flags->shapes.count + 1, sizeof *shapes);
    if (!shapes) return tsm_fail_memory(error);
    for (size_t i = 0; i < flags->shapes.count; i++)
        TSM_TRY(tsm_shape_parse(spec, flags->shapes.items[i], arena, &shapes[i], error));
    *options = (tsm_check_options){
        .shapes = {shapes, flags->shapes.count},
        .configs = {flags->configs.items, flags->configs.count},
        .all = flags->all,
        .sample = flags->sample >= 0 ? (size_t)flags->sample : USUAL_SAMPLE,
        .seed = (uint64_t)flags->seed,
        .jobs = flags->jobs < MOST_JOBS ? (int)flags->jobs : MOST_JOBS,
        .timeout = flags->timeout,
        .interrupt = tsm_cli_catch_interrupts(),
        .warn = tsm_cli_warn,
        .progress = show_progress,
    };
    return read_places(flags, arena, options, error);
}

/* Says on standard error which columns gave no answer. Returns whether the check passes. */
static bool judge(const tsm_check *check) {
    bool passed = true, answered = false;
    for (size_t i = 0; i < check->column_count; i++) {
        const tsm_check_column *column = &check->columns[i];
        const bool failed = tsm_check_column_failed(check, column);
        if (column->unavailable && (i == 0 || strcmp(column[-1].name, column->name) != 0))
            fprintf(stderr, "%s: %s was not checked: %s\n", failed ? "tilesmith" : "note",
                    column->name, column->unavailable);
        else if (failed && !column->unavailable)
            fprintf(stderr, "tilesmith: no configuration works at %s\n", column->name);
        passed &= !failed;
        for (size_t j = 0; j < check->config_count; j++) {
            passed &= !tsm_check_is_fault(&column->results[j]);
            answered |= column->results[j].shape != NULL;
        }
    }
    if (!answered) fprintf(stderr, "tilesmith: nothing could be checked\n");
    return passed && answered;
}

static tsm_status show(tsm_check *check, bool json, tsm_error *error) {
    tsm_lane_diagnosis diagnosis;
    TSM_TRY(tsm_check_diagnose_lanes(check, &diagnosis, error));
    TSM_TRY(json ? tsm_check_print_json(check, &diagnosis, error)
                 : tsm_check_print_tables(check, error));
    tsm_text summary = {0};
    tsm_check_summarize(check, &diagnosis, &summary);
    fflush(stdout);
    fprintf(json ? stderr : stdout, "%s%s", json ? "" : "\n", tsm_text_string(&summary));
    fflush(stdout);
    const tsm_status status = tsm_text_status(&summary, error);
    tsm_text_free(&summary);
    return status;
}

static int check_spec(const char *path, const check_flags *flags) {
    tsm_error error = {0};
    tsm_arena arena = {0};
    tsm_spec *spec = NULL;
    tsm_check_options options;
    tsm_check check = {0};
    tsm_status status = TSM_OK;
    if (flags->source.kernel || flags->source.folders.count || flags->source.macros.count)
        status = tsm_fail(&error, TSM_ERROR_INPUT,
                          "--kernel, -I and -D go with a source file; a spec has its own");
    if (!status) status = tsm_spec_load(path, &spec, &error);
    if (!status) tsm_print_source_remarks(spec);
    if (!status) status = read_options(flags, spec, &arena, &options, &error);
    if (!status) status = tsm_check_run(spec, &options, &check, &error);
    if (!status) status = show(&check, flags->json, &error);
    const bool found_fault = !status && !judge(&check);
    tsm_check_free(&check);
    tsm_arena_free(&arena);
    if (spec) tsm_spec_free(spec);
    return found_fault ? TSM_EXIT_FAULT : tsm_cli_finish(status, &error);
}

static bool judge_source(const tsm_file_check *check, bool targets_optional) {
    bool passed = true, answered = false;
    for (size_t i = 0; i < check->target_count; i++) {
        const tsm_file_target *target = &check->targets[i];
        if (target->unavailable)
            fprintf(stderr, "%s: %s was not checked: %s\n", targets_optional ? "note" : "tilesmith",
                    target->name, target->unavailable);
        passed &= !target->unavailable || targets_optional;
        answered |= !target->unavailable;
        for (size_t j = 0; j < check->kernels.count && !target->unavailable; j++)
            passed &= target->results[j].compiled;
    }
    if (!answered) fprintf(stderr, "tilesmith: nothing could be checked\n");
    return passed && answered;
}

static tsm_status run_source_check(const char *path, const check_flags *flags, tsm_arena *arena,
                                   bool *passed, tsm_error *error) {
    if (flags->all || flags->sample >= 0 || flags->configs.count || flags->shapes.count)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "--all, --sample, --config and --shape need a spec; 'tilesmith init %s' "
                        "drafts one",
                        path);
    tsm_check_options places = {0};
    tsm_program_request request;
    const tsm_program *program;
    TSM_TRY(read_places(flags, arena, &places, error));
    TSM_TRY(tsm_read_source_file(path, &flags->source, arena, &request, &program, error));
    const tsm_file_check_options options = {.kernel = flags->source.kernel,
                                            .reading = &request,
                                            .targets = places.targets,
                                            .interrupt = tsm_cli_catch_interrupts(),
                                            .warn = tsm_cli_warn,
                                            .progress = show_progress};
    tsm_file_check check;
    TSM_TRY(tsm_check_file(program, &options, arena, &check, error));
    TSM_TRY(flags->json ? tsm_file_check_print_json(program, &check, error)
                        : tsm_file_check_print(&check, error));
    fflush(stdout);
    *passed = judge_source(&check, places.targets_optional);
    return TSM_OK;
}

static int check_source(const char *path, const check_flags *flags) {
    tsm_error error = {0};
    tsm_arena arena = {0};
    bool passed = false;
    const tsm_status status = run_source_check(path, flags, &arena, &passed, &error);
    tsm_arena_free(&arena);
    return !status && !passed ? TSM_EXIT_FAULT : tsm_cli_finish(status, &error);
}

static int run(const tsm_command *command, int argc, char **argv) {
    check_flags flags = {.sample = -1};
    const char *database = NULL;
    const tsm_option known[] = {
        {"--target", TSM_OPTION_LIST, &flags.targets, "ARCH,...",
         "compile for these, or none (sm_90,gfx942, where their compilers are found)"},
        {"--lanes", TSM_OPTION_LIST, &flags.lanes, "N,...",
         "run on the CPU at these lane counts, or none (32,64)"},
        {"--all", TSM_OPTION_FLAG, &flags.all, NULL, "check every configuration"},
        {"--sample", TSM_OPTION_INTEGER, &flags.sample, "N",
         "check the default and a spread of N others (8)"},
        {"--config", TSM_OPTION_LIST, &flags.configs, "NAME=V,...",
         "check the default with these values changed; may be repeated"},
        {"--shape", TSM_OPTION_LIST, &flags.shapes, "NAME=V,...",
         "use this shape, not the spec's; may be repeated"},
        {"--seed", TSM_OPTION_INTEGER, &flags.seed, "S", "picks the spread (0)"},
        {"--timeout", TSM_OPTION_SECONDS, &flags.timeout, "TIME",
         "the longest that a launch may take"},
        {"--jobs", TSM_OPTION_COUNT, &flags.jobs, "J", "compile processes (one per core)"},
        TSM_OPTIONS_SOURCE(&flags.source),
        {"--db", TSM_OPTION_TEXT, &database, "FILE", "ignored: check stores nothing"},
        TSM_OPTION_JSON(&flags.json),
        {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, known, 1, 1, &operands);
    const char *path = operands.items[0];
    return tsm_is_source_path(path) ? check_source(path, &flags) : check_spec(path, &flags);
}

const tsm_command tsm_command_check = {
    "check", "SPEC|FILE.cu",
    "Run a kernel at 32 and 64 lanes and compile it for both vendors, with no GPU", 40, run};
