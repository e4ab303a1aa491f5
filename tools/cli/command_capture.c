/* tilesmith capture: lists a program's kernels by their GPU time, and saves launches as specs. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/cli/source_file.h"
#include "tools/cli/table.h"
#include "tuner/base/file.h"
#include "tuner/base/suggest.h"
#include "tuner/capture/save.h"
#include "tuner/capture/watch.h"
#include "tuner/report/weights.h"

enum { LISTED_KERNELS = 20, LISTED_GEOMETRIES = 3, LONGEST_NAME = 60 };

typedef struct capturing {
    tsm_words command, kernels, source_paths;
    tsm_source_flags source_flags;
    const char *output;
    int64_t top, launch, megabytes;
    bool json;

    tsm_arena arena;
    tsm_capture_source *sources;
    tsm_watch watch;
    tsm_profile profile;
} capturing;

/* ---- The listing ---- */

static void add_sides(tsm_table *table, const uint32_t sides[3]) {
    if (sides[2] > 1)
        tsm_table_cell(table, "%ux%ux%u", sides[0], sides[1], sides[2]);
    else if (sides[1] > 1)
        tsm_table_cell(table, "%ux%u", sides[0], sides[1]);
    else
        tsm_table_cell(table, "%u", sides[0]);
}

/* `geometry` may be NULL. */
static void add_row(tsm_table *table, const tsm_profile *profile, const char *name, uint64_t count,
                    uint64_t nanoseconds, const tsm_tally_record *geometry) {
    tsm_table_cell(table, "%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
    tsm_table_cell(table, "%.1f%%",
                   100 * (double)nanoseconds / fmax(1, (double)profile->nanoseconds));
    tsm_table_time(table, (double)nanoseconds / 1e3);
    tsm_table_count(table, (long long)count);
    tsm_table_time(table, (double)nanoseconds / 1e3 / (double)count);
    if (geometry) {
        add_sides(table, geometry->launch.grid);
        add_sides(table, geometry->launch.block);
        tsm_table_count(table, geometry->launch.shared_bytes);
        tsm_table_count(table, (long long)geometry->first);
    }
    tsm_table_end_row(table);
}

static tsm_status print_table(const tsm_profile *profile, tsm_error *error) {
    static const char *const headings[] = {"kernel", "share", "time",   "launches", "each",
                                           "grid",   "block", "shared", "first"};
    tsm_table table = {0};
    for (size_t i = 0; i < TSM_COUNT(headings); i++) tsm_table_cell(&table, "%s", headings[i]);
    tsm_table_end_row(&table);
    for (size_t i = 0; i < profile->kernel_count && i < LISTED_KERNELS; i++) {
        const tsm_profiled_kernel *kernel = &profile->kernels[i];
        const bool varies = kernel->geometry_count > 1;
        add_row(&table, profile, kernel->source.instance, kernel->count, kernel->nanoseconds,
                varies ? NULL : kernel->geometries);
        for (size_t g = 0; varies && g < kernel->geometry_count && g < LISTED_GEOMETRIES; g++) {
            const tsm_tally_record *geometry = &kernel->geometries[g];
            add_row(&table, profile, "", geometry->count, geometry->nanoseconds, geometry);
        }
    }
    TSM_TRY(tsm_table_print(&table, error));
    char time[32];
    tsm_format_time((double)profile->nanoseconds / 1e3, time);
    printf("%" PRIu64 " launch%s of %zu kernel%s took %s\n", profile->count,
           profile->count == 1 ? "" : "es", profile->kernel_count,
           profile->kernel_count == 1 ? "" : "s", time);
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (profile->kernels[i].spec_path) printf("saved %s\n", profile->kernels[i].spec_path);
    return TSM_OK;
}

static tsm_status print_json(const tsm_profile *profile, tsm_error *error) {
    tsm_text line = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < profile->kernel_count; i++) {
        tsm_profiled_kernel_json(&profile->kernels[i], &line);
        status = tsm_cli_print(&line, error);
    }
    tsm_text_free(&line);
    return status;
}

/* ---- Saving ---- */

static bool is_chosen(const capturing *self, size_t rank) {
    for (size_t i = 0; i < self->kernels.count; i++)
        if (tsm_kernel_name_matches(&self->profile.kernels[rank].source, self->kernels.items[i]))
            return true;
    return !self->kernels.count && rank < (size_t)self->top;
}

static tsm_status write_weights(const capturing *self, tsm_error *error) {
    tsm_text path = {0}, csv = {0};
    tsm_text_format(&path, "%s/" TSM_WEIGHTS_FILE, self->output);
    tsm_profile_csv(&self->profile, &csv);
    tsm_status status = tsm_text_status(&csv, error);
    if (status == TSM_OK)
        status = tsm_file_write(tsm_text_string(&path), csv.data, csv.length, error);
    tsm_text_free(&path);
    tsm_text_free(&csv);
    return status;
}

static tsm_status save_chosen(capturing *self, tsm_error *error) {
    const tsm_save_options options = {self->watch.folder.data,  self->output, self->sources,
                                      self->source_paths.count, self->launch, tsm_cli_warn};
    for (size_t i = 0; i < self->profile.kernel_count; i++) {
        tsm_profiled_kernel *kernel = &self->profile.kernels[i];
        if (!is_chosen(self, i)) continue;
        TSM_TRY(tsm_save_kernel(&options, &self->profile, kernel, error));
        if (kernel->refusal)
            fprintf(stderr, "warning: %s is not saved: %s\n", kernel->name, kernel->refusal);
    }
    return write_weights(self, error);
}

