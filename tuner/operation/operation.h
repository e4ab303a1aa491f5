/* An operation: named arguments, and steps that launch kernels on them. The tuner reads one from a
 * spec, and the runner and the library from a recipe. Its sizes and values are formulas, which
 * call.h works out. */
#ifndef TSM_OPERATION_OPERATION_H
#define TSM_OPERATION_OPERATION_H

#include "tuner/operation/formula.h"
#include "tuner/operation/launch.h"

enum {
    TSM_MAX_ARGUMENTS = 48,      /* arguments and symbols together; and those of one kernel */
    TSM_MAX_ALL_ARGUMENTS = 256, /* with the fields of structs, and what steps spell out */
    TSM_MAX_NESTING = 8,         /* of structs */
    TSM_MAX_STEPS = 32,
    TSM_MAX_LAUNCHES = 65536
};

/* Results are stored under a hash of these values, so new ones go last. */
typedef enum tsm_argument_kind {
    TSM_ARGUMENT_SCALAR,
    TSM_ARGUMENT_BUFFER,
    TSM_ARGUMENT_TENSOR_MAP,
    TSM_ARGUMENT_SYMBOL, /* a __constant__ or __device__ array; not passed to a kernel */
    TSM_ARGUMENT_STRUCT, /* by value; also a vector such as a float4, or a field that is an array */
    TSM_ARGUMENT_VIEW,   /* an address inside a buffer */
    TSM_ARGUMENT_KINDS
} tsm_argument_kind;

/* Scratch is working memory: sized per configuration, filled before every call, not compared. */
typedef enum tsm_role { TSM_ROLE_IN, TSM_ROLE_OUT, TSM_ROLE_INOUT, TSM_ROLE_SCRATCH } tsm_role;

typedef enum tsm_fill_kind {
    TSM_FILL_RANDOM,   /* floats in [-1, 1), integers in [0, 100) */
    TSM_FILL_CONSTANT, /* `low` */
    TSM_FILL_RANGE,    /* random in [low, high) */
    TSM_FILL_FILE      /* `path`: .npy or raw */
} tsm_fill_kind;

/* A recipe keeps only whether a fill is random, zero or something else. */
typedef struct tsm_fill {
    tsm_fill_kind kind;
    double low, high;
    tsm_formula low_formula, high_formula; /* where a bound is an expression over the shape */
    const char *path;                      /* it may hold shape values, as in {rows} */
} tsm_fill;

/* Positions among an operation's arguments. */
typedef struct tsm_argument_list {
    const uint16_t *items;
    size_t count;
} tsm_argument_list;

typedef struct tsm_argument {
    const char *name; /* a field's follows its struct's and a dot */
    int line;
    tsm_argument_kind kind;
    tsm_type type;
    int type_dimension; /* the shape word that names the type, or -1 */

    tsm_formula value; /* a scalar's, left out where it is the float `real`; or a view's offset */
    double real;

    tsm_formula count;    /* a buffer's or symbol's; only scratch may use parameters */
    tsm_formula pointers; /* if set, the kernel takes an array of this many such buffers */
    tsm_role role;
    uint32_t width; /* where `count` is of vectors, the elements in each; otherwise 0 */
    tsm_fill fill;
    const char *expected_path;

    size_t of; /* a tensor map's or a view's buffer */
    size_t map_rank;
    tsm_formula map_dims[TSM_MAX_TENSOR_RANK], map_box[TSM_MAX_TENSOR_RANK], map_swizzle;

    tsm_argument_list fields; /* a struct's */
    uint32_t alignment;       /* a struct's least, or 0 */

    bool is_inline; /* a step spells it out, so no application passes it */
} tsm_argument;

typedef struct tsm_step {
    const char *kernel;
    int line;
    tsm_formula when;
    bool is_decided_at_compile_time; /* `when` reads nothing that varies for one binary */
    tsm_formula grid[3], block[3], shared_bytes, cluster[3], cooperative;
    tsm_formula threads; /* where the spec gave these, and the grid was made from them */
    tsm_argument_list arguments;
} tsm_step;

/* Consecutive steps that run in turn, `repeat` times over. */
typedef struct tsm_step_group {
    size_t step_count;
    tsm_formula repeat;
} tsm_step_group;

typedef struct tsm_operation {
    /* First those that an application passes, then the symbols, and then all others. */
    const tsm_argument *arguments;
    size_t passed_count, symbol_count, argument_count;

    /* The passed arguments that a plain call takes; the rest are scratch for other calls. */
    size_t plain_count;

    const tsm_step *steps;
    size_t step_count;
    const tsm_step_group *groups;
    size_t group_count;
    tsm_formula registers; /* the budget of the one binary that holds every step's kernel */
} tsm_operation;

/* 0, 1, 2 and so on: the arguments of a step that lists none. */
tsm_argument_list tsm_first_arguments(size_t count);

/* The passed arguments, less any scratch at their end. */
size_t tsm_operation_needed_count(const tsm_operation *operation);

/* Whether the library works it out where an application passes nothing. A float's value in a spec
 * is test data, and so is any fill of scratch but zeros. */
bool tsm_argument_is_supplied(const tsm_argument *argument);

/* NULL if every position and count in it is sound, and otherwise what is wrong. */
const char *tsm_operation_flaw(const tsm_operation *operation);

static inline bool tsm_argument_is_array(const tsm_argument *argument) {
    return argument->kind == TSM_ARGUMENT_BUFFER || argument->kind == TSM_ARGUMENT_SYMBOL;
}

static inline bool tsm_argument_is_output(const tsm_argument *argument) {
    return argument->role == TSM_ROLE_OUT || argument->role == TSM_ROLE_INOUT;
}

static inline bool tsm_fill_is_zero(const tsm_fill *fill) {
    return fill->kind == TSM_FILL_CONSTANT && !fill->low_formula.text && fill->low == 0;
}

#endif
