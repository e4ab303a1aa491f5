/* An expression from a spec, with the place it came from, and the slots that it reads. */
#ifndef TSM_OPERATION_FORMULA_H
#define TSM_OPERATION_FORMULA_H

#include "tuner/expr/expr.h"

enum { TSM_MAX_DIMENSIONS = 16, TSM_MAX_PARAMETERS = 64 };

/* Device facts, then the shape's values, then the parameters', each in the spec's order. */
enum {
    TSM_SLOT_WARP_SIZE,
    TSM_SLOT_MAX_THREADS,
    TSM_SLOT_MAX_SHARED_BYTES,
    TSM_SLOT_COMPUTE_UNITS,
    TSM_SLOT_VENDOR,
    TSM_SLOT_ARCH,
    TSM_SLOT_STEP_INDEX, /* counts the turns of a repeated step */
    TSM_SLOT_DIMENSIONS,
    TSM_SLOT_PARAMETERS = TSM_SLOT_DIMENSIONS + TSM_MAX_DIMENSIONS,
    TSM_SLOT_COUNT = TSM_SLOT_PARAMETERS + TSM_MAX_PARAMETERS
};

#define TSM_DEVICE_SLOT_NAMES                                                                      \
    { "warp_size", "max_threads", "max_shared_bytes", "compute_units", "vendor", "arch" }

#define TSM_STEP_INDEX_NAME "step_index"

/* One that the spec left out has NULL `text` and `expr`. */
typedef struct tsm_formula {
    const char *text;
    const tsm_expr *expr;
    const char *file;
    int line;
} tsm_formula;

/* Whether it reads any slot from `first` up to but not including `end`. */
static inline bool tsm_formula_reads(const tsm_formula *formula, size_t first, size_t end) {
    for (size_t slot = first; formula->expr && slot < end; slot++)
        if (tsm_expr_uses(formula->expr, slot)) return true;
    return false;
}

#endif
