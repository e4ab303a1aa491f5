/* tilesmith sweep: tunes many specs at many shapes, here or through Slurm. */
#include <stdio.h>
#include <string.h>

#include "db/db.h"
#include "tools/cli/cli.h"
#include "tools/cli/sweep_output.h"
#include "tuner/base/clock.h"
#include "tuner/base/json.h"
#include "tuner/base/number.h"
#include "tuner/sweep/slurm.h"

enum { DEFAULT_TASKS = 4 };

typedef struct sweeping {
    tsm_words operands, device_names, sbatch_options, merge_options;
    tsm_sweep_settings overrides;
    const char *database, *shard;
    int64_t jobs, tasks;
    double seconds;
    bool no_prior, dry_run, slurm;

    double start;
    tsm_arena arena;
    tsm_sweep_file file;
    tsm_sweep_output output;
    bool fell_short;
} sweeping;

static tsm_strings strings_of(const tsm_words *words) {
    return (tsm_strings){words->items, words->count};
}

static tsm_strings device_names(const sweeping *self) {
    return self->device_names.count ? strings_of(&self->device_names) : self->file.devices;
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
                                 .no_prior = self->no_prior,
                                 .interrupt = tsm_cli_catch_interrupts()};
    tsm_sweep_output_attach(&self->output, &options);
    const tsm_status status =
        (self->dry_run ? tsm_sweep_preview : tsm_sweep_run)(&self->file, &options, &totals, error);
    if (status == TSM_ERROR_INPUT) return status;
    self->fell_short = !tsm_sweep_output_finish(&self->output, &totals, self->dry_run);
    if (status == TSM_ERROR_IO)
        tsm_error_set(error, status, "%s; once that is mended, the same command resumes",
                      error->message);
    if (status != TSM_OK || self->dry_run ||
        totals.tuned + totals.skipped + totals.failed == totals.problems)
        return status;
    return tsm_fail(error, TSM_ERROR_INTERRUPTED, "the time is up; the same command resumes");
}

/* Appends the option as it would be typed, unless it was not given. */
static void spell(const tsm_option *option, tsm_text *word) {
    const char *name = strstr(option->name, "--");
    const void *value = option->target;
    const tsm_words *list = value;
    switch (option->kind) {
    case TSM_OPTION_FLAG:
        if (*(const bool *)value) tsm_text_add(word, name);
        break;
    case TSM_OPTION_TEXT:
        if (*(const char *const *)value)
            tsm_text_format(word, "%s=%s", name, *(const char *const *)value);
        break;
    case TSM_OPTION_LIST:
        for (size_t i = 0; i < list->count; i++)
            tsm_text_format(word, "%s%s%s", i ? "" : name, i ? "," : "=", list->items[i]);
        break;
    case TSM_OPTION_COUNT:
    case TSM_OPTION_INTEGER:
        if (*(const int64_t *)value >= (option->kind == TSM_OPTION_COUNT))
            tsm_text_format(word, "%s=%lld", name, (long long)*(const int64_t *)value);
        break;
    default:
        if (*(const double *)value > 0)
            tsm_text_format(word, "%s=%.6f", name, *(const double *)value);
    }
}

/* The tasks get the options that stand before --shard in the table. */
static tsm_status pass_on(sweeping *self, const tsm_option *options, tsm_words *words,
                          tsm_error *error) {
    for (; options->target != &self->shard; options++) {
        tsm_text word = {0};
        spell(options, &word);
        const char *kept =
            word.failed ? NULL : tsm_arena_copy(&self->arena, tsm_text_string(&word));
        tsm_text_free(&word);
        if (!kept) return tsm_fail_memory(error);
        if (*kept) words->items[words->count++] = kept;
    }
    return TSM_OK;
}

