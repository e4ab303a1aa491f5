/* Opening and reloading a store, from good files and from bad. */
#include "tests/runtime/opened.h"

/* The outcome must be the same from a file and from memory. */
static void assert_refused(const void *bytes, size_t size, tsm_result expected, const char *cause) {
    tsm_store *store;
    tsm_message why;
    scratch_write("bad.db", bytes, size);
    assert_int_equal(tsm_store_open("bad.db", 0, &store, &why), expected);
    assert_contains(why.text, cause);
    assert_contains(why.text, "bad.db");
    assert_int_equal(tsm_store_open_memory(bytes, size, 0, &store, &why), expected);
    assert_contains(why.text, cause);
    assert_null(store);
}

static void assert_refused_after(const char *sql, tsm_result expected, const char *cause) {
    unlink("a.db");
    scratch_store("a.db", (sample){.n = 64});
    assert_query("a.db", sql, "");
    tsm_text file = scratch_read("a.db");
    assert_refused(file.data, file.length, expected, cause);
    tsm_text_free(&file);
}

static void test_a_bad_database_gives_a_result_and_a_message(void **state) {
    (void)state;
    tsm_store *store;
    tsm_message why;
    assert_int_equal(tsm_store_open("a.db", 0, &store, &why), TSM_NO_FILE);
    assert_contains(why.text, "a.db: No such file");
    assert_false(tsm_file_exists("a.db"));
    assert_int_equal(tsm_store_open(".", 0, &store, &why), TSM_NO_FILE);
    assert_refused("", 0, TSM_BAD_DATABASE, "empty");
    assert_refused("kernel: transpose", 17, TSM_BAD_DATABASE, "not a Tilesmith database");
    scratch_store("a.db", (sample){.n = 64});
    tsm_text file = scratch_read("a.db");
    const size_t cuts[] = {
        50, 100, 4096, file.length / 2, file.length - 4096, file.length - 8192, file.length - 1};
    for (size_t i = 0; i < TSM_COUNT(cuts); i++)
        assert_refused(file.data, cuts[i], TSM_BAD_DATABASE, "damaged");
    *(char *)memmem(file.data, file.length, "first code", 10) ^= 1;
    assert_refused(file.data, file.length, TSM_BAD_DATABASE, "altered");
    memset(file.data + 4096, 0xff, file.length - 4096);
    assert_refused(file.data, file.length, TSM_BAD_DATABASE, "damaged");
    tsm_text_free(&file);
    assert_refused_after("PRAGMA application_id = 7", TSM_BAD_DATABASE, "not a Tilesmith database");
    assert_refused_after("PRAGMA user_version = 3", TSM_NEWER_DATABASE, "format 3");
    assert_refused_after("DROP TABLE winner", TSM_BAD_DATABASE, "no such table");
}

static void test_a_change_to_anything_that_a_lookup_returns_is_seen(void **state) {
    (void)state;
    static const char *const changes[] = {"UPDATE winner SET config = 'LAYOUT=row,TILE=9'",
                                          "UPDATE winner SET default_config = 'LAYOUT=row,TILE=5'",
                                          "UPDATE winner SET code_id = default_code_id",
                                          "UPDATE winner SET default_code_id = code_id",
                                          "UPDATE winner SET names = x'6100'",
                                          "UPDATE winner SET default_names = x'6100'",
                                          "UPDATE winner SET time_us = 10.5",
                                          "UPDATE winner SET shared_bytes = 65",
                                          "UPDATE winner SET verified = 0",
                                          "UPDATE winner SET exact_only = 1",
                                          "UPDATE winner SET stale = 1",
                                          "UPDATE winner SET checked = '1'",
                                          "UPDATE problem SET shape = replace(shape, '64', '66')",
                                          "UPDATE problem SET kernel = 'scald'",
                                          "UPDATE problem SET arch = 'sm_80'",
                                          "UPDATE problem SET device = 'Another'",
                                          "UPDATE problem SET compute_units = 101"};
    for (size_t i = 0; i < TSM_COUNT(changes); i++)
        assert_refused_after(changes[i], TSM_BAD_DATABASE, "altered");
}

