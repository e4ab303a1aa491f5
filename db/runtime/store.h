/* What the library's opaque handles hold. */
#ifndef TSM_RUNTIME_STORE_H
#define TSM_RUNTIME_STORE_H

#include <pthread.h>

#include "db/runtime/index.h"

struct tsm_gpu {
    tsm_store *store;
    tsm_device device; /* a name of "" and 0 compute units match any */
    int64_t arch_code;
    int index;                      /* the driver's, or negative if it was named */
    const tsm_driver *driver;       /* NULL for the cpu device */
    _Atomic(tsm_context *) context; /* NULL until its first launch */
    struct tsm_gpu *next;
};

typedef struct tsm_scratch_pool {
    const tsm_gpu *gpu;
    uint64_t context_identity;
    tsm_memory_pool *pool;
    struct tsm_scratch_pool *next;
} tsm_scratch_pool;

struct tsm_query {
    const tsm_store *store;
    uint64_t seed; /* of its lookups' hashes */
    size_t number_count;
    tsm_question question; /* it points into the query */
    struct tsm_query *next;
    tsm_extent shape[]; /* the numbers first, and then the words */
};

/* Lookups and launches only read the atomics. The locks are apart so that a launch that must load
 * code does not wait for a reload. */
struct tsm_store {
    _Atomic(tsm_index *) index;
    bool counts_misses;
    unsigned flags; /* as it was opened */
    tsm_literals literals;
    _Atomic(tsm_scratch_pool *) pools;

    pthread_mutex_t device_lock; /* for these lists, and to add a context, a module or a pool */
    tsm_gpu *gpus;
    tsm_query *queries;

    pthread_mutex_t reload_lock; /* for `path`, and to replace the index */
    char *path;                  /* absolute, or NULL if it was read from memory */
};

/* Loads the vendor's driver on first use. */
tsm_status tsm_gpu_join(const tsm_gpu *handle, tsm_context **context, tsm_error *error);

/* Turns an internal status into the public result and message. */
tsm_result tsm_result_of(tsm_status status, const tsm_error *error, tsm_message *message);

/* Returns `result`, with `text` as the message. */
tsm_result tsm_refuse(tsm_result result, const char *text, tsm_message *message);

#endif
