/* Merging and publishing. */
#include "tests/db/scratch.h"
#include "tuner/base/random.h"

/* Everything that a database says, free of its ids. */
static tsm_text contents_of(const char *path) {
    tsm_text text = {0};
    scratch_query(path,
                  "SELECT shape, hash, updated FROM problem ORDER BY 1, 2;"
                  "SELECT shape, hash, config, status, time_us, origin, created, trial.updated"
                  " FROM trial JOIN problem ON problem_id = problem.id ORDER BY 1, 2, created, 3;"
                  "SELECT shape, hash, config, time_us, stale, origin, doubted, ties, hex(names),"
                  " (SELECT bytes FROM content WHERE content.id = code_id)"
                  " FROM winner JOIN problem ON problem_id = problem.id ORDER BY 1, 2;"
                  "SELECT checksum FROM content ORDER BY 1; PRAGMA foreign_key_check",
                  &text);
    return text;
}

static void assert_contents(const char *path, const tsm_text *expected) {
    tsm_text found = contents_of(path);
    assert_string_equal(tsm_text_string(&found), tsm_text_string(expected));
    tsm_text_free(&found);
}

static void merge(const char *target, const char *const *sources, size_t count) {
    tsm_error error;
    assert_ok(tsm_db_merge(sources, count, target, &error), &error);
}

static void fill_at_random(const char *path, tsm_random *random) {
    tsm_db *db = scratch_open(path, TSM_DB_WRITE);
    tsm_error error;
    for (int i = 0; i < 30; i++) {
        const uint64_t bits = tsm_random_next(random);
        const sample winner = {.n = (int64_t)(bits % 7),
                               .hash = bits >> 8 & 1 ? "a" : "b",
                               .tile = 1 + (int64_t)(bits >> 12 & 3),
                               .time_us = (double)(2 + (bits >> 16 & 3)),
                               .imported = !(bits >> 20 & 3),
                               .stale = !(bits >> 24 & 7)};
        int64_t id;
        assert_ok(sample_winner(db, winner, &id, &error), &error);
        assert_ok(sample_trial(db, id, bits >> 28 & 3, (double)(bits >> 32 & 3),
                               bits >> 36 & 1 ? "measured" : "imported", &error),
                  &error);
    }
    tsm_db_close(db);
}

static void test_order_and_repeats_make_no_difference(void **state) {
    (void)state;
    static const char *const orders[][3] = {{"a", "b", "c"}, {"c", "b", "a"}, {"b", "c", "a"}};
    tsm_random random = {3};
    for (size_t i = 0; i < 3; i++) fill_at_random(orders[0][i], &random);
    merge("first", orders[0], 3);
    tsm_text expected = contents_of("first");
    merge("first", orders[1], 3);
    merge("first", (const char *[]){"first"}, 1);
    assert_contents("first", &expected);
    merge("reversed", orders[1], 3);
    assert_contents("reversed", &expected);
    for (size_t i = 0; i < 3; i++) merge("stepwise", &orders[2][i], 1);
    assert_contents("stepwise", &expected);
    assert_query("first",
                 "ATTACH 'a' AS a; ATTACH 'c' AS c; SELECT count(*) FROM ("
                 "SELECT shape, hash, config FROM a.trial JOIN a.problem ON problem_id = id UNION "
                 "SELECT shape, hash, config FROM c.trial JOIN c.problem ON problem_id = id EXCEPT "
                 "SELECT shape, hash, config FROM trial JOIN problem ON problem_id = id)",
                 "0");
    merge("c", orders[0], 2);
    assert_contents("c", &expected);
    tsm_text_free(&expected);
}

