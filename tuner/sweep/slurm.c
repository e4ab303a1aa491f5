#include "tuner/sweep/slurm.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tuner/base/file.h"

/* Files are named after the array, which a requeued task keeps and another submission does not, so
 * a database never has writers on two nodes. A task starts from what the sweep's database holds. */
static const char task_steps[] =
    "task=$folder/$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID\n"
    "if [ -s \"$database\" ] && [ ! -e \"$task.seeded\" ]; then\n"
    "    \"$tilesmith\" merge --output=\"$task.db\" -- \"$database\" || exit\n"
    "    : >\"$task.seeded\"\n"
    "fi\n"
    "\"$tilesmith\" sweep --shard=\"$SLURM_ARRAY_TASK_ID/$tasks\" --db=\"$task.db\" \"$@\" || "
    "exit\n"
    ": >\"$task.done\"\n";

/* It runs however the tasks ended, since their finished trials are worth keeping. */
static const char merge_steps[] =
    "array=$1 status=0 index=0\n"
    "set --\n"
    "while [ \"$index\" -lt \"$tasks\" ]; do\n"
    "    task=$folder/$array-$index\n"
    "    if [ -s \"$task.db\" ]; then set -- \"$@\" \"$task.db\"; fi\n"
    "    if [ ! -e \"$task.done\" ]; then\n"
    "        printf 'task %s did not succeed: see %s\\n' \"$index\" \"$task.log\" >&2\n"
    "        status=1\n"
    "    fi\n"
    "    index=$((index + 1))\n"
    "done\n"
    "\"$tilesmith\" merge --output=\"$database\" -- \"$@\" && exit \"$status\"\n";

static const char compile_steps[] =
    "exec \"$tilesmith\" compile --shard=\"$SLURM_ARRAY_TASK_ID/$tasks\" \"$@\"\n";

static const struct {
    const char *name, *steps, *log;
} stages[TSM_SLURM_STAGES] = {
    [TSM_SLURM_COMPILE] = {"compile", compile_steps, "-%a-compile.log"},
    [TSM_SLURM_SWEEP] = {"sweep", task_steps, "-%a.log"},
    [TSM_SLURM_MERGE] = {"merge", merge_steps, "-merge.log"},
};

static const char *const gpu_variables[] = {"SBATCH_GRES",
                                            "SBATCH_GPUS",
                                            "SBATCH_GPUS_PER_NODE",
                                            "SBATCH_GPUS_PER_TASK",
                                            "SBATCH_GPUS_PER_SOCKET",
                                            "SBATCH_TRES_PER_TASK"};

/* One stage's job. */
typedef struct batch {
    tsm_slurm_stage stage;
    const char *after; /* the number of the job that it waits for, or NULL */
    tsm_text script, path;
    tsm_text words; /* of sbatch's command line, each ending in NUL */
    size_t word_count;
} batch;

void tsm_slurm_folder(const tsm_slurm_request *request, tsm_text *folder) {
    const char *name = request->database ? request->database : "tilesmith-compile";
    tsm_text_format(folder, "%s%s.slurm", *name == '-' ? "./" : "", name);
}

static bool has_stage(const tsm_slurm_request *request, tsm_slurm_stage stage) {
    if (stage == TSM_SLURM_COMPILE) return request->stages[stage].tasks > 0;
    return request->database != NULL;
}

static void add_quoted(tsm_text *text, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:%";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    tsm_text_add(text, quote);
    for (; *word; word++) tsm_text_format(text, *word == '\'' ? "%c\\''" : "%c", *word);
    tsm_text_add(text, quote);
}

static void add_line(tsm_text *script, const char *before, const char *word, const char *after) {
    tsm_text_add(script, before);
    add_quoted(script, word);
    tsm_text_format(script, "%s\n", after);
}

/* Users' text comes after the first command, where sbatch has stopped looking for directives. */
static tsm_status write_script(const tsm_slurm_request *request, tsm_slurm_stage stage,
                               const char *folder, tsm_text *script, tsm_error *error) {
    const bool is_array = stage != TSM_SLURM_MERGE;
    const tsm_slurm_work *work = &request->stages[is_array ? stage : TSM_SLURM_SWEEP];
    char program[PATH_MAX], here[PATH_MAX];
    if (!realpath("/proc/self/exe", program) || !getcwd(here, sizeof here))
        return tsm_fail_errno(error, "cannot find the running program or its working folder");
    tsm_text_format(script, "#!/bin/sh\n#SBATCH --job-name=tilesmith-%s\n", stages[stage].name);
    if (is_array) tsm_text_format(script, "#SBATCH --array=0-%zu\n", work->tasks - 1);
    tsm_text_format(script, "#SBATCH --requeue\n#SBATCH --open-mode=append\ntasks=%zu\n",
                    work->tasks);
    add_line(script, "tilesmith=", program, "");
    if (stage != TSM_SLURM_COMPILE) {
        add_line(script, "database=", request->database, "");
        add_line(script, "folder=", folder, "");
    }
    add_line(script, "cd ", here, " || exit");
    if (is_array) {
        tsm_text_add(script, "set --");
        for (size_t i = 0; i < work->options.count; i++) {
            tsm_text_add(script, " ");
            add_quoted(script, work->options.items[i]);
        }
        add_line(script, " -- ", request->path, "");
    }
    tsm_text_add(script, stages[stage].steps);
    return tsm_text_status(script, error);
}

