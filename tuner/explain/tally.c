#include "tuner/explain/tally.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"

enum { MAX_PATTERNS = 16384 };

tsm_status tsm_tally_create(tsm_tally *tally, const tsm_memory_rules *rules,
                            size_t instruction_count, tsm_error *error) {
    *tally = (tsm_tally){rules, calloc(instruction_count, sizeof *tally->instructions),
                         instruction_count};
    return tally->instructions ? TSM_OK : tsm_fail_memory(error);
}

void tsm_tally_free(tsm_tally *tally) {
    free(tally->instructions);
    free(tally->patterns);
    tsm_map_free(&tally->pattern_index);
    *tally = (tsm_tally){0};
}

tsm_shared_array tsm_arrays_joined(tsm_shared_array a, tsm_shared_array b) {
    if (!a.end || !b.end) return a.end ? a : b;
    return (tsm_shared_array){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

/* Loops repeat their patterns, so a cost is mostly found and not worked out. */
static tsm_cost add_pattern(tsm_tally *self, const tsm_access *access) {
    tsm_pattern pattern;
    memset(&pattern, 0, sizeof pattern);
    pattern.instruction = access->instruction;
    pattern.lanes = access->lanes;
    pattern.bytes = access->bytes;
    pattern.is_write = access->is_write;
    pattern.is_matrix = access->is_matrix;
    TSM_FOR_LANES(lane, access->lanes) pattern.addresses[lane] = (uint32_t)access->addresses[lane];
    tsm_hash key = {0};
    tsm_hash_add(&key, &pattern, offsetof(tsm_pattern, weight));
    size_t position;
    if (tsm_map_get(&self->pattern_index, key, &position)) {
        self->patterns[position].weight += access->weight;
        return self->patterns[position].cost;
    }
    tsm_shared_array *span = &self->instructions[access->instruction].span;
    TSM_FOR_LANES(lane, access->lanes) {
        const uint32_t address = pattern.addresses[lane];
        *span = tsm_arrays_joined(*span, (tsm_shared_array){address, address + access->bytes});
    }
    pattern.weight = access->weight;
    pattern.cost = tsm_shared_passes(self->rules, access);
    if (self->pattern_count < MAX_PATTERNS &&
        TSM_RESERVE(self->patterns, self->pattern_capacity, self->pattern_count + 1) &&
        tsm_map_put(&self->pattern_index, key, self->pattern_count))
        self->patterns[self->pattern_count++] = pattern;
    return pattern.cost;
}

/* The cache that an asynchronous copy reads has shared memory's banks, and the conflicts there add
 * to those of its store. */
static unsigned source_conflicts(tsm_tally *self, const tsm_access *access) {
    const unsigned pending = self->pending_conflicts;
    self->pending_conflicts = 0;
    if (access->is_write) return pending;
    const tsm_cost cost = tsm_shared_passes(self->rules, access);
    self->pending_conflicts = cost.taken - cost.fewest;
    return 0;
}

void tsm_tally_observe(void *tally, const tsm_access *access) {
    tsm_tally *self = tally;
    if (access->space > TSM_SPACE_LOCAL) return;
    tsm_totals *totals = &self->instructions[access->instruction].in[access->space];
    const double bytes = access->weight * access->bytes * __builtin_popcountll(access->lanes);
    totals->bytes += bytes;
    if (access->bytes >= 16) totals->wide_bytes += bytes;
    totals->widths |= UINT64_C(1) << access->bytes % 64;
    if (!access->addresses) {
        totals->unknown += access->weight;
        return;
    }
    tsm_cost cost = {0};
    if (access->space == TSM_SPACE_SHARED) cost = add_pattern(self, access);
    if (access->space == TSM_SPACE_GLOBAL) cost = tsm_global_sectors(self->rules, access);
    const unsigned at_source = access->is_copy ? source_conflicts(self, access) : 0;
    totals->requests += access->weight;
    totals->taken += access->weight * (cost.taken + at_source);
    totals->at_source += access->weight * at_source;
    totals->fewest += access->weight * cost.fewest;
}

void tsm_totals_add(tsm_totals *sum, const tsm_totals *part) {
    sum->requests += part->requests;
    sum->taken += part->taken;
    sum->fewest += part->fewest;
    sum->at_source += part->at_source;
    sum->unknown += part->unknown;
    sum->bytes += part->bytes;
    sum->wide_bytes += part->wide_bytes;
    sum->widths |= part->widths;
}
