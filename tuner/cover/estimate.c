#include "tuner/cover/estimate.h"

#include <math.h>

/* A partial wave costs at most a factor of 2, so no luck with waves makes up for this. */
static const double far_behind = 2.5;

static bool is_on_the_way(size_t axis_count, const tsm_sizes *point, const tsm_sizes *origin,
                          const tsm_sizes *sizes) {
    for (size_t axis = 0; axis < axis_count; axis++) {
        const int64_t value = point->values[axis], from = origin->values[axis],
                      to = sizes->values[axis];
        if ((value < from && value < to) || (value > from && value > to)) return false;
        if (tsm_load_alignment(value) != tsm_load_alignment(to)) return false;
    }
    return true;
}

double tsm_known_slowdown(const tsm_evidence *evidence, size_t candidate, const tsm_sizes *origin,
                          const tsm_sizes *sizes) {
    double slowdown = 0;
    for (size_t size = 0; size < evidence->measured_count; size++) {
        const tsm_cell *cell = &evidence->candidates[candidate].cells[size];
        if (cell->is_measured &&
            is_on_the_way(evidence->axis_count, &evidence->sizes[size], origin, sizes))
            slowdown = fmax(slowdown, cell->time / tsm_best_time(evidence, size));
    }
    return slowdown >= far_behind ? slowdown : 0;
}
