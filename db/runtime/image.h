/* A compiled binary in memory, and the modules that drivers have loaded from it. */
#ifndef TSM_RUNTIME_IMAGE_H
#define TSM_RUNTIME_IMAGE_H

#include <stdalign.h>
#include <stdatomic.h>

#include "db/db.h"
#include "db/runtime/driver.h"

/* The image in one context. All but `shared_bytes` is set before it joins the list. */
typedef struct tsm_loaded {
    uint64_t context;
    void *function, *module;
    _Atomic uint32_t shared_bytes; /* the most that the function has been readied for */
    const tsm_runtime_driver *driver;
    struct tsm_loaded *next;
} tsm_loaded;

typedef struct tsm_image {
    _Atomic(tsm_loaded *) loaded;
    size_t users; /* indexes, which come and go under the store's lock */
    size_t size, names_size;
    const char *names; /* the kernel's linker name and then its symbols', each ending in NUL */
    alignas(max_align_t) char bytes[];
} tsm_image;

/* Shares `known` (which may be NULL) if it holds this code, and otherwise makes a copy. NULL when
 * memory runs out. */
tsm_image *tsm_image_acquire(const tsm_db_code *code, tsm_image *known);
void tsm_image_release(tsm_image *image);

/* The linker name of the spec's symbol at this position, or NULL. */
const char *tsm_image_symbol(const tsm_image *image, size_t position);

#endif