static void end_word(batch *job, const char *last_part) {
    tsm_text_add_bytes(&job->words, last_part, strlen(last_part) + 1);
    job->word_count++;
}

static bool starts_with(const char *word, const char *start) {
    return !strncmp(word, start, strlen(start));
}

static bool is_array_option(const char *word) {
    return starts_with(word, "--array") || starts_with(word, "-a");
}

/* Such as --gpus-per-node and --mem-per-gpu. */
static bool is_gpu_option(const char *word) {
    if (starts_with(word, "--") && memmem(word, strcspn(word, "="), "gpu", 3)) return true;
    return starts_with(word, "--gres") || starts_with(word, "--tres") || starts_with(word, "-G");
}

static bool value_is_next_word(const char *option) {
    return starts_with(option, "--") ? !strchr(option, '=') : strlen(option) == 2;
}

/* The options that all stages share were written for the sweep's array, so the other stages keep
 * their own size, and compiling takes no GPU. */
static void add_shared_options(const tsm_slurm_request *request, batch *job) {
    const bool follows_sweep = request->database && job->stage != TSM_SLURM_SWEEP;
    const bool takes_no_gpu = follows_sweep && job->stage == TSM_SLURM_COMPILE;
    for (size_t i = 0; i < request->sbatch_options.count; i++) {
        const char *word = request->sbatch_options.items[i];
        if ((follows_sweep && is_array_option(word)) || (takes_no_gpu && is_gpu_option(word)))
            i += value_is_next_word(word);
        else
            end_word(job, word);
    }
}

static void add_own_options(tsm_strings options, batch *job) {
    for (size_t i = 0; i < options.count; i++) {
        if (job->stage == TSM_SLURM_MERGE && is_array_option(options.items[i]))
            i += value_is_next_word(options.items[i]);
        else
            end_word(job, options.items[i]);
    }
}

/* A stage runs however the one before it ended: what was not compiled is compiled when needed. */
static tsm_status prepare(const tsm_slurm_request *request, const char *folder, batch *job,
                          tsm_error *error) {
    const bool is_merge = job->stage == TSM_SLURM_MERGE;
    tsm_text_format(&job->path, "%s/%s-%d.sh", folder, stages[job->stage].name, (int)getpid());
    end_word(job, "sbatch");
    end_word(job, "--parsable");
    tsm_text_add(&job->words, "--output=");
    for (const char *next = folder; *next; next++)
        tsm_text_format(&job->words, *next == '%' ? "%%%c" : "%c", *next);
    tsm_text_format(&job->words, "/%s", is_merge ? job->after : "%A");
    end_word(job, stages[job->stage].log);
    add_shared_options(request, job);
    add_own_options(request->stages[job->stage].sbatch_options, job);
    if (job->after) {
        tsm_text_add(&job->words, "--dependency=afterany:");
        end_word(job, job->after);
    }
    end_word(job, tsm_text_string(&job->path));
    if (is_merge) end_word(job, job->after);
    TSM_TRY(tsm_text_status(&job->path, error));
    TSM_TRY(tsm_text_status(&job->words, error));
    return write_script(request, job->stage, folder, &job->script, error);
}

static void free_batch(batch *job) {
    tsm_text_free(&job->script);
    tsm_text_free(&job->path);
    tsm_text_free(&job->words);
}

tsm_status tsm_slurm_describe(const tsm_slurm_request *request, tsm_text *text, tsm_error *error) {
    tsm_text folder = {0};
    tsm_slurm_folder(request, &folder);
    tsm_status status = tsm_text_status(&folder, error);
    const char *after = NULL;
    for (tsm_slurm_stage stage = 0; status == TSM_OK && stage < TSM_SLURM_STAGES; stage++) {
        if (!has_stage(request, stage)) continue;
        batch job = {stage, after};
        status = prepare(request, folder.data, &job, error);
        tsm_text_add(text, after ? "\n#" : "#");
        after = stage == TSM_SLURM_COMPILE ? "COMPILE" : "ARRAY";
        const char *word = job.words.data;
        for (size_t i = 0; status == TSM_OK && i < job.word_count; i++, word += strlen(word) + 1) {
            tsm_text_add(text, " ");
            add_quoted(text, word);
        }
        tsm_text_format(text, "\n%s", tsm_text_string(&job.script));
        free_batch(&job);
    }
    tsm_text_free(&folder);
    return status;
}

