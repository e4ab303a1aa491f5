/* tilesmith compile: fills the binary cache for a spec or a sweep, with no GPU. */
#include <limits.h>
#include <stdio.h>

#include "tools/cli/slurm_options.h"
#include "tools/cli/targets.h"
#include "tuner/base/clock.h"
#include "tuner/base/json.h"
#include "tuner/sweep/precompile.h"

static const double progress_seconds = 5;

typedef struct compiling {
    tsm_words operands, given_targets, given_shapes, ranges;
    tsm_slurm_flags slurm;
    tsm_sweep_settings overrides;
    int64_t jobs, limit;
    bool json;

    tsm_arena arena;
    tsm_sweep_file file;
    double last_shown;
    bool fell_short;
} compiling;

static void on_progress(void *user, const tsm_spec *spec, const tsm_precompile_totals *totals) {
    compiling *self = user;
    if (tsm_now() - self->last_shown < progress_seconds) return;
    self->last_shown = tsm_now();
    fprintf(stderr, "%s: %zu compiled, %zu cached and %zu failed so far\n", spec->name,
            totals->compiled, totals->cached, totals->failed);
}

static tsm_status print_totals(const compiling *self, const char *target,
                               const tsm_precompile_totals *totals, double seconds,
                               tsm_error *error) {
    tsm_text line = {0};
    if (self->json) {
        tsm_json_open(&line, NULL, '{');
        tsm_json_string(&line, "target", target);
        tsm_json_integer(&line, "compiled", (int64_t)totals->compiled);
        tsm_json_integer(&line, "cached", (int64_t)totals->cached);
        tsm_json_integer(&line, "failed", (int64_t)totals->failed);
        tsm_json_integer(&line, "unlaunchable", (int64_t)totals->unlaunchable);
        tsm_json_number(&line, "seconds", seconds);
        tsm_json_number(&line, "compile_cpu_seconds", totals->cpu_seconds);
        tsm_json_close(&line, '}');
    } else {
        tsm_text_format(&line, "%s: %zu compiled, %zu already cached and %zu failed, in %.1f s",
                        target, totals->compiled, totals->cached, totals->failed, seconds);
        if (totals->unlaunchable)
            tsm_text_format(&line, "; %zu compile but cannot be launched", totals->unlaunchable);
    }
    const tsm_status status = tsm_cli_print(&line, error);
    tsm_text_free(&line);
    return status;
}

static tsm_status compile_for(compiling *self, const char *target, tsm_shard shard,
                              tsm_error *error) {
    const tsm_precompile_options options = {
        .evaluator = {.target = target,
                      .jobs = self->jobs < INT_MAX ? (int)self->jobs : INT_MAX,
                      .compile_timeout = self->overrides.compile_timeout,
                      .interrupt = tsm_cli_catch_interrupts(),
                      .warn = tsm_cli_warn},
        .shard = shard,
        .limit = (size_t)self->limit,
        .progress = on_progress,
        .user = self};
    const double start = self->last_shown = tsm_now();
    tsm_precompile_totals totals;
    const tsm_status status = tsm_precompile(&self->file, &options, &totals, error);
    if (status == TSM_ERROR_INTERRUPTED)
        return tsm_fail(error, status, "interrupted; the same command resumes");
    TSM_TRY(status);
    self->fell_short |= totals.broken_specs > 0;
    return print_totals(self, target, &totals, tsm_now() - start, error);
}

static tsm_status compile_on_slurm(compiling *self, const tsm_option *options, tsm_error *error) {
    static const char *const passed_names[] = {"--target", "--strategy", "--budget",
                                               "--seed",   "--limit",    "--compile-timeout",
                                               "--jobs",   "--json",     NULL};
    tsm_words passed = {0};
    TSM_TRY(tsm_options_pass_on(options, passed_names, &self->arena, &passed, error));
    TSM_TRY(tsm_options_pass_each("--shape", &self->given_shapes, &passed, error));
    TSM_TRY(tsm_options_pass_each("--cover", &self->ranges, &passed, error));
    const tsm_slurm_request request = {
        .path = self->file.path,
        .sbatch_options = tsm_strings_of(&self->slurm.sbatch_options),
        .stages[TSM_SLURM_COMPILE] = {(size_t)self->slurm.tasks, tsm_strings_of(&passed)}};
    return tsm_slurm_run(&request, self->slurm.dry_run, self->json, error);
}

