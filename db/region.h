/* The shapes of a covered range at which one winner is preferred. The tuner and the library share
 * this. As text, it has these lines, and a reader skips any others:
 *
 *     made 1766742000000000    when the range was covered; a later cover comes first
 *     axes m n                 the dimensions that vary; the others are the winner's own
 *     box 1 64 0 7 8 99 3 7    for each axis, its lowest and highest value and alignment
 *     plain 1 64 0 7 8 99 0 7  the same, where a winner of several launches cannot be served
 */
#ifndef TSM_DB_REGION_H
#define TSM_DB_REGION_H

#include "tuner/base/arena.h"
#include "tuner/base/text.h"
#include "tuner/expr/expr.h"

enum { TSM_MAX_AXES = 4, TSM_HIGHEST_ALIGNMENT = 7 };

/* The values of the dimensions that vary. Each is at least 1. */
typedef struct tsm_sizes {
    int64_t values[TSM_MAX_AXES];
} tsm_sizes;

/* How often 2 divides the value, up to TSM_HIGHEST_ALIGNMENT. */
static inline int64_t tsm_alignment_of(int64_t value) {
    return __builtin_ctzll((uint64_t)value | 1u << TSM_HIGHEST_ALIGNMENT);
}

typedef struct tsm_box {
    tsm_range values[TSM_MAX_AXES], alignments[TSM_MAX_AXES];
} tsm_box;

bool tsm_box_holds(const tsm_box *box, size_t axis_count, const tsm_sizes *sizes);

typedef enum tsm_box_kind { TSM_BOX_BEST, TSM_BOX_PLAIN, TSM_BOX_KINDS } tsm_box_kind;

typedef struct tsm_region {
    int64_t made;
    size_t axis_count;
    uint8_t axes[TSM_MAX_AXES]; /* positions among the dimensions */
    tsm_box *boxes[TSM_BOX_KINDS];
    size_t box_counts[TSM_BOX_KINDS];
} tsm_region;

/* `shape` has a value for each dimension. Only the axes are looked at. */
bool tsm_region_holds(const tsm_region *region, tsm_box_kind kind, const int64_t *shape);

void tsm_region_format(const tsm_region *region, const char *const *dimensions, tsm_text *text);
tsm_status tsm_region_parse(const char *text, const char *const *dimensions, size_t dimension_count,
                            tsm_arena *arena, tsm_region *region, tsm_error *error);

#endif
