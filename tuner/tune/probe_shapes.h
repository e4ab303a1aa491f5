/* Chooses the shapes at which a winner is probed. It works from the spec alone, with no device. */
#ifndef TSM_TUNE_PROBE_SHAPES_H
#define TSM_TUNE_PROBE_SHAPES_H

#include "db/range.h"
#include "tuner/model/problem.h"

/* A configuration, and the shape at which it won. */
typedef struct tsm_shape_chooser {
    const tsm_problem *tuned;
    const tsm_config *config;
    tsm_point own;
    uint32_t fixed;   /* the dimensions that are compiled in */
    uint32_t threads; /* of a block, which is compiled in too */
} tsm_shape_chooser;

tsm_shape_chooser tsm_shape_chooser_of(const tsm_problem *tuned, const tsm_config *config);

void tsm_chooser_problem(const tsm_shape_chooser *chooser, const tsm_point *point,
                         tsm_problem *problem);

/* Whether a lookup could give the binary for this shape: the spec has a meaning there, and allows
 * the configuration with the same block. `sizes` may be NULL. */
bool tsm_chooser_can_use(const tsm_shape_chooser *chooser, const tsm_point *point,
                         tsm_buffer_sizes *sizes);

/* Shapes are unaligned wherever the spec allows, since a pass there says most about others. */
typedef enum tsm_shape_form {
    TSM_FORM_SMALLEST,
    TSM_FORM_PRIMES,  /* small, and filling no tile */
    TSM_FORM_EVEN,    /* small and no multiple of four, which finds a vector path's tail */
    TSM_FORM_ALIGNED, /* small, for the fast path that an unaligned tuned shape never took */
    TSM_FORM_JUST_ABOVE,
    TSM_FORM_LARGER,

    /* These single out one dimension. */
    TSM_FORM_THIN,         /* it is the smallest */
    TSM_FORM_LONG,         /* it grows as the others shrink */
    TSM_FORM_STEP_UP,      /* to the next odd value, */
    TSM_FORM_EVEN_STEP_UP, /* or the next even one that is no multiple of four */
    TSM_FORM_STEP_DOWN,
    TSM_FORM_EVEN_STEP_DOWN
} tsm_shape_form;

/* Each of these gives a usable shape other than the tuned one, or false. */
bool tsm_choose_form(const tsm_shape_chooser *chooser, tsm_shape_form form, size_t dimension,
                     tsm_point *point);
bool tsm_choose_check_shape(const tsm_shape_chooser *chooser, size_t index, tsm_point *point);

/* The tuned shape with each size rounded up (`direction` is 1) or down (-1) to such a multiple. */
bool tsm_choose_rounded(const tsm_shape_chooser *chooser, int64_t multiple, int direction,
                        tsm_point *point);

/* About halfway on a log scale. False also once the two are within 2% of each other. */
bool tsm_choose_between(const tsm_shape_chooser *chooser, const tsm_point *good,
                        const tsm_point *bad, tsm_point *point);

/* Scales the dimensions that size this argument until it has at least so many elements, and keeps
 * the others small. With a `start`, all of that shape's values are scaled instead. */
bool tsm_choose_by_size(const tsm_shape_chooser *chooser, size_t argument, int64_t elements,
                        const tsm_point *start, tsm_point *point);

#endif
