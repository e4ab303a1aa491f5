/* A sweep entry's shapes: mappings, products of lists and ranges, "n=64" texts and CSV files. */
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/csv.h"
#include "tuner/base/file.h"
#include "tuner/spec/reader.h"
#include "tuner/spec/sweep.h"

typedef struct gathering {
    tsm_spec_reader reader;
    tsm_shape *items;
    size_t count, capacity;
} gathering;

static tsm_status add_shape(gathering *self, const tsm_settings *settings, const char *file,
                            long line) {
    tsm_error *error = self->reader.error;
    if (!TSM_RESERVE(self->items, self->capacity, self->count + 1)) return tsm_fail_memory(error);
    const tsm_status status =
        self->count == TSM_MAX_SHAPES
            ? tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d shapes", TSM_MAX_SHAPES)
            : tsm_shape_from_settings(self->reader.spec, settings, &self->items[self->count++],
                                      error);
    if (status != TSM_OK) tsm_error_prefix(error, "%s:%ld: ", file, line);
    return status;
}

static tsm_status add_product(gathering *self, const tsm_yaml *node) {
    tsm_error *error = self->reader.error;
    tsm_parameter axes[TSM_MAX_DIMENSIONS];
    tsm_setting items[TSM_MAX_DIMENSIONS];
    size_t at[TSM_MAX_DIMENSIONS] = {0};
    TSM_TRY(tsm_yaml_check_keys(node, "a shape", NULL, error));
    const size_t count = node->count;
    if (count > TSM_MAX_DIMENSIONS)
        return tsm_yaml_fail(node, error, "a shape has more than the limit of %d values",
                             TSM_MAX_DIMENSIONS);
    for (size_t i = 0; i < count; i++)
        TSM_TRY(tsm_read_values(&self->reader, node->items[i], node->keys[i]->text, &axes[i]));
    for (;;) {
        for (size_t i = 0; i < count; i++)
            items[i] = (tsm_setting){axes[i].name, axes[i].values[at[i]]};
        TSM_TRY(add_shape(self, &(tsm_settings){items, count}, node->file, node->line));
        size_t axis = count;
        for (; axis && ++at[axis - 1] == axes[axis - 1].count; axis--) at[axis - 1] = 0;
        if (!axis) return TSM_OK;
    }
}

/* The exact name is preferred, since a spec may have both n and N. */
static size_t column_of(const tsm_csv_row *header, const char *name, size_t *matches) {
    size_t found = 0;
    *matches = 0;
    for (int loose = 0; loose < 2 && !*matches; loose++)
        for (size_t i = 0; i < header->count; i++)
            if (!(loose ? strcasecmp : strcmp)(header->cells[i], name)) found = i, ++*matches;
    return found;
}

/* Columns that are no dimension, such as a layer's name, are passed over. */
static tsm_status read_header(const tsm_spec *spec, tsm_csv *csv, const char *path, size_t *columns,
                              tsm_error *error) {
    tsm_csv_row header;
    TSM_TRY(tsm_csv_next(csv, &header, error));
    for (size_t i = 0; i < spec->dimension_count; i++) {
        size_t matches;
        columns[i] = column_of(&header, spec->dimensions[i].name, &matches);
        for (size_t j = 0; j < i; j++)
            if (matches == 1 && columns[j] == columns[i]) matches = 0;
        if (matches != 1)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "%s:%ld: the header %s column '%s', which the shapes of %s need", path,
                            header.count ? header.line : 1, matches ? "repeats the" : "lacks the",
                            spec->dimensions[i].name, spec->name);
    }
    return TSM_OK;
}

/* "16.000" is 16 to one spreadsheet and 16000 to another. */
static bool is_ambiguous(const char *cell) {
    const size_t digits = strspn(cell, "0123456789");
    return digits >= 1 && digits <= 3 && *cell != '0' &&
           (!strcmp(cell + digits, ".000") || !strcmp(cell + digits, ",000"));
}

