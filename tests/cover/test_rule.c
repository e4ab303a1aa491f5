/* Learning a rule from made-up timings, judged at sizes that it never saw. */
#include "tests/support/unit.h"

#include <math.h>

#include "tuner/base/random.h"
#include "tuner/cover/estimate.h"
#include "tuner/cover/gaps.h"
#include "tuner/cover/rule.h"
#include "tuner/cover/sampler.h"

enum { UNITS = 132, MEASURED = 96, SIZES = 4096, TRIES = 2000 };

/* A made-up kernel. Its rows are the first axis, and its columns the second or else fixed. */
typedef struct kernel {
    int64_t tile_rows, tile_columns;
    double speed;
    int64_t fast_multiple;   /* other row counts take twice as long */
    int64_t needed_multiple; /* other row counts are forbidden */
    bool is_several_launches;
} kernel;

typedef struct world {
    const kernel *kernels;
    size_t kernel_count, axis_count;
    tsm_range ranges[2];
} world;

static double round_up(double value, double step) {
    return ceil(value / step) * step;
}

static tsm_cell true_cell(const world *self, size_t index, tsm_sizes sizes) {
    const kernel *own = &self->kernels[index];
    const int64_t rows = sizes.values[0];
    const double columns = self->axis_count > 1 ? (double)sizes.values[1] : 6144;
    const double area = (double)(own->tile_rows * own->tile_columns);
    const double padded = round_up((double)rows, (double)own->tile_rows) *
                          round_up(columns, (double)own->tile_columns);
    const double tiles = padded / area;
    double time = 3 + ceil(tiles / UNITS) * area / own->speed / 1000;
    if (own->fast_multiple && rows % own->fast_multiple) time *= 2;
    const bool usable = !own->needed_multiple || rows % own->needed_multiple == 0;
    return (tsm_cell){usable, !own->is_several_launches, .tiles = tiles,
                      .padding = padded / (double)rows / columns, .time = time};
}

/* Measurements are off by up to 1.5%. */
static tsm_cover_rule *learn(const world *self, size_t most, uint64_t seed) {
    static tsm_sizes sizes[SIZES];
    static double weights[SIZES];
    static tsm_cell cells[8][SIZES];
    static tsm_cover_rule rule;
    tsm_candidate candidates[TSM_COUNT(cells)];
    tsm_random random = {seed};
    tsm_sampler sampler;
    tsm_sampler_start(&sampler, self->ranges, self->axis_count, seed);
    for (size_t i = 0; i < SIZES; i++) {
        sizes[i] = tsm_sampler_next(&sampler);
        weights[i] = 1;
        for (size_t c = 0; c < self->kernel_count; c++) {
            candidates[c] = (tsm_candidate){UNITS, cells[c]};
            cells[c][i] = true_cell(self, c, sizes[i]);
            cells[c][i].time *= i < MEASURED ? 0.985 + 0.03 * tsm_random_unit(&random) : NAN;
        }
    }
    tsm_evidence evidence = {self->axis_count,
                             {self->ranges[0], self->ranges[1]},
                             UNITS,
                             sizes,
                             weights,
                             SIZES,
                             MEASURED,
                             candidates,
                             self->kernel_count};
    tsm_error error;
    assert_ok(tsm_learn_rule(&evidence, most, &rule, &error), &error);
    assert_in_range(rule.chosen.count, 1, most);
    return &rule;
}

typedef struct score {
    double mean, low; /* of the best speed: the geometric mean, and what 99% of the sizes reach */
} score;

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Also checks that each size lies in one box, whose candidate may serve it. */
static score judge(const world *self, const tsm_cover_rule *rule, tsm_box_kind kind) {
    const tsm_partition *partition = &rule->partitions[kind];
    tsm_random random = {99};
    double shares[TRIES], logs = 0;
    for (size_t i = 0; i < TRIES; i++) {
        tsm_sizes sizes = {{0}};
        for (size_t axis = 0; axis < self->axis_count; axis++) {
            const double low = (double)self->ranges[axis].low,
                         high = (double)self->ranges[axis].high;
            sizes.values[axis] = (int64_t)(low * pow((high + 1) / low, tsm_random_unit(&random)));
        }
        size_t holders = 0;
        for (size_t b = 0; b < partition->count; b++)
            holders += tsm_box_holds(&partition->boxes[b], self->axis_count, &sizes);
        assert_int_equal(holders, 1);
        const tsm_cell served =
            true_cell(self, tsm_partition_candidate(partition, self->axis_count, &sizes), sizes);
        assert_true(served.usable && (served.is_plain || kind != TSM_BOX_PLAIN));
        shares[i] = 1;
        for (size_t c = 0; c < self->kernel_count; c++) {
            const tsm_cell other = true_cell(self, c, sizes);
            if (other.usable && (other.is_plain || kind != TSM_BOX_PLAIN))
                shares[i] = fmin(shares[i], other.time / served.time);
        }
        logs += log(shares[i]);
    }
    qsort(shares, TRIES, sizeof *shares, ascending);
    return (score){exp(logs / TRIES), shares[TRIES / 100]};
}

