#include "tuner/model/cover.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/map.h"
#include "tuner/base/number.h"

/* No buffer may be larger, and sizes up to here are exact as doubles. */
static const int64_t largest_size = INT64_C(1) << 40;

typedef struct range_list {
    tsm_cover_range *items;
    size_t capacity;
    tsm_map seen;
} range_list;

static tsm_status read_ends(const tsm_setting *setting, tsm_value *low, tsm_value *high,
                            tsm_error *error) {
    const char *word = setting->value.word, *dots = word ? strstr(word, "..") : NULL;
    *low = *high = setting->value;
    if (!dots) return TSM_OK;
    char first[32];
    snprintf(first, sizeof first, "%.*s", (int)(dots - word), word);
    *low = *high = (tsm_value){0};
    if (!tsm_parse_integer(first, &low->number) || !tsm_parse_integer(dots + 2, &high->number))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s must be a range of whole numbers, as in 1..8192", setting->name);
    if (low->number < 1 || low->number > high->number || high->number > largest_size)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s must rise from at least 1 to at most %" PRId64,
                        setting->name, largest_size);
    return TSM_OK;
}

static tsm_status check_axes(const tsm_spec *spec, const tsm_cover_range *range, tsm_error *error) {
    size_t axes = 0;
    for (size_t i = 0; i < spec->dimension_count; i++) {
        if (range->low.values[i].number == range->high.values[i].number) continue;
        if (spec->dimensions[i].is_define)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "%s is among the defines, so each of its values needs its own binary",
                            spec->dimensions[i].name);
        axes++;
    }
    if (!axes) return tsm_fail(error, TSM_ERROR_INPUT, "nothing varies; write a range as 1..8192");
    if (axes > TSM_COVER_MAX_AXES)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d dimensions vary",
                        TSM_COVER_MAX_AXES);
    return TSM_OK;
}

static tsm_status complete(const tsm_spec *spec, const tsm_settings *given, const tsm_shape *base,
                           tsm_cover_range *range, tsm_error *error) {
    tsm_setting lows[2 * TSM_MAX_DIMENSIONS], highs[2 * TSM_MAX_DIMENSIONS];
    size_t count = 0;
    if (given->count > TSM_MAX_DIMENSIONS)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d values",
                        TSM_MAX_DIMENSIONS);
    for (; count < given->count; count++) {
        lows[count] = highs[count] = given->items[count];
        TSM_TRY(read_ends(&given->items[count], &lows[count].value, &highs[count].value, error));
    }
    for (size_t i = 0; i < spec->dimension_count; i++) {
        if (tsm_settings_find(given, spec->dimensions[i].name)) continue;
        lows[count] = highs[count] = (tsm_setting){spec->dimensions[i].name, base->values[i]};
        count++;
    }
    TSM_TRY(tsm_shape_from_settings(spec, &(tsm_settings){lows, count}, &range->low, error));
    TSM_TRY(tsm_shape_from_settings(spec, &(tsm_settings){highs, count}, &range->high, error));
    return check_axes(spec, range, error);
}

static tsm_status add_range(range_list *list, const tsm_cover_range *range, tsm_error *error) {
    const size_t count = list->seen.count;
    tsm_hash key = {0};
    for (size_t i = 0; i < TSM_MAX_DIMENSIONS; i++) {
        tsm_hash_add_number(&key, range->low.values[i].number);
        tsm_hash_add_number(&key, range->high.values[i].number);
    }
    if (tsm_map_get(&list->seen, key, NULL)) return TSM_OK;
    if (count == TSM_MAX_COVER_RANGES)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d ranges",
                        TSM_MAX_COVER_RANGES);
    if (!TSM_RESERVE(list->items, list->capacity, count + 1) ||
        !tsm_map_put(&list->seen, key, count))
        return tsm_fail_memory(error);
    list->items[count] = *range;
    return TSM_OK;
}

static tsm_status add_text(const tsm_spec *spec, const char *text, tsm_shapes bases,
                           tsm_arena *arena, range_list *list, tsm_error *error) {
    tsm_settings given;
    TSM_TRY(tsm_settings_parse(text, arena, &given, error));
    if (given.count >= spec->dimension_count) bases.count = 1;
    for (size_t i = 0; i < bases.count; i++) {
        tsm_cover_range range;
        TSM_TRY(complete(spec, &given, &bases.items[i], &range, error));
        TSM_TRY(add_range(list, &range, error));
    }
    return TSM_OK;
}

tsm_status tsm_cover_parse(const tsm_spec *spec, tsm_strings texts, tsm_shapes bases,
                           tsm_arena *arena, tsm_cover_ranges *ranges, tsm_error *error) {
    range_list list = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < texts.count; i++) {
        status = add_text(spec, texts.items[i], bases, arena, &list, error);
        if (status == TSM_ERROR_INPUT) tsm_error_prefix(error, "range '%.200s': ", texts.items[i]);
    }
    *ranges = (tsm_cover_ranges){tsm_arena_array(arena, list.seen.count, sizeof *list.items)};
    if (status == TSM_OK && !ranges->items) status = tsm_fail_memory(error);
    for (; status == TSM_OK && list.items && ranges->count < list.seen.count; ranges->count++)
        ranges->items[ranges->count] = list.items[ranges->count];
    free(list.items);
    tsm_map_free(&list.seen);
    return status;
}

void tsm_cover_format(const tsm_spec *spec, const tsm_cover_range *range, tsm_text *text) {
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const tsm_value low = range->low.values[i], high = range->high.values[i];
        tsm_text_format(text, "%s%s=", i ? "," : "", spec->dimensions[i].name);
        tsm_value_format(low, text);
        if (high.number != low.number) tsm_text_format(text, "..%" PRId64, high.number);
    }
}

bool tsm_cover_holds(const tsm_spec *spec, const tsm_cover_range *range, const tsm_shape *shape) {
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const int64_t value = shape->values[i].number;
        if (value < range->low.values[i].number || value > range->high.values[i].number)
            return false;
    }
    return true;
}
