#include "tuner/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner/base/clock.h"

static tsm_status read_all(int descriptor, const char *path, size_t limit, tsm_text *contents,
                           tsm_error *error) {
    struct stat facts;
    bool too_large = !fstat(descriptor, &facts) && S_ISREG(facts.st_mode) &&
                     (unsigned long long)facts.st_size > limit;
    char chunk[1 << 16];
    for (size_t total = 0; !too_large;) {
        const ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return tsm_fail_errno(error, "cannot read %s", path);
        tsm_text_add_bytes(contents, chunk, (size_t)got);
        if (!got || contents->failed) return tsm_text_status(contents, error);
        total += (size_t)got;
        too_large = total > limit;
    }
    return tsm_fail(error, TSM_ERROR_INPUT, "%s is larger than the limit of %zu bytes", path,
                    limit);
}

tsm_status tsm_file_read(const char *path, size_t limit, tsm_text *contents, tsm_error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return tsm_fail_errno(error, "cannot open %s", path);
    const tsm_status status = read_all(descriptor, path, limit, contents, error);
    close(descriptor);
    return status;
}

bool tsm_write_all(int descriptor, const char *bytes, size_t size) {
    while (size) {
        const ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

/* Leaves the cause of a failure in errno. */
static bool write_to(const char *path, int flags, const char *bytes, size_t size) {
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (descriptor < 0) return false;
    const bool written = tsm_write_all(descriptor, bytes, size);
    return !close(descriptor) && written;
}

tsm_status tsm_file_write(const char *path, const void *bytes, size_t size, tsm_error *error) {
    struct stat facts;
    if (!lstat(path, &facts) && !S_ISREG(facts.st_mode))
        return write_to(path, O_CREAT | O_TRUNC, bytes, size)
                   ? TSM_OK
                   : tsm_fail_errno(error, "cannot write %s", path);
    tsm_text temporary = {0};
    tsm_text_format(&temporary, "%s.%d-%.0f.tmp", path, (int)gettid(), tsm_now() * 1e6);
    tsm_status status = tsm_text_status(&temporary, error);
    if (status == TSM_OK && (!write_to(temporary.data, O_CREAT | O_EXCL, bytes, size) ||
                             rename(temporary.data, path))) {
        status = tsm_fail_errno(error, "cannot write %s", path);
        unlink(temporary.data);
    }
    tsm_text_free(&temporary);
    return status;
}

tsm_status tsm_folder_create(const char *path, mode_t mode, tsm_error *error) {
    char partial[PATH_MAX];
    if (!*path || !tsm_copy_string(partial, sizeof partial, path))
        return tsm_fail(error, TSM_ERROR_INPUT, "'%.200s' is not a usable folder name", path);
    for (char *end = partial + 1;; end++) {
        const char kept = *end;
        if (kept && kept != '/') continue;
        *end = '\0';
        if (!tsm_file_exists(partial) && mkdir(partial, mode) && errno != EEXIST)
            return tsm_fail_errno(error, "cannot create the folder %s", partial);
        if (!kept) return TSM_OK;
        *end = kept;
    }
}

tsm_status tsm_temporary_folder_create(tsm_text *path, tsm_error *error) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    tsm_text_format(path, "%s/tilesmith-XXXXXX", parent);
    TSM_TRY(tsm_text_status(path, error));
    if (mkdtemp(path->data)) return TSM_OK;
    return tsm_fail_errno(error, "cannot create a temporary folder in %s (TMPDIR)", parent);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void tsm_folder_remove(const char *path) {
    enum { MOST_OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool tsm_file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

void tsm_path_beside(tsm_text *result, const char *file, const char *path) {
    const char *slash = strrchr(file, '/');
    if (*path != '/' && slash) tsm_text_add_bytes(result, file, (size_t)(slash + 1 - file));
    tsm_text_add(result, path);
}

tsm_status tsm_data_folder(tsm_text *result, tsm_error *error) {
    static const char *const places[] = {"share/tilesmith", "../share/tilesmith"};
    const char *chosen = getenv("TILESMITH_DATA");
    char program[PATH_MAX] = "", found[PATH_MAX];
    if (chosen && !*chosen) chosen = NULL;
    if (!chosen && readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return tsm_fail_errno(error, "cannot find the running program");
    for (size_t i = 0; i < TSM_COUNT(places) && !chosen; i++) {
        tsm_text place = {0};
        tsm_path_beside(&place, program, places[i]);
        if (!place.failed) chosen = realpath(place.data, found);
        tsm_text_free(&place);
    }
    if (!chosen)
        return tsm_fail(error, TSM_ERROR_NOT_FOUND,
                        "no share/tilesmith folder is near %s; set TILESMITH_DATA", program);
    tsm_text_add(result, chosen);
    return tsm_text_status(result, error);
}
