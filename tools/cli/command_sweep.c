/* tilesmith sweep: tunes many specs at many shapes, here or through Slurm. */
#include <stdio.h>
#include <string.h>

#include "db/db.h"
#include "tools/cli/measuring.h"
#include "tools/cli/slurm_options.h"
#include "tools/cli/sweep_output.h"
#include "tools/cli/targets.h"
#include "tuner/base/clock.h"

typedef struct sweeping {
    tsm_words operands, device_names, ranges, targets, compile_options, merge_options;
    tsm_slurm_flags slurm;
    tsm_sweep_settings overrides;
    const char *database;
    int64_t jobs, compile_tasks;
    double seconds;
    const char *objective_name;
    tsm_objective objective;
    bool no_prior, sustained;

    double start;
    tsm_arena arena;
    tsm_sweep_file file;
    tsm_sweep_output output;
    bool fell_short;
} sweeping;

static tsm_strings device_names(const sweeping *self) {
    return self->device_names.count ? tsm_strings_of(&self->device_names) : self->file.devices;
}

static tsm_status sweep_here(sweeping *self, tsm_shard shard, tsm_error *error) {
    tsm_sweep_devices devices;
    tsm_sweep_totals totals;
    TSM_TRY(tsm_sweep_find_devices(device_names(self), &devices, error));
    if (devices.fell_back)
        tsm_cli_warn(NULL, "no GPU can be used ('tilesmith devices' says why), so the sweep is for "
                           "the CPU, whose winners never answer for a GPU");
    const double left = self->start + self->seconds - tsm_now();
    tsm_sweep_options options = {.devices = &devices,
                                 .database = tsm_cli_database(self->database),
                                 .shard = shard,
                                 .seconds = !self->seconds ? 0
                                            : left > 0     ? left
                                                           : 1e-9,
                                 .jobs = self->jobs < INT16_MAX ? (int)self->jobs : INT16_MAX,
                                 .objective = self->objective,
                                 .sustained = self->sustained,
                                 .no_prior = self->no_prior,
                                 .interrupt = tsm_cli_catch_interrupts()};
    tsm_sweep_output_attach(&self->output, &options);
    const tsm_status status = (self->slurm.dry_run ? tsm_sweep_preview : tsm_sweep_run)(
        &self->file, &options, &totals, error);
    if (status == TSM_ERROR_INPUT) return status;
    self->fell_short = !tsm_sweep_output_finish(&self->output, &totals, self->slurm.dry_run);
    if (status == TSM_ERROR_IO)
        tsm_error_set(error, status, "%s; once that is mended, the same command resumes",
                      error->message);
    if (status != TSM_OK || self->slurm.dry_run ||
        totals.tuned + totals.skipped + totals.failed == totals.problems)
        return status;
    return tsm_fail(error, TSM_ERROR_INTERRUPTED, "the time is up; the same command resumes");
}

/* What would fail in every task is better found before the queue is waited for. */
static tsm_status check_for_slurm(sweeping *self, const tsm_slurm_request *request,
                                  tsm_error *error) {
    const tsm_strings devices = device_names(self);
    tsm_strings targets;
    TSM_TRY(tsm_cli_targets(&self->targets, &self->arena, &targets, error));
    if (self->output.broken_specs == self->file.count)
        return tsm_fail(error, TSM_ERROR_NOT_FOUND, "there is no spec left to submit");
    if (!tsm_slurm_asks_for_gpu(request) && !(devices.count && !strncmp(*devices.items, "cpu", 3)))
        tsm_cli_warn(NULL, "the tasks ask Slurm for no GPU; most clusters need, for example, "
                           "'-- --gres=gpu:1 --cpus-per-task=16'");
    if (tsm_dependency_of(request->database).size <= 0) return TSM_OK;
    tsm_db *db;
    TSM_TRY(tsm_db_open(request->database, TSM_DB_READ, &db, error));
    tsm_db_close(db);
    return TSM_OK;
}

static tsm_status sweep_on_slurm(sweeping *self, const tsm_option *options, tsm_error *error) {
    static const char *const for_sweep[] = {
        "--device", "--strategy",     "--budget", "--patience",  "--time",
        "--seed",   "--no-prior",     "--cache",  "--timeout",   "--compile-timeout",
        "--jobs",   "--max-binaries", "--json",   "--sustained", "--objective",
        NULL};
    static const char *const for_compile[] = {
        "--target", "--strategy", "--budget", "--seed", "--compile-timeout", "--json", NULL};
    tsm_words sweep_options = {0}, compile_options = {0};
    TSM_TRY(tsm_options_pass_on(options, for_sweep, &self->arena, &sweep_options, error));
    TSM_TRY(tsm_options_pass_on(options, for_compile, &self->arena, &compile_options, error));
    TSM_TRY(tsm_options_pass_each("--cover", &self->ranges, &sweep_options, error));
    TSM_TRY(tsm_options_pass_each("--cover", &self->ranges, &compile_options, error));
    if (self->targets.count && !self->compile_tasks) self->compile_tasks = self->slurm.tasks;
    const tsm_slurm_request request = {
        .path = self->file.path,
        .database = tsm_cli_database(self->database),
        .sbatch_options = tsm_strings_of(&self->slurm.sbatch_options),
        .stages[TSM_SLURM_COMPILE] = {(size_t)self->compile_tasks, tsm_strings_of(&compile_options),
                                      tsm_strings_of(&self->compile_options)},
        .stages[TSM_SLURM_SWEEP] = {(size_t)self->slurm.tasks, tsm_strings_of(&sweep_options)},
        .stages[TSM_SLURM_MERGE] = {.sbatch_options = tsm_strings_of(&self->merge_options)}};
    TSM_TRY(check_for_slurm(self, &request, error));
    self->fell_short = self->output.broken_specs;
    return tsm_slurm_run(&request, self->slurm.dry_run, self->output.json, error);
}