static void test_the_better_winner_is_kept_unless_it_was_found_stale(void **state) {
    (void)state;
    const char *const sources[] = {"slow", "fast", "imported", "rechecked"};
    scratch_store("slow", (sample){.n = 64, .time_us = 9, .tile = 16});
    scratch_store("fast", (sample){.n = 64, .time_us = 5});
    scratch_store("imported", (sample){.n = 64, .time_us = 2, .imported = true});
    scratch_store("rechecked", (sample){.n = 64, .time_us = 5, .stale = true});
    merge("all", sources, 3);
    assert_query("all", "SELECT time_us, stale FROM winner; SELECT count(*) FROM content",
                 "5.0 0 3");
    merge("all", sources, 4);
    assert_query("all", "SELECT time_us, stale FROM winner", "5.0 1");
    scratch_store("rechecked", (sample){.n = 64, .time_us = 7});
    merge("all", sources, 4);
    assert_query("all", "SELECT time_us, stale FROM winner", "7.0 0");
}

static void test_a_failed_merge_changes_nothing(void **state) {
    (void)state;
    scratch_store("target", (sample){.n = 1});
    scratch_store("good", (sample){.n = 2});
    scratch_store("altered", (sample){.n = 3});
    assert_query("altered", "UPDATE content SET bytes = x'00' WHERE id = 2", "");
    tsm_text before = contents_of("target");
    const char *const bad[] = {"altered", "missing"};
    for (size_t i = 0; i < TSM_COUNT(bad); i++) {
        const char *const sources[] = {"good", bad[i]};
        tsm_error error;
        assert_int_equal(tsm_db_merge(sources, 2, "target", &error), TSM_ERROR_INPUT);
        assert_contains(error.message, bad[i]);
        assert_contents("target", &before);
        assert_int_equal(tsm_db_merge(sources, 2, "new", &error), TSM_ERROR_INPUT);
        assert_false(tsm_file_exists("new"));
    }
    tsm_text_free(&before);
}

static void test_publishing_keeps_what_serves_and_replaces_only_its_own_kind(void **state) {
    (void)state;
    const tsm_db_filter all = {0};
    scratch_store("work", (sample){.n = 64, .hash = "old", .updated = 1});
    scratch_store("work", (sample){.n = 64, .hash = "theirs", .imported = true});
    scratch_store("work", (sample){.n = 64, .hash = "new", .arch = "gfx942"});
    const int64_t id = scratch_store("work", (sample){.n = 64, .hash = "new", .updated = 2});
    tsm_db *db = scratch_open("work", TSM_DB_WRITE);
    tsm_error error;
    size_t count;
    assert_ok(sample_trial(db, id, 8, 1, "measured", &error), &error);
    assert_ok(tsm_db_publish("work", &all, "out", TSM_DB_FORMAT, &count, &error), &error);
    tsm_db_close(db);
    assert_query("out",
                 "SELECT arch, hash FROM problem; SELECT count(*) FROM trial; PRAGMA journal_mode",
                 "gfx942 new sm_90 new 0 delete");
    assert_ok(tsm_db_publish("work", &(tsm_db_filter){.arch = "sm_90"}, "out", TSM_DB_FORMAT,
                             &count, &error),
              &error);
    assert_int_equal(count, 1);
    assert_int_equal(
        tsm_db_publish("work", &(tsm_db_filter){"other"}, "out", TSM_DB_FORMAT, &count, &error),
        TSM_ERROR_NOT_FOUND);
    assert_query("out", "SELECT arch FROM problem", "sm_90");
    scratch_write("notes", "keep me", 7);
    const char *const targets[] = {"out", "work", "notes"};
    for (size_t i = 0; i < TSM_COUNT(targets); i++)
        assert_int_equal(tsm_db_publish("out", &all, targets[i], TSM_DB_FORMAT, &count, &error),
                         TSM_ERROR_INPUT);
    assert_query("work", "SELECT count(*) FROM trial", "1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_order_and_repeats_make_no_difference),
        scratch_test(test_the_better_winner_is_kept_unless_it_was_found_stale),
        scratch_test(test_a_failed_merge_changes_nothing),
        scratch_test(test_publishing_keeps_what_serves_and_replaces_only_its_own_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
