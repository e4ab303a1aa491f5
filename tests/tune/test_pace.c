/* How many trials a search keeps in flight, on made-up totals. */
#include "tests/support/unit.h"

#include "tuner/tune/pace.h"

static size_t in_flight(size_t compilers, size_t trials, double compile, double device) {
    return tsm_pace_most_pending(&(tsm_pace){compilers, trials, compile, device}, false);
}

static void test_the_slower_side_sets_the_trials_in_flight(void **state) {
    (void)state;
    assert_int_equal(in_flight(16, 0, 0, 0), 18);    /* nothing is known yet */
    assert_int_equal(in_flight(16, 100, 50, 1), 18); /* the compilers are the limit */
    assert_int_equal(in_flight(16, 100, 50, 25), 5); /* the device is */
    assert_int_equal(in_flight(16, 100, 0, 1), 3);   /* all is cached */
    assert_int_equal(tsm_pace_most_pending(&(tsm_pace){16, 100, 0, 1}, true), 8);
    assert_int_equal(tsm_pace_most_pending(&(tsm_pace){16, 100, 50, 1}, true), 18);
    assert_int_equal(in_flight(1, 100, 50, 25), 1);
}

static void test_the_last_compiles_get_three_times_the_usual(void **state) {
    (void)state;
    assert_true(tsm_pace_longest_last_compile(&(tsm_pace){16, 100, 50, 1, 2}) == 6);
    assert_true(tsm_pace_longest_last_compile(&(tsm_pace){16, 100, 300, 1, 2}) == 9);
    assert_true(tsm_pace_longest_last_compile(&(tsm_pace){16}) == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_slower_side_sets_the_trials_in_flight),
        cmocka_unit_test(test_the_last_compiles_get_three_times_the_usual)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
