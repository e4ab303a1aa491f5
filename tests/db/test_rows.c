/* What is stored comes back, and the rules for replacing it hold. */
#include "db/checksum.h"
#include "tests/db/scratch.h"

static tsm_status note_trial(void *user, const tsm_db_trial *trial, tsm_error *error) {
    tsm_text_format(user, "%s %g %s;", strrchr(trial->config, '=') + 1, trial->trial.timing.time_us,
                    tsm_verdict_name(trial->trial.verdict));
    return tsm_text_status(user, error);
}

static void assert_trials(tsm_db *db, int64_t id, const char *expected) {
    tsm_text seen = {0};
    tsm_error error;
    assert_ok(tsm_db_each_trial(db, id, note_trial, &seen, &error), &error);
    assert_string_equal(tsm_text_string(&seen), expected);
    tsm_text_free(&seen);
}

static void test_a_trial_is_replaced_in_its_place(void **state) {
    (void)state;
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    tsm_error error;
    int64_t id;
    assert_ok(sample_problem(db, (sample){.n = 64}, &id, &error), &error);
    assert_ok(sample_trial(db, id, 9, 1, "measured", &error), &error);
    assert_ok(sample_trial(db, id, 3, 2, "imported", &error), &error);
    assert_ok(sample_trial(db, id, 5, 0, "measured", &error), &error);
    assert_ok(sample_trial(db, id, 9, 7, "imported", &error), &error);
    assert_ok(sample_trial(db, id, 3, 8, "imported", &error), &error);
    assert_trials(db, id, "9 1 ok;3 8 ok;5 nan crashed;");
    assert_ok(sample_trial(db, id, 3, 4, "measured", &error), &error);
    assert_ok(sample_trial(db, id, 9, 6, "measured", &error), &error);
    assert_trials(db, id, "9 6 ok;3 4 ok;5 nan crashed;");
    tsm_db_close(db);
}

static void test_trials_keep_their_order_across_pages(void **state) {
    (void)state;
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    tsm_text expected = {0};
    tsm_error error;
    int64_t id;
    assert_ok(tsm_db_begin(db, &error), &error);
    assert_ok(sample_problem(db, (sample){.n = 64}, &id, &error), &error);
    for (int i = 0; i < 512; i++) {
        assert_ok(sample_trial(db, id, i * 37 % 512, 1, "measured", &error), &error);
        tsm_text_format(&expected, "%d 1 ok;", i * 37 % 512);
    }
    assert_ok(tsm_db_commit(db, &error), &error);
    assert_ok(tsm_db_begin(db, &error), &error);
    assert_ok(sample_trial(db, id, 9999, 1, "measured", &error), &error);
    tsm_db_rollback(db);
    assert_trials(db, id, expected.data);
    tsm_text_free(&expected);
    tsm_db_close(db);
}

static void test_a_winner_comes_back_whole(void **state) {
    (void)state;
    const int64_t id = scratch_store("a.db", (sample){.n = 64, .exact_only = true});
    tsm_db *db = scratch_open("a.db", TSM_DB_READ);
    tsm_arena arena = {0};
    tsm_db_winner winner;
    tsm_error error;
    assert_int_equal(tsm_db_get_winner(db, id + 1, &arena, &winner, &error), TSM_ERROR_NOT_FOUND);
    assert_ok(tsm_db_get_winner(db, id, &arena, &winner, &error), &error);
    assert_string_equal(winner.config, "LAYOUT=row,TILE=8");
    assert_true(winner.timing.low_us == 9 && winner.timing.high_us == 11);
    assert_true(winner.resources.registers == 32 && winner.resources.scalar_registers == -1);
    assert_true(winner.raced && winner.exact_only && !winner.stale && winner.provenance.verified);
    assert_string_equal(winner.provenance.driver, "driver 2");
    assert_string_equal(winner.ties, "LAYOUT=row,TILE=2\nLAYOUT=row,TILE=1\n");
    assert_string_equal(winner.code.bytes, "first code 8");
    assert_memory_equal(winner.code.names, "_Z5scale\0_ZL7weights", 21);
    assert_string_equal(winner.default_code.bytes, "default code");
    assert_true(winner.default_time_us == 40);
    tsm_arena_free(&arena);
    tsm_db_close(db);
}

static void assert_winner_after(sample given, const char *time_us) {
    given.n = 64;
    scratch_store("a.db", given);
    assert_query("a.db", "SELECT time_us FROM winner", time_us);
}

