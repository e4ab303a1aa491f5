#include "tuner/capture/watch.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/capture/record.h"

#define LIBRARY "libtilesmith_capture.so"

/* It lies beside the program, or where it is installed. */
static tsm_status find_library(char found[PATH_MAX], tsm_error *error) {
    static const char *const places[] = {LIBRARY, TSM_CAPTURE_LIBRARY_FOLDER "/" LIBRARY};
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return tsm_fail_errno(error, "cannot find the running program");
    for (size_t i = 0; i < TSM_COUNT(places); i++) {
        tsm_text place = {0};
        tsm_path_beside(&place, program, places[i]);
        const bool exists = realpath(tsm_text_string(&place), found) != NULL;
        tsm_text_free(&place);
        if (exists) return TSM_OK;
    }
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE, LIBRARY " is not installed with %s", program);
}

static tsm_status make_folder(const char *parent, tsm_text *folder, tsm_error *error) {
    char absolute[PATH_MAX];
    if (!parent) return tsm_temporary_folder_create(folder, error);
    TSM_TRY(tsm_folder_create(parent, 0777, error));
    if (!realpath(parent, absolute)) return tsm_fail_errno(error, "cannot find %s", parent);
    tsm_text_format(folder, "%s/.tilesmith-capture-XXXXXX", absolute);
    TSM_TRY(tsm_text_status(folder, error));
    if (mkdtemp(folder->data)) return TSM_OK;
    tsm_text_truncate(folder, 0);
    return tsm_fail_errno(error, "cannot make a folder in %s", parent);
}

static tsm_status write_settings(const tsm_watch_options *options, const char *folder,
                                 tsm_error *error) {
    tsm_capture_settings settings = {options->max_bytes, options->launch};
    size_t used = 0;
    for (size_t i = 0; i < options->kernel_count; i++) {
        const size_t size = strlen(options->kernels[i]) + 1;
        if (size == 1) return tsm_fail(error, TSM_ERROR_INPUT, "a kernel's name is empty");
        if (used + size >= sizeof settings.kernels)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "the kernels' names are past the limit of %zu bytes",
                            sizeof settings.kernels);
        memcpy(settings.kernels + used, options->kernels[i], size);
        used += size;
    }
    tsm_text path = {0};
    tsm_text_format(&path, "%s/settings", folder);
    const tsm_status status =
        tsm_file_write(tsm_text_string(&path), &settings, sizeof settings, error);
    tsm_text_free(&path);
    return status;
}

/* LD_PRELOAD has no way to write a space or a colon, but the loader's path can hold a space. */
static tsm_status set_environment(const char *folder, tsm_error *error) {
    char library[PATH_MAX];
    TSM_TRY(find_library(library, error));
    bool failed =
        setenv(TSM_CAPTURE_VARIABLE, folder, 1) || setenv("CUDA_INJECTION64_PATH", library, 1);
    const char *const names[] = {"LD_PRELOAD", "LD_LIBRARY_PATH"};
    const char *values[] = {library, NULL};
    if (strchr(library, ' ')) {
        *strrchr(library, '/') = '\0';
        values[0] = LIBRARY;
        values[1] = library;
    }
    for (size_t i = 0; i < TSM_COUNT(names) && values[i]; i++) {
        const char *before = getenv(names[i]);
        tsm_text list = {0};
        if (before && *before) tsm_text_format(&list, "%s:", before);
        tsm_text_add(&list, values[i]);
        failed |= list.failed || setenv(names[i], list.data, 1);
        tsm_text_free(&list);
    }
    return failed ? tsm_fail_memory(error) : TSM_OK;
}

static tsm_status spawn(const tsm_watch_options *options, const sigset_t *mask, pid_t *pid,
                        tsm_error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    if (options->keeps_output_free)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int failure = posix_spawnp(pid, options->command[0], &actions, &attributes,
                                     (char *const *)options->command, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure ? tsm_fail_errno(error, "cannot run %s", options->command[0]) : TSM_OK;
}

/* A signal from the terminal has reached the program too. */
static void await(pid_t pid, const sigset_t *signals, const char *name, tsm_error *end) {
    int status = 0;
    for (siginfo_t received; waitpid(pid, &status, WNOHANG) == 0;) {
        const int number = sigwaitinfo(signals, &received);
        if (number > 0 && number != SIGCHLD && received.si_code != SI_KERNEL) kill(pid, number);
    }
    if (WIFSIGNALED(status))
        tsm_error_set(end, TSM_ERROR_FAULT,
                      "%s was ended by a signal (%s), so launches may be missing", name,
                      strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        tsm_error_set(end, TSM_ERROR_FAULT, "%s exited with %d", name, WEXITSTATUS(status));
}

tsm_status tsm_watch_run(const tsm_watch_options *options, tsm_watch *watch, tsm_error *error) {
    *watch = (tsm_watch){0};
    TSM_TRY(make_folder(options->parent, &watch->folder, error));
    TSM_TRY(write_settings(options, watch->folder.data, error));
    TSM_TRY(set_environment(watch->folder.data, error));
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    signal(SIGCHLD, SIG_DFL); /* one that is ignored never comes */
    sigprocmask(SIG_BLOCK, &signals, &before);
    pid_t pid;
    const tsm_status status = spawn(options, &before, &pid, error);
    if (status == TSM_OK) await(pid, &signals, options->command[0], &watch->end);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

void tsm_watch_problems(const tsm_watch *watch, void (*warn)(void *user, const char *message),
                        void *user) {
    enum { MOST_BYTES = 1 << 20 };
    tsm_text path = {0}, lines = {0};
    tsm_text_format(&path, "%s/problems", tsm_text_string(&watch->folder));
    tsm_file_read(tsm_text_string(&path), MOST_BYTES, &lines, NULL);
    for (char *line = lines.data, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!memmem(lines.data, (size_t)(line - lines.data), line, strlen(line) + 1))
            warn(user, line);
    }
    tsm_text_free(&lines);
    tsm_text_free(&path);
}

void tsm_watch_close(tsm_watch *watch) {
    if (watch->folder.length) tsm_folder_remove(watch->folder.data);
    tsm_text_free(&watch->folder);
}
