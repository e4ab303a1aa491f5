/* Opens, reloads and closes a store.
 *
 * A lookup never says when it has left an index, which is what makes it free of locks and of writes
 * to shared memory. So an index that a reload replaces is kept until the store is trimmed. */
#include "db/runtime/store.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Not realpath: a reload must follow a symbolic link to where it points by then. */
static void make_absolute(const char *path, tsm_text *absolute) {
    char folder[PATH_MAX];
    if (*path != '/' && getcwd(folder, sizeof folder)) tsm_text_format(absolute, "%s/", folder);
    tsm_text_add(absolute, path);
}

static tsm_objective objective_of(unsigned flags) {
    if (flags & TSM_FOR_ENERGY) return TSM_OBJECTIVE_ENERGY;
    return flags & TSM_FOR_SUSTAINED ? TSM_OBJECTIVE_SUSTAINED : TSM_OBJECTIVE_TIME;
}

static tsm_result read_index(const tsm_db_source *source, unsigned flags, const tsm_index *previous,
                             tsm_index **index, tsm_message *message) {
    static const tsm_result refusals[] = {[TSM_DB_UNREACHABLE] = TSM_NO_FILE,
                                          [TSM_DB_UNUSABLE] = TSM_BAD_DATABASE,
                                          [TSM_DB_NEWER] = TSM_NEWER_DATABASE};
    tsm_db *db;
    tsm_db_refusal refusal = TSM_DB_UNUSABLE;
    tsm_error error;
    tsm_status status = tsm_db_open_served(source, &db, &refusal, &error);
    if (status == TSM_OK) status = tsm_index_load(db, objective_of(flags), previous, index, &error);
    tsm_db_close(db);
    if (status == TSM_ERROR_INPUT) return tsm_refuse(refusals[refusal], error.message, message);
    return tsm_result_of(status, &error, message);
}

/* The caller holds the reload lock, or the only reference. */
static tsm_result replace_index(tsm_store *store, const tsm_db_source *source,
                                tsm_message *message) {
    tsm_index *previous = store->index, *index = NULL;
    tsm_text path = {0};
    if (source->path) make_absolute(source->path, &path);
    const tsm_result result = path.failed
                                  ? tsm_refuse(TSM_OUT_OF_MEMORY, "out of memory", message)
                                  : read_index(source, store->flags, previous, &index, message);
    if (!index) {
        tsm_text_free(&path);
        return result;
    }
    free(store->path);
    store->path = path.data;
    index->flags = store->flags;
    if (previous && previous->fingerprint == index->fingerprint) {
        tsm_index_free(index);
    } else {
        index->older = previous;
        atomic_store_explicit(&store->index, index, memory_order_release);
    }
    return TSM_SUCCESS;
}

static tsm_result open_store(const tsm_db_source *source, unsigned flags, tsm_store **opened,
                             tsm_message *message) {
    if (opened) *opened = NULL;
    if (!opened || (!source->path && !source->image))
        return tsm_refuse(TSM_BAD_ARGUMENT, "the database or the store is NULL", message);
    if (flags & ~(unsigned)(TSM_COUNT_MISSES | TSM_STRICT | TSM_OPERATIONS | TSM_FOR_SUSTAINED |
                            TSM_FOR_ENERGY))
        return tsm_refuse(TSM_BAD_ARGUMENT, "a flag is unknown to version " TSM_VERSION, message);
    if (flags & TSM_FOR_SUSTAINED && flags & TSM_FOR_ENERGY)
        return tsm_refuse(TSM_BAD_ARGUMENT, "a store has one objective", message);
    tsm_store *store = malloc(sizeof *store);
    if (!store) return tsm_refuse(TSM_OUT_OF_MEMORY, "out of memory", message);
    *store = (tsm_store){.counts_misses = flags & TSM_COUNT_MISSES,
                         .flags = flags,
                         .literals = tsm_literals_find(),
                         .device_lock = PTHREAD_MUTEX_INITIALIZER,
                         .reload_lock = PTHREAD_MUTEX_INITIALIZER};
    const tsm_result result = replace_index(store, source, message);
    if (result == TSM_SUCCESS)
        *opened = store;
    else
        free(store);
    return result;
}

tsm_result tsm_store_open(const char *path, unsigned flags, tsm_store **store,
                          tsm_message *message) {
    return open_store(&(tsm_db_source){.path = path}, flags, store, message);
}

tsm_result tsm_store_open_memory(const void *bytes, size_t size, unsigned flags, tsm_store **store,
                                 tsm_message *message) {
    return open_store(&(tsm_db_source){NULL, bytes, size}, flags, store, message);
}

static tsm_result reload(tsm_store *store, tsm_db_source source, tsm_message *message) {
    if (!store) return tsm_refuse(TSM_BAD_ARGUMENT, "the store is NULL", message);
    pthread_mutex_lock(&store->reload_lock);
    if (!source.path && !source.image) source.path = store->path;
    const tsm_result result =
        source.path || source.image
            ? replace_index(store, &source, message)
            : tsm_refuse(TSM_BAD_ARGUMENT, "the store was read from memory: name a file", message);
    pthread_mutex_unlock(&store->reload_lock);
    return result;
}

tsm_result tsm_store_reload(tsm_store *store, const char *path, tsm_message *message) {
    return reload(store, (tsm_db_source){.path = path}, message);
}

tsm_result tsm_store_reload_memory(tsm_store *store, const void *bytes, size_t size,
                                   tsm_message *message) {
    if (!bytes) return tsm_refuse(TSM_BAD_ARGUMENT, "the database is NULL", message);
    return reload(store, (tsm_db_source){NULL, bytes, size}, message);
}

void tsm_store_trim(tsm_store *store) {
    for (tsm_index *index = store ? store->index : NULL; index && index->older;) {
        tsm_index *replaced = index->older;
        index->older = replaced->older;
        tsm_index_free(replaced);
    }
}

void tsm_store_close(tsm_store *store) {
    if (!store) return;
    tsm_store_trim(store);
    tsm_index_free(store->index);
    for (tsm_scratch_pool *known = store->pools, *next; known; known = next) {
        next = known->next;
        known->gpu->driver->pool_destroy(known->gpu->context, known->pool);
        free(known);
    }
    for (tsm_gpu *gpu = store->gpus, *next; gpu; gpu = next) {
        next = gpu->next;
        if (gpu->context) gpu->driver->close(gpu->context);
        free(gpu);
    }
    for (tsm_query *query = store->queries, *next; query; query = next) {
        next = query->next;
        free(query);
    }
    pthread_mutex_destroy(&store->device_lock);
    pthread_mutex_destroy(&store->reload_lock);
    free(store->path);
    free(store);
}
