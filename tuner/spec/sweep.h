/* Reads a sweep file: a list of specs, each with its shapes and its limits. */
#ifndef TSM_SPEC_SWEEP_H
#define TSM_SPEC_SWEEP_H

#include "tuner/model/spec.h"
#include "tuner/spec/yaml.h"

enum { TSM_SWEEP_MAX_ENTRIES = 4096, TSM_SWEEP_MAX_SHAPES = 1 << 18 };

/* How each shape is searched and timed. What was not given is NULL or 0, and a seed negative. */
typedef struct tsm_sweep_settings {
    const char *strategy, *cache;
    int64_t budget, patience, seed, most_binaries;
    double seconds, timeout, compile_timeout;
} tsm_sweep_settings;

typedef struct tsm_sweep_entry {
    const char *path;    /* of the spec, as the file has it */
    tsm_spec *spec;      /* NULL if it could not be read */
    const char *trouble; /* why the spec or its shapes could not be read, or NULL */
    tsm_shapes shapes;   /* with none of these and no ranges to cover: the spec's own */
    tsm_strings cover;
    tsm_sweep_settings settings;
    int line, strategy_line;
} tsm_sweep_entry;

typedef struct tsm_sweep_file {
    tsm_arena arena;
    const char *path;
    tsm_strings devices;
    tsm_sweep_entry *entries;
    size_t count;
} tsm_sweep_file;

/* A mistake in the file's own keys fails the whole. A broken spec, or shapes that do not suit it,
 * is the `trouble` of one entry. Whatever the status, free the file afterwards. */
tsm_status tsm_sweep_file_load(const char *path, tsm_sweep_file *file, tsm_error *error);
void tsm_sweep_file_free(tsm_sweep_file *file);

/* Whether the file reads as a sweep rather than as a spec. */
bool tsm_is_sweep_file(const char *path);

/* A sweep of one spec, at these shapes ("n=4096,dtype=bf16") or else at its own. Whatever the
 * status, free the file afterwards. */
tsm_status tsm_sweep_file_of_spec(const char *path, tsm_strings shapes, tsm_sweep_file *file,
                                  tsm_error *error);

/* Reads shapes, products and CSV files into the spec's arena. There is at least one shape. */
tsm_status tsm_sweep_read_shapes(tsm_spec *spec, const tsm_yaml *node, tsm_shapes *shapes,
                                 tsm_error *error);

#endif
