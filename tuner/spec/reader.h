/* What the parts of the spec loader share. Each part reads some of the top-level keys into the
 * spec, and load.c calls them in the order that they are declared here. */
#ifndef TSM_SPEC_READER_H
#define TSM_SPEC_READER_H

#include "tuner/model/spec.h"
#include "tuner/source/slice.h"
#include "tuner/spec/limits.h"
#include "tuner/spec/yaml.h"

typedef struct tsm_spec_reader {
    tsm_spec *spec;
    const tsm_yaml *root;
    const tsm_yaml *caller; /* its request, or NULL */
    bool space_only;
    tsm_error *error;
    tsm_arena scratch; /* holds the tree */

    tsm_expr_name names[TSM_SLOT_COUNT];
    tsm_argument *arguments; /* of all the spec's operations, still open to change */
    const tsm_yaml *argument_nodes[TSM_MAX_ALL_ARGUMENTS];
    size_t argument_count;
    tsm_formula *constraints;
    const char *macros[TSM_MAX_OPTIONS]; /* -D options, from `defines` */
    size_t macro_count;
    tsm_dependency *dependencies; /* malloc'd until the end */
    size_t dependency_capacity;
} tsm_spec_reader;

#define TSM_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Points `target` at zeroed items that belong to the spec, or returns from the caller. */
#define TSM_READER_ALLOCATE(reader, target, count)                                                 \
    do {                                                                                           \
        (target) = tsm_arena_array(&(reader)->spec->arena, count, sizeof(__typeof__(*(target))));  \
        if (!(target)) return tsm_fail_memory((reader)->error);                                    \
    } while (0)

/* A top-level key, which may be absent only where the space alone is wanted. */
tsm_status tsm_reader_section(tsm_spec_reader *reader, const char *key, const tsm_yaml **node);

/* The value of the first of `keys` that the mapping has, or NULL. */
const tsm_yaml *tsm_reader_either(const tsm_yaml *mapping, const char *const *keys);

/* Copy into the spec. The second frees `text`. */
tsm_status tsm_reader_keep(tsm_spec_reader *reader, const char *text, const char **kept);
tsm_status tsm_reader_keep_text(tsm_spec_reader *reader, tsm_text *text, const char **kept);

/* A scalar that is neither empty nor has a control character. A NULL node changes nothing. */
tsm_status tsm_read_text(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                         const char **text);

/* Makes the key a name that expressions can use. */
tsm_status tsm_reader_declare(tsm_spec_reader *reader, const tsm_yaml *key, size_t slot);

/* A number, a constant expression such as 1 << 20, or else a word. */
tsm_status tsm_read_value(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                          tsm_value *value);

/* The distinct values of a list, a range or both, as a parameter has them. `name` is borrowed. */
tsm_status tsm_read_values(tsm_spec_reader *reader, const tsm_yaml *node, const char *name,
                           tsm_parameter *values);

/* False if `path` is a file. Otherwise leaves in `found` the shipped file that a name such as
 * "transpose" stands for, if there is one. */
bool tsm_find_shipped(const char *path, const char *name, tsm_text *found);

enum { TSM_FORMULA_REAL = 1, TSM_FORMULA_NO_PARAMETERS = 2 };

/* A NULL node changes nothing. */
tsm_status tsm_read_formula(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                            int flags, tsm_formula *formula);

/* A list of up to `most` formulas, or a single one. */
tsm_status tsm_read_formulas(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                             size_t most, tsm_formula *formulas);

/* For a mapping such as {nvidia: ..., amd: ...}. An entry is NULL if the vendor has none. */
bool tsm_is_per_vendor(const tsm_yaml *node);
tsm_status tsm_read_vendors(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                            const tsm_yaml *entries[TSM_VENDOR_COUNT]);

/* Makes `path` absolute, from the working folder. */
tsm_status tsm_reader_absolute(tsm_spec_reader *reader, const char *path, const char **absolute);

/* Makes `path` absolute, from the spec's folder. `node` is blamed if it does not exist. */
tsm_status tsm_reader_find(tsm_spec_reader *reader, const tsm_yaml *node, const char *path,
                           bool is_folder, const char **found);
tsm_status tsm_read_path(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                         const char **found);
tsm_status tsm_reader_depend_on(tsm_spec_reader *reader, const char *path);

/* A plain number or an infinity goes into `real`, and anything else into the formula. */
tsm_status tsm_read_real(tsm_spec_reader *reader, const tsm_yaml *node, const char *what, int flags,
                         double *real, tsm_formula *formula);
tsm_status tsm_read_type(tsm_spec_reader *reader, const tsm_yaml *node, tsm_argument *argument);
tsm_status tsm_read_constant_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill);

/* For these a NULL node changes nothing. */
tsm_status tsm_read_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill);
tsm_status tsm_read_data_path(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                              const char **found);

/* What a step passes to its kernel: the operation's arguments by name, and others spelt out. */
tsm_status tsm_read_step_arguments(tsm_spec_reader *reader, const tsm_yaml *node,
                                   const char *kernel, tsm_argument_list *list);

/* An operation of one step or of a list, besides the tuned one. A step may give `threads` in the
 * place of `launch`; where it gives neither, it has `usual_threads`. */
tsm_status tsm_read_helper_steps(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                                 const tsm_formula *usual_threads, tsm_operation *operation);

tsm_status tsm_read_shapes(tsm_spec_reader *reader);
tsm_status tsm_read_parameters(tsm_spec_reader *reader); /* with the default and the constraints */
tsm_status tsm_read_arguments(tsm_spec_reader *reader);  /* with the symbols */
tsm_status tsm_read_steps(tsm_spec_reader *reader);      /* or else the kernel and its launch */
tsm_status tsm_read_options(tsm_spec_reader *reader);    /* with the include folders */
tsm_status tsm_reader_add_macro(tsm_spec_reader *reader,
                                const char *option); /* after the options */
tsm_status tsm_read_source(tsm_spec_reader *reader, const tsm_yaml *node, tsm_source *source);
tsm_status tsm_read_setup(tsm_spec_reader *reader);
tsm_status tsm_read_verify(tsm_spec_reader *reader);
tsm_status tsm_read_caller(tsm_spec_reader *reader);
tsm_status tsm_slice_sources(tsm_spec_reader *reader);
tsm_status tsm_remark_on_source(tsm_spec_reader *reader, const tsm_slice *slice);
tsm_status tsm_reader_hash(tsm_spec_reader *reader);

#endif
