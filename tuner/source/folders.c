#include "tuner/source/folders.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"

enum { LEVELS_IN_A_REPOSITORY = 8, LEVELS_OTHERWISE = 4 };

static const char *const usual_names[] = {"",        "/include",    "/includes", "/inc",  "/common",
                                          "/Common", "/common/inc", "/src",      "/utils"};

static const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const char *tsm_option_folder(const char *option) {
    return after_prefix(option, "-I");
}

const char *tsm_option_forced_header(const char *option) {
    return after_prefix(option, "--pre-include=");
}

const char *tsm_option_macro(const char *option) {
    const char *macro = after_prefix(option, "-D");
    return macro ? macro : after_prefix(option, "--define-macro=");
}

static bool is_of_type(const tsm_text *path, mode_t type) {
    struct stat facts;
    return !stat(tsm_text_string(path), &facts) && (facts.st_mode & S_IFMT) == type;
}

/* The folder is the first `length` bytes of `start`, and `rest`. It is added if it exists. */
static bool add_folder(tsm_folders *folders, const char *start, size_t length, const char *rest) {
    tsm_text path = {0};
    tsm_text_format(&path, "%.*s%s", (int)length, start, rest);
    bool done = !path.failed;
    if (done && is_of_type(&path, S_IFDIR)) {
        const char *kept = tsm_arena_copy(&folders->arena, path.data);
        done = kept && TSM_APPEND(folders->all, kept);
    }
    tsm_text_free(&path);
    return done;
}

/* The length of the folder above the first `length` bytes of a path; 0 at the top. */
static size_t parent_length(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

/* How many folders, from the source's own upwards, belong to its project. */
static int project_levels(const char *source) {
    tsm_text marker = {0};
    size_t length = strlen(source);
    int levels = LEVELS_OTHERWISE;
    for (int i = 1; i <= LEVELS_IN_A_REPOSITORY && (length = parent_length(source, length)); i++) {
        tsm_text_truncate(&marker, 0);
        tsm_text_format(&marker, "%.*s/.git", (int)length, source);
        if (!tsm_file_exists(tsm_text_string(&marker))) continue;
        levels = i;
        break;
    }
    tsm_text_free(&marker);
    return levels;
}

/* A folder just under the root, such as /usr or /tmp, is nobody's project. */
static bool add_project_folders(tsm_folders *folders, const char *source) {
    size_t length = parent_length(source, strlen(source));
    for (int levels = project_levels(source); levels > 0 && parent_length(source, length);
         levels--) {
        for (size_t i = 0; i < TSM_COUNT(usual_names); i++)
            if (!add_folder(folders, source, length, usual_names[i])) return false;
        length = parent_length(source, length);
    }
    return true;
}

bool tsm_folders_open(tsm_folders *folders, const char *source, tsm_strings include_dirs,
                      const tsm_strings options[TSM_VENDOR_COUNT]) {
    bool done = add_folder(folders, source, parent_length(source, strlen(source)), "");
    for (size_t i = 0; i < include_dirs.count; i++)
        done &= add_folder(folders, "", 0, include_dirs.items[i]);
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        for (size_t i = 0; i < options[vendor].count; i++) {
            const char *folder = tsm_option_folder(options[vendor].items[i]);
            if (folder) done &= add_folder(folders, "", 0, folder);
        }
    char *real = realpath(source, NULL);
    done &= add_project_folders(folders, real ? real : source);
    free(real);
    return done;
}

void tsm_folders_free(tsm_folders *folders) {
    tsm_arena_free(&folders->arena);
    free(folders->all.items);
}

bool tsm_find_beside(const char *includer, const char *name, tsm_text *path) {
    tsm_text_truncate(path, 0);
    tsm_path_beside(path, includer, name);
    return is_of_type(path, S_IFREG);
}

bool tsm_folders_find(const tsm_folders *folders, const char *name, tsm_text *path) {
    if (*name == '/') return tsm_find_beside("/", name, path);
    for (size_t i = 0; i < folders->all.count; i++) {
        tsm_text_truncate(path, 0);
        tsm_text_format(path, "%s/%s", folders->all.items[i], name);
        if (is_of_type(path, S_IFREG)) return true;
    }
    return false;
}
