#include "tuner/capture/injected/session.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner/base/map.h"
#include "tuner/capture/names.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static char *folder;
static tsm_capture_settings *settings;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tsm_map launch_counts; /* by the hash of a linker name */

static int open_in(const char *parent, const char *name, int flags) {
    tsm_text path = {0};
    tsm_text_format(&path, "%s/%s", parent, name);
    const int file = open(tsm_text_string(&path), flags | O_CLOEXEC, 0600);
    tsm_text_free(&path);
    return file;
}

static void join(void) {
    const char *given = getenv(TSM_CAPTURE_VARIABLE);
    const int file = given ? open_in(given, "settings", O_RDWR) : -1;
    if (file < 0) return;
    settings = mmap(NULL, sizeof *settings, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (settings != MAP_FAILED) folder = strdup(given);
}

const char *tsm_session_folder(void) {
    pthread_once(&once, join);
    return folder;
}

void tsm_session_report(const char *problem) {
    const int file = open_in(folder, "problems", O_WRONLY | O_APPEND | O_CREAT);
    if (file < 0) return;
    dprintf(file, "%s\n", problem);
    close(file);
}

bool tsm_session_saves(void) {
    return tsm_session_folder() && settings->launch > 0;
}

/* NCCL's kernels wait for launches that the program has yet to make, so waiting for one can hang.
 */
static bool is_wanted(const char *linker_name) {
    if (!*settings->kernels) return !strstr(linker_name, "nccl");
    tsm_arena arena = {0};
    tsm_kernel_name name;
    bool found = false;
    if (tsm_kernel_name_of(linker_name, &arena, &name))
        for (const char *next = settings->kernels; *next && !found; next += strlen(next) + 1)
            found = tsm_kernel_name_matches(&name, next);
    tsm_arena_free(&arena);
    return found;
}

bool tsm_session_claim(const char *linker_name) {
    tsm_hash key = {0};
    size_t count = 0;
    tsm_hash_add_string(&key, linker_name);
    pthread_mutex_lock(&lock);
    tsm_map_get(&launch_counts, key, &count);
    tsm_map_put(&launch_counts, key, ++count);
    pthread_mutex_unlock(&lock);
    if ((int64_t)count != settings->launch || !is_wanted(linker_name)) return false;
    tsm_text path = {0};
    tsm_saved_folder(folder, linker_name, &path);
    const bool is_first = mkdir(tsm_text_string(&path), 0700) == 0;
    tsm_text_free(&path);
    return is_first;
}

bool tsm_session_reserve(int64_t bytes) {
    if (atomic_fetch_sub(&settings->bytes_left, bytes) >= bytes || bytes <= 0) return true;
    atomic_fetch_add(&settings->bytes_left, bytes);
    return false;
}
