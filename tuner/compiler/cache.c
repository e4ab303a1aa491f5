/* An entry is its contents and then a hash of key and contents. The file "usage" holds the bytes in
 * the folder, so that the folder is listed only when that passes the cap. */
#include "tuner/compiler/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner/base/array.h"
#include "tuner/base/file.h"
#include "tuner/base/number.h"

enum { DEFAULT_MEGABYTES = 1024, LARGEST_ENTRY = 1 << 28 };

typedef struct entry {
    char name[80];
    uint64_t size;
    double used;
} entry;

static tsm_status choose_folder(tsm_text *folder, tsm_error *error) {
    static const char *const places[][2] = {
        {"TILESMITH_CACHE", ""}, {"XDG_CACHE_HOME", "/tilesmith"}, {"HOME", "/.cache/tilesmith"}};
    for (size_t i = 0; i < TSM_COUNT(places); i++) {
        const char *root = getenv(places[i][0]);
        if (!root || !*root) continue;
        tsm_text_format(folder, "%s%s/binaries", root, places[i][1]);
        return tsm_text_status(folder, error);
    }
    return tsm_fail(error, TSM_ERROR_INPUT, "neither TILESMITH_CACHE nor HOME is set");
}

/* The superuser may provide a cache, as in a container's image. */
static bool is_trusted(const struct stat *facts) {
    return (facts->st_uid == geteuid() || facts->st_uid == 0) && !(facts->st_mode & 022);
}

static tsm_status prepare(tsm_cache *cache, tsm_error *error) {
    const char *cap = getenv("TILESMITH_CACHE_MB");
    double megabytes = DEFAULT_MEGABYTES;
    struct stat facts;
    if (cap && *cap && (!tsm_parse_real(cap, &megabytes) || megabytes < 0 || megabytes > 1e9))
        return tsm_fail(error, TSM_ERROR_INPUT, "TILESMITH_CACHE_MB=%s is not a size", cap);
    cache->capacity = (uint64_t)(megabytes * 0x1p20);
    if (!cache->capacity) return TSM_OK;
    TSM_TRY(choose_folder(&cache->folder, error));
    const char *folder = cache->folder.data;
    TSM_TRY(tsm_folder_create(folder, 0700, error));
    if (stat(folder, &facts)) return tsm_fail_errno(error, "cannot use %s", folder);
    if (!is_trusted(&facts))
        return tsm_fail(error, TSM_ERROR_INPUT, "another user could write to %s", folder);
    cache->is_reachable_by_others = facts.st_mode & 011;
    return TSM_OK;
}

tsm_status tsm_cache_open(tsm_cache *cache, tsm_error *error) {
    *cache = (tsm_cache){0};
    const tsm_status status = prepare(cache, error);
    if (status != TSM_OK) tsm_cache_close(cache);
    return status;
}

static int oldest_first(const void *a, const void *b) {
    const double first = ((const entry *)a)->used, second = ((const entry *)b)->used;
    return (first > second) - (first < second);
}

/* Removes entries until `target` bytes are left, and returns how many bytes are. Temporary files
 * that a killed writer left are named like entries, and go the same way. */
static uint64_t evict(const char *path, uint64_t target) {
    DIR *folder = opendir(path);
    if (!folder) return 0;
    entry *entries = NULL;
    size_t count = 0, capacity = 0;
    uint64_t total = 0;
    struct stat facts;
    for (const struct dirent *found; (found = readdir(folder));) {
        if (strspn(found->d_name, "0123456789abcdef") != TSM_HASH_TEXT_SIZE - 1 ||
            fstatat(dirfd(folder), found->d_name, &facts, 0) ||
            !TSM_RESERVE(entries, capacity, count + 1))
            continue;
        entries[count] = (entry){"", (uint64_t)facts.st_size,
                                 (double)facts.st_mtim.tv_sec + 1e-9 * facts.st_mtim.tv_nsec};
        tsm_copy_string(entries[count].name, sizeof entries->name, found->d_name);
        total += entries[count++].size;
    }
    if (count) qsort(entries, count, sizeof *entries, oldest_first);
    for (size_t i = 0; i < count && total > target; i++)
        if (!unlinkat(dirfd(folder), entries[i].name, 0)) total -= entries[i].size;
    free(entries);
    closedir(folder);
    return total;
}

bool tsm_cache_overflowed(const tsm_cache *cache) {
    return cache->written > cache->capacity;
}

static void record_usage(tsm_cache *cache) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/usage", cache->folder.data);
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) return;
    uint64_t total = 0;
    flock(file, LOCK_EX);
    const bool known = pread(file, &total, sizeof total, 0) == sizeof total;
    total += cache->unrecorded;
    if (!known || total > cache->capacity)
        total = evict(cache->folder.data, cache->capacity - cache->capacity / 5);
    if (pwrite(file, &total, sizeof total, 0) == sizeof total) cache->unrecorded = 0;
    close(file);
}

void tsm_cache_close(tsm_cache *cache) {
    if (cache->unrecorded) record_usage(cache);
    tsm_text_free(&cache->folder);
}

static void entry_path(const tsm_cache *cache, tsm_hash key, char path[PATH_MAX]) {
    char name[TSM_HASH_TEXT_SIZE];
    tsm_hash_format(key, name);
    snprintf(path, PATH_MAX, "%s/%s", cache->folder.data, name);
}

bool tsm_cache_get(const tsm_cache *cache, tsm_hash key, tsm_text *contents) {
    char path[PATH_MAX];
    if (!cache->folder.length) return false;
    entry_path(cache, key, path);
    struct stat facts;
    if (cache->is_reachable_by_others && (lstat(path, &facts) || !is_trusted(&facts))) return false;
    tsm_text_truncate(contents, 0);
    if (tsm_file_read(path, LARGEST_ENTRY, contents, NULL) != TSM_OK ||
        contents->length < sizeof key)
        return false;
    const size_t size = contents->length - sizeof key;
    tsm_hash_add(&key, contents->data, size);
    if (memcmp(&key, contents->data + size, sizeof key) != 0) return false;
    tsm_text_truncate(contents, size);
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

void tsm_cache_put(tsm_cache *cache, tsm_hash key, const tsm_text *contents) {
    char path[PATH_MAX];
    if (!cache->folder.length) return;
    entry_path(cache, key, path);
    tsm_text file = {0};
    tsm_hash_add(&key, contents->data, contents->length);
    tsm_text_add_bytes(&file, contents->data, contents->length);
    tsm_text_add_bytes(&file, &key, sizeof key);
    if (!file.failed && tsm_file_write(path, file.data, file.length, NULL) == TSM_OK) {
        if (cache->is_reachable_by_others) chmod(path, 0644);
        cache->unrecorded += file.length;
        cache->written += file.length;
    }
    tsm_text_free(&file);
    if (cache->unrecorded > cache->capacity / 256) record_usage(cache);
}
