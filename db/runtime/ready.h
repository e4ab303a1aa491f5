/* Makes a choice's code ready in the calling thread's context. Once that has been done there, this
 * takes no lock and allocates nothing. */
#ifndef TSM_RUNTIME_READY_H
#define TSM_RUNTIME_READY_H

#include "db/runtime/store.h"
#include "tuner/operation/call.h"

typedef struct tsm_ready_choice {
    const tsm_choice *choice;
    const tsm_gpu *gpu;
    tsm_context context; /* on the caller's stream */
    uint64_t context_identity;
    tsm_loaded_image *loaded;
} tsm_ready_choice;

tsm_status tsm_make_ready(const tsm_choice *choice, void *stream, tsm_ready_choice *ready,
                          tsm_error *error);

/* The step's function, allowed this launch's shared memory and cluster. */
tsm_status tsm_ready_function(tsm_ready_choice *ready, size_t step, const tsm_launch *launch,
                              tsm_function **function, tsm_error *error);

/* The store's pool of scratch memory in this context. */
tsm_status tsm_ready_pool(tsm_ready_choice *ready, tsm_memory_pool **pool, tsm_error *error);

#endif
