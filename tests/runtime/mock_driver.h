/* A stand-in for the CUDA driver and for HIP that runs nothing, and writes down what it is asked.
 */
#ifndef TSM_TESTS_RUNTIME_MOCK_DRIVER_H
#define TSM_TESTS_RUNTIME_MOCK_DRIVER_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tuner/operation/launch.h"

typedef struct mock_state {
    int devices;
    int context;     /* current: CUDA's id, with 0 for none, or HIP's device */
    bool capturing;  /* in the global mode, where a load fails unless the thread relaxes it */
    bool has_no_map; /* the kernel takes no tensor map */
    int load_error;
    bool is_quiet; /* no log, so that threads may call at once */
    /* If set, any name of one letter is a kernel, and launches go here instead of to the log. */
    void (*watch)(char name, const tsm_launch *launch, void **arguments);
    atomic_int modules;
    char log[2048];
} mock_state;

/* Once loaded, it answers to the real library's soname. */
static inline mock_state *mock_load(const char *path, int devices) {
    void *library = dlopen(path, RTLD_NOW);
    mock_state *state = library ? dlsym(library, "mock") : NULL;
    if (!state) abort();
    *state = (mock_state){devices};
    return state;
}

#endif
