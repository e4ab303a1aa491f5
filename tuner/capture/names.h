/* What a C++ linker name says: a kernel's name in the source, and its parameters' types. */
#ifndef TSM_CAPTURE_NAMES_H
#define TSM_CAPTURE_NAMES_H

#include <stdbool.h>

#include "tuner/base/arena.h"

typedef struct tsm_kernel_name {
    const char *linker;
    const char *instance;    /* such as "blas::scale<float, 4>" */
    const char *plain;       /* "scale" */
    const char **parameters; /* such as "float const*"; NULL for an extern "C" name */
    size_t parameter_count;
} tsm_kernel_name;

/* The strings live in `arena`. Returns false when memory runs out. */
bool tsm_kernel_name_of(const char *linker, tsm_arena *arena, tsm_kernel_name *name);

/* `wanted` is a linker name, or a name with or without its namespaces and template arguments. */
bool tsm_kernel_name_matches(const tsm_kernel_name *name, const char *wanted);

#endif
