#include "tuner/spec/cover.h"

#include <string.h>

static tsm_status add_value(const tsm_yaml *node, const char *name, tsm_text *text,
                            tsm_error *error) {
    static const char *const keys[] = {"from", "to", NULL};
    const char *word = "";
    if (node->kind != TSM_YAML_MAPPING) {
        TSM_TRY(tsm_yaml_text(node, name, &word, error));
        tsm_text_add(text, word);
        return TSM_OK;
    }
    TSM_TRY(tsm_yaml_check_keys(node, "a range to cover", keys, error));
    for (size_t i = 0; keys[i]; i++) {
        const tsm_yaml *end;
        TSM_TRY(tsm_yaml_require(node, "a range to cover", keys[i], &end, error));
        TSM_TRY(tsm_yaml_text(end, keys[i], &word, error));
        tsm_text_format(text, "%s%s", i ? ".." : "", word);
    }
    return TSM_OK;
}

/* Past the limit, it is merely some larger number. */
static size_t count_combinations(const tsm_yaml *range) {
    size_t count = 1;
    for (size_t i = 0; range->kind == TSM_YAML_MAPPING && i < range->count; i++)
        if (count <= TSM_MAX_COVER_RANGES && tsm_yaml_length(range->items[i]))
            count *= tsm_yaml_length(range->items[i]);
    return count;
}

static tsm_status add_combination(const tsm_yaml *range, size_t number, tsm_text *text,
                                  tsm_error *error) {
    if (range->kind != TSM_YAML_MAPPING) return add_value(range, "a range to cover", text, error);
    for (size_t i = 0; i < range->count; i++) {
        const char *name = range->keys[i]->text;
        const size_t length = tsm_yaml_length(range->items[i]);
        if (!length) return tsm_yaml_fail(range->keys[i], error, "%s needs a value", name);
        tsm_text_format(text, "%s%s=", i ? "," : "", name);
        TSM_TRY(add_value(tsm_yaml_item(range->items[i], number % length), name, text, error));
        number /= length;
    }
    return TSM_OK;
}

static tsm_status spell(const tsm_yaml *range, size_t number, tsm_arena *arena, const char **result,
                        tsm_error *error) {
    tsm_text text = {0};
    const tsm_status status = add_combination(range, number, &text, error);
    *result = text.failed ? NULL : tsm_arena_copy(arena, tsm_text_string(&text));
    tsm_text_free(&text);
    return status == TSM_OK && !*result ? tsm_fail_memory(error) : status;
}

static tsm_status blame(const tsm_yaml *node, tsm_status status, tsm_error *error) {
    if (status == TSM_ERROR_INPUT) tsm_error_prefix(error, "%s:%d: ", node->file, node->line);
    return status;
}

tsm_status tsm_read_cover(tsm_spec *spec, const tsm_yaml *node, tsm_strings *texts,
                          tsm_error *error) {
    size_t total = 0;
    for (size_t i = 0; i < tsm_yaml_length(node); i++)
        total += count_combinations(tsm_yaml_item(node, i));
    if (total > TSM_MAX_COVER_RANGES)
        return tsm_yaml_fail(node, error, "more than the limit of %d ranges", TSM_MAX_COVER_RANGES);
    const char **items = tsm_arena_array(&spec->arena, total, sizeof *items);
    if (!items) return tsm_fail_memory(error);
    *texts = (tsm_strings){items, total};
    for (size_t i = 0; i < tsm_yaml_length(node); i++) {
        const tsm_yaml *range = tsm_yaml_item(node, i);
        for (size_t number = 0; number < count_combinations(range); number++, items++) {
            tsm_cover_ranges parsed;
            TSM_TRY(spell(range, number, &spec->arena, items, error));
            const tsm_status status =
                tsm_cover_parse(spec, (tsm_strings){items, 1}, (tsm_shapes){spec->shapes.items, 1},
                                &spec->arena, &parsed, error);
            TSM_TRY(blame(range, status, error));
        }
    }
    return TSM_OK;
}

static const tsm_yaml *make_scalar(const tsm_yaml *place, const char *text, tsm_arena *arena) {
    tsm_yaml *node = tsm_arena_array(arena, 1, sizeof *node);
    if (!node) return NULL;
    *node = (tsm_yaml){TSM_YAML_SCALAR, place->line, place->file, tsm_arena_copy(arena, text)};
    return node->text ? node : NULL;
}

static const tsm_yaml *make_high_end(const tsm_yaml *place, tsm_value value, tsm_arena *arena) {
    tsm_text text = {0};
    tsm_value_format(value, &text);
    const char *whole = tsm_text_string(&text), *dots = strstr(whole, "..");
    const tsm_yaml *node = make_scalar(place, dots ? dots + 2 : whole, arena);
    tsm_text_free(&text);
    return node;
}

tsm_status tsm_cover_first_corner(const tsm_yaml *node, tsm_arena *arena, const tsm_yaml **shape,
                                  tsm_error *error) {
    const tsm_yaml *range = tsm_yaml_item(node, 0);
    const char *text;
    tsm_settings settings;
    TSM_TRY(spell(range, 0, arena, &text, error));
    TSM_TRY(blame(range, tsm_settings_parse(text, arena, &settings, error), error));
    tsm_yaml *corner = tsm_arena_array(arena, 1, sizeof *corner);
    const tsm_yaml **keys = tsm_arena_array(arena, settings.count, sizeof(const tsm_yaml *));
    const tsm_yaml **items = tsm_arena_array(arena, settings.count, sizeof(const tsm_yaml *));
    if (!corner || !keys || !items) return tsm_fail_memory(error);
    for (size_t i = 0; i < settings.count; i++) {
        keys[i] = make_scalar(range, settings.items[i].name, arena);
        items[i] = make_high_end(range, settings.items[i].value, arena);
        if (!keys[i] || !items[i]) return tsm_fail_memory(error);
    }
    *corner =
        (tsm_yaml){TSM_YAML_MAPPING, range->line, range->file, "", settings.count, items, keys};
    *shape = corner;
    return TSM_OK;
}