static bool sets_gpu_variable(const char *setting) {
    for (size_t i = 0; i < TSM_COUNT(gpu_variables); i++)
        if (starts_with(setting, gpu_variables[i]) && setting[strlen(gpu_variables[i])] == '=')
            return true;
    return false;
}

/* Free the list, but not its strings. NULL when memory runs out. */
static char **environment_for(const batch *job) {
    size_t count = 0, kept = 0;
    while (environ[count]) count++;
    char **settings = calloc(count + 1, sizeof *settings);
    for (size_t i = 0; settings && i < count; i++)
        if (job->stage != TSM_SLURM_COMPILE || !sets_gpu_variable(environ[i]))
            settings[kept++] = environ[i];
    return settings;
}

/* Returns 0 or an errno. */
static int spawn(const batch *job, int output, pid_t *pid) {
    char **arguments = calloc(job->word_count + 1, sizeof *arguments), *word = job->words.data;
    char **settings = environment_for(job);
    posix_spawn_file_actions_t actions;
    int code = arguments && settings ? posix_spawn_file_actions_init(&actions) : ENOMEM;
    if (!code) {
        for (size_t i = 0; i < job->word_count; i++, word += strlen(word) + 1) arguments[i] = word;
        code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        if (!code) code = posix_spawnp(pid, job->words.data, &actions, NULL, arguments, settings);
        posix_spawn_file_actions_destroy(&actions);
    }
    free(arguments);
    free(settings);
    return code;
}

/* The answer is "NUMBER" or "NUMBER;CLUSTER", but a site's wrapper may put words or lines first. */
static long long read_number(FILE *answer) {
    long long number = 0;
    for (char line[512]; fgets(line, sizeof line, answer);) {
        char *end;
        const long long found = strtoll(line + strcspn(line, "0123456789"), &end, 10);
        if (found && strchr(";\n", *end)) number = found;
    }
    return number;
}

static tsm_status call_sbatch(const batch *job, long long *number, bool *failed, tsm_error *error) {
    int ends[2], outcome = 0;
    pid_t pid = 0;
    if (pipe2(ends, O_CLOEXEC)) return tsm_fail_errno(error, "cannot run sbatch");
    const int code = spawn(job, ends[1], &pid);
    close(ends[1]);
    FILE *answer = fdopen(ends[0], "r");
    if (answer) *number = read_number(answer);
    answer ? fclose(answer) : close(ends[0]);
    errno = code;
    if (code == ENOENT)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "Slurm's sbatch is not on the PATH");
    if (code || waitpid(pid, &outcome, 0) < 0) return tsm_fail_errno(error, "cannot run sbatch");
    *failed |= outcome != 0;
    return *number ? TSM_OK : tsm_fail(error, TSM_ERROR_REFUSED, "sbatch did not take the job");
}

static tsm_status submit(const tsm_slurm_request *request, const char *folder, batch *job,
                         tsm_slurm_jobs *jobs, tsm_error *error) {
    TSM_TRY(prepare(request, folder, job, error));
    TSM_TRY(tsm_file_write(job->path.data, job->script.data, job->script.length, error));
    return call_sbatch(job, &jobs->numbers[job->stage], &jobs->failed, error);
}

tsm_status tsm_slurm_submit(const tsm_slurm_request *request, tsm_slurm_jobs *jobs,
                            tsm_error *error) {
    tsm_text folder = {0};
    char last[32] = "";
    *jobs = (tsm_slurm_jobs){0};
    tsm_slurm_folder(request, &folder);
    tsm_status status = tsm_text_status(&folder, error);
    if (status == TSM_OK) status = tsm_folder_create(folder.data, 0777, error);
    for (tsm_slurm_stage stage = 0; status == TSM_OK && stage < TSM_SLURM_STAGES; stage++) {
        if (!has_stage(request, stage)) continue;
        batch job = {stage, *last ? last : NULL};
        status = submit(request, folder.data, &job, jobs, error);
        free_batch(&job);
        if (status == TSM_OK) snprintf(last, sizeof last, "%lld", jobs->numbers[stage]);
    }
    if (status != TSM_OK && jobs->numbers[TSM_SLURM_SWEEP])
        tsm_error_prefix(error, "array %s runs, but you must merge %s/%s-*.db yourself: ", last,
                         folder.data, last);
    else if (status != TSM_OK && *last)
        tsm_error_prefix(error, "array %s compiles, but no sweep follows it: ", last);
    tsm_text_free(&folder);
    return status;
}

bool tsm_slurm_asks_for_gpu(const tsm_slurm_request *request) {
    for (char **setting = environ; *setting; setting++)
        if (sets_gpu_variable(*setting)) return true;
    for (size_t i = 0; i < request->sbatch_options.count; i++) {
        const char *word = request->sbatch_options.items[i];
        if (is_gpu_option(word) || starts_with(word, "--exclusive")) return true;
    }
    return getenv("SBATCH_EXCLUSIVE") != NULL;
}