static tsm_status sweep(sweeping *self, const tsm_option *options, tsm_error *error) {
    tsm_shard shard = {0};
    const char *cache = self->overrides.cache;
    if (cache && strcmp(cache, "cold") != 0 && strcmp(cache, "warm") != 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "--cache takes cold or warm, not '%s'", cache);
    TSM_TRY(tsm_objective_parse(self->objective_name, &self->objective, error));
    TSM_TRY(tsm_slurm_flags_check(&self->slurm, &self->operands, error));
    if (!self->slurm.wanted && (self->merge_options.count || self->targets.count))
        return tsm_fail(error, TSM_ERROR_INPUT, "--target and --merge-sbatch need --slurm");
    if (!self->targets.count && (self->compile_tasks || self->compile_options.count))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "--compile-tasks and --compile-sbatch need --target");
    if (self->slurm.shard) TSM_TRY(tsm_shard_parse(self->slurm.shard, &shard, error));
    TSM_TRY(tsm_sweep_load(self->operands.items[0], &self->overrides, &self->file, error));
    TSM_TRY(tsm_sweep_cover_instead(&self->file, tsm_strings_of(&self->ranges), error));
    TSM_TRY(tsm_sweep_output_broken(&self->output, &self->file, error));
    return self->slurm.wanted ? sweep_on_slurm(self, options, error)
                              : sweep_here(self, shard, error);
}

static int run(const tsm_command *command, int argc, char **argv) {
    sweeping self = {.overrides.seed = -1, .start = tsm_now()};
    tsm_sweep_settings *given = &self.overrides;
    const tsm_option options[] = {
        {"--device", TSM_OPTION_LIST, &self.device_names, "DEVICE,...",
         "cuda:N, hip:N, cuda, hip, cpu or cpu:64 (every GPU)"},
        {"--cover", TSM_OPTION_LIST, &self.ranges, "m=1..8192,...",
         "cover this range in place of each entry's shapes; may be repeated"},
        {"--max-binaries", TSM_OPTION_COUNT, &given->most_binaries, "N", "for each range (12)"},
        {"--strategy", TSM_OPTION_TEXT, &given->strategy, "NAME", "bayes, grid or random"},
        {"--budget", TSM_OPTION_COUNT, &given->budget, "N",
         "trials for each shape, stored ones included"},
        {"--patience", TSM_OPTION_COUNT, &given->patience, "N",
         "end a shape with a tuned neighbour after N trials with no gain"},
        {"--time", TSM_OPTION_SECONDS, &self.seconds, "TIME", "the limit for the whole sweep"},
        {"--seed", TSM_OPTION_INTEGER, &given->seed, "S", "the searches' seed (0)"},
        {"--no-prior", TSM_OPTION_FLAG, &self.no_prior, NULL,
         "learn nothing from other shapes and devices"},
        TSM_OPTIONS_OBJECTIVE(&self.sustained, &self.objective_name),
        {"--cache", TSM_OPTION_TEXT, &given->cache, "cold|warm", "as for tune"},
        {"--timeout", TSM_OPTION_SECONDS, &given->timeout, "TIME", "as for tune"},
        {"--compile-timeout", TSM_OPTION_SECONDS, &given->compile_timeout, "TIME", "as for tune"},
        {"-j|--jobs", TSM_OPTION_COUNT, &self.jobs, "J", "compile processes in all (one a core)"},
        TSM_OPTION_JSON(&self.output.json),
        TSM_OPTIONS_SLURM(&self.slurm, "submit a job array and a merge job"),
        {"--compile-sbatch", TSM_OPTION_LIST, &self.compile_options, "OPTION",
         "the same, for the compile array alone"},
        {"--merge-sbatch", TSM_OPTION_LIST, &self.merge_options, "OPTION",
         "the same, for the merge job alone"},
        {"--target", TSM_OPTION_LIST, &self.targets, "ARCH,...",
         "first compile for these, in a job array with no GPU"},
        {"--compile-tasks", TSM_OPTION_COUNT, &self.compile_tasks, "N",
         "that array's size (as --tasks)"},
        {"-n|--dry-run", TSM_OPTION_FLAG, &self.slurm.dry_run, NULL,
         "list the work, or Slurm's scripts, and do nothing"},
        TSM_OPTION_DB(&self.database),
        {0}};
    tsm_error error;
    tsm_slurm_flags_parse(command, argc, argv, options, &self.slurm, &self.operands);
    const tsm_status status = sweep(&self, options, &error);
    tsm_text_free(&self.output.troubles);
    tsm_sweep_file_free(&self.file);
    tsm_arena_free(&self.arena);
    return status == TSM_OK && self.fell_short ? TSM_EXIT_FAULT : tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_sweep = {
    "sweep", "SWEEP.yaml", "Tune many specs at many shapes, on every GPU or through Slurm", 50,
    run};
