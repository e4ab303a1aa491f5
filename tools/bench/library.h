/* libtilesmith's functions as a table, so that a benchmark can take turns between the library that
 * it is linked with and another release's. */
#ifndef TSM_BENCH_LIBRARY_H
#define TSM_BENCH_LIBRARY_H

#include <dlfcn.h>

#include <tilesmith.h>

#include "tools/bench/bench.h"
#include "tools/examples/gpu_memory.h"

#define LIBRARY_FUNCTIONS(X)                                                                       \
    X(store_open)                                                                                  \
    X(store_close)                                                                                 \
    X(gpu_named) X(gpu_detect) X(lookup) X(query_prepare) X(query_lookup) X(choice_launch)

#define DECLARE(name) __typeof__(tsm_##name) *(name);
typedef struct library {
    LIBRARY_FUNCTIONS(DECLARE)
} library;
#undef DECLARE

#define NAME(name) tsm_##name,
static const library linked_library = {LIBRARY_FUNCTIONS(NAME)};
#undef NAME

/* Its calls of its own public functions must not reach the linked library's. */
static inline library load_library(const char *path) {
    library loaded;
    void *file = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    if (!file) require(false, dlerror());
#define FIND(name) require(gpu_find(file, "tsm_" #name, &loaded.name), "that is no libtilesmith");
    LIBRARY_FUNCTIONS(FIND)
#undef FIND
    return loaded;
}

#endif
