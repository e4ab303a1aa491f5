#include "db/range.h"

#include <math.h>
#include <string.h>

tsm_buffer_sizes tsm_call_buffer_sizes(const tsm_call *call) {
    tsm_buffer_sizes sizes = {0};
    for (size_t i = 0; i < call->operation->argument_count; i++) {
        tsm_buffer_size size;
        if (call->operation->arguments[i].kind != TSM_ARGUMENT_BUFFER) continue;
        if (!tsm_call_size(call, i, &size, NULL)) continue;
        const int64_t count = (int64_t)size.elements;
        if (count > sizes.elements) sizes.elements = count;
        if (count >= TSM_LARGE_BUFFER) sizes.large |= UINT64_C(1) << i % 64;
    }
    return sizes;
}

static bool holds(tsm_range range, int64_t value) {
    return range.low <= value && value <= range.high;
}

static void widen(tsm_range *range, int64_t value) {
    if (value < range->low) range->low = value;
    if (value > range->high) range->high = value;
}

size_t tsm_point_differences(const tsm_point *a, const tsm_point *b, size_t dimension_count) {
    size_t count = 0;
    for (size_t i = 0; i < dimension_count; i++) count += a->values[i] != b->values[i];
    return count;
}

tsm_probe *tsm_probe_at(const tsm_probes *probes, const tsm_point *point) {
    tsm_probe *found = NULL;
    for (size_t i = 0; i < probes->count; i++) {
        tsm_probe *probe = &probes->items[i];
        if (memcmp(&probe->point, point, sizeof *point) != 0) continue;
        if (!found || probe->outcome == TSM_PROBE_FAILED) found = probe;
    }
    return found;
}

/* On a log scale, or infinite unless the point lies on the way from `own` to the failure. */
static double distance_on_the_way(const tsm_point *point, const tsm_point *own,
                                  const tsm_point *failure, size_t dimension_count) {
    double sum = 0;
    for (size_t i = 0; i < dimension_count; i++) {
        tsm_range way = {own->values[i], own->values[i]};
        widen(&way, failure->values[i]);
        if (!holds(way, point->values[i])) return INFINITY;
        const double gap = asinh((double)point->values[i]) - asinh((double)failure->values[i]);
        sum += gap * gap;
    }
    return sum;
}

const tsm_probe *tsm_last_good_probe(const tsm_probes *probes, const tsm_point *own,
                                     const tsm_point *failure, size_t dimension_count) {
    const tsm_probe *last = NULL;
    double least = distance_on_the_way(own, own, failure, dimension_count);
    for (size_t i = 0; i < probes->count; i++) {
        const tsm_probe *probe = &probes->items[i];
        if (!tsm_probe_is_good(probe) ||
            !tsm_point_differences(&probe->point, failure, dimension_count))
            continue;
        const double distance = distance_on_the_way(&probe->point, own, failure, dimension_count);
        if (distance >= least) continue;
        least = distance;
        last = probe;
    }
    return last;
}

bool tsm_range_allows(const tsm_shape_range *range, const int64_t *values, int64_t elements) {
    for (size_t i = 0; i < range->dimension_count; i++)
        if (!holds(range->dimensions[i].allowed, values[i])) return false;
    return elements <= range->allowed_elements;
}

/* Any dimension that moved may be the cause, so each is limited. But code that passes just short of
 * a large buffer and fails at one has overflowed an index, whatever the shape's proportions. */
static void exclude(tsm_shape_range *range, const tsm_probes *probes, const tsm_point *own,
                    const tsm_probe *failure) {
    const tsm_probe *good =
        tsm_last_good_probe(probes, own, &failure->point, range->dimension_count);
    if (good && failure->sizes.large && !good->sizes.large &&
        good->sizes.elements >= TSM_LARGE_BUFFER / 2) {
        range->allowed_elements = TSM_LARGE_BUFFER - 1;
        if (range->dimension_count > 1) return;
    }
    const tsm_point *last = good ? &good->point : own;
    for (size_t i = 0; i < range->dimension_count; i++) {
        tsm_range *allowed = &range->dimensions[i].allowed;
        const int64_t limit = last->values[i], bad = failure->point.values[i];
        if (bad > limit && limit < allowed->high) allowed->high = limit;
        if (bad < limit && limit > allowed->low) allowed->low = limit;
    }
}

/* A failure that moved few dimensions says more about the cause. So those come first, and one that
 * they already exclude sets no limit of its own. */
static void exclude_failures(tsm_shape_range *range, const tsm_probes *probes,
                             const tsm_point *own) {
    const size_t count = range->dimension_count;
    for (size_t moved = 0; moved <= count; moved++) {
        tsm_dimension_range dimensions[TSM_MAX_DIMENSIONS];
        tsm_shape_range before = *range;
        before.dimensions = memcpy(dimensions, range->dimensions, count * sizeof *dimensions);
        for (size_t i = 0; i < probes->count; i++) {
            const tsm_probe *probe = &probes->items[i];
            if (probe->outcome != TSM_PROBE_FAILED) continue;
            if (tsm_point_differences(&probe->point, own, count) != moved) continue;
            if (!moved)
                range->fails_at_own_shape = true;
            else if (tsm_range_allows(&before, probe->point.values, probe->sizes.elements))
                exclude(range, probes, own, probe);
        }
    }
}

void tsm_range_derive(tsm_shape_range *range, const tsm_probes *probes, const tsm_point *own) {
    const size_t count = range->dimension_count;
    *range = (tsm_shape_range){range->dimensions, count, .allowed_elements = INT64_MAX};
    for (size_t i = 0; i < count; i++)
        range->dimensions[i] = (tsm_dimension_range){.verified = {own->values[i], own->values[i]},
                                                     .allowed = {INT64_MIN, INT64_MAX}};
    exclude_failures(range, probes, own);
    for (size_t i = 0; i < probes->count; i++) {
        const tsm_probe *probe = &probes->items[i];
        if (!tsm_probe_is_good(probe) ||
            !tsm_range_allows(range, probe->point.values, probe->sizes.elements))
            continue;
        if (tsm_point_differences(&probe->point, own, count)) range->has_other_shapes = true;
        if (probe->outcome != TSM_PROBE_PASSED) continue;
        for (size_t j = 0; j < count; j++)
            widen(&range->dimensions[j].verified, probe->point.values[j]);
        if (probe->sizes.elements > range->verified_sizes.elements)
            range->verified_sizes.elements = probe->sizes.elements;
        range->verified_sizes.large |= probe->sizes.large;
    }
}

tsm_range_verdict tsm_range_judge(const tsm_shape_range *range, const int64_t *values,
                                  tsm_buffer_sizes sizes) {
    if (!tsm_range_allows(range, values, sizes.elements)) return TSM_RANGE_PAST_FAILURE;
    if (sizes.large & ~range->verified_sizes.large) return TSM_RANGE_TOO_LARGE;
    if (sizes.elements > range->verified_sizes.elements) return TSM_RANGE_EXTRAPOLATED;
    for (size_t i = 0; i < range->dimension_count; i++)
        if (!holds(range->dimensions[i].verified, values[i])) return TSM_RANGE_EXTRAPOLATED;
    return TSM_RANGE_INSIDE;
}
