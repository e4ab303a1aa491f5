/* A spec as data: one operation, what may vary in it, and how to run and verify it. */
#ifndef TSM_MODEL_SPEC_H
#define TSM_MODEL_SPEC_H

#include "tuner/model/config.h"
#include "tuner/operation/device.h"
#include "tuner/operation/operation.h"

typedef struct tsm_strings {
    const char *const *items;
    size_t count;
} tsm_strings;

typedef struct tsm_dimension {
    const char *name;
    bool is_word;
    bool is_define; /* it reaches the source, so code for one value serves no other */
    bool
        is_real; /* the spec writes a value of it as 2.0, so each reaches the source with a point */
} tsm_dimension;

typedef struct tsm_shape {
    tsm_value values[TSM_MAX_DIMENSIONS]; /* in the order of the spec's dimensions */
} tsm_shape;

typedef struct tsm_shapes {
    const tsm_shape *items;
    size_t count;
} tsm_shapes;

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
    tsm_hash former_hash;         /* release 0.1's: of the text and every header it may include */
    tsm_strings kernels, symbols; /* that the operation in this source may use */

    /* For the tuned operation's source: what to tell the user once. */
    const char *replacements; /* the definitions that parameters replace, or NULL */
    tsm_strings warnings;
} tsm_source;

typedef enum tsm_verify_kind {
    TSM_VERIFY_REFERENCE,
    TSM_VERIFY_DEFAULT,
    TSM_VERIFY_FILES,
    TSM_VERIFY_NONE,
    TSM_VERIFY_CALLER /* the program that started the tuner gives the expected outputs */
} tsm_verify_kind;

typedef struct tsm_verify {
    tsm_verify_kind kind;
    tsm_operation reference; /* over the spec's own arguments */
    tsm_source source;       /* the reference's, which may be the spec's own */
    double rtol, atol;       /* NaN: the default */
    bool equal_nan;          /* a NaN is right where one is expected */
} tsm_verify;

typedef struct tsm_spec {
    tsm_arena arena;        /* holds everything below */
    const char *path;       /* absolute */
    const char *shown_path; /* as the user gave it, for messages */
    const char *name;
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
    tsm_strings cover; /* ranges, as tuner/model/cover.h reads them */
    bool only_covers;  /* it lists no shapes to tune, and `shapes` are mere examples */

    tsm_parameters parameters; /* values for one vendor only are enforced by added constraints */
    bool has_default;
    tsm_config defaults[TSM_VENDOR_COUNT];
    const tsm_formula *constraints;
    size_t constraint_count;
    size_t hint_count; /* hints follow the constraints in their array */

    tsm_operation operation;
    tsm_operation setup; /* runs once after the fills, if it has any steps */
    tsm_source setup_source;
    const char *caller_socket;   /* where runners ask the calling program for data, or NULL */
    const char *caller_identity; /* what it supplies, for the hash; NULL for nothing */
    tsm_verify verify;
    tsm_formula flops, bytes;
} tsm_spec;

/* A spec's operations. All of them work on the same arguments. */
typedef enum tsm_part { TSM_PART_TUNED, TSM_PART_SETUP, TSM_PART_REFERENCE, TSM_PARTS } tsm_part;

/* One that the spec lacks has no steps. */
const tsm_operation *tsm_spec_operation(const tsm_spec *spec, tsm_part part);
const tsm_source *tsm_spec_source(const tsm_spec *spec, tsm_part part);

void tsm_spec_free(tsm_spec *spec);

/* The file as it is now. A missing one has a size of -1. */
tsm_dependency tsm_dependency_of(const char *path);

/* The first of the spec's files that has changed on disk since it was read, or NULL. */
const char *tsm_spec_changed_file(const tsm_spec *spec);

/* Append the canonical text, and a JSON object. */
void tsm_shape_format(const tsm_spec *spec, const tsm_shape *shape, tsm_text *text);
void tsm_shape_json(const tsm_spec *spec, const tsm_shape *shape, tsm_text *json, const char *key);

/* Appends a data file's path, with the shape's value in the place of each {name}. Returns whether
 * there was any. */
bool tsm_shape_path(const tsm_spec *spec, const tsm_shape *shape, const char *pattern,
                    tsm_text *path);

/* Reads "n=4096,dtype=bf16", which must set every dimension. Words live in `arena`. */
tsm_status tsm_shape_parse(const tsm_spec *spec, const char *text, tsm_arena *arena,
                           tsm_shape *shape, tsm_error *error);

/* The same, from settings whose words it borrows. */
tsm_status tsm_shape_from_settings(const tsm_spec *spec, const tsm_settings *settings,
                                   tsm_shape *shape, tsm_error *error);

#endif