static void add_jobs(const sweeping *self, const tsm_slurm_request *request,
                     const tsm_slurm_jobs *jobs, tsm_text *text) {
    tsm_text folder = {0};
    tsm_slurm_folder(request, &folder);
    if (self->output.json) {
        tsm_json_open(text, NULL, '{');
        tsm_json_integer(text, "array_job", jobs->array);
        tsm_json_integer(text, "merge_job", jobs->merge);
        tsm_json_integer(text, "tasks", (int64_t)request->tasks);
        tsm_json_string(text, "database", request->database);
        tsm_json_string(text, "folder", tsm_text_string(&folder));
        tsm_json_close(text, '}');
    } else {
        tsm_text_format(text,
                        "Submitted job %lld, an array of %zu, and job %lld, which merges it into "
                        "%s.\nThe tasks' logs and databases are in %s.",
                        jobs->array, request->tasks, jobs->merge, request->database,
                        tsm_text_string(&folder));
    }
    tsm_text_free(&folder);
}

/* What would fail in every task is better found before the queue is waited for. */
static tsm_status check_for_slurm(const sweeping *self, const tsm_slurm_request *request,
                                  tsm_error *error) {
    const tsm_strings devices = device_names(self);
    if (self->shard) return tsm_fail(error, TSM_ERROR_INPUT, "--slurm sets --shard by itself");
    if (request->tasks > TSM_SLURM_MAX_TASKS)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d tasks",
                        TSM_SLURM_MAX_TASKS);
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
    tsm_words passed = {0}, *sbatch = &self->sbatch_options;
    for (size_t i = 1; i < self->operands.count && sbatch->count < TSM_COUNT(sbatch->items); i++)
        sbatch->items[sbatch->count++] = self->operands.items[i];
    TSM_TRY(pass_on(self, options, &passed, error));
    const tsm_slurm_request request = {.sweep_path = self->file.path,
                                       .database = tsm_cli_database(self->database),
                                       .tasks = self->tasks ? (size_t)self->tasks : DEFAULT_TASKS,
                                       .sweep_options = strings_of(&passed),
                                       .sbatch_options = strings_of(sbatch),
                                       .merge_options = strings_of(&self->merge_options)};
    TSM_TRY(check_for_slurm(self, &request, error));
    tsm_text text = {0};
    tsm_slurm_jobs jobs = {0};
    tsm_status status = self->dry_run ? tsm_slurm_describe(&request, &text, error)
                                      : tsm_slurm_submit(&request, &jobs, error);
    if (!self->dry_run) add_jobs(self, &request, &jobs, &text);
    if (status == TSM_OK) status = tsm_cli_print(&text, error);
    tsm_text_free(&text);
    self->fell_short = self->output.broken_specs;
    if (status != TSM_OK || !jobs.failed) return status;
    return tsm_fail(error, TSM_ERROR_REFUSED, "a job failed; its log says why");
}

static tsm_status sweep(sweeping *self, const tsm_option *options, tsm_error *error) {
    tsm_shard shard = {0};
    const char *cache = self->overrides.cache;
    if (cache && strcmp(cache, "cold") != 0 && strcmp(cache, "warm") != 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "--cache takes cold or warm, not '%s'", cache);
    if (self->operands.count > 1 && (!self->slurm || *self->operands.items[1] != '-'))
        return tsm_fail(error, TSM_ERROR_INPUT, "unexpected '%s'", self->operands.items[1]);
    if (!self->slurm && (self->tasks || self->sbatch_options.count || self->merge_options.count))
        return tsm_fail(error, TSM_ERROR_INPUT, "--tasks and sbatch's options need --slurm");
    if (self->shard) TSM_TRY(tsm_shard_parse(self->shard, &shard, error));
    TSM_TRY(tsm_sweep_load(self->operands.items[0], &self->overrides, &self->file, error));
    TSM_TRY(tsm_sweep_output_broken(&self->output, &self->file, error));
    return self->slurm ? sweep_on_slurm(self, options, error) : sweep_here(self, shard, error);
}

