#include "tuner/runner/tolerance.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_FOR_BIAS = 64, /* elements, below which a mean says no more than each of them */
    MARKER_RATIO = 256,  /* to the typical magnitude, past which a value is no neighbour */
    WIDE_BYTES = 4       /* narrower types are summed in f32 and rounded once or twice */
};

/* Just over one unit in the last place, which every element of a right answer may be off by. */
static const double bias_share_of_rtol = 0.55;

static int by_size(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* A value that fills much of an output is a marker, such as FLT_MAX for "not reached", and says
 * nothing of the size of what was computed. So it counts once. */
static size_t weight_of_run(const double *sorted, size_t count, size_t first, size_t *end) {
    for (*end = first; *end < count && sorted[*end] == sorted[first];) ++*end;
    if (sorted[first] == 0) return 0;
    return *end - first > count / 16 ? 1 : *end - first;
}

/* The median. 0 if there are only zeros. */
static double typical_magnitude(const double *sorted, size_t count) {
    size_t total = 0, passed = 0, end;
    for (size_t i = 0; i < count; i = end) total += weight_of_run(sorted, count, i, &end);
    for (size_t i = 0; i < count; i = end) {
        passed += weight_of_run(sorted, count, i, &end);
        if (passed && 2 * passed >= total) return sorted[i];
    }
    return 0;
}

/* GPUs may flush the subnormal numbers of types with f32's range, and keep those of others. */
static double least_difference(tsm_type type) {
    const struct tsm_encoding encoding = tsm_type_facts_of(type)->encoding;
    const int least = tsm_least_exponent(encoding);
    return ldexp(1, least < -100 ? least : least - encoding.fraction_bits);
}

static void watch_bias(tsm_output_check *check, double scale, uint64_t count, const double *sorted,
                       size_t sample_count) {
    size_t smaller = 0;
    while (smaller < sample_count && sorted[smaller] < scale) smaller++;
    const double watched = (double)count * (double)(sample_count - smaller) / (double)sample_count;
    if (watched < LEAST_FOR_BIAS) return;
    check->tolerance.bias_floor = scale;
    check->bias_count = watched;
    check->bias_limit = bias_share_of_rtol * check->tolerance.rtol;
}

tsm_output_check tsm_output_check_of(tsm_stated_tolerance stated, tsm_type type, uint64_t count,
                                     double *samples, size_t sample_count) {
    const tsm_type_facts *facts = tsm_type_facts_of(type);
    tsm_output_check check = {{.rtol = isnan(stated.rtol) ? facts->rtol : stated.rtol,
                               .atol = isnan(stated.atol) ? 0 : stated.atol,
                               .equal_nan = stated.equal_nan}};
    if (!tsm_type_is_float(type) || !isnan(stated.atol)) return check;
    qsort(samples, sample_count, sizeof *samples, by_size);
    const double scale = typical_magnitude(samples, sample_count);
    tsm_tolerance *tolerance = &check.tolerance;
    check.strictness = fmin(1, tolerance->rtol / facts->rtol);
    tolerance->share = check.strictness * facts->scale_tolerance;
    tolerance->atol = fmax(tolerance->share * scale, least_difference(type));
    tolerance->largest_neighbour = MARKER_RATIO * scale;
    /* Near the subnormal numbers, one unit in the last place is a larger share. */
    const double floor = fmax(scale, least_difference(type) / (2 * tsm_unit_roundoff(type)));
    if (isnan(stated.rtol) && tsm_type_size(type) < WIDE_BYTES)
        watch_bias(&check, floor, count, samples, sample_count);
    return check;
}

double tsm_excessive_bias(const tsm_output_check *check, const tsm_finding *finding) {
    if (!check->bias_count) return 0;
    const double mean = (double)(int64_t)finding->bias * TSM_BIAS_UNIT / check->bias_count;
    return fabs(mean) > check->bias_limit ? mean : 0;
}

double tsm_unit_roundoff(tsm_type type) {
    return ldexp(1, -1 - tsm_type_facts_of(type)->encoding.fraction_bits);
}

/* Far enough to show through the rounding of the outputs, and near enough to stay linear. */
double tsm_input_shift(double roundoff) {
    const double single = tsm_unit_roundoff(TSM_F32);
    return fmin(roundoff > single ? 8 * roundoff : 4096 * roundoff, 0.25);
}

/* The largest change in a run of neighbours is about twice the typical one. A sum in a wide type
 * gathers the rounding of each of its additions, which grows as the root of their count. */
double tsm_allowance_gain(tsm_type type, double shift, double terms) {
    const bool is_wide = tsm_type_size(type) >= WIDE_BYTES;
    const double roundings = is_wide ? fmin(fmax(sqrt(terms), 16), 2048) : 1.6;
    return fmin(roundings * tsm_unit_roundoff(type) / shift, 0.5);
}

double tsm_slightly_wrong_factor(tsm_type type) {
    return 1 - fmax(0.01, fmin(3 * tsm_type_facts_of(type)->rtol, 0.75));
}
