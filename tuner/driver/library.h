/* Finds and loads a vendor's shared library, and fills a struct of its functions from one list. */
#ifndef TSM_DRIVER_LIBRARY_H
#define TSM_DRIVER_LIBRARY_H

#include "tuner/base/text.h"

/* Each list ends in NULL. */
typedef struct tsm_library_search {
    const char *title;            /* for messages, such as "NVRTC" */
    const char *const *files;     /* file names, the most wanted first */
    const char *override;         /* a variable that, when set, names the only prefix to try */
    const char *const *variables; /* other variables that name prefixes */
    const char *const *prefixes;  /* the usual places, which may hold wildcards */
} tsm_library_search;

typedef struct tsm_library_symbol {
    const char *name;
    size_t offset; /* of the function pointer in the struct */
    bool required;
} tsm_library_symbol;

/* Tries the prefixes and then the loader's path. The library is never unloaded. `folder`, which may
 * be NULL, receives the folder that it was found in. */
tsm_status tsm_library_load(const tsm_library_search *search, void **handle, tsm_text *folder,
                            tsm_error *error);

tsm_status tsm_library_bind(void *handle, const char *title, const tsm_library_symbol *symbols,
                            size_t count, void *functions, tsm_error *error);

#endif
