/* Finds the winners whose regions hold a shape. Nothing here allocates but the list's making. */
#ifndef TSM_RUNTIME_REGIONS_H
#define TSM_RUNTIME_REGIONS_H

#include "db/region.h"

typedef struct tsm_listed_region {
    uint32_t axes; /* a bit for each dimension that varies */
    uint64_t rest; /* a hash of the values of the others */
    const tsm_region *region;
    const int64_t *own_shape;
    size_t winner; /* the caller's number for it */
} tsm_listed_region;

/* A zeroed one is empty. */
typedef struct tsm_region_list {
    tsm_listed_region *items;
    size_t count, dimension_count;
} tsm_region_list;

/* The list must have room, and its count of dimensions. False when memory runs out. */
bool tsm_region_list_add(tsm_region_list *list, const tsm_region *region, const int64_t *own_shape,
                         size_t winner, tsm_arena *arena);

/* Puts the regions of the latest cover first. */
void tsm_region_list_finish(tsm_region_list *list);

/* The next region from `*position` on that holds the shape, or NULL. */
const tsm_listed_region *tsm_region_list_next(const tsm_region_list *list, tsm_box_kind kind,
                                              const int64_t *shape, size_t *position);

#endif
