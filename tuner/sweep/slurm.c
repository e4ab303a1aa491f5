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

/* One of the two jobs. */
typedef struct batch {
    tsm_text script, path;
    tsm_text words; /* of sbatch's command line, each ending in NUL */
    size_t word_count;
} batch;

void tsm_slurm_folder(const tsm_slurm_request *request, tsm_text *folder) {
    tsm_text_format(folder, "%s%s.slurm", *request->database == '-' ? "./" : "", request->database);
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
static tsm_status write_script(const tsm_slurm_request *request, bool is_merge, const char *folder,
                               tsm_text *script, tsm_error *error) {
    char program[PATH_MAX], here[PATH_MAX];
    if (!realpath("/proc/self/exe", program) || !getcwd(here, sizeof here))
        return tsm_fail_errno(error, "cannot find the running program or its working folder");
    tsm_text_format(script, "#!/bin/sh\n#SBATCH --job-name=tilesmith-%s\n",
                    is_merge ? "merge" : "sweep");
    if (!is_merge) tsm_text_format(script, "#SBATCH --array=0-%zu\n", request->tasks - 1);
    tsm_text_format(script, "#SBATCH --requeue\n#SBATCH --open-mode=append\ntasks=%zu\n",
                    request->tasks);
    add_line(script, "tilesmith=", program, "");
    add_line(script, "database=", request->database, "");
    add_line(script, "folder=", folder, "");
    add_line(script, "cd ", here, " || exit");
    if (!is_merge) {
        tsm_text_add(script, "set --");
        for (size_t i = 0; i < request->sweep_options.count; i++) {
            tsm_text_add(script, " ");
            add_quoted(script, request->sweep_options.items[i]);
        }
        add_line(script, " -- ", request->sweep_path, "");
    }
    tsm_text_add(script, is_merge ? merge_steps : task_steps);
    return tsm_text_status(script, error);
}

static void end_word(batch *job, const char *last_part) {
    tsm_text_add_bytes(&job->words, last_part, strlen(last_part) + 1);
    job->word_count++;
}

/* The merge job is one job, whatever was said of the array. */
static void add_options(batch *job, tsm_strings options, bool is_merge) {
    for (size_t i = 0; i < options.count; i++) {
        const char *word = options.items[i];
        if (is_merge && (!strcmp(word, "--array") || !strcmp(word, "-a")))
            i++;
        else if (!is_merge || (strncmp(word, "--array=", 8) != 0 && strncmp(word, "-a", 2) != 0))
            end_word(job, word);
    }
}

/* `array` is NULL for the array itself, and its number for the merge job. */
static tsm_status prepare(const tsm_slurm_request *request, const char *folder, const char *array,
                          batch *job, tsm_error *error) {
    tsm_text_format(&job->path, "%s/%s-%d.sh", folder, array ? "merge" : "task", (int)getpid());
    end_word(job, "sbatch");
    end_word(job, "--parsable");
    tsm_text_add(&job->words, "--output=");
    for (const char *next = folder; *next; next++)
        tsm_text_format(&job->words, *next == '%' ? "%%%c" : "%c", *next);
    tsm_text_format(&job->words, "/%s", array ? array : "%A");
    end_word(job, array ? "-merge.log" : "-%a.log");
    add_options(job, request->sbatch_options, array);
    if (array) {
        add_options(job, request->merge_options, true);
        tsm_text_add(&job->words, "--dependency=afterany:");
        end_word(job, array);
    }
    end_word(job, tsm_text_string(&job->path));
    if (array) end_word(job, array);
    TSM_TRY(tsm_text_status(&job->path, error));
    TSM_TRY(tsm_text_status(&job->words, error));
    return write_script(request, array, folder, &job->script, error);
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
    for (int is_merge = 0; status == TSM_OK && is_merge < 2; is_merge++) {
        batch job = {0};
        status = prepare(request, folder.data, is_merge ? "ARRAY" : NULL, &job, error);
        tsm_text_add(text, is_merge ? "\n#" : "#");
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

/* Returns 0 or an errno. */
static int spawn(const batch *job, int output, pid_t *pid) {
    char **arguments = calloc(job->word_count + 1, sizeof *arguments), *word = job->words.data;
    posix_spawn_file_actions_t actions;
    int code = arguments ? posix_spawn_file_actions_init(&actions) : ENOMEM;
    if (!code) {
        for (size_t i = 0; i < job->word_count; i++, word += strlen(word) + 1) arguments[i] = word;
        code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        if (!code) code = posix_spawnp(pid, job->words.data, &actions, NULL, arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    free(arguments);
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

static tsm_status submit(const tsm_slurm_request *request, const char *folder, const char *array,
                         long long *number, bool *failed, tsm_error *error) {
    batch job = {0};
    tsm_status status = prepare(request, folder, array, &job, error);
    if (status == TSM_OK)
        status = tsm_file_write(job.path.data, job.script.data, job.script.length, error);
    if (status == TSM_OK) status = call_sbatch(&job, number, failed, error);
    free_batch(&job);
    return status;
}

tsm_status tsm_slurm_submit(const tsm_slurm_request *request, tsm_slurm_jobs *jobs,
                            tsm_error *error) {
    tsm_text folder = {0};
    char array[32];
    *jobs = (tsm_slurm_jobs){0};
    tsm_slurm_folder(request, &folder);
    tsm_status status = tsm_text_status(&folder, error);
    if (status == TSM_OK) status = tsm_folder_create(folder.data, 0777, error);
    if (status == TSM_OK)
        status = submit(request, folder.data, NULL, &jobs->array, &jobs->failed, error);
    snprintf(array, sizeof array, "%lld", jobs->array);
    if (status == TSM_OK)
        status = submit(request, folder.data, array, &jobs->merge, &jobs->failed, error);
    if (status != TSM_OK && jobs->array)
        tsm_error_prefix(error, "array %s runs, but you must merge %s/%s-*.db yourself: ", array,
                         folder.data, array);
    tsm_text_free(&folder);
    return status;
}

bool tsm_slurm_asks_for_gpu(const tsm_slurm_request *request) {
    static const char *const starts[] = {"--gres", "--gpus", "-G", "--exclusive", "--tres"};
    static const char *const variables[] = {"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE",
                                            "SBATCH_GPUS_PER_TASK", "SBATCH_EXCLUSIVE"};
    for (size_t i = 0; i < TSM_COUNT(variables); i++)
        if (getenv(variables[i])) return true;
    for (size_t i = 0; i < request->sbatch_options.count; i++)
        for (size_t j = 0; j < TSM_COUNT(starts); j++)
            if (!strncmp(request->sbatch_options.items[i], starts[j], strlen(starts[j])))
                return true;
    return false;
}