static tsm_status check_named_kernels(const capturing *self, tsm_error *error) {
    for (size_t i = 0; i < self->kernels.count; i++) {
        const char *wanted = self->kernels.items[i];
        tsm_suggestion suggestion = {.word = wanted};
        bool was_launched = false, was_saved = false;
        for (size_t k = 0; k < self->profile.kernel_count; k++) {
            const tsm_profiled_kernel *kernel = &self->profile.kernels[k];
            tsm_suggestion_offer(&suggestion, kernel->source.plain);
            if (!tsm_kernel_name_matches(&kernel->source, wanted)) continue;
            was_launched = true;
            was_saved |= kernel->spec_path != NULL;
        }
        if (was_saved) continue;
        tsm_error_set(error, TSM_ERROR_NOT_FOUND, "%s was not %s", wanted,
                      was_launched ? "saved" : "launched");
        if (!was_launched) tsm_suggestion_append(&suggestion, error);
        return TSM_ERROR_NOT_FOUND;
    }
    return TSM_OK;
}

/* ---- The command ---- */

/* Before the program runs, since a wrong path should not cost a run. */
static tsm_status read_sources(capturing *self, tsm_error *error) {
    const size_t count = self->source_paths.count;
    if (!self->output && (count || self->kernels.count))
        return tsm_fail(error, TSM_ERROR_INPUT, "saving launches needs -o DIR");
    self->sources = tsm_arena_array(&self->arena, count + 1, sizeof *self->sources);
    if (!self->sources) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        tsm_program_request request;
        TSM_TRY(tsm_read_source_file(self->source_paths.items[i], &self->source_flags, &self->arena,
                                     &request, &self->sources[i].program, error));
        tsm_strings folders =
            request.include_dirs; /* less the shipped templates, which come last */
        if (folders.count > self->source_flags.folders.count) folders.count--;
        self->sources[i].context = (tsm_draft_context){request.path, folders, request.options[0]};
    }
    return TSM_OK;
}

static tsm_status watch(capturing *self, tsm_error *error) {
    const int64_t most_megabytes = INT64_MAX >> 22;
    const bool saves = self->output && (self->top || self->kernels.count);
    const tsm_watch_options options = {
        .command = self->command.items,
        .kernels = self->kernels.items,
        .kernel_count = self->kernels.count,
        .launch = saves ? self->launch : 0,
        .max_bytes = (self->megabytes < most_megabytes ? self->megabytes : most_megabytes) << 20,
        .parent = self->output,
        .keeps_output_free = self->json};
    TSM_TRY(tsm_watch_run(&options, &self->watch, error));
    tsm_watch_problems(&self->watch, tsm_cli_warn, NULL);
    return tsm_profile_read(self->watch.folder.data, &self->profile, error);
}

static tsm_status capture(capturing *self, tsm_error *error) {
    const tsm_error *end = &self->watch.end;
    TSM_TRY(read_sources(self, error));
    TSM_TRY(watch(self, error));
    if (self->profile.kernel_count) {
        if (self->output) TSM_TRY(save_chosen(self, error));
        TSM_TRY(self->json ? print_json(&self->profile, error)
                           : print_table(&self->profile, error));
    }
    if (end->status != TSM_OK) return tsm_fail(error, end->status, "%s", end->message);
    if (self->profile.kernel_count) return check_named_kernels(self, error);
    return tsm_fail(error, TSM_ERROR_NOT_FOUND, "no launch of a CUDA or HIP kernel was seen in %s",
                    self->command.items[0]);
}

static int run(const tsm_command *command, int argc, char **argv) {
    capturing self = {.top = 3, .launch = 1, .megabytes = 1024};
    const tsm_option options[] = {
        {"-o|--output", TSM_OPTION_TEXT, &self.output, "DIR",
         "save specs, data and the shares here"},
        {"--kernel", TSM_OPTION_LIST, &self.kernels, "NAME", "save this kernel; may be repeated"},
        {"--top", TSM_OPTION_INTEGER, &self.top, "N", "without --kernel, save the N hottest (3)"},
        {"--launch", TSM_OPTION_COUNT, &self.launch, "N", "save each kernel's Nth launch (1)"},
        {"--max-mb", TSM_OPTION_COUNT, &self.megabytes, "N", "save at most N MiB of data (1024)"},
        {"--source", TSM_OPTION_LIST, &self.source_paths, "FILE",
         "a source file, for names, types and constants; may be repeated"},
        TSM_OPTIONS_PREPROCESSOR(&self.source_flags),
        TSM_OPTION_JSON(&self.json),
        {0}};
    tsm_cli_parse(command, argc, argv, options, 1, TSM_COUNT(self.command.items) - 1,
                  &self.command);
    tsm_error error;
    const tsm_status status = capture(&self, &error);
    tsm_profile_free(&self.profile);
    tsm_watch_close(&self.watch);
    tsm_arena_free(&self.arena);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_capture = {
    "capture", "-- PROGRAM [ARGUMENT...]",
    "List a program's hottest kernels, and save their launches as specs", 25, run};