static void expect(const world *self, size_t most, score least) {
    for (uint64_t seed = 0; seed < 3; seed++) {
        const score found = judge(self, learn(self, most, seed), TSM_BOX_BEST);
        if (found.mean < least.mean || found.low < least.low)
            fail_msg("seed %d: mean %.4f, low %.4f", (int)seed, found.mean, found.low);
    }
}

/* Larger tiles are faster, but waste more of a last tile and of a last wave. */
static const kernel tiled[] = {{16, 64, 0.3},   {64, 64, 0.6},    {64, 128, 0.75},
                               {128, 128, 0.9}, {192, 128, 0.94}, {128, 256, 1}};

static void test_partial_tiles_and_waves(void **state) {
    (void)state;
    const world self = {tiled, TSM_COUNT(tiled), 1, {{1, 8192}}};
    expect(&self, 12, (score){0.995, 0.88});
    assert_true(judge(&self, learn(&self, 1, 0), TSM_BOX_BEST).mean < 0.85);
    expect(&self, 3, (score){0.95, 0.7});
}

static void test_two_axes(void **state) {
    (void)state;
    expect(&(world){tiled, TSM_COUNT(tiled), 2, {{1, 4096}, {256, 16384}}}, 12, (score){0.97, 0.6});
}

static void test_alignment(void **state) {
    (void)state;
    static const kernel kernels[] = {{1, 64, 0.01},
                                     {1, 64, 0.013, .fast_multiple = 2},
                                     {1, 64, 0.016, .fast_multiple = 8},
                                     {1, 64, 0.02, .needed_multiple = 32}};
    expect(&(world){kernels, TSM_COUNT(kernels), 1, {{128, 16384}}}, 12, (score){0.995, 0.95});
}

static void test_equal_candidates_need_one_binary(void **state) {
    (void)state;
    static const kernel kernels[] = {{64, 64, 0.9}, {64, 64, 1}, {64, 64, 0.9}};
    const tsm_cover_rule *rule = learn(&(world){kernels, 3, 1, {{512, 8192}}}, 12, 0);
    assert_int_equal(rule->chosen.count, 1);
    assert_int_equal(rule->chosen.candidates[0], 1);
    assert_int_equal(rule->partitions[TSM_BOX_BEST].count, 1);
    assert_int_equal(rule->partitions[TSM_BOX_PLAIN].count, 0);
}

static void test_callers_of_plain_launches_get_a_rule_of_their_own(void **state) {
    (void)state;
    static const kernel kernels[] = {
        {16, 16, 0.5, .is_several_launches = true}, {64, 64, 0.6}, {128, 256, 1}};
    const world self = {kernels, TSM_COUNT(kernels), 1, {{1, 8192}}};
    const tsm_cover_rule *rule = learn(&self, 12, 0);
    assert_true(judge(&self, rule, TSM_BOX_BEST).mean > 0.99);
    assert_true(judge(&self, rule, TSM_BOX_PLAIN).mean > 0.99);
}

