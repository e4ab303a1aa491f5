/* A recipe: the part of a spec that a lookup needs, stored with each winner so that an application
 * needs no spec. It is text, an item a line, with tabs between fields. A reader skips lines of a
 * kind that it does not know, and fields past those it knows. A formula left out is empty.
 *
 *   device      VENDOR WARP_SIZE MAX_THREADS MAX_SHARED_BYTES
 *   dimension   NAME number|word free|fixed      a fixed one is compiled into the code
 *   parameter   NAME number|word
 *   default     VENDOR CONFIG
 *   constraint  FORMULA
 *   launch      GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z SHARED_BYTES
 *   work        FLOPS BYTES
 *   scalar      NAME TYPE VALUE                  VALUE is empty for a floating-point type
 *   buffer      NAME TYPE COUNT in|out|inout|scratch zero|other
 *   tensor_map  NAME TYPE BUFFER SWIZZLE RANK, and then SIZE BOX for each dimension
 *   symbol      NAME TYPE COUNT
 *
 * Dimensions and parameters come before any formula. Arguments are in the kernel's order, symbols
 * last, and BUFFER is a position among them. */
#ifndef TSM_DB_RECIPE_H
#define TSM_DB_RECIPE_H

#include "tuner/model/problem.h"

typedef struct tsm_recipe_argument {
    const char *name;
    tsm_argument_kind kind;
    tsm_type type;
    tsm_role role;
    bool starts_zero;
    const tsm_expr *amount; /* a scalar's value, a count of elements, or a map's swizzle */
    size_t map_of, map_rank;
    const tsm_expr *map_dims[TSM_MAX_TENSOR_RANK], *map_box[TSM_MAX_TENSOR_RANK];
} tsm_recipe_argument;

/* Formulas read the slots of tuner/operation/formula.h. One that was left out is NULL. */
typedef struct tsm_recipe {
    tsm_vendor vendor;
    int64_t vendor_code; /* of its name, as a slot holds it */
    int64_t warp_size, max_threads, max_shared_bytes;
    const char *dimensions[TSM_MAX_DIMENSIONS], *parameters[TSM_MAX_PARAMETERS];
    size_t dimension_count, parameter_count;
    uint32_t fixed_dimensions;              /* a bit for each */
    const char *defaults[TSM_VENDOR_COUNT]; /* NULL where the spec has none */
    const tsm_expr **constraints;
    size_t constraint_count;
    const tsm_expr *grid[3], *block[3], *shared_bytes;
    tsm_recipe_argument *arguments;
    size_t argument_count; /* with the symbols */
    size_t passed_count;   /* without them */
} tsm_recipe;

static inline const char *tsm_recipe_kind_name(tsm_argument_kind kind) {
    static const char *const names[] = {"scalar", "buffer", "tensor_map", "symbol"};
    return names[kind];
}

void tsm_recipe_format(const tsm_problem *problem, tsm_text *text);

/* The recipe's parts live in `arena`. */
tsm_status tsm_recipe_parse(const char *text, size_t length, tsm_arena *arena, tsm_recipe *recipe,
                            tsm_error *error);

#endif
