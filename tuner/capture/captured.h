/* One saved launch on its way to a spec. Each step fills in more of it: arguments.h, buffers.h,
 * geometry.h, and then spec_text.h writes it out. */
#ifndef TSM_CAPTURE_CAPTURED_H
#define TSM_CAPTURE_CAPTURED_H

#include "tuner/base/phrase.h"
#include "tuner/capture/names.h"
#include "tuner/capture/record.h"
#include "tuner/operation/operation.h"
#include "tuner/source/draft.h"

typedef enum tsm_captured_kind {
    TSM_CAPTURED_SCALAR,
    TSM_CAPTURED_ELEMENTS, /* a vector or an array, by value: its scalars follow it */
    TSM_CAPTURED_STRUCT,   /* its fields follow it */
    TSM_CAPTURED_BUFFER,
    TSM_CAPTURED_VIEW,
    TSM_CAPTURED_SYMBOL
} tsm_captured_kind;

typedef struct tsm_captured_argument {
    tsm_captured_kind kind;
    int depth;               /* 0 for an argument, and one more for each struct around a field */
    const char *name, *path; /* such as "rows" and "matrix.rows" */
    tsm_type type;           /* of an element; TSM_TYPE_COUNT until it is known */
    const char *vector;      /* a spec's name for the vector that it is, or NULL */
    uint32_t place;          /* in the saved bytes */
    const char *remark;      /* for the spec's reader, or NULL */

    /* Of memory. A view has only the first four. */
    uint32_t region;
    uint64_t offset; /* bytes into the region */
    bool is_const;
    const struct tsm_captured_argument *viewed;
    uint64_t count;
    bool is_output;
    bool is_passed; /* false for a buffer of which the kernel gets only views */

    const char *expression; /* a count or an integer's value in terms of the shape, or NULL */
} tsm_captured_argument;

typedef struct tsm_captured_value {
    const char *name;
    int64_t value;
    const char *choices; /* a parameter's, as a spec lists them */
} tsm_captured_value;

typedef struct tsm_captured {
    tsm_phrases phrases; /* whose arena holds every string */
    const char *folder;  /* of the saved files */
    const tsm_saved_launch *saved;
    const tsm_kernel_name *kernel;
    const tsm_program *program; /* these two are NULL without the source */
    const tsm_draft *draft;
    const char *instance; /* the kernel, with parameters among its template arguments */

    tsm_captured_argument arguments[TSM_MAX_ALL_ARGUMENTS];
    size_t argument_count;

    tsm_captured_value shape[TSM_MAX_DIMENSIONS], parameters[TSM_MAX_PARAMETERS];
    size_t dimension_count, parameter_count;
    const char *block[3], *grid[3], *threads, *shared_bytes; /* expressions */
    int axes;
} tsm_captured;

static inline bool tsm_captured_has_data(const tsm_captured_argument *argument) {
    return argument->kind == TSM_CAPTURED_BUFFER || argument->kind == TSM_CAPTURED_SYMBOL;
}

#endif
