#include "db/runtime/regions.h"

#include <stdlib.h>

#include "db/checksum.h"

/* A kernel may have many ranges, and this passes over the others without leaving the list. */
static uint64_t hash_rest(const int64_t *shape, size_t count, uint32_t axes) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        if (!(axes >> i & 1)) hash = tsm_checksum_word(hash, (uint64_t)shape[i]);
    return hash;
}

bool tsm_region_list_add(tsm_region_list *list, const tsm_region *region, const int64_t *own_shape,
                         size_t winner, tsm_arena *arena) {
    int64_t *copy = tsm_arena_array(arena, list->dimension_count, sizeof *copy);
    if (!copy) return false;
    uint32_t axes = 0;
    for (size_t i = 0; i < list->dimension_count; i++) copy[i] = own_shape[i];
    for (size_t i = 0; i < region->axis_count; i++) axes |= 1u << region->axes[i];
    list->items[list->count++] = (tsm_listed_region){
        axes, hash_rest(copy, list->dimension_count, axes), region, copy, winner};
    return true;
}

static int latest_first(const void *left, const void *right) {
    const tsm_listed_region *a = left, *b = right;
    if (a->region->made != b->region->made) return a->region->made < b->region->made ? 1 : -1;
    return (a->winner > b->winner) - (a->winner < b->winner);
}

void tsm_region_list_finish(tsm_region_list *list) {
    if (list->count) qsort(list->items, list->count, sizeof *list->items, latest_first);
}

static bool has_same_rest(const tsm_listed_region *item, const int64_t *shape, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(item->axes >> i & 1) && item->own_shape[i] != shape[i]) return false;
    return true;
}

const tsm_listed_region *tsm_region_list_next(const tsm_region_list *list, tsm_box_kind kind,
                                              const int64_t *shape, size_t *position) {
    uint32_t axes = UINT32_MAX;
    uint64_t rest = 0;
    while (*position < list->count) {
        const tsm_listed_region *item = &list->items[(*position)++];
        if (item->axes != axes) {
            axes = item->axes;
            rest = hash_rest(shape, list->dimension_count, axes);
        }
        if (item->rest == rest && tsm_region_holds(item->region, kind, shape) &&
            has_same_rest(item, shape, list->dimension_count))
            return item;
    }
    return NULL;
}
