#include "tuner/driver/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/file.h"

/* `broken` receives the loader's complaint about a file that exists but will not load. */
static void *load_under(const char *prefix, const char *const *files, tsm_text *broken) {
    static const char *const folders[] = {"lib64", "lib", "lib/x86_64-linux-gnu",
                                          "lib/aarch64-linux-gnu", "."};
    void *handle = NULL;
    for (; *files && !handle; files++)
        for (size_t i = 0; i < TSM_COUNT(folders) && !handle; i++) {
            tsm_text path = {0};
            tsm_text_format(&path, "%s/%s/%s", prefix, folders[i], *files);
            if (!path.failed && tsm_file_exists(path.data) &&
                !(handle = dlopen(path.data, RTLD_LAZY | RTLD_LOCAL)) && !broken->length)
                tsm_text_format(broken, " (%s)", dlerror());
            tsm_text_free(&path);
        }
    return handle;
}

static void *load_matching(const char *pattern, const char *const *files, tsm_text *broken) {
    glob_t matches;
    void *handle = NULL;
    if (glob(pattern, 0, NULL, &matches) != 0) return NULL;
    for (size_t i = matches.gl_pathc; i-- > 0 && !handle;)
        handle = load_under(matches.gl_pathv[i], files, broken);
    globfree(&matches);
    return handle;
}

static const char *variable(const char *name) {
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static void *load_anywhere(const tsm_library_search *search, tsm_text *broken) {
    void *handle = NULL;
    for (const char *const *name = search->variables; name && *name && !handle; name++)
        if (variable(*name)) handle = load_under(variable(*name), search->files, broken);
    for (const char *const *prefix = search->prefixes; prefix && *prefix && !handle; prefix++)
        handle = load_matching(*prefix, search->files, broken);
    for (const char *const *file = search->files; *file && !handle; file++)
        handle = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
    return handle;
}

tsm_status tsm_library_load(const tsm_library_search *search, void **handle, tsm_text *folder,
                            tsm_error *error) {
    tsm_text why = {0};
    const char *only = variable(search->override);
    *handle = only ? load_under(only, search->files, &why) : load_anywhere(search, &why);
    if (!*handle) {
        const char *outcome = why.length ? "would not load" : "was not found";
        if (only)
            tsm_text_format(&why, " under %s=%s", search->override, only);
        else if (search->override)
            tsm_text_format(&why, "; install it, or set %s to its prefix", search->override);
        tsm_error_set(error, TSM_ERROR_UNAVAILABLE, "%s (%s) %s%s", search->title, search->files[0],
                      outcome, tsm_text_string(&why));
    }
    tsm_text_free(&why);
    if (!*handle) return TSM_ERROR_UNAVAILABLE;
    struct link_map *loaded;
    if (folder && dlinfo(*handle, RTLD_DI_LINKMAP, &loaded) == 0)
        tsm_path_beside(folder, loaded->l_name, ".");
    return TSM_OK;
}

tsm_status tsm_library_bind(void *handle, const char *title, const tsm_library_symbol *symbols,
                            size_t count, void *functions, tsm_error *error) {
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(handle, symbols[i].name);
        if (!address && symbols[i].required)
            return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s is too old: it lacks %s", title,
                            symbols[i].name);
        memcpy((char *)functions + symbols[i].offset, &address, sizeof address);
    }
    return TSM_OK;
}
