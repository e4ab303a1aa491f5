/* The keys shapes, check_shapes and defines. */
#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/spec/cover.h"
#include "tuner/spec/reader.h"

/* An entry of a list of shapes. Each value may be a list or a range, so it stands for `count`. */
typedef struct shape_entry {
    const tsm_yaml *node;
    tsm_parameters axes;
    size_t count;
} shape_entry;

static tsm_status read_entry(tsm_spec_reader *reader, const tsm_yaml *node, size_t before,
                             shape_entry *entry) {
    TSM_TRY(tsm_yaml_check_keys(node, "a shape", NULL, reader->error));
    if (node->count > TSM_MAX_DIMENSIONS)
        return tsm_yaml_fail(node, reader->error, "a shape has more than the limit of %d values",
                             TSM_MAX_DIMENSIONS);
    tsm_parameter *axes = tsm_arena_array(&reader->scratch, node->count, sizeof *axes);
    if (!axes) return tsm_fail_memory(reader->error);
    *entry = (shape_entry){node, {axes, node->count}, 1};
    for (size_t i = 0; i < node->count && before + entry->count <= TSM_MAX_SHAPES; i++) {
        TSM_TRY(tsm_read_values(reader, node->items[i], node->keys[i]->text, &axes[i]));
        entry->count *= axes[i].count;
    }
    if (before + entry->count <= TSM_MAX_SHAPES) return TSM_OK;
    return tsm_yaml_fail(node, reader->error, "more than the limit of %d shapes", TSM_MAX_SHAPES);
}

/* The first shape says which dimensions there are, and which of them are words. */
static tsm_status read_dimensions(tsm_spec_reader *reader, const tsm_yaml *first,
                                  tsm_dimension *dimensions) {
    shape_entry entry;
    TSM_TRY(tsm_yaml_check_keys(first, "a shape", NULL, reader->error));
    for (size_t i = 0; i < first->count && i < TSM_MAX_DIMENSIONS; i++)
        TSM_TRY(tsm_reader_declare(reader, first->keys[i], TSM_SLOT_DIMENSIONS + i));
    TSM_TRY(read_entry(reader, first, 0, &entry));
    for (size_t i = 0; i < entry.axes.count; i++) {
        tsm_expr_name *name = &reader->names[TSM_SLOT_DIMENSIONS + i];
        name->is_word = entry.axes.items[i].values[0].word != NULL;
        dimensions[i] = (tsm_dimension){name->name, name->is_word, name->is_word};
    }
    reader->spec->dimension_count = entry.axes.count;
    return TSM_OK;
}

static tsm_status expand(tsm_spec_reader *reader, const shape_entry *entry, tsm_shape *shapes) {
    tsm_setting items[TSM_MAX_DIMENSIONS];
    const tsm_settings settings = {items, entry->axes.count};
    for (size_t combination = 0; combination < entry->count; combination++) {
        for (size_t i = settings.count, rest = combination; i--;) {
            const tsm_parameter *axis = &entry->axes.items[i];
            items[i] = (tsm_setting){axis->name, axis->values[rest % axis->count]};
            rest /= axis->count;
        }
        if (tsm_shape_from_settings(reader->spec, &settings, &shapes[combination], reader->error)) {
            tsm_error_prefix(reader->error, "%s:%d: ", entry->node->file, entry->node->line);
            return TSM_ERROR_INPUT;
        }
    }
    return TSM_OK;
}

static tsm_status read_list(tsm_spec_reader *reader, const tsm_yaml *list, tsm_shapes *shapes) {
    const size_t length = tsm_yaml_length(list);
    shape_entry *entries = tsm_arena_array(&reader->scratch, length, sizeof *entries);
    if (!entries) return tsm_fail_memory(reader->error);
    size_t total = 0;
    for (size_t i = 0; i < length; total += entries[i++].count)
        TSM_TRY(read_entry(reader, tsm_yaml_item(list, i), total, &entries[i]));
    tsm_shape *items;
    TSM_READER_ALLOCATE(reader, items, total + 1);
    *shapes = (tsm_shapes){items, total};
    for (size_t i = 0; i < length; items += entries[i++].count)
        TSM_TRY(expand(reader, &entries[i], items));
    return TSM_OK;
}