static void test_only_a_better_winner_displaces(void **state) {
    (void)state;
    assert_winner_after((sample){.time_us = 2, .imported = true}, "2.0");
    assert_winner_after((sample){.time_us = 10}, "10.0");
    assert_winner_after((sample){.time_us = 11}, "10.0");
    assert_winner_after((sample){.time_us = 3, .imported = true, .supersede = true}, "10.0");
    assert_winner_after((sample){.time_us = 9}, "9.0");
    assert_winner_after((sample){.time_us = 12, .supersede = true}, "12.0");
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    tsm_error error;
    int64_t id = 1;
    assert_ok(tsm_db_mark_stale(db, id, TSM_WINNER_BEST, &error), &error);
    const double impossible[] = {-1, NAN, INFINITY};
    for (size_t i = 0; i < TSM_COUNT(impossible); i++)
        assert_int_equal(sample_winner(db, (sample){.n = 64, .time_us = impossible[i]}, &id, NULL),
                         TSM_ERROR_INPUT);
    tsm_db_close(db);
    assert_winner_after((sample){.time_us = 20}, "20.0");
    assert_query("a.db", "SELECT stale FROM winner", "0");
}

static void test_code_is_shared_and_dropped(void **state) {
    (void)state;
    const char *codes = "SELECT bytes FROM content WHERE length(bytes) < 20 ORDER BY 1";
    scratch_store("a.db", (sample){.n = 64, .code = "a"});
    scratch_store("a.db", (sample){.n = 128, .code = "a"});
    assert_query("a.db", codes, "a default code");
    scratch_store("a.db", (sample){.n = 64, .code = "b", .time_us = 5});
    scratch_store("a.db", (sample){.n = 64, .code = "slower", .time_us = 6});
    assert_query("a.db", codes, "a b default code");
    scratch_store("a.db", (sample){.n = 128, .code = "b", .time_us = 5});
    assert_query("a.db", codes, "b default code");
    assert_query("a.db", "DELETE FROM winner; SELECT count(*) FROM content", "0");
}

static tsm_status note_problem(void *user, const tsm_db_problem *problem, tsm_error *error) {
    tsm_text_format(user, "%s %s%s;", strstr(problem->key.shape, "n="), problem->key.hash,
                    problem->superseded ? " superseded" : "");
    return tsm_text_status(user, error);
}

/* Databases hold these sums. The length takes in whole blocks, whole words and odd bytes. */
static void test_the_checksum_stands_and_sees_every_byte(void **state) {
    (void)state;
    unsigned char bytes[2 * 1024 + 3 * 8 + 5];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)(i % 251);
    const uint64_t whole = tsm_checksum(0, bytes, sizeof bytes);
    assert_int_equal(whole, 0x6ceef36784e751e6u);
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] ^= 1 << i % 8;
        assert_int_not_equal(tsm_checksum(0, bytes, sizeof bytes), whole);
        bytes[i] ^= 1 << i % 8;
    }
}

static void test_problems_are_ordered_and_filtered(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 1024, .hash = "old", .updated = 1});
    scratch_store("a.db", (sample){.n = 1024, .hash = "new", .updated = 2});
    scratch_store("a.db", (sample){.n = 512, .hash = "old", .updated = 1});
    scratch_store("a.db", (sample){.n = 512, .hash = "theirs", .imported = true});
    scratch_store("a.db", (sample){.n = 512, .kernel = "it's'; --"});
    tsm_db *db = scratch_open("a.db", TSM_DB_READ);
    tsm_text seen = {0};
    tsm_error error;
    assert_ok(tsm_db_each_problem(db, &(tsm_db_filter){"scale"}, note_problem, &seen, &error),
              &error);
    assert_string_equal(seen.data, "n=512,radius=0 theirs;n=512,radius=0 old;"
                                   "n=1024,radius=0 new;n=1024,radius=0 old superseded;");
    tsm_text_free(&seen);
    tsm_db_close(db);
}

static void test_a_problem_is_renamed_unless_the_key_is_taken(void **state) {
    (void)state;
    const int64_t first = scratch_store("a.db", (sample){.n = 1});
    const int64_t second = scratch_store("a.db", (sample){.n = 2});
    const tsm_key key = {"other", "imported", "", "sm_80", "Another GPU", 0};
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    tsm_error error;
    int64_t found;
    assert_ok(tsm_db_rename_problem(db, first, &key, &error), &error);
    assert_int_equal(tsm_db_rename_problem(db, second, &key, &error), TSM_ERROR_INPUT);
    assert_ok(tsm_db_find_problem(db, &key, &found, &error), &error);
    assert_int_equal(found, first);
    tsm_db_close(db);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_trial_is_replaced_in_its_place),
        scratch_test(test_trials_keep_their_order_across_pages),
        scratch_test(test_a_winner_comes_back_whole),
        scratch_test(test_only_a_better_winner_displaces),
        scratch_test(test_code_is_shared_and_dropped),
        cmocka_unit_test(test_the_checksum_stands_and_sees_every_byte),
        scratch_test(test_problems_are_ordered_and_filtered),
        scratch_test(test_a_problem_is_renamed_unless_the_key_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
