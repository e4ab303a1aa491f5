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

/* What only a first launch needs. The rest is inline, since every launch pays for it. */
tsm_status tsm_ready_enter(tsm_ready_choice *ready, tsm_error *error);
tsm_status tsm_ready_load(tsm_ready_choice *ready, tsm_image *image, tsm_error *error);
tsm_status tsm_ready_allow(tsm_ready_choice *ready, tsm_loaded_kernel *kernel,
                           const tsm_launch *launch, tsm_error *error);

static inline tsm_loaded_image *tsm_find_loaded(const tsm_ready_choice *ready, tsm_image *image) {
    tsm_loaded_image *loaded = atomic_load_explicit(&image->loaded, memory_order_acquire);
    while (loaded && (loaded->context_identity != ready->context_identity ||
                      loaded->driver != ready->gpu->driver))
        loaded = loaded->next;
    return loaded;
}

static inline uint32_t tsm_cluster_blocks(const tsm_launch *launch) {
    return launch->cluster[0] * launch->cluster[1] * launch->cluster[2];
}

static inline __attribute__((always_inline)) tsm_status
tsm_make_ready(const tsm_choice *choice, void *stream, tsm_ready_choice *ready, tsm_error *error) {
    if (!choice || choice->match == TSM_MATCH_NONE || !choice->code)
        return tsm_fail(error, TSM_ERROR_INPUT, "the choice has no code");
    tsm_image *image = ((const tsm_build *)choice->internal.build)->image;
    ready->choice = choice;
    ready->gpu = choice->internal.gpu;
    tsm_context *joined = atomic_load_explicit(&ready->gpu->context, memory_order_acquire);
    if (!joined) TSM_TRY(tsm_gpu_join(ready->gpu, &joined, error));
    ready->context = *joined;
    ready->context.stream = stream;
    if (!ready->gpu->driver->identify(&ready->context, &ready->context_identity))
        TSM_TRY(tsm_ready_enter(ready, error));
    ready->loaded = tsm_find_loaded(ready, image);
    return ready->loaded ? TSM_OK : tsm_ready_load(ready, image, error);
}

/* The step's function, allowed this launch's shared memory and cluster. */
static inline tsm_status tsm_ready_function(tsm_ready_choice *ready, size_t step,
                                            const tsm_launch *launch, tsm_function **function,
                                            tsm_error *error) {
    const size_t position = tsm_kernels_before(ready->choice->internal_steps.compiled, step);
    tsm_loaded_kernel *kernel = &ready->loaded->kernels[position];
    *function = kernel->function;
    if (!*function) return tsm_fail(error, TSM_ERROR_REFUSED, "the stored code lacks a kernel");
    const bool is_allowed = launch->shared_bytes <= kernel->shared_bytes &&
                            tsm_cluster_blocks(launch) <= kernel->cluster_blocks;
    return is_allowed ? TSM_OK : tsm_ready_allow(ready, kernel, launch, error);
}

/* The store's pool of scratch memory in this context. */
tsm_status tsm_ready_pool(tsm_ready_choice *ready, tsm_memory_pool **pool, tsm_error *error);

#endif
