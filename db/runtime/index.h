/* A database's winners, arranged for lookups. Once built, only its memo changes. */
#ifndef TSM_RUNTIME_INDEX_H
#define TSM_RUNTIME_INDEX_H

#include "db/runtime/build_set.h"
#include "db/runtime/memo.h"
#include "db/runtime/regions.h"
#include "db/scope.h"
#include "db/served.h"
#include "tuner/base/map.h"

/* A recipe, the rules that its winners obey, and each vendor's default without code. */
typedef struct tsm_plan {
    tsm_recipe recipe;
    const tsm_rules *rules; /* or NULL */
    tsm_build *defaults[TSM_VENDOR_COUNT];
    uint8_t by_name[TSM_MAX_DIMENSIONS]; /* its dimensions, in the order of canonical text */
} tsm_plan;

typedef struct tsm_coordinate {
    int64_t value;
    double scale; /* its place on the log scale */
} tsm_coordinate;

/* Indexes what a tuned shape offers. It equals a question's `wants_default`. */
enum { TSM_WINNER, TSM_FALLBACK, TSM_OFFERS };

/* One tuned shape. */
typedef struct tsm_entry {
    const tsm_coordinate *point;   /* in the order of the recipe's dimensions */
    tsm_coordinate split;          /* point[axis], which saves the walk a load */
    tsm_build *builds[TSM_OFFERS]; /* NULL where it is stale, withdrawn or has no code */
    const tsm_shape_range *ranges[TSM_OFFERS]; /* NULL where nothing limits it */
    const tsm_rules *rules;                    /* or NULL */
    const tsm_region *region;                  /* or NULL */
    const char *shape;
    double time_us;
    int64_t updated;
    uint32_t threads[TSM_OFFERS]; /* as tuned */
    uint32_t static_shared_bytes; /* the winner's */
    uint16_t members[TSM_OFFERS]; /* of the group's build sets */
    uint8_t axis;                 /* that divides its subtree */
    bool exact_only, verified;
    bool has_range; /* otherwise only failures limit it */
    bool is_second; /* the plain winner of a problem that has a better one */
} tsm_entry;

/* Whether the offer may serve other shapes. */
static inline bool tsm_entry_serves_others(const tsm_entry *entry, size_t offer) {
    return entry->builds[offer] && (offer == TSM_FALLBACK || !entry->exact_only);
}

/* The shapes tuned from one source on one device. `entries` is a k-d tree: the middle one of any
 * range is its root, and the halves on either side are its subtrees. */
typedef struct tsm_group {
    tsm_key key;          /* without a shape */
    const tsm_plan *plan; /* its latest entry's; all of them have the same dimensions */
    int64_t updated;      /* its latest entry's */
    tsm_entry *entries;
    size_t count, capacity;
    tsm_build_set build_sets[TSM_OFFERS];
    tsm_region_list regions; /* its winners are positions in `entries` */
} tsm_group;

typedef struct tsm_index {
    tsm_memo memo;
    tsm_group *groups; /* by kernel and architecture, and then the newest first */
    size_t group_count, group_capacity;
    tsm_image **images;
    size_t image_count, image_capacity;
    tsm_map image_places; /* by the checksums of the names and the code */
    unsigned flags;       /* the store's */
    uint64_t fingerprint; /* of all that was read */
    tsm_arena arena;
    struct tsm_index *older; /* the one that this replaced, until the store is trimmed */
} tsm_index;

/* Code that `previous` (which may be NULL) holds is shared with it, so that a reload keeps the
 * modules that are loaded. */
tsm_status tsm_index_load(tsm_db *db, tsm_objective objective, const tsm_index *previous,
                          tsm_index **index, tsm_error *error);
void tsm_index_free(tsm_index *index);

/* Orders the groups and makes their trees and build sets. False when memory runs out. */
bool tsm_index_arrange(tsm_index *index);

/* The groups of a kernel on an architecture; on any, if `arch` is NULL. Returns how many. */
size_t tsm_index_groups(const tsm_index *index, const char *kernel, const char *arch,
                        const tsm_group **first);

tsm_coordinate tsm_coordinate_of(int64_t value);

#endif
