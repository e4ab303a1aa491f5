/* Lookups in covered ranges: a region comes after the exact shape, and before the nearest. */
#include "db/region.h"
#include "tests/runtime/opened.h"

static int64_t tile_at(opened db, int64_t m, int64_t n) {
    const tsm_choice choice = ask(db, (sample){.m = m, .n = n});
    require(choice.match != TSM_MATCH_NONE);
    return n / choice.grid[0];
}

static void test_a_region_comes_between_the_exact_shape_and_the_nearest(void **state) {
    (void)state;
    scratch_store("a.db",
                  (sample){.m = 3, .n = 64, .tile = 8, .region = "made 1\naxes m\nbox 1 99 0 1\n"});
    scratch_store(
        "a.db", (sample){.m = 4, .n = 64, .tile = 16, .region = "made 1\naxes m\nbox 1 99 2 7\n"});
    scratch_store("a.db", (sample){.m = 50, .n = 64, .tile = 32});
    scratch_store("a.db", (sample){.m = 90,
                                   .n = 64,
                                   .tile = 64,
                                   .region = "later words\nmade 2\naxes m\nbox 70 79 0 7\n"});
    opened db = open_for("a.db", "sm_90", 0);
    assert_int_equal(tile_at(db, 50, 64), 32);
    assert_int_equal(tile_at(db, 51, 64), 8);
    assert_int_equal(tile_at(db, 52, 64), 16);
    assert_int_equal(tile_at(db, 72, 64), 64);  /* the later cover */
    assert_int_equal(tile_at(db, 100, 64), 64); /* past the range */
    assert_int_equal(tile_at(db, 51, 128), 32); /* another n */
    tsm_store_close(db.store);
}

static void test_a_winner_that_cannot_serve_passes_its_region_on(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 128, .tile = 16, .region = "axes n\nbox 1 999 0 7\n"});
    scratch_store("a.db", (sample){.n = 64, .tile = 8, .region = "axes n\nplain 1 99 0 7\n"});
    scratch_store(
        "a.db",
        (sample){.n = 96, .tile = 2, .stale = true, .region = "made 9\naxes n\nbox 1 999 0 7\n"});
    scratch_store("a.db", (sample){.n = 92, .tile = 4});
    opened db = open_for("a.db", "sm_90", 0);
    assert_int_equal(tile_at(db, 1, 80), 16);
    assert_int_equal(tile_at(db, 1, 88), 8);
    assert_int_equal(tile_at(db, 1, 104), 4);
    tsm_store_close(db.store);
}

static void test_a_damaged_region_is_refused(void **state) {
    (void)state;
    static const char *const names[] = {"m", "n"};
    static const char *const texts[] = {"axes k",
                                        "box 1 2 0 7",
                                        "axes m\nbox 1 2 0",
                                        "made x",
                                        "axes m\nplain 1 2 0 7 9",
                                        "axes m\naxes n",
                                        "axes m m m m m",
                                        "axes m\nbox"};
    tsm_arena arena = {0};
    tsm_region region;
    for (size_t i = 0; i < TSM_COUNT(texts); i++)
        assert_int_equal(tsm_region_parse(texts[i], names, 2, &arena, &region, NULL),
                         TSM_ERROR_INPUT);
    tsm_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_region_comes_between_the_exact_shape_and_the_nearest),
        scratch_test(test_a_winner_that_cannot_serve_passes_its_region_on),
        cmocka_unit_test(test_a_damaged_region_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
