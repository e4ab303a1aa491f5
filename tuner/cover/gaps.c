#include "tuner/cover/gaps.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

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
    double depths[TSM_MAX_MEASURED] = {0};
    size_t count = 0;
    for (size_t size = first; size < evidence->measured_count; size++) {
        depths[size] = depth_of(evidence, size);
        if (depths[size] >= least_depth && count < most) count++;
    }
    gsl_sort_largest_index(gaps, count, depths, 1, evidence->measured_count);
    return count;
}

double tsm_reach_of(const tsm_evidence *evidence, size_t size, size_t count) {
    if (count > evidence->measured_count) return INFINITY;
    double distances[TSM_MAX_MEASURED];
    for (size_t other = 0; other < evidence->measured_count; other++)
        distances[other] = distance_between(evidence, size, other);
    return gsl_stats_select(distances, 1, evidence->measured_count, count - 1);
}
