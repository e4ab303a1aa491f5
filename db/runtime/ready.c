#include "db/runtime/ready.h"

#include <stdlib.h>

/* Loading allocates, which a graph capture in the global mode would otherwise forbid. */
static int start_loading(tsm_ready_choice *ready) {
    int mode = TSM_CAPTURE_RELAXED;
    pthread_mutex_lock(&ready->gpu->store->device_lock);
    ready->gpu->driver->swap_capture_mode(&ready->context, &mode);
    return mode;
}

static void end_loading(tsm_ready_choice *ready, int mode) {
    ready->gpu->driver->swap_capture_mode(&ready->context, &mode);
    pthread_mutex_unlock(&ready->gpu->store->device_lock);
}

/* ---- Code ---- */

static tsm_status load_module(tsm_ready_choice *ready, const tsm_image *image,
                              tsm_loaded_image *loaded, tsm_error *error) {
    const tsm_driver *driver = loaded->driver;
    const size_t count = (size_t)__builtin_popcount(ready->choice->internal_steps.compiled);
    TSM_TRY(driver->load(&ready->context, image->bytes, image->size, &loaded->module, error));
    tsm_status status = TSM_OK;
    for (size_t i = 0; i < count && status == TSM_OK; i++) {
        const char *name = tsm_image_name(image, i);
        status = driver->function(&ready->context, loaded->module, name ? name : "",
                                  &loaded->kernels[i].function, error);
    }
    if (status != TSM_OK) driver->unload(&ready->context, loaded->module);
    return status;
}

static tsm_status add_loaded(tsm_ready_choice *ready, tsm_image *image, tsm_error *error) {
    if ((ready->loaded = tsm_find_loaded(ready, image))) return TSM_OK;
    tsm_loaded_image *loaded = malloc(sizeof *loaded);
    if (!loaded) return tsm_fail_memory(error);
    *loaded = (tsm_loaded_image){ready->gpu->driver, ready->gpu->context, ready->context_identity,
                                 .next = image->loaded};
    const tsm_status status = load_module(ready, image, loaded, error);
    if (status == TSM_OK)
        image->loaded = ready->loaded = loaded;
    else
        free(loaded);
    return status;
}

tsm_status tsm_ready_load(tsm_ready_choice *ready, tsm_image *image, tsm_error *error) {
    const int mode = start_loading(ready);
    const tsm_status status = add_loaded(ready, image, error);
    end_loading(ready, mode);
    return status;
}

tsm_status tsm_ready_enter(tsm_ready_choice *ready, tsm_error *error) {
    const tsm_driver *driver = ready->gpu->driver;
    TSM_TRY(driver->enter(&ready->context, error));
    if (driver->identify(&ready->context, &ready->context_identity)) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_DEVICE, "the thread has no usable GPU context");
}

/* What a function is allowed only grows, so other threads' launches, which read it without the
 * lock, stay valid. */
tsm_status tsm_ready_allow(tsm_ready_choice *ready, tsm_loaded_kernel *kernel,
                           const tsm_launch *launch, tsm_error *error) {
    const uint32_t cluster_blocks = tsm_cluster_blocks(launch);
    const int mode = start_loading(ready);
    const tsm_status status =
        ready->gpu->driver->prepare(&ready->context, kernel->function, launch, NULL, error);
    if (status == TSM_OK && launch->shared_bytes > kernel->shared_bytes)
        kernel->shared_bytes = launch->shared_bytes;
    if (status == TSM_OK && cluster_blocks > kernel->cluster_blocks)
        kernel->cluster_blocks = cluster_blocks;
    end_loading(ready, mode);
    return status;
}

/* ---- Scratch memory ---- */

static tsm_memory_pool *find_pool(const tsm_ready_choice *ready) {
    const tsm_scratch_pool *known =
        atomic_load_explicit(&ready->gpu->store->pools, memory_order_acquire);
    for (; known; known = known->next)
        if (known->context_identity == ready->context_identity &&
            known->gpu->driver == ready->gpu->driver)
            return known->pool;
    return NULL;
}

static tsm_status add_pool(tsm_ready_choice *ready, tsm_memory_pool **pool, tsm_error *error) {
    tsm_store *store = ready->gpu->store;
    if ((*pool = find_pool(ready))) return TSM_OK;
    tsm_scratch_pool *added = malloc(sizeof *added);
    if (!added) return tsm_fail_memory(error);
    const tsm_status status = ready->gpu->driver->pool_create(&ready->context, pool, error);
    if (status != TSM_OK) {
        free(added);
        return status;
    }
    *added = (tsm_scratch_pool){ready->gpu, ready->context_identity, *pool, store->pools};
    store->pools = added;
    return TSM_OK;
}

tsm_status tsm_ready_pool(tsm_ready_choice *ready, tsm_memory_pool **pool, tsm_error *error) {
    if ((*pool = find_pool(ready))) return TSM_OK;
    const int mode = start_loading(ready);
    const tsm_status status = add_pool(ready, pool, error);
    end_loading(ready, mode);
    return status;
}
