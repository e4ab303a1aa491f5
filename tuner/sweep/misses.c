#include "tuner/sweep/misses.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/csv.h"
#include "tuner/base/map.h"

enum { KERNEL, ARCH, SHAPE, COUNT, COLUMNS };
enum { LONGEST_LIST = 400 };

typedef struct miss {
    tsm_shape shape;
    double count;
    size_t order;
} miss;

typedef struct reading {
    const char *path;
    const tsm_spec *spec;
    const char *arch;
    tsm_arena *arena;
    tsm_csv *csv;
    size_t columns[COLUMNS];
    miss *misses;
    size_t capacity;
    tsm_map positions;
    tsm_text others; /* " 'KERNEL' on 'ARCH'," for each pair that was not asked for */
} reading;

static tsm_status read_header(reading *self, tsm_error *error) {
    static const char *const names[COLUMNS] = {"kernel", "arch", "shape", "count"};
    tsm_csv_row row;
    TSM_TRY(tsm_csv_next(self->csv, &row, error));
    for (size_t i = 0; i < COLUMNS; i++) {
        size_t *column = &self->columns[i];
        while (*column < row.count && strcasecmp(row.cells[*column], names[i]) != 0) ++*column;
        if (*column == row.count)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "%s:%ld: a file of misses needs the column '%s'", self->path,
                            row.count ? row.line : 1, names[i]);
    }
    return TSM_OK;
}

/* Files from several processes may be joined, so a shape's counts add up. */
static tsm_status add_row(reading *self, const tsm_csv_row *row, tsm_error *error) {
    const char *count_text = row->cells[self->columns[COUNT]];
    miss found = {.order = self->positions.count};
    if (!tsm_csv_real(self->csv, count_text, &found.count) || found.count < 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "'%s' is not a count", count_text);
    TSM_TRY(tsm_shape_parse(self->spec, row->cells[self->columns[SHAPE]], self->arena, &found.shape,
                            error));
    tsm_hash key = {0};
    for (size_t i = 0; i < self->spec->dimension_count; i++)
        tsm_hash_add_number(&key, found.shape.values[i].number);
    size_t position;
    if (tsm_map_get(&self->positions, key, &position)) {
        self->misses[position].count += found.count;
        return TSM_OK;
    }
    if (!TSM_RESERVE(self->misses, self->capacity, found.order + 1) ||
        !tsm_map_put(&self->positions, key, found.order))
        return tsm_fail_memory(error);
    self->misses[found.order] = found;
    return TSM_OK;
}

static void note_other(tsm_text *others, const char *kernel, const char *arch) {
    char item[256];
    snprintf(item, sizeof item, " '%.100s' on '%.100s',", kernel, arch);
    if (others->length < LONGEST_LIST && !strstr(tsm_text_string(others), item))
        tsm_text_add(others, item);
}

static void warn_of_none(const reading *self, void (*warn)(void *user, const char *message)) {
    const tsm_text *others = &self->others;
    tsm_text message = {0};
    tsm_text_format(&message, "%s has no misses of %s on %s", self->path, self->spec->name,
                    self->arch);
    if (others->length)
        tsm_text_format(&message, "; it has %s%.*s",
                        others->length < LONGEST_LIST ? "only" : "some of", (int)others->length - 1,
                        others->data);
    warn(NULL, tsm_text_string(&message));
    tsm_text_free(&message);
}

static tsm_status read_rows(reading *self, tsm_error *error) {
    TSM_TRY(read_header(self, error));
    for (;;) {
        tsm_csv_row row;
        TSM_TRY(tsm_csv_next(self->csv, &row, error));
        if (!row.count) return TSM_OK;
        const char *kernel = row.cells[self->columns[KERNEL]];
        const char *arch = row.cells[self->columns[ARCH]];
        if (strcasecmp(kernel, self->spec->name) != 0 || strcasecmp(arch, self->arch) != 0) {
            note_other(&self->others, kernel, arch);
            continue;
        }
        const tsm_status status = add_row(self, &row, error);
        if (status != TSM_OK) tsm_error_prefix(error, "%s:%ld: ", self->path, row.line);
        TSM_TRY(status);
    }
}

static int most_frequent_first(const void *left, const void *right) {
    const miss *a = left, *b = right;
    if (a->count != b->count) return a->count < b->count ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

tsm_status tsm_misses_read(const char *path, const tsm_spec *spec, const char *arch,
                           void (*warn)(void *user, const char *message), tsm_arena *arena,
                           tsm_shapes *shapes, const double **counts, tsm_error *error) {
    reading self = {path, spec, arch, arena};
    TSM_TRY(tsm_csv_open(path, &self.csv, error));
    tsm_status status = read_rows(&self, error);
    const size_t count = self.misses ? self.positions.count : 0;
    tsm_shape *items = tsm_arena_array(arena, count, sizeof *items);
    double *numbers = tsm_arena_array(arena, count, sizeof *numbers);
    if (status == TSM_OK && (!items || !numbers)) status = tsm_fail_memory(error);
    if (count) qsort(self.misses, count, sizeof *self.misses, most_frequent_first);
    for (size_t i = 0; items && numbers && i < count; i++) {
        items[i] = self.misses[i].shape;
        numbers[i] = self.misses[i].count;
    }
    *counts = numbers;
    *shapes = (tsm_shapes){items, count};
    if (status == TSM_OK && !count) warn_of_none(&self, warn);
    tsm_text_free(&self.others);
    free(self.misses);
    tsm_map_free(&self.positions);
    tsm_csv_close(self.csv);
    return status;
}