static void test_only_what_lies_beyond_a_clear_loss_is_not_timed(void **state) {
    (void)state;
    static const tsm_sizes sizes[] = {{{64}}, {{512}}, {{2048}}}, origin = {{16}};
    tsm_cell slow[] = {{.time = 20}, {.time = 300}, {.time = NAN}};
    tsm_cell fast[] = {{.time = 10}, {.time = 100}, {.time = NAN}};
    for (size_t i = 0; i < 2; i++) slow[i].is_measured = fast[i].is_measured = true;
    tsm_candidate candidates[] = {{UNITS, slow}, {UNITS, fast}};
    const tsm_evidence evidence = {1, {{1, 8192}}, UNITS, sizes, NULL, 3, 3, candidates, 2};
    assert_true(tsm_known_slowdown(&evidence, 0, &origin, &(tsm_sizes){{1024}}) == 3);
    assert_true(tsm_known_slowdown(&evidence, 0, &origin, &(tsm_sizes){{256}}) == 0);
    assert_true(tsm_known_slowdown(&evidence, 0, &origin, &(tsm_sizes){{1025}}) == 0);
    assert_true(tsm_known_slowdown(&evidence, 1, &origin, &(tsm_sizes){{1024}}) == 0);
}

static void test_a_gap_is_a_local_peak_in_the_time_for_each_element(void **state) {
    (void)state;
    enum { COUNT = 40, MOST = 3 };
    static const double powers[] = {0, 0.5, 1, 2};
    tsm_sizes sizes[COUNT];
    tsm_cell cells[COUNT];
    tsm_candidate candidate = {UNITS, cells};
    const tsm_evidence evidence = {1, {{1, 8192}}, UNITS, sizes, NULL, COUNT, COUNT, &candidate, 1};
    size_t gaps[MOST];
    for (size_t p = 0; p < TSM_COUNT(powers); p++) {
        for (size_t i = 0; i < COUNT; i++) {
            sizes[i] = (tsm_sizes){{(int64_t)(100 * pow(1.1, (double)i))}};
            cells[i] = (tsm_cell){.time = pow((double)sizes[i].values[0], powers[p])};
        }
        assert_int_equal(tsm_find_gaps(&evidence, 0, MOST, gaps), 0);
        for (size_t i = 0; i < COUNT; i += 8) cells[i].time *= i == 16 ? 9 : 2 + (double)i / 8;
        cells[30].time = NAN;
        assert_int_equal(tsm_find_gaps(&evidence, 0, MOST, gaps), MOST);
        assert_memory_equal(gaps, ((size_t[]){16, 32, 24}), sizeof gaps);
        assert_int_equal(tsm_find_gaps(&evidence, 25, MOST, gaps), 1);
        assert_true(tsm_is_gap(&evidence, 8) && !tsm_is_gap(&evidence, 9));
    }
    assert_float_equal(tsm_reach_of(&evidence, 20, 5), 2 * log2(1.1), 0.01);
    assert_true(isinf(tsm_reach_of(&evidence, 20, COUNT + 1)));
}

static bool is_multiple_of_96(void *user, const tsm_sizes *sizes) {
    (void)user;
    return sizes->values[0] % 96 == 0;
}

static void test_samples_stay_in_the_range_and_move_to_what_is_allowed(void **state) {
    (void)state;
    static const tsm_range ranges[] = {{1, 2}, {97, 191}, {90, 100}, {1000, 1 << 30}};
    for (size_t r = 0; r < TSM_COUNT(ranges); r++) {
        tsm_sampler sampler;
        tsm_sampler_start(&sampler, &ranges[r], 1, r);
        for (int i = 0; i < 200; i++) {
            tsm_sizes sizes = tsm_sampler_next(&sampler);
            assert_in_range(sizes.values[0], ranges[r].low, ranges[r].high);
            const bool moved =
                tsm_sampler_move_to_allowed(&sampler, &sizes, is_multiple_of_96, NULL);
            assert_int_equal(moved, r >= 2);
            assert_int_equal(moved, is_multiple_of_96(NULL, &sizes));
            assert_in_range(sizes.values[0], ranges[r].low, ranges[r].high);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_partial_tiles_and_waves),
        cmocka_unit_test(test_two_axes),
        cmocka_unit_test(test_alignment),
        cmocka_unit_test(test_equal_candidates_need_one_binary),
        cmocka_unit_test(test_callers_of_plain_launches_get_a_rule_of_their_own),
        cmocka_unit_test(test_only_what_lies_beyond_a_clear_loss_is_not_timed),
        cmocka_unit_test(test_a_gap_is_a_local_peak_in_the_time_for_each_element),
        cmocka_unit_test(test_samples_stay_in_the_range_and_move_to_what_is_allowed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
