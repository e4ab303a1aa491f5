#include "db/region.h"

#include <inttypes.h>
#include <string.h>

#include "tuner/base/number.h"

static const char *const box_words[TSM_BOX_KINDS] = {"box", "plain"};

bool tsm_box_holds(const tsm_box *box, size_t axis_count, const tsm_sizes *sizes) {
    for (size_t i = 0; i < axis_count; i++) {
        const int64_t value = sizes->values[i], alignment = tsm_alignment_of(value);
        if (value < box->values[i].low || value > box->values[i].high) return false;
        if (alignment < box->alignments[i].low || alignment > box->alignments[i].high) return false;
    }
    return true;
}

bool tsm_region_holds(const tsm_region *region, tsm_box_kind kind, const int64_t *shape) {
    tsm_sizes sizes = {{0}};
    for (size_t i = 0; i < region->axis_count; i++) sizes.values[i] = shape[region->axes[i]];
    for (size_t i = 0; i < region->box_counts[kind]; i++)
        if (tsm_box_holds(&region->boxes[kind][i], region->axis_count, &sizes)) return true;
    return false;
}

void tsm_region_format(const tsm_region *region, const char *const *dimensions, tsm_text *text) {
    tsm_text_format(text, "made %" PRId64 "\naxes", region->made);
    for (size_t i = 0; i < region->axis_count; i++)
        tsm_text_format(text, " %s", dimensions[region->axes[i]]);
    for (size_t kind = 0; kind < TSM_BOX_KINDS; kind++) {
        for (size_t b = 0; b < region->box_counts[kind]; b++) {
            const tsm_box *box = &region->boxes[kind][b];
            tsm_text_format(text, "\n%s", box_words[kind]);
            for (size_t i = 0; i < region->axis_count; i++)
                tsm_text_format(text, " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64,
                                box->values[i].low, box->values[i].high, box->alignments[i].low,
                                box->alignments[i].high);
        }
    }
    tsm_text_add(text, "\n");
}

static bool read_number(char **rest, int64_t *number) {
    const char *word = strsep(rest, " ");
    return word && tsm_parse_integer(word, number);
}

static bool read_axes(char *rest, const char *const *dimensions, size_t count, tsm_region *region) {
    if (region->axis_count) return false;
    for (const char *name; (name = strsep(&rest, " "));) {
        size_t position = 0;
        while (position < count && strcmp(dimensions[position], name) != 0) position++;
        if (position == count || region->axis_count == TSM_MAX_AXES) return false;
        region->axes[region->axis_count++] = (uint8_t)position;
    }
    return true;
}

static bool read_box(char *rest, size_t axis_count, tsm_box *box) {
    for (size_t i = 0; i < axis_count; i++) {
        int64_t *const fields[] = {&box->values[i].low, &box->values[i].high,
                                   &box->alignments[i].low, &box->alignments[i].high};
        for (size_t f = 0; f < TSM_COUNT(fields); f++)
            if (!read_number(&rest, fields[f])) return false;
    }
    return axis_count && !rest;
}

static bool read_line(char *line, const char *const *dimensions, size_t count, tsm_region *region) {
    const char *word = strsep(&line, " ");
    if (!strcmp(word, "made")) return read_number(&line, &region->made);
    if (!strcmp(word, "axes")) return read_axes(line, dimensions, count, region);
    for (size_t kind = 0; kind < TSM_BOX_KINDS; kind++)
        if (!strcmp(word, box_words[kind]))
            return read_box(line, region->axis_count,
                            &region->boxes[kind][region->box_counts[kind]++]);
    return true;
}

static size_t count_occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)); text++) count++;
    return count;
}

tsm_status tsm_region_parse(const char *text, const char *const *dimensions, size_t dimension_count,
                            tsm_arena *arena, tsm_region *region, tsm_error *error) {
    *region = (tsm_region){0};
    char *rest = tsm_arena_copy(arena, text);
    if (!rest) return tsm_fail_memory(error);
    for (size_t kind = 0; kind < TSM_BOX_KINDS; kind++) {
        const size_t most = count_occurrences(text, box_words[kind]);
        region->boxes[kind] = tsm_arena_array(arena, most, sizeof(tsm_box));
        if (!region->boxes[kind]) return tsm_fail_memory(error);
    }
    for (char *line; (line = strsep(&rest, "\n"));)
        if (!read_line(line, dimensions, dimension_count, region))
            return tsm_fail(error, TSM_ERROR_INPUT, "a winner's region cannot be read");
    return TSM_OK;
}