static tsm_status add_macro(tsm_spec_reader *reader, const tsm_yaml *name, const tsm_yaml *value) {
    const char *name_text = NULL, *value_text = NULL;
    TSM_TRY(tsm_read_text(reader, name, "a define", &name_text));
    TSM_TRY(tsm_read_text(reader, value, "a define's value", &value_text));
    if (reader->macro_count == TSM_MAX_OPTIONS)
        return tsm_yaml_fail(name, reader->error, "more than the limit of %d defines",
                             TSM_MAX_OPTIONS);
    for (size_t i = 0; value_text && i < TSM_SLOT_PARAMETERS; i++)
        if (reader->names[i].name && !strcmp(reader->names[i].name, value_text))
            return tsm_yaml_fail(name, reader->error,
                                 "a define's value is fixed text; to give the source a shape's "
                                 "value, list its name, as in 'defines: [%s]'",
                                 value_text);
    tsm_text option = {0};
    tsm_text_format(&option, "-D%s%s%s", name->text, value ? "=" : "", value ? value->text : "");
    return tsm_reader_keep_text(reader, &option, &reader->macros[reader->macro_count++]);
}

static tsm_status read_define(tsm_spec_reader *reader, const tsm_yaml *node,
                              tsm_dimension *dimensions) {
    if (node->kind == TSM_YAML_MAPPING) {
        for (size_t i = 0; i < node->count; i++)
            TSM_TRY(add_macro(reader, node->keys[i], tsm_yaml_get(node, node->keys[i]->text)));
        return TSM_OK;
    }
    if (strchr(node->text, '=')) return add_macro(reader, node, NULL);
    tsm_suggestion suggestion = {.word = node->text};
    for (size_t i = 0; i < reader->spec->dimension_count; i++) {
        tsm_suggestion_offer(&suggestion, dimensions[i].name);
        if (strcmp(dimensions[i].name, node->text) != 0) continue;
        dimensions[i].is_define = true;
        return TSM_OK;
    }
    tsm_yaml_error(node, reader->error,
                   "'%.100s' in defines is neither a name in the shapes nor NAME=VALUE",
                   node->text);
    tsm_suggestion_append(&suggestion, reader->error);
    return TSM_ERROR_INPUT;
}

static bool has_real_value(tsm_shapes shapes, size_t dimension) {
    for (size_t i = 0; i < shapes.count; i++)
        if (shapes.items[i].values[dimension].is_real) return true;
    return false;
}

tsm_status tsm_read_shapes(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    const tsm_yaml *shapes = tsm_yaml_get(reader->root, "shapes");
    const tsm_yaml *check_shapes = tsm_yaml_get(reader->root, "check_shapes");
    const tsm_yaml *defines = tsm_yaml_get(reader->root, "defines");
    const tsm_yaml *cover = tsm_yaml_get(reader->root, "cover");
    spec->only_covers = tsm_yaml_length(cover) && !tsm_yaml_length(shapes);
    if (!tsm_yaml_length(shapes)) shapes = check_shapes;
    if (spec->only_covers && !tsm_yaml_length(shapes))
        TSM_TRY(tsm_cover_first_corner(cover, &reader->scratch, &shapes, reader->error));
    tsm_dimension *dimensions;
    TSM_READER_ALLOCATE(reader, dimensions, TSM_MAX_DIMENSIONS);
    spec->dimensions = dimensions;
    if (tsm_yaml_length(shapes))
        TSM_TRY(read_dimensions(reader, tsm_yaml_item(shapes, 0), dimensions));
    TSM_TRY(read_list(reader, shapes, &spec->shapes));
    TSM_TRY(read_list(reader, check_shapes, &spec->check_shapes));
    if (!spec->shapes.count) spec->shapes.count = 1;
    for (size_t i = 0; i < tsm_yaml_length(defines); i++)
        TSM_TRY(read_define(reader, tsm_yaml_item(defines, i), dimensions));
    for (size_t i = 0; i < spec->dimension_count; i++)
        dimensions[i].is_real =
            has_real_value(spec->shapes, i) || has_real_value(spec->check_shapes, i);
    return TSM_OK;
}
