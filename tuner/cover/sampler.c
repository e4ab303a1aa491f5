#include "tuner/cover/sampler.h"

#include <math.h>

#include "tuner/base/random.h"

static const double share_of_values = 0.25, share_of_round = 0.5;

enum { LARGEST_MULTIPLE = 1 << 12, LONGEST_SCAN = 48 };

/* Irrational steps, unrelated to each other, leave no large gap at any count. */
void tsm_sampler_start(tsm_sampler *sampler, const tsm_range *ranges, size_t axis_count,
                       uint64_t seed) {
    static const double squares[2 * TSM_MAX_AXES] = {1.25, 3, 2, 7, 11, 13, 19, 23};
    tsm_random random = {seed};
    *sampler = (tsm_sampler){axis_count};
    for (size_t axis = 0; axis < axis_count; axis++) sampler->ranges[axis] = ranges[axis];
    for (size_t i = 0; i < TSM_COUNT(squares); i++) {
        sampler->places[i] = tsm_random_unit(&random);
        sampler->steps[i] = sqrt(squares[i]);
    }
    sampler->steps[0] -= 0.5; /* the golden ratio's fraction, which spreads best */
}

static double next_place(tsm_sampler *sampler, size_t i) {
    return sampler->places[i] = fmod(sampler->places[i] + sampler->steps[i], 1);
}

/* The value under which this share of the samples lies. */
static int64_t value_at(tsm_range range, double share) {
    const double start = (double)range.low, end = (double)range.high + 1;
    while (range.low < range.high) {
        const int64_t middle = range.low + (range.high - range.low) / 2;
        const double top = (double)middle + 1;
        const double below = share_of_values * (top - start) / (end - start) +
                             (1 - share_of_values) * log(top / start) / log(end / start);
        if (below > share)
            range.high = middle;
        else
            range.low = middle + 1;
    }
    return range.low;
}

/* The nearest multiple in the range, or the value itself if there is none. */
static int64_t round_to(int64_t value, int64_t multiple, tsm_range range) {
    int64_t rounded = (value + multiple / 2) / multiple * multiple;
    if (rounded > range.high) rounded -= multiple;
    if (rounded < range.low) rounded += multiple;
    return rounded <= range.high ? rounded : value;
}

tsm_sizes tsm_sampler_next(tsm_sampler *sampler) {
    tsm_sizes sizes = {{0}};
    for (size_t axis = 0; axis < sampler->axis_count; axis++) {
        const int64_t value = value_at(sampler->ranges[axis], next_place(sampler, 2 * axis));
        const double roundness = next_place(sampler, 2 * axis + 1) / share_of_round;
        int64_t multiple = roundness < 1 ? 4 << (int)(roundness * (TSM_HIGHEST_ALIGNMENT - 1)) : 1;
        while (multiple > 1 && 2 * multiple > value) multiple /= 2;
        sizes.values[axis] = round_to(value, multiple, sampler->ranges[axis]);
    }
    return sizes;
}

static bool try_multiple(const tsm_sampler *sampler, int64_t multiple, tsm_sizes *sizes,
                         bool (*allows)(void *user, const tsm_sizes *sizes), void *user) {
    tsm_sizes moved = *sizes;
    for (size_t axis = 0; axis < sampler->axis_count; axis++)
        moved.values[axis] = round_to(sizes->values[axis], multiple, sampler->ranges[axis]);
    if (!allows(user, &moved)) return false;
    *sizes = moved;
    return true;
}

/* Constraints mostly ask for a multiple, and mostly of a power of two. */
bool tsm_sampler_move_to_allowed(const tsm_sampler *sampler, tsm_sizes *sizes,
                                 bool (*allows)(void *user, const tsm_sizes *sizes), void *user) {
    for (int64_t multiple = 1; multiple <= LARGEST_MULTIPLE; multiple *= 2)
        if (try_multiple(sampler, multiple, sizes, allows, user)) return true;
    for (int64_t multiple = 3; multiple <= LONGEST_SCAN; multiple++)
        if (try_multiple(sampler, multiple, sizes, allows, user) ||
            try_multiple(sampler, 32 * multiple, sizes, allows, user))
            return true;
    return false;
}