static void test_memory_is_read_in_either_journal_mode_and_not_kept(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 64});
    for (int is_wal = 0; is_wal < 2; is_wal++) {
        if (is_wal) assert_query("a.db", "PRAGMA journal_mode = WAL", "wal");
        tsm_text file = scratch_read("a.db");
        opened db;
        tsm_message why;
        assert_success(tsm_store_open_memory(file.data, file.length, 0, &db.store, &why), &why);
        memset(file.data, 0, file.length);
        tsm_text_free(&file);
        tsm_gpu_named(db.store, "sm_90", NULL, 0, &db.gpu, NULL);
        assert_string_equal(ask(db, (sample){.n = 64}).code, "first code 8");
        assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_BAD_ARGUMENT);
        tsm_store_close(db.store);
    }
}

static void test_a_reload_takes_only_a_good_and_different_database(void **state) {
    (void)state;
    scratch_store("one.db", (sample){.n = 64});
    scratch_store("two.db", (sample){.n = 64, .tile = 16});
    require(!symlink("one.db", "current.db") && !mkdir("elsewhere", 0700));
    const opened db = open_for("current.db", "sm_90", 0);
    const tsm_choice before = ask(db, (sample){.n = 64});
    require(!chdir("elsewhere"));
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    assert_int_equal(tsm_store_reload(db.store, "missing.db", NULL), TSM_NO_FILE);
    assert_int_equal(tsm_store_reload_memory(db.store, "junk", 4, NULL), TSM_BAD_DATABASE);
    assert_ptr_equal(ask(db, (sample){.n = 64}).config, before.config);

    require(!unlink("../current.db") && !symlink("two.db", "../current.db"));
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    assert_string_equal(before.code, "first code 8");
    tsm_store_trim(db.store);
    assert_string_equal(ask(db, (sample){.n = 64}).code, "first code 16");

    tsm_db *writer = scratch_open("../two.db", TSM_DB_WRITE); /* its changes are in the log */
    assert_int_equal(tsm_db_mark_stale(writer, 1, TSM_WINNER_BEST, NULL), TSM_OK);
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    assert_int_equal(ask(db, (sample){.n = 64}).match, TSM_MATCH_NONE);
    tsm_db_close(writer);
    tsm_store_close(db.store);
}

static void test_a_reload_takes_new_rules_and_new_failures(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 64, .tile = 4, .takes_any_n = true});
    const opened db = open_for("a.db", "sm_90", 0);
    assert_true(ask(db, (sample){.n = 66}).match && ask(db, (sample){.n = 512}).match);
    scratch_store_spec("a.db", (sample){0});
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    assert_true(!ask(db, (sample){.n = 66}).match && ask(db, (sample){.n = 512}).match);
    scratch_store_failure("a.db", "dtype=f16,m=1,n=32,radius=0"); /* other code */
    scratch_store_failure("a.db", "dtype=f32,m=1,n=256,radius=0");
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    assert_true(ask(db, (sample){.n = 32}).match && !ask(db, (sample){.n = 512}).match);
    tsm_store_close(db.store);
}

/* Programs built against an earlier release depend on these. */
static void test_the_abi_stands(void **state) {
    (void)state;
    const size_t found[] = {sizeof(tsm_message),
                            sizeof(tsm_extent),
                            sizeof(tsm_choice),
                            offsetof(tsm_choice, grid),
                            offsetof(tsm_choice, shared_bytes),
                            offsetof(tsm_choice, config),
                            offsetof(tsm_choice, function),
                            offsetof(tsm_choice, time_us),
                            sizeof(tsm_operand),
                            offsetof(tsm_operand, kind),
                            offsetof(tsm_operand, value)};
    const size_t promised[] = {512, 24, 312, 8, 32, 40, 64, 88, 80, 24, 40};
    for (size_t i = 0; i < TSM_COUNT(promised); i++) assert_int_equal(found[i], promised[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_bad_database_gives_a_result_and_a_message),
        scratch_test(test_a_change_to_anything_that_a_lookup_returns_is_seen),
        scratch_test(test_memory_is_read_in_either_journal_mode_and_not_kept),
        scratch_test(test_a_reload_takes_only_a_good_and_different_database),
        scratch_test(test_a_reload_takes_new_rules_and_new_failures),
        cmocka_unit_test(test_the_abi_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