static tsm_status load(compiling *self, tsm_error *error) {
    const char *path = self->operands.items[0];
    if (!tsm_is_sweep_file(path)) {
        TSM_TRY(
            tsm_sweep_file_of_spec(path, tsm_strings_of(&self->given_shapes), &self->file, error));
        const tsm_shapes shapes = self->file.entries->shapes;
        TSM_TRY(tsm_sweep_cover_instead(&self->file, tsm_strings_of(&self->ranges), error));
        self->file.entries->shapes = shapes;
        return tsm_sweep_override(&self->file, &self->overrides, error);
    }
    if (self->given_shapes.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "--shape is for a spec; a sweep lists its own");
    TSM_TRY(tsm_sweep_load(path, &self->overrides, &self->file, error));
    TSM_TRY(tsm_sweep_cover_instead(&self->file, tsm_strings_of(&self->ranges), error));
    for (size_t i = 0; i < self->file.count; i++) {
        const char *trouble = self->file.entries[i].trouble;
        if (trouble) tsm_cli_warn(NULL, trouble);
        self->fell_short |= trouble != NULL;
    }
    return TSM_OK;
}

static tsm_status compile(compiling *self, const tsm_option *options, tsm_error *error) {
    tsm_shard shard = {0};
    tsm_strings targets;
    TSM_TRY(tsm_slurm_flags_check(&self->slurm, &self->operands, error));
    if (self->slurm.dry_run && !self->slurm.wanted)
        return tsm_fail(error, TSM_ERROR_INPUT, "--dry-run needs --slurm");
    if (self->slurm.shard) TSM_TRY(tsm_shard_parse(self->slurm.shard, &shard, error));
    TSM_TRY(tsm_cli_targets(&self->given_targets, &self->arena, &targets, error));
    if (!targets.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "give --target, such as sm_90 or gfx942");
    TSM_TRY(load(self, error));
    if (self->slurm.wanted) return compile_on_slurm(self, options, error);
    for (size_t i = 0; i < targets.count; i++)
        TSM_TRY(compile_for(self, targets.items[i], shard, error));
    return TSM_OK;
}

static int run(const tsm_command *command, int argc, char **argv) {
    compiling self = {.overrides.seed = -1};
    tsm_sweep_settings *given = &self.overrides;
    const tsm_option options[] = {
        {"--target", TSM_OPTION_LIST, &self.given_targets, "ARCH,...", "such as sm_90 or gfx942"},
        {"--shape", TSM_OPTION_LIST, &self.given_shapes, "n=4096,...",
         "this shape and not the spec's; may be repeated"},
        {"--cover", TSM_OPTION_LIST, &self.ranges, "m=1..8192,...", "or this range"},
        {"--strategy", TSM_OPTION_TEXT, &given->strategy, "NAME",
         "that of the run to come; with grid or random, only what it will try"},
        {"--budget", TSM_OPTION_COUNT, &given->budget, "N", "that run's budget"},
        {"--seed", TSM_OPTION_INTEGER, &given->seed, "S", "and its seed (0)"},
        {"--limit", TSM_OPTION_COUNT, &self.limit, "N",
         "configurations for each shape; a larger space is sampled (10000)"},
        {"--compile-timeout", TSM_OPTION_SECONDS, &given->compile_timeout, "TIME",
         "the limit for one compile (2m)"},
        {"-j|--jobs", TSM_OPTION_COUNT, &self.jobs, "J", "compile processes (one a core)"},
        TSM_OPTION_JSON(&self.json),
        TSM_OPTIONS_SLURM(&self.slurm, "submit a job array"),
        {"-n|--dry-run", TSM_OPTION_FLAG, &self.slurm.dry_run, NULL,
         "print Slurm's script, and do nothing"},
        {0}};
    tsm_error error;
    tsm_slurm_flags_parse(command, argc, argv, options, &self.slurm, &self.operands);
    const tsm_status status = compile(&self, options, &error);
    tsm_sweep_file_free(&self.file);
    tsm_arena_free(&self.arena);
    return status == TSM_OK && self.fell_short ? TSM_EXIT_FAULT : tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_compile = {
    "compile", "SPEC|SWEEP", "Fill the binary cache ahead of tuning, with no GPU", 45, run};
