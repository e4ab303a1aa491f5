/* Choosing finalists and winners, from made-up numbers. */
#include <math.h>

#include "db/selection.h"
#include "tests/support/unit.h"
#include "tuner/base/random.h"

#define TIME(us) .timing = {us, (us)-1, (us) + 1, 9}

static void assert_preferred(tsm_contender winner, tsm_contender loser) {
    assert_int_equal(tsm_select_winner((tsm_contender[]){winner, loser}, 2), 0);
    assert_int_equal(tsm_select_winner((tsm_contender[]){loser, winner}, 2), 1);
}

static void test_time_decides_only_among_equals(void **state) {
    (void)state;
    assert_preferred((tsm_contender){TIME(10)}, (tsm_contender){TIME(11)});
    assert_preferred((tsm_contender){TIME(90)}, (tsm_contender){TIME(10), .imported = true});
    assert_preferred((tsm_contender){TIME(90)}, (tsm_contender){TIME(10), .withdrawn = true});
    assert_preferred((tsm_contender){TIME(90), .check_version = 1}, (tsm_contender){TIME(10)});
    assert_preferred((tsm_contender){TIME(90), .method = "cold/1"},
                     (tsm_contender){TIME(10), .method = "warm/1"});
}

static void test_a_doubt_outlives_a_copy_that_never_heard_of_it(void **state) {
    (void)state;
    const tsm_contender unaware = {TIME(10), .updated = 9, .check_version = 1};
    assert_preferred((tsm_contender){TIME(10), .doubted = 5, .stale = true}, unaware);
    assert_preferred((tsm_contender){TIME(90), .doubted = 6, .withdrawn = true}, unaware);
}

static void test_an_incumbent_keeps_its_place_in_a_tie_alone(void **state) {
    (void)state;
    const tsm_contender challenger = {TIME(10)};
    assert_preferred((tsm_contender){TIME(12), .is_incumbent = true}, challenger);
    assert_preferred(challenger, (tsm_contender){TIME(12.5), .is_incumbent = true});
    assert_preferred(challenger,
                     (tsm_contender){TIME(10), .is_incumbent = true, .withdrawn = true});
    assert_preferred(challenger, (tsm_contender){.timing = {11, NAN, NAN}, .is_incumbent = true});
}

static void test_what_has_no_time_never_wins(void **state) {
    (void)state;
    const tsm_contender field[] = {{TIME(NAN), .doubted = 1},
                                   {TIME(0), .is_incumbent = true},
                                   {TIME(-3)},
                                   {TIME(INFINITY)},
                                   {TIME(0.5), .imported = true}};
    assert_int_equal(tsm_select_winner(field, 4), 4);
    assert_int_equal(tsm_select_winner(field, 5), 4);
    assert_int_equal(tsm_select_winner(field, 0), 0);
}

/* A merge keeps the better of two, again and again, so that must come to the best of all. */
static void test_pairs_in_any_order_give_the_winner_of_the_whole_field(void **state) {
    (void)state;
    static const char *const configs[] = {"A", "B", "C", "D", "E", "F"};
    enum { COUNT = TSM_COUNT(configs) };
    tsm_random random = {11};
    for (int round = 0; round < 2000; round++) {
        tsm_contender field[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            const uint64_t bits = tsm_random_next(&random);
            field[i] = (tsm_contender){configs[i],
                                       TIME((double)(2 + (bits & 3))),
                                       .method = bits >> 2 & 3 ? "cold/1" : "warm/1",
                                       .check_version = !!(bits >> 4 & 3),
                                       .doubted = !(bits >> 6 & 7),
                                       .updated = bits >> 9 & 1,
                                       .imported = !(bits >> 10 & 7),
                                       .withdrawn = !(bits >> 13 & 3),
                                       .raced = bits >> 15 & 1};
        }
        const char *expected = field[tsm_select_winner(field, COUNT)].config;
        const size_t first = tsm_random_below(&random, COUNT);
        tsm_contender kept = field[first];
        for (size_t i = 1; i < COUNT; i++) {
            const tsm_contender pair[] = {kept, field[(first + 5 * i) % COUNT]};
            kept = pair[tsm_select_winner(pair, 2)];
        }
        assert_string_equal(kept.config, expected);
    }
}

static void test_finalists_are_told_apart_by_their_code_and_not_their_time(void **state) {
    (void)state;
    const tsm_trial_time trials[] = {{10.5, 4}, {10, 1}, {NAN, 2}, {10, 3},  {10, 1},
                                     {11.1, 5}, {10},    {10},     {10.2, 3}};
    size_t chosen[TSM_COUNT(trials)];
    assert_int_equal(tsm_select_fastest(trials, TSM_COUNT(trials), 1.1, 9, chosen), 5);
    assert_memory_equal(chosen, ((size_t[]){1, 3, 6, 7, 0}), 5 * sizeof *chosen);
    assert_int_equal(tsm_select_fastest(trials, TSM_COUNT(trials), INFINITY, 9, chosen), 6);
    assert_int_equal(tsm_select_fastest(trials, TSM_COUNT(trials), 1.1, 2, chosen), 2);
    assert_int_equal(tsm_select_fastest(trials + 2, 1, 1.1, 9, chosen), 0);
}

static void test_slower_means_beyond_both_intervals_and_the_tolerance(void **state) {
    (void)state;
    const tsm_timing stored = {100, 99, 102, 9};
    assert_false(tsm_is_slower(&stored, &(tsm_timing){120, 112, 130, 9}, 0.1));
    assert_true(tsm_is_slower(&stored, &(tsm_timing){114, 113, 115, 9}, 0.1));
    assert_true(tsm_is_slower(&(tsm_timing){100, NAN, NAN, 1}, &(tsm_timing){111, NAN, NAN}, 0.1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_time_decides_only_among_equals),
        cmocka_unit_test(test_a_doubt_outlives_a_copy_that_never_heard_of_it),
        cmocka_unit_test(test_an_incumbent_keeps_its_place_in_a_tie_alone),
        cmocka_unit_test(test_what_has_no_time_never_wins),
        cmocka_unit_test(test_pairs_in_any_order_give_the_winner_of_the_whole_field),
        cmocka_unit_test(test_finalists_are_told_apart_by_their_code_and_not_their_time),
        cmocka_unit_test(test_slower_means_beyond_both_intervals_and_the_tolerance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
