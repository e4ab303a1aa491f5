/* A recipe: an operation, with the names that its formulas read and the rules that its
 * configurations obey. It is stored with each winner so that an application needs no spec, and it
 * is how the runner is told of an operation.
 *
 * It is text, an item a line, with tabs between fields. A reader skips lines of a kind that it does
 * not know, and fields past those it knows. A formula left out is empty.
 *
 *   device      VENDOR WARP_SIZE MAX_THREADS MAX_SHARED_BYTES
 *   dimension   NAME number|word free|fixed      a fixed one is compiled into the code
 *   parameter   NAME number|word
 *   default     VENDOR CONFIG
 *   constraint  FORMULA
 *   registers   FORMULA
 *   scalar      NAME TYPE WHOLE_FORMULA REAL_FORMULA BITS     the last is a double's
 *   buffer      NAME TYPE COUNT in|out|inout|scratch zero|random|other WIDTH POINTERS
 *   symbol      NAME TYPE COUNT, and then as a buffer
 *   tensor_map  NAME TYPE BUFFER SWIZZLE RANK, and then SIZE BOX for each dimension
 *   launch      GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z SHARED_BYTES
 *
 * Dimensions and parameters come before any formula. Arguments are in the operation's order, and
 * BUFFER is a position among them. `launch` stands for one step that takes every passed argument.
 *
 * That much is the basic form, which format 1 of the database holds. The full form adds:
 *
 *   struct      NAME TYPE ALIGNMENT POSITION...
 *   view        NAME TYPE BUFFER OFFSET
 *   fields                                       the arguments that follow are fields of structs
 *   inline                                       those that follow are spelt out by steps
 *   plain       COUNT
 *   group       REPEAT                           of the steps that follow
 *   step        WHEN free|fixed, as `launch`, CLUSTER_X CLUSTER_Y CLUSTER_Z COOPERATIVE POSITION...
 */
#ifndef TSM_OPERATION_RECIPE_H
#define TSM_OPERATION_RECIPE_H

#include "tuner/operation/device.h"
#include "tuner/operation/operation.h"

typedef struct tsm_recipe {
    tsm_vendor vendor;
    int64_t vendor_code; /* of its name, as a slot holds it */
    int64_t warp_size, max_threads, max_shared_bytes;
    const char *dimensions[TSM_MAX_DIMENSIONS], *parameters[TSM_MAX_PARAMETERS];
    size_t dimension_count, parameter_count;
    uint32_t fixed_dimensions, word_dimensions; /* a bit for each */
    uint64_t word_parameters;
    const char *defaults[TSM_VENDOR_COUNT]; /* NULL where the spec has none */
    const tsm_formula *constraints;
    size_t constraint_count;
    tsm_operation operation; /* no type in it is named by a shape's word */
} tsm_recipe;

/* The word that starts an argument's line. */
static inline const char *tsm_recipe_kind_name(tsm_argument_kind kind) {
    static const char *const names[TSM_ARGUMENT_KINDS] = {"scalar", "buffer", "tensor_map",
                                                          "symbol", "struct", "view"};
    return names[kind];
}

/* Writes the basic form where that says it all. */
void tsm_recipe_format(const tsm_recipe *recipe, tsm_text *text);

/* Writes, in the basic form, the recipe of the plain calls that launch this step: constraints rule
 * every other call out. False, with nothing written, if the basic form cannot say that. */
bool tsm_recipe_format_plain(const tsm_recipe *recipe, size_t step, tsm_text *text);

/* The recipe's parts live in `arena`. */
tsm_status tsm_recipe_parse(const char *text, size_t length, tsm_arena *arena, tsm_recipe *recipe,
                            tsm_error *error);

#endif
