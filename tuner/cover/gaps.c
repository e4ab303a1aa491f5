#include "tuner/cover/gaps.h"

static const double nearby_doublings = 1, least_depth = 1.08;

static double volume_of(const tsm_evidence *evidence, size_t size) {
    double volume = 1;
    for (size_t axis = 0; axis < evidence->axis_count; axis++)
        volume *= (double)evidence->sizes[size].values[axis];
    return volume;
}

static double distance_between(const tsm_evidence *evidence, size_t a, size_t b) {
    return tsm_doublings_between(evidence->axis_count, &evidence->sizes[a], &evidence->sizes[b]);
}

static double time_per_element(const tsm_evidence *evidence, size_t size) {
    return tsm_best_time(evidence, size) / volume_of(evidence, size);
}

/* Its time for each element over that on the less favourable side; 0 if that cannot be told. */
static double depth_of(const tsm_evidence *evidence, size_t size) {
    double least[2] = {INFINITY, INFINITY};
    for (size_t other = 0; other < evidence->measured_count; other++) {
        if (other == size || distance_between(evidence, size, other) > nearby_doublings) continue;
        const bool is_larger = volume_of(evidence, other) > volume_of(evidence, size);
        least[is_larger] = fmin(least[is_larger], time_per_element(evidence, other));
    }
    const double own = time_per_element(evidence, size);
    return isfinite(own) ? own / fmax(least[false], least[true]) : 0;
}

bool tsm_is_gap(const tsm_evidence *evidence, size_t size) {
    return depth_of(evidence, size) >= least_depth;
}

size_t tsm_find_gaps(const tsm_evidence *evidence, size_t first, size_t most, size_t *gaps) {
    size_t count = 0;
    for (size_t size = first; size < evidence->measured_count; size++) {
        const double depth = depth_of(evidence, size);
        if (depth < least_depth) continue;
        size_t at = count;
        for (; at && depth_of(evidence, gaps[at - 1]) < depth; at--)
            if (at < most) gaps[at] = gaps[at - 1];
        if (at < most) gaps[at] = size;
        count += count < most;
    }
    return count;
}

double tsm_reach_of(const tsm_evidence *evidence, size_t size, size_t count) {
    double reach = INFINITY;
    for (size_t edge = 0; edge < evidence->measured_count; edge++) {
        const double distance = distance_between(evidence, size, edge);
        size_t within = 0;
        for (size_t other = 0; other < evidence->measured_count; other++)
            within += distance_between(evidence, size, other) <= distance;
        if (within >= count) reach = fmin(reach, distance);
    }
    return reach;
}
