/* The statistics and the stopping rules, on made-up numbers. */
#include <math.h>

#include "tests/support/unit.h"
#include "tuner/base/random.h"
#include "tuner/runner/samples.h"

static void add(tsm_samples *samples, double time_us) {
    tsm_samples_add(samples, (tsm_sample){time_us, 1, 0});
}

static size_t samples_taken(double time_us, double noise, double best_us, uint64_t seed) {
    tsm_random random = {seed};
    tsm_samples samples = {0};
    for (size_t wanted = 1; wanted; wanted = tsm_samples_wanted(&samples, best_us))
        while (wanted--) {
            require(samples.count < TSM_MAX_SAMPLES);
            add(&samples, time_us * (1 + noise * tsm_random_unit(&random)));
        }
    return samples.count;
}

static void a_clear_loser_stops_after_one_sample(void **state) {
    (void)state;
    assert_int_equal(samples_taken(200, 0.01, 100, 1), 1);
    assert_true(samples_taken(105, 0.01, 100, 1) >= 3);
    assert_true(samples_taken(200, 0.01, INFINITY, 1) >= 3);
    assert_true(samples_taken(4, 0.01, 3, 1) >= 3);
}

static void noise_buys_samples_and_slowness_limits_them(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        assert_int_equal(samples_taken(100, 0.001, 100, seed), 3);
        assert_true(samples_taken(1e6, 0.5, INFINITY, seed) <= 2);
        assert_true(samples_taken(100, 2, INFINITY, seed) <= 24);
    }
    assert_true(samples_taken(100, 0.5, INFINITY, 1) > 10);
}

static void a_throttled_or_late_sample_is_dropped_and_settles_nothing(void **state) {
    (void)state;
    const tsm_sample spoilt[] = {{900, 0.5, 0}, {900, 1, 700}};
    for (size_t i = 0; i < TSM_COUNT(spoilt); i++) {
        tsm_samples samples = {0};
        tsm_samples_add(&samples, spoilt[i]);
        assert_true(tsm_samples_wanted(&samples, 100) > 0);
        assert_true(tsm_samples_timing(&samples).time_us == 900);
        add(&samples, 100);
        assert_true(tsm_samples_timing(&samples).time_us == 100);
    }
}

static void zero_and_nan_never_win(void **state) {
    (void)state;
    const double bad[] = {0, -1, NAN, INFINITY};
    for (size_t i = 0; i < TSM_COUNT(bad); i++) {
        tsm_samples samples = {0};
        for (size_t wanted = 1; wanted; wanted = tsm_samples_wanted(&samples, 10))
            while (wanted--) add(&samples, bad[i]);
        assert_false(tsm_trial_can_win(&(tsm_trial){TSM_TRIAL_OK, tsm_samples_timing(&samples)}));
        assert_false(tsm_trial_can_win(&(tsm_trial){TSM_TRIAL_OK, {bad[i]}}));
        add(&samples, 7);
        assert_true(tsm_samples_timing(&samples).time_us == 7);
    }
}

static void the_interval_holds_the_true_median_95_times_in_100(void **state) {
    (void)state;
    tsm_random random = {3};
    for (size_t count = 7; count <= 61; count += 9) {
        int held = 0;
        for (int turn = 0; turn < 2000; turn++) {
            tsm_samples samples = {0};
            while (samples.count < count) add(&samples, 10 - log(1 - tsm_random_unit(&random)));
            const tsm_timing timing = tsm_samples_timing(&samples);
            held += timing.low_us <= 10 + log(2) && 10 + log(2) <= timing.high_us;
        }
        assert_in_range(held, 1880, 1990);
    }
}

static void a_race_ends_when_it_is_settled_or_out_of_time(void **state) {
    (void)state;
    tsm_samples field[2] = {0};
    for (int round = 1; round <= 15; round++) {
        add(&field[0], 100);
        add(&field[1], 100 + 10 * round);
        assert_int_equal(tsm_race_is_over(field, 1, 0, 1), round == 15);
        assert_false(tsm_race_is_over(field, 2, 0, 1));
        assert_int_equal(tsm_race_is_over(field, 2, 1, 1), round >= 7);
        assert_true(tsm_race_is_over(field, 2, 5, 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_loser_stops_after_one_sample),
        cmocka_unit_test(noise_buys_samples_and_slowness_limits_them),
        cmocka_unit_test(a_throttled_or_late_sample_is_dropped_and_settles_nothing),
        cmocka_unit_test(zero_and_nan_never_win),
        cmocka_unit_test(the_interval_holds_the_true_median_95_times_in_100),
        cmocka_unit_test(a_race_ends_when_it_is_settled_or_out_of_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
