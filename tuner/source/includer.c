#include "tuner/source/includer.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"
#include "tuner/source/folders.h"

enum { MOST_FILES = 512, LARGEST_FILE = 1 << 20, LONGEST_CHAIN = 4 };

bool tsm_is_source_path(const char *path) {
    return fnmatch("*.@(cu|cuh|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl)", path,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool line_includes(const char *line, const char *includer, const char *path) {
    line += strspn(line, " \t");
    if (*line != '#') return false;
    line += 1 + strspn(line + 1, " \t");
    if (strncmp(line, "include", 7) != 0) return false;
    line += 7 + strspn(line + 7, " \t\"<");
    tsm_text name = {0}, found = {0};
    tsm_text_add_bytes(&name, line, strcspn(line, "\">\n"));
    const bool includes =
        tsm_find_beside(includer, tsm_text_string(&name), &found) && is_same_file(found.data, path);
    tsm_text_free(&name);
    tsm_text_free(&found);
    return includes;
}

static bool includes(const char *includer, const char *path) {
    tsm_text text = {0};
    bool found = false;
    if (!is_same_file(includer, path) && !tsm_file_read(includer, LARGEST_FILE, &text, NULL))
        for (const char *line = tsm_text_string(&text); line && !found; line = strchr(line, '\n'))
            found = line_includes(line += *line == '\n', includer, path);
    tsm_text_free(&text);
    return found;
}

static int is_source_entry(const struct dirent *entry) {
    return tsm_is_source_path(entry->d_name);
}

/* A program comes before a header, which may itself be in use nowhere. */
static int compare_entries(const struct dirent **left, const struct dirent **right) {
    const int is_header = fnmatch("*.@(*h|hpp|hxx)", (*left)->d_name, FNM_EXTMATCH) == 0;
    const int is_other_header = fnmatch("*.@(*h|hpp|hxx)", (*right)->d_name, FNM_EXTMATCH) == 0;
    if (is_header != is_other_header) return is_header - is_other_header;
    return strcmp((*left)->d_name, (*right)->d_name);
}

/* `folder` is relative to the file's own. */
static char *find_in(const char *path, const char *folder) {
    tsm_text name = {0}, candidate = {0};
    struct dirent **entries = NULL;
    char *found = NULL;
    tsm_path_beside(&name, path, folder);
    const size_t length = name.length;
    const int count = scandir(tsm_text_string(&name), &entries, is_source_entry, compare_entries);
    for (int i = 0; i < count; i++) {
        tsm_text_truncate(&name, length);
        tsm_text_format(&name, "/%s", entries[i]->d_name);
        if (!found && i < MOST_FILES && tsm_find_beside("/", tsm_text_string(&name), &candidate) &&
            includes(candidate.data, path))
            found = realpath(candidate.data, NULL);
        free(entries[i]);
    }
    free(entries);
    tsm_text_free(&name);
    tsm_text_free(&candidate);
    return found;
}

const char *tsm_find_includer(const char *path, tsm_arena *arena) {
    const char *outermost = NULL;
    for (int i = 0; i < LONGEST_CHAIN && path; i++) {
        char *found = find_in(path, ".");
        if (!found) found = find_in(path, "..");
        path = found ? tsm_arena_copy(arena, found) : NULL;
        if (path) outermost = path;
        free(found);
    }
    return outermost;
}
