/* A spec as data: one kernel, what may vary in it, and how to run and verify it. */
#ifndef TSM_MODEL_SPEC_H
#define TSM_MODEL_SPEC_H

#include "tuner/model/config.h"
#include "tuner/operation/device.h"
#include "tuner/operation/formula.h"
#include "tuner/operation/launch.h"

enum { TSM_MAX_ARGUMENTS = 48 }; /* arguments and symbols together */

typedef struct tsm_strings {
    const char *const *items;
    size_t count;
} tsm_strings;

typedef struct tsm_dimension {
    const char *name;
    bool is_word;
    bool is_define; /* it reaches the source, so code for one value serves no other */
} tsm_dimension;

typedef struct tsm_shape {
    tsm_value values[TSM_MAX_DIMENSIONS]; /* in the order of the spec's dimensions */
} tsm_shape;

typedef struct tsm_shapes {
    const tsm_shape *items;
    size_t count;
} tsm_shapes;

typedef enum tsm_argument_kind {
    TSM_ARGUMENT_SCALAR,
    TSM_ARGUMENT_BUFFER,
    TSM_ARGUMENT_TENSOR_MAP,
    TSM_ARGUMENT_SYMBOL /* a __constant__ or __device__ array; not passed to the kernel */
} tsm_argument_kind;

/* Scratch is working memory: sized per configuration, filled before every launch, not compared. */
typedef enum tsm_role { TSM_ROLE_IN, TSM_ROLE_OUT, TSM_ROLE_INOUT, TSM_ROLE_SCRATCH } tsm_role;

typedef enum tsm_fill_kind {
    TSM_FILL_RANDOM,   /* floats in [-1, 1), integers in [0, 100) */
    TSM_FILL_CONSTANT, /* `low` */
    TSM_FILL_RANGE,    /* random in [low, high) */
    TSM_FILL_FILE      /* `path`: .npy or raw */
} tsm_fill_kind;

typedef struct tsm_fill {
    tsm_fill_kind kind;
    double low, high;
    tsm_formula low_formula, high_formula; /* where a bound is an expression over the shape */
    const char *path;
} tsm_fill;

typedef struct tsm_argument {
    const char *name;
    int line;
    tsm_argument_kind kind;
    tsm_type type;
    int type_dimension; /* the shape word that names the type, or -1 */

    tsm_formula value; /* a scalar's; left out where it is the float `real` */
    double real;

    tsm_formula count; /* a buffer's or symbol's; only scratch may use parameters */
    tsm_role role;
    tsm_fill fill;
    const char *expected_path; /* for TSM_VERIFY_FILES */

    size_t map_of; /* a tensor map's buffer, as a position among the arguments */
    size_t map_rank;
    tsm_formula map_dims[TSM_MAX_TENSOR_RANK], map_box[TSM_MAX_TENSOR_RANK], map_swizzle;
} tsm_argument;

/* A file that the results depend on, as it was when the spec was read. */
typedef struct tsm_dependency {
    const char *path;
    int64_t size, modified_ns;
} tsm_dependency;

typedef struct tsm_source {
    const char *path;                  /* absolute */
    const char *text;                  /* without a byte-order mark */
    const struct tsm_program *program; /* the text and its headers, as tuner/source reads them */
    tsm_hash hash;                     /* of what the spec's kernels reach in it, but of no path */
    tsm_hash former_hash; /* release 0.1's: of the text and every header it may include */
} tsm_source;

typedef enum tsm_verify_kind {
    TSM_VERIFY_REFERENCE,
    TSM_VERIFY_DEFAULT,
    TSM_VERIFY_FILES,
    TSM_VERIFY_NONE
} tsm_verify_kind;

typedef struct tsm_verify {
    tsm_verify_kind kind;
    const char *reference; /* the kernel's name */
    tsm_source source;     /* its source, which may be the spec's own */
    tsm_formula threads;
    double rtol, atol; /* NaN: each type's default */
} tsm_verify;

typedef struct tsm_spec {
    tsm_arena arena;        /* holds everything below */
    const char *path;       /* absolute */
    const char *shown_path; /* as the user gave it, for messages */
    const char *name, *kernel;
    tsm_source source;
    tsm_strings include_dirs; /* absolute, in search order; the shipped templates come last */
    tsm_strings options[TSM_VENDOR_COUNT];
    const tsm_dependency *dependencies;
    size_t dependency_count;
    char hash[TSM_HASH_TEXT_SIZE]; /* the key's: sources, options, launch, arguments, verify */
    /* What release 0.1 stored this spec's results under. Empty if those are of other code. */
    char former_hash[TSM_HASH_TEXT_SIZE];

    const tsm_dimension *dimensions;
    size_t dimension_count;
    tsm_shapes shapes, check_shapes;

    tsm_parameters parameters; /* values for one vendor only are enforced by added constraints */
    bool has_default;
    tsm_config defaults[TSM_VENDOR_COUNT];
    const tsm_formula *constraints;
    size_t constraint_count;

    tsm_formula block[3], grid[3], shared_bytes, registers;
    const tsm_argument *arguments; /* the kernel's, in order, and then the symbols */
    size_t argument_count;
    tsm_verify verify;
    tsm_formula flops, bytes;
} tsm_spec;

void tsm_spec_free(tsm_spec *spec);

/* The file as it is now. A missing one has a size of -1. */
tsm_dependency tsm_dependency_of(const char *path);

/* The first of the spec's files that has changed on disk since it was read, or NULL. */
const char *tsm_spec_changed_file(const tsm_spec *spec);

/* Append the canonical text, and a JSON object. */
void tsm_shape_format(const tsm_spec *spec, const tsm_shape *shape, tsm_text *text);
void tsm_shape_json(const tsm_spec *spec, const tsm_shape *shape, tsm_text *json, const char *key);

/* Reads "n=4096,dtype=bf16", which must set every dimension. Words live in `arena`. */
tsm_status tsm_shape_parse(const tsm_spec *spec, const char *text, tsm_arena *arena,
                           tsm_shape *shape, tsm_error *error);

/* The same, from settings whose words it borrows. */
tsm_status tsm_shape_from_settings(const tsm_spec *spec, const tsm_settings *settings,
                                   tsm_shape *shape, tsm_error *error);

#endif
