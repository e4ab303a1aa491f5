/* A compiled binary in memory, and the modules that drivers have loaded from it. */
#ifndef TSM_RUNTIME_IMAGE_H
#define TSM_RUNTIME_IMAGE_H

#include <stdalign.h>
#include <stdatomic.h>

#include "db/db.h"
#include "tuner/driver/driver.h"

typedef struct tsm_loaded_kernel {
    tsm_function *function;
    _Atomic uint32_t shared_bytes, cluster_blocks; /* the most that it has been readied for */
} tsm_loaded_kernel;

/* The image in one context. All but the atomics is set before it joins the list. */
typedef struct tsm_loaded_image {
    const tsm_driver *driver;
    tsm_context *context; /* of a tsm_gpu, which outlives the image */
    uint64_t context_identity;
    tsm_module *module;
    tsm_loaded_kernel kernels[TSM_MAX_STEPS]; /* in the order of their names */
    struct tsm_loaded_image *next;
} tsm_loaded_image;

typedef struct tsm_image {
    _Atomic(tsm_loaded_image *) loaded;
    size_t users; /* indexes, which come and go under the store's lock */
    size_t size, names_size;
    const char *names; /* linker names of the kernels and then the symbols, each ending in NUL */
    alignas(max_align_t) char bytes[];
} tsm_image;

/* Shares `known` (which may be NULL) if it holds this code, and otherwise makes a copy. NULL when
 * memory runs out. */
tsm_image *tsm_image_acquire(const tsm_db_code *code, tsm_image *known);
void tsm_image_release(tsm_image *image);

/* NULL past the last. */
const char *tsm_image_name(const tsm_image *image, size_t position);

#endif