static tsm_status add_rows(gathering *self, tsm_csv *csv, const char *path) {
    const tsm_spec *spec = self->reader.spec;
    size_t columns[TSM_MAX_DIMENSIONS] = {0};
    TSM_TRY(read_header(spec, csv, path, columns, self->reader.error));
    for (const size_t before = self->count;;) {
        tsm_csv_row row;
        tsm_setting items[TSM_MAX_DIMENSIONS];
        TSM_TRY(tsm_csv_next(csv, &row, self->reader.error));
        if (!row.count && self->count > before) return TSM_OK;
        if (!row.count)
            return tsm_fail(self->reader.error, TSM_ERROR_INPUT, "%s has no rows of shapes", path);
        for (size_t i = 0; i < spec->dimension_count; i++) {
            const char *cell = row.cells[columns[i]];
            items[i] = (tsm_setting){spec->dimensions[i].name};
            if (is_ambiguous(cell))
                return tsm_fail(self->reader.error, TSM_ERROR_INPUT,
                                "%s:%ld: '%s' can be read in two ways; write %s with digits alone",
                                path, row.line, cell, items[i].name);
            if (tsm_csv_integer(csv, cell, &items[i].value.number)) continue;
            TSM_TRY(tsm_reader_keep(&self->reader, cell, &cell));
            items[i].value = (tsm_value){tsm_word_code(cell), cell};
        }
        TSM_TRY(add_shape(self, &(tsm_settings){items, spec->dimension_count}, path, row.line));
    }
}

static tsm_status add_csv(gathering *self, const tsm_yaml *node) {
    tsm_error *error = self->reader.error;
    const char *name = "";
    tsm_text path = {0};
    tsm_csv *csv = NULL;
    TSM_TRY(tsm_yaml_text(node, "csv", &name, error));
    tsm_path_beside(&path, node->file, name);
    tsm_status status = path.failed ? tsm_fail_memory(error) : tsm_csv_open(path.data, &csv, error);
    if (status == TSM_OK)
        status = add_rows(self, csv, path.data);
    else
        tsm_error_prefix(error, "%s:%d: ", node->file, node->line);
    if (csv) tsm_csv_close(csv);
    tsm_text_free(&path);
    return status;
}

static tsm_status add_scalar(gathering *self, const tsm_yaml *node) {
    tsm_spec *spec = self->reader.spec;
    tsm_error *error = self->reader.error;
    tsm_setting only = {spec->dimensions[0].name, tsm_value_of(node->text)};
    tsm_settings settings = {&only, 1};
    const char *equals = strrchr(node->text, '=');
    if (only.value.word && (!equals || strpbrk(equals, "./"))) return add_csv(self, node);
    if (!equals && spec->dimension_count != 1)
        return tsm_yaml_fail(node, error, "a shape of %s needs names, as in {NAME: %s}", spec->name,
                             node->text);
    if (equals && tsm_settings_parse(node->text, &spec->arena, &settings, error) != TSM_OK)
        return tsm_yaml_fail(node, error, "%s", error->message);
    return add_shape(self, &settings, node->file, node->line);
}

/* The value of a mapping's only key, if that is `key` and is not also a dimension's name. */
static const tsm_yaml *wrapped(const tsm_spec *spec, const tsm_yaml *node, const char *key) {
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (!strcmp(spec->dimensions[i].name, key)) return NULL;
    return node->count == 1 ? tsm_yaml_get(node, key) : NULL;
}

static tsm_status add_any(gathering *self, const tsm_yaml *node) {
    const tsm_spec *spec = self->reader.spec;
    const tsm_yaml *inner;
    if (node->kind == TSM_YAML_SCALAR) return add_scalar(self, node);
    if ((inner = wrapped(spec, node, "csv")) || (inner = wrapped(spec, node, "file")))
        return add_csv(self, inner);
    if ((inner = wrapped(spec, node, "product"))) return add_product(self, inner);
    if (node->kind != TSM_YAML_LIST) return add_product(self, node);
    if (!node->count) return tsm_yaml_fail(node, self->reader.error, "the list of shapes is empty");
    for (size_t i = 0; i < node->count; i++) TSM_TRY(add_any(self, node->items[i]));
    return TSM_OK;
}

tsm_status tsm_sweep_read_shapes(tsm_spec *spec, const tsm_yaml *node, tsm_shapes *shapes,
                                 tsm_error *error) {
    gathering self = {{.spec = spec, .error = error}};
    tsm_status status = add_any(&self, node);
    if (status == TSM_OK && self.items) {
        tsm_shape *kept = tsm_arena_array(&spec->arena, self.count, sizeof *kept);
        if (kept)
            *shapes = (tsm_shapes){memcpy(kept, self.items, self.count * sizeof *kept), self.count};
        else
            status = tsm_fail_memory(error);
    }
    free(self.items);
    return status;
}
