#include "tuner/driver/cpu/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tuner/base/file.h"

enum { STREAMS = 3, LARGEST_OUTPUT = 1 << 30 };

static tsm_status fail_machine(tsm_error *error, const char *action, int code) {
    char reason[128];
    return tsm_fail(error, code == ENOMEM ? TSM_ERROR_MEMORY : TSM_ERROR_IO, "cannot %s: %s",
                    action, strerror_r(code, reason, sizeof reason));
}

tsm_status tsm_cpu_file_create(tsm_cpu_file *file, const void *bytes, size_t size,
                               tsm_error *error) {
    const int created = memfd_create("tilesmith", MFD_CLOEXEC);
    /* The copy is inherited, and cannot take the place of a closed standard stream. */
    const int descriptor = created < 0 ? -1 : fcntl(created, F_DUPFD, STREAMS);
    const int code = errno;
    if (created >= 0) close(created);
    if (descriptor < 0) return fail_machine(error, "create a file in memory", code);
    file->descriptor = descriptor;
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
    return tsm_cpu_file_append(file, bytes, size, error);
}

tsm_status tsm_cpu_file_append(const tsm_cpu_file *file, const void *bytes, size_t size,
                               tsm_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(file->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail_machine(error, "write a file in memory", errno);
        if (written > 0) done += (size_t)written;
    }
    return TSM_OK;
}

tsm_status tsm_cpu_file_read(const tsm_cpu_file *file, tsm_text *contents, tsm_error *error) {
    const tsm_status status = tsm_file_read(file->path, LARGEST_OUTPUT, contents, error);
    return status == TSM_ERROR_INPUT ? TSM_ERROR_IO : status;
}

void tsm_cpu_file_close(tsm_cpu_file *file) {
    if (file->descriptor) close(file->descriptor);
    file->descriptor = 0;
}

void tsm_cpu_command_add(tsm_text *command, const char *word) {
    tsm_text_add_bytes(command, word, strlen(word) + 1);
}

void tsm_cpu_command_add_words(tsm_text *command, const char *spaced_words) {
    for (const char *next = spaced_words; *(next += strspn(next, " \t"));) {
        const size_t length = strcspn(next, " \t");
        tsm_text_add_bytes(command, next, length);
        tsm_cpu_command_add(command, "");
        next += length;
    }
}

/* The caller frees the list, which points into `words`. */
static char **list_of(const tsm_text *words) {
    char **list = words->failed ? NULL : calloc(words->length + 1, sizeof *list);
    for (size_t at = 0, count = 0; list && at < words->length; at += strlen(words->data + at) + 1)
        list[count++] = words->data + at;
    return list;
}

/* Returns an errno. The child leads a new process group, and speaks English. */
static int spawn(const tsm_text *command, const tsm_cpu_file *streams, pid_t *child) {
    tsm_text variables = {0};
    tsm_cpu_command_add(&variables, "LC_ALL=C");
    for (char **next = environ; *next; next++)
        if (strncmp(*next, "LC_ALL=", 7) != 0) tsm_cpu_command_add(&variables, *next);
    char **words = list_of(command), **environment = list_of(&variables);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int code = words && words[0] && environment ? 0 : ENOMEM;
    for (int i = 0; i < STREAMS && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor, i);
    if (!code) code = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    if (!code) code = posix_spawnp(child, words[0], &actions, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(words);
    free(environment);
    tsm_text_free(&variables);
    return code;
}

/* A parent-death signal would reach a compiler's driver, but not the passes that it starts. So they
 * all inherit the reading end of a pipe that only this process can write to, set so that the
 * kernel sends their group SIGKILL when the writing end closes. */
static tsm_status run_on_lifeline(const tsm_text *command, const tsm_cpu_file *streams, int *ending,
                                  tsm_error *error) {
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0) return fail_machine(error, "create a pipe", errno);
    fcntl(lifeline[0], F_SETFD, 0);
    fcntl(lifeline[0], F_SETSIG, SIGKILL);
    fcntl(lifeline[0], F_SETFL, O_ASYNC);
    pid_t child = 0;
    int code = spawn(command, streams, &child);
    if (!code) fcntl(lifeline[0], F_SETOWN, -child);
    while (!code && waitpid(child, ending, 0) < 0) code = errno == EINTR ? 0 : errno;
    close(lifeline[0]);
    close(lifeline[1]);
    if (code == ENOENT || code == EACCES || code == ENOEXEC || code == ENOTDIR)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "cannot run %s", command->data);
    return code ? fail_machine(error, "run the C++ compiler", code) : TSM_OK;
}

tsm_status tsm_cpu_command_run(const tsm_text *command, const char *input, tsm_text *output,
                               tsm_text *log, bool *succeeded, tsm_error *error) {
    tsm_cpu_file streams[STREAMS] = {0};
    int ending = 0;
    tsm_status status = TSM_OK;
    for (int i = 0; i < STREAMS && !status; i++)
        status = tsm_cpu_file_create(&streams[i], input, i ? 0 : strlen(input), error);
    if (!status) lseek(streams[0].descriptor, 0, SEEK_SET);
    if (!status) status = run_on_lifeline(command, streams, &ending, error);
    if (!status && WIFSIGNALED(ending))
        status = tsm_fail(error, TSM_ERROR_IO, "%s was ended by signal %d", command->data,
                          WTERMSIG(ending));
    if (!status) status = tsm_cpu_file_read(&streams[1], output, error);
    if (!status) status = tsm_cpu_file_read(&streams[2], log, error);
    for (int i = 0; i < STREAMS; i++) tsm_cpu_file_close(&streams[i]);
    *succeeded = !status && WEXITSTATUS(ending) == 0;
    return status;
}
