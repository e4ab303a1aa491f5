/* Ranges of shapes that are tuned as a whole, written as "m=1..8192,n=6144". */
#ifndef TSM_MODEL_COVER_H
#define TSM_MODEL_COVER_H

#include "tuner/model/spec.h"

enum { TSM_COVER_MAX_AXES = 4, TSM_MAX_COVER_RANGES = 4096 };

/* The two corners differ in one to TSM_COVER_MAX_AXES dimensions, none of which is a define. */
typedef struct tsm_cover_range {
    tsm_shape low, high;
} tsm_cover_range;

typedef struct tsm_cover_ranges {
    tsm_cover_range *items;
    size_t count;
} tsm_cover_ranges;

/* A dimension that a text leaves out takes its value from each of `bases` in turn. Each range is
 * listed once, and lives in `arena`. */
tsm_status tsm_cover_parse(const tsm_spec *spec, tsm_strings texts, tsm_shapes bases,
                           tsm_arena *arena, tsm_cover_ranges *ranges, tsm_error *error);

/* Appends every dimension, in the spec's order. */
void tsm_cover_format(const tsm_spec *spec, const tsm_cover_range *range, tsm_text *text);

bool tsm_cover_holds(const tsm_spec *spec, const tsm_cover_range *range, const tsm_shape *shape);

#endif