/* "--slurm 8" and "--slurm=8" are short for "--slurm --tasks 8". */
static void expand_slurm(sweeping *self, int argc, char **argv, char *tasks_option) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        int64_t number;
        if (!strncmp(argv[i], "--slurm=", strlen("--slurm=")))
            memcpy(argv[i], tasks_option, strlen(tasks_option));
        else if (!strcmp(argv[i], "--slurm") && i + 1 < argc &&
                 tsm_parse_integer(argv[i + 1], &number))
            argv[i] = tasks_option;
        else
            continue;
        self->slurm = true;
    }
}

static int run(const tsm_command *command, int argc, char **argv) {
    sweeping self = {.overrides.seed = -1, .start = tsm_now()};
    tsm_sweep_settings *given = &self.overrides;
    const tsm_option options[] = {
        {"--device", TSM_OPTION_LIST, &self.device_names, "DEVICE,...",
         "cuda:N, hip:N, cuda, hip, cpu or cpu:64 (every GPU)"},
        {"--strategy", TSM_OPTION_TEXT, &given->strategy, "NAME", "bayes, grid or random"},
        {"--budget", TSM_OPTION_COUNT, &given->budget, "N",
         "trials for each shape, stored ones included"},
        {"--patience", TSM_OPTION_COUNT, &given->patience, "N",
         "end a shape with a tuned neighbour after N trials with no gain"},
        {"--time", TSM_OPTION_SECONDS, &self.seconds, "TIME", "the limit for the whole sweep"},
        {"--seed", TSM_OPTION_INTEGER, &given->seed, "S", "the searches' seed (0)"},
        {"--no-prior", TSM_OPTION_FLAG, &self.no_prior, NULL,
         "learn nothing from other shapes and devices"},
        {"--cache", TSM_OPTION_TEXT, &given->cache, "cold|warm", "as for tune"},
        {"--timeout", TSM_OPTION_SECONDS, &given->timeout, "TIME", "as for tune"},
        {"--compile-timeout", TSM_OPTION_SECONDS, &given->compile_timeout, "TIME", "as for tune"},
        {"-j|--jobs", TSM_OPTION_COUNT, &self.jobs, "J", "compile processes in all (one a core)"},
        TSM_OPTION_JSON(&self.output.json),
        {"--shard", TSM_OPTION_TEXT, &self.shard, "I/N",
         "do one part of N; I is from 0 to N - 1, or from 1 to N"},
        {"--slurm", TSM_OPTION_FLAG, &self.slurm, NULL, "submit a job array and a merge job"},
        {"--shards|--tasks", TSM_OPTION_COUNT, &self.tasks, "N", "the array's size (4)"},
        {"--sbatch", TSM_OPTION_LIST, &self.sbatch_options, "OPTION",
         "for sbatch, as is everything after --; may be repeated"},
        {"--merge-sbatch", TSM_OPTION_LIST, &self.merge_options, "OPTION",
         "the same, for the merge job alone"},
        {"-n|--dry-run", TSM_OPTION_FLAG, &self.dry_run, NULL,
         "list the work, or Slurm's scripts, and do nothing"},
        TSM_OPTION_DB(&self.database),
        {0}};
    char tasks_option[] = "--tasks";
    tsm_error error;
    expand_slurm(&self, argc, argv, tasks_option);
    tsm_cli_parse(command, argc, argv, options, 1, TSM_COUNT(self.operands.items), &self.operands);
    const tsm_status status = sweep(&self, options, &error);
    tsm_text_free(&self.output.troubles);
    tsm_sweep_file_free(&self.file);
    tsm_arena_free(&self.arena);
    return status == TSM_OK && self.fell_short ? TSM_EXIT_FAULT : tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_sweep = {
    "sweep", "SWEEP.yaml", "Tune many specs at many shapes, on every GPU or through Slurm", 50,
    run};
