/* The index's trees, build sets and memo against a plain scan of seeded, random winners. */
#include "db/runtime/build_set.h"
#include "tests/runtime/opened.h"
#include "tuner/base/random.h"

enum { MOST_WINNERS = TSM_BUILD_SET_LIMIT * 3 / 2 };

typedef struct tuning {
    sample winners[MOST_WINNERS]; /* each one's time is its position, from 1 */
    int count;
} tuning;

static sample random_shape(tsm_random *random, int step) {
    const int64_t m = 1 + (int64_t)tsm_random_below(random, 40);
    const int64_t n = step * (1 + (int64_t)tsm_random_below(random, 4096 / step));
    const int64_t radius = (int64_t)tsm_random_below(random, 3);
    return (sample){.m = m, .n = n, .radius = radius, .dtype = (m + n / 64) % 2 ? "f16" : "f32"};
}

/* All follows from the shape, so a shape that is drawn twice has the same winner. A few winners
 * come from a spec with other constraints. */
static void tune(tuning *tuned, int count, bool shares_code, tsm_random *random) {
    tsm_error error;
    tsm_db *writer = scratch_open("a.db", TSM_DB_WRITE);
    assert_ok(tsm_db_begin(writer, &error), &error);
    for (tuned->count = 0; tuned->count < count; tuned->count++) {
        char code[32];
        int64_t id;
        sample winner = random_shape(random, 64);
        winner.tile = 4 << (winner.m + winner.n / 64) % 5;
        winner.layout = winner.m > 1 && winner.n % 3 ? "column" : "row";
        winner.exact_only = winner.m % 7 == 0;
        winner.takes_any_n = winner.radius == 2 && winner.m % 19 == 0;
        winner.time_us = tuned->count + 1;
        tuned->winners[tuned->count] = winner;
        snprintf(code, sizeof code, "code %d", tuned->count);
        if (!shares_code) winner.code = code;
        assert_ok(sample_winner(writer, winner, &id, &error), &error);
    }
    assert_ok(tsm_db_commit(writer, &error), &error);
    tsm_db_close(writer);
}

static double distance_between(sample tuned, sample asked) {
    const bool same_shape = tuned.m == asked.m && tuned.n == asked.n;
    if (tuned.radius != asked.radius || strcmp(tuned.dtype, asked.dtype) != 0 ||
        (tuned.takes_any_n ? asked.n < tuned.tile : asked.n % tuned.tile) ||
        (*tuned.layout == 'c' && asked.m == 1) || (tuned.exact_only && !same_shape))
        return INFINITY;
    return hypot(log2((double)tuned.m / (double)asked.m), log2((double)tuned.n / (double)asked.n));
}

static void assert_is_nearest(const tuning *tuned, sample asked, const tsm_choice *choice) {
    double least = INFINITY;
    for (int i = 0; i < tuned->count; i++)
        least = fmin(least, distance_between(tuned->winners[i], asked));
    assert_int_equal(choice->match, isinf(least) ? TSM_MATCH_NONE
                                    : least > 0  ? TSM_MATCH_NEAREST
                                                 : TSM_MATCH_EXACT);
    if (!choice->match) return;
    assert_true(distance_between(tuned->winners[(int)choice->time_us - 1], asked) < least + 1e-9);
}

/* The first questions and the last are checked, and all are counted. */
static void compare_with_a_scan(int winners, bool shares_code, int questions) {
    static tuning tuned;
    tsm_random random = {7};
    tune(&tuned, winners, shares_code, &random);
    const opened db = open_for("a.db", "sm_90", TSM_COUNT_MISSES);
    uint64_t counts[3] = {0}, nearest, none;
    for (int i = 0; i < questions; i++) {
        const sample asked = i < 200 ? tuned.winners[i] : random_shape(&random, 2);
        const tsm_choice choice = i % 3 ? ask(db, asked) : ask_prepared(db, asked);
        counts[choice.match]++;
        if (i <= 2000 || i >= questions - 1000) assert_is_nearest(&tuned, asked, &choice);
    }
    tsm_store_count_misses(db.store, &nearest, &none);
    assert_true(nearest == counts[TSM_MATCH_NEAREST] && none == counts[TSM_MATCH_NONE] && none);
    tsm_store_close(db.store);
}

static void test_more_questions_than_the_memo_holds(void **state) {
    (void)state;
    compare_with_a_scan(200, true, 40000);
}

static void test_a_binary_for_each_winner(void **state) {
    (void)state;
    compare_with_a_scan(300, false, 3000);
}

static void test_more_binaries_than_a_build_set_lists(void **state) {
    (void)state;
    compare_with_a_scan(MOST_WINNERS, false, 3000);
}

static void test_a_binary_past_the_build_set_serves_when_none_in_it_fits(void **state) {
    (void)state;
    tsm_error error;
    tsm_db *writer = scratch_open("a.db", TSM_DB_WRITE);
    for (int64_t i = 1, id; i <= TSM_BUILD_SET_LIMIT + 1; i++) {
        char code[32];
        snprintf(code, sizeof code, "code %d", (int)i);
        const sample winner = {.n = 16 * i, .tile = i > TSM_BUILD_SET_LIMIT ? 8 : 16, .code = code};
        assert_ok(sample_winner(writer, winner, &id, &error), &error);
    }
    tsm_db_close(writer);
    const opened db = open_for("a.db", "sm_90", 0);
    assert_string_equal(ask(db, (sample){.n = 24}).config, "LAYOUT=row,TILE=8");
    tsm_store_close(db.store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_more_questions_than_the_memo_holds),
        scratch_test(test_a_binary_for_each_winner),
        scratch_test(test_more_binaries_than_a_build_set_lists),
        scratch_test(test_a_binary_past_the_build_set_serves_when_none_in_it_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
