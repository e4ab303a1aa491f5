#include "tools/cli/slurm_options.h"

#include <string.h>

#include "tuner/base/json.h"
#include "tuner/base/number.h"

void tsm_slurm_flags_parse(const tsm_command *command, int argc, char **argv,
                           const tsm_option *options, tsm_slurm_flags *flags, tsm_words *operands) {
    char tasks_option[] = "--tasks";
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        int64_t number;
        if (!strncmp(argv[i], "--slurm=", strlen("--slurm=")))
            memcpy(argv[i], tasks_option, strlen(tasks_option));
        else if (!strcmp(argv[i], "--slurm") && i + 1 < argc &&
                 tsm_parse_integer(argv[i + 1], &number))
            argv[i] = tasks_option;
        else
            continue;
        flags->wanted = true;
    }
    tsm_cli_parse(command, argc, argv, options, 1, TSM_COUNT(operands->items), operands);
}

tsm_status tsm_slurm_flags_check(tsm_slurm_flags *flags, const tsm_words *operands,
                                 tsm_error *error) {
    tsm_words *sbatch = &flags->sbatch_options;
    if (operands->count > 1 && (!flags->wanted || *operands->items[1] != '-'))
        return tsm_fail(error, TSM_ERROR_INPUT, "unexpected '%s'", operands->items[1]);
    if (!flags->wanted && (flags->tasks || sbatch->count))
        return tsm_fail(error, TSM_ERROR_INPUT, "--tasks and sbatch's options need --slurm");
    if (flags->wanted && flags->shard)
        return tsm_fail(error, TSM_ERROR_INPUT, "--slurm sets --shard by itself");
    for (size_t i = 1; i < operands->count && sbatch->count < TSM_COUNT(sbatch->items); i++)
        sbatch->items[sbatch->count++] = operands->items[i];
    if (!flags->tasks) flags->tasks = TSM_SLURM_DEFAULT_TASKS;
    return TSM_OK;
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

static bool is_named(const tsm_option *option, const char *const *names) {
    for (; *names; names++)
        if (!strcmp(strstr(option->name, "--"), *names)) return true;
    return false;
}

tsm_status tsm_options_pass_on(const tsm_option *options, const char *const *names,
                               tsm_arena *arena, tsm_words *words, tsm_error *error) {
    for (; options->name; options++) {
        if (!is_named(options, names)) continue;
        tsm_text word = {0};
        spell(options, &word);
        const char *kept = word.failed ? NULL : tsm_arena_copy(arena, tsm_text_string(&word));
        tsm_text_free(&word);
        if (!kept) return tsm_fail_memory(error);
        if (*kept) words->items[words->count++] = kept;
    }
    return TSM_OK;
}

tsm_status tsm_options_pass_each(const char *name, const tsm_words *values, tsm_words *words,
                                 tsm_error *error) {
    if (words->count + 2 * values->count > TSM_COUNT(words->items))
        return tsm_fail(error, TSM_ERROR_INPUT, "%s is given too often; use a sweep file", name);
    for (size_t i = 0; i < values->count; i++) {
        words->items[words->count++] = name;
        words->items[words->count++] = values->items[i];
    }
    return TSM_OK;
}

static void add_json(const tsm_slurm_request *request, const long long *numbers, const char *folder,
                     tsm_text *json) {
    const tsm_slurm_stage array = request->database ? TSM_SLURM_SWEEP : TSM_SLURM_COMPILE;
    tsm_json_open(json, NULL, '{');
    if (numbers[TSM_SLURM_COMPILE])
        tsm_json_integer(json, "compile_job", numbers[TSM_SLURM_COMPILE]);
    tsm_json_integer(json, "array_job", numbers[array]);
    if (request->database) tsm_json_integer(json, "merge_job", numbers[TSM_SLURM_MERGE]);
    tsm_json_integer(json, "tasks", (int64_t)request->stages[array].tasks);
    if (request->database) tsm_json_string(json, "database", request->database);
    tsm_json_string(json, "folder", folder);
    tsm_json_close(json, '}');
}

static void add_sentences(const tsm_slurm_request *request, const long long *numbers,
                          const char *folder, tsm_text *text) {
    if (numbers[TSM_SLURM_COMPILE])
        tsm_text_format(text, "Submitted job %lld, an array of %zu that compiles.\n",
                        numbers[TSM_SLURM_COMPILE], request->stages[TSM_SLURM_COMPILE].tasks);
    if (request->database)
        tsm_text_format(
            text, "Submitted job %lld, an array of %zu, and job %lld, which merges it into %s.\n",
            numbers[TSM_SLURM_SWEEP], request->stages[TSM_SLURM_SWEEP].tasks,
            numbers[TSM_SLURM_MERGE], request->database);
    tsm_text_format(text, "The tasks' logs%s are in %s.", request->database ? " and databases" : "",
                    folder);
}

tsm_status tsm_slurm_run(const tsm_slurm_request *request, bool dry_run, bool json,
                         tsm_error *error) {
    for (size_t i = 0; i < TSM_SLURM_STAGES; i++)
        if (request->stages[i].tasks > TSM_SLURM_MAX_TASKS)
            return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d tasks",
                            TSM_SLURM_MAX_TASKS);
    tsm_text text = {0}, folder = {0};
    tsm_slurm_jobs jobs = {0};
    tsm_status status;
    if (dry_run) {
        status = tsm_slurm_describe(request, &text, error);
    } else {
        status = tsm_slurm_submit(request, &jobs, error);
        tsm_slurm_folder(request, &folder);
        (json ? add_json : add_sentences)(request, jobs.numbers, tsm_text_string(&folder), &text);
    }
    if (status == TSM_OK) status = tsm_cli_print(&text, error);
    tsm_text_free(&text);
    tsm_text_free(&folder);
    if (status != TSM_OK || !jobs.failed) return status;
    return tsm_fail(error, TSM_ERROR_REFUSED, "a job failed; its log says why");
}
