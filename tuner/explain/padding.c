#include "tuner/explain/padding.h"

/* Rows shorter than a few words are taken for a row's elements. The search looks at a sample. */
enum { SHORTEST_ROW = 16, MAX_PITCHES = 10, SAMPLE = 96 };

/* More instructions cost something even where they take no more passes. */
static const double price_of_narrowing = 1.2;

typedef struct pitch_list {
    uint32_t items[MAX_PITCHES];
    size_t count;
} pitch_list;

static bool lies_in(const tsm_pattern *pattern, tsm_shared_array array) {
    const uint32_t address = pattern->addresses[__builtin_ctzll(pattern->lanes)];
    return address >= array.start && address < array.end;
}

tsm_shared_array tsm_array_around(const tsm_tally *tally, const tsm_pattern *pattern) {
    tsm_shared_array array = tally->instructions[pattern->instruction].span;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < tally->instruction_count; i++) {
            const tsm_shared_array span = tally->instructions[i].span;
            if (span.end <= array.start || span.start >= array.end) continue;
            grew |= span.start < array.start || span.end > array.end;
            array = tsm_arrays_joined(array, span);
        }
    }
    return array;
}

static void add_cost(const tsm_tally *tally, const tsm_pattern *pattern, uint32_t start,
                     tsm_padding padding, tsm_padded_cost *sum) {
    const uint32_t alignment = padding.bytes & -padding.bytes;
    const bool narrows = alignment && alignment < pattern->bytes;
    tsm_lane_values addresses;
    const tsm_access access = {.is_write = pattern->is_write,
                               .is_matrix = pattern->is_matrix,
                               .bytes = narrows ? alignment : pattern->bytes,
                               .lanes = pattern->lanes,
                               .addresses = addresses};
    for (unsigned part = 0; part < pattern->bytes; part += access.bytes) {
        TSM_FOR_LANES(lane, pattern->lanes) {
            const uint32_t address = pattern->addresses[lane] + part;
            const uint32_t row = padding.pitch ? (address - start) / padding.pitch : 0;
            addresses[lane] = address + row * padding.bytes;
        }
        const tsm_cost cost = tsm_shared_passes(tally->rules, &access);
        sum->passes += pattern->weight * cost.taken;
        sum->conflicts += pattern->weight * (cost.taken - cost.fewest);
    }
    sum->narrows |= narrows;
}

/* An odd stride, so that the sample does not keep to one of a loop's few instructions. */
static tsm_padded_cost sampled_cost(const tsm_tally *tally, tsm_shared_array array,
                                    tsm_padding padding, size_t stride) {
    tsm_padded_cost sum = {0};
    size_t seen[2] = {0};
    for (size_t i = 0; i < tally->pattern_count; i++) {
        const tsm_pattern *pattern = &tally->patterns[i];
        if (lies_in(pattern, array) && seen[pattern->is_write]++ % (stride | 1) == 0)
            add_cost(tally, pattern, array.start, padding, &sum);
    }
    return sum;
}

tsm_padded_cost tsm_cost_with_padding(const tsm_tally *tally, tsm_shared_array array,
                                      tsm_padding padding) {
    return sampled_cost(tally, array, padding, 1);
}

static void add_pitch(pitch_list *list, uint32_t pitch) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == pitch) return;
    if (list->count < MAX_PITCHES) list->items[list->count++] = pitch;
}

/* Lanes that conflict are whole rows apart: one, or a few where each lane takes several. */
static pitch_list likely_pitches(const tsm_tally *tally, tsm_shared_array array) {
    pitch_list list = {0};
    for (size_t i = 0; i < tally->pattern_count && list.count < MAX_PITCHES; i++) {
        const tsm_pattern *pattern = &tally->patterns[i];
        if (pattern->cost.taken == pattern->cost.fewest || !lies_in(pattern, array)) continue;
        const uint32_t first = pattern->addresses[__builtin_ctzll(pattern->lanes)];
        for (unsigned lane = 1; lane < TSM_MAX_LANES; lane *= 2) {
            const uint32_t other = pattern->addresses[lane];
            uint32_t pitch = other > first ? other - first : first - other;
            if (!(pattern->lanes >> lane & 1) || pitch < SHORTEST_ROW || pitch <= pattern->bytes)
                continue;
            for (int halvings = 0; halvings < 4 && pitch >= SHORTEST_ROW && pitch % 4 == 0;
                 halvings++, pitch /= 2)
                add_pitch(&list, pitch);
            if (other - first >= 128) break;
        }
    }
    /* One pass of 32 banks, for strides that belong to no rows. */
    add_pitch(&list, 128);
    return list;
}

tsm_padding tsm_best_padding(const tsm_tally *tally, tsm_shared_array array) {
    static const uint32_t sizes[] = {4, 8, 12, 16, 24, 32, 48, 64};
    const pitch_list pitches = likely_pitches(tally, array);
    size_t patterns = 0;
    for (size_t i = 0; i < tally->pattern_count; i++)
        patterns += lies_in(&tally->patterns[i], array);
    tsm_padding best = {0};
    double fewest = sampled_cost(tally, array, best, patterns / SAMPLE).passes;
    for (size_t i = 0; i < pitches.count; i++) {
        for (size_t j = 0; j < TSM_COUNT(sizes) && sizes[j] <= pitches.items[i] / 2; j++) {
            const tsm_padding padding = {pitches.items[i], sizes[j]};
            const tsm_padded_cost cost = sampled_cost(tally, array, padding, patterns / SAMPLE);
            const double passes = cost.passes * (cost.narrows ? price_of_narrowing : 1);
            if (passes >= fewest) continue;
            fewest = passes;
            best = padding;
        }
    }
    const double unpadded = tsm_cost_with_padding(tally, array, (tsm_padding){0}).passes;
    return tsm_cost_with_padding(tally, array, best).passes < unpadded ? best : (tsm_padding){0};
}
