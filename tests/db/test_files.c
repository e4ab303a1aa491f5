/* Database files: refusing, migrating, sharing, and surviving what machines do to them. */
#include <dirent.h>
#include <grp.h>
#include <signal.h>
#include <sys/resource.h>

#include "db/connection.h"
#include "tests/db/scratch.h"

static int count_files(void) {
    int count = 0;
    DIR *folder = opendir(".");
    require(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count - 2;
}

static void assert_refused_untouched(const char *path, const char *cause) {
    tsm_text before = scratch_read(path);
    const int files = count_files();
    for (tsm_db_mode mode = TSM_DB_READ; mode <= TSM_DB_WRITE; mode++) {
        tsm_db *db;
        tsm_error error;
        assert_int_equal(tsm_db_open(path, mode, &db, &error), TSM_ERROR_INPUT);
        assert_contains(error.message, cause);
        assert_contains(error.message, path);
    }
    tsm_text after = scratch_read(path);
    assert_true(after.length == before.length && !memcmp(after.data, before.data, after.length));
    assert_int_equal(count_files(), files);
    tsm_text_free(&before);
    tsm_text_free(&after);
}

static void test_foreign_and_newer_files_are_left_alone(void **state) {
    (void)state;
    scratch_write("text.db", "x", 1);
    assert_refused_untouched("text.db", "not a Tilesmith database");
    assert_query("other.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (x)", "wal");
    assert_refused_untouched("other.db", "not a Tilesmith database");
    scratch_store("newer.db", (sample){.n = 64});
    tsm_text whole = scratch_read("newer.db");
    scratch_write("short.db", whole.data, whole.length / 2);
    tsm_text_free(&whole);
    assert_refused_untouched("short.db", "damaged");
    assert_query("newer.db", "PRAGMA user_version = 3", "");
    assert_refused_untouched("newer.db", "newer Tilesmith");
}

static void test_any_name_is_just_a_file(void **state) {
    (void)state;
    const char *const names[] = {":memory:", "file:a?mode=ro#b", "100% d\xc3\xa9j\xc3\xa0 %41.db"};
    for (size_t i = 0; i < TSM_COUNT(names); i++) {
        scratch_store(names[i], (sample){.n = 64});
        assert_true(tsm_file_exists(names[i]));
    }
    tsm_db *db;
    tsm_error error;
    assert_int_equal(tsm_db_open("missing.db", TSM_DB_READ, &db, &error), TSM_ERROR_INPUT);
    assert_int_equal(tsm_db_open("no/a.db", TSM_DB_WRITE, &db, &error), TSM_ERROR_INPUT);
    assert_contains(error.message, "No such file");
    assert_int_equal(tsm_db_open(".", TSM_DB_WRITE, &db, &error), TSM_ERROR_INPUT);
    assert_int_equal(tsm_db_open("", TSM_DB_WRITE, &db, &error), TSM_ERROR_INPUT);
    assert_int_equal(count_files(), TSM_COUNT(names));
}

static void test_a_failed_migration_leaves_the_file_whole(void **state) {
    (void)state;
    const char *scripts[] = {tsm_db_known_formats().scripts[0], tsm_db_known_formats().scripts[1],
                             "ALTER TABLE winner ADD COLUMN watts DEFAULT 7", "a broken script"};
    scratch_store("a.db", (sample){.n = 64});
    tsm_db *db;
    tsm_error error;
    int64_t watts;
    assert_int_not_equal(
        tsm_db_open_as("a.db", TSM_DB_WRITE, (tsm_db_formats){scripts, 4}, &db, &error), TSM_OK);
    for (tsm_db_mode mode = TSM_DB_READ; mode <= TSM_DB_WRITE; mode++) {
        assert_query("a.db", "PRAGMA user_version", "2");
        assert_ok(tsm_db_open_as("a.db", mode, (tsm_db_formats){scripts, 3}, &db, &error), &error);
        assert_ok(
            tsm_sql_integer(db, "SELECT watts FROM winner", TSM_SQL_NO_VALUES, &watts, &error),
            &error);
        assert_int_equal(watts, 7);
        tsm_db_close(db);
    }
    assert_query("a.db", "PRAGMA user_version", "3");
}

/* In a child: stores trials from `first` on, and tells `report` of each that is committed. */
static tsm_status write_trials(int n, int first, int count, int report, tsm_error *error) {
    tsm_db *db;
    int64_t id;
    TSM_TRY(tsm_db_open("a.db", TSM_DB_WRITE, &db, error));
    tsm_status status = sample_winner(db, (sample){.n = n, .time_us = 2 + first}, &id, error);
    for (int i = first; i < first + count && status == TSM_OK; i++) {
        status = sample_trial(db, id, i, 1, "measured", error);
        if (status == TSM_OK && report >= 0 && write(report, &i, sizeof i) < 0) break;
    }
    tsm_db_close(db);
    return status;
}

static void test_32_writers_race_to_create_and_lose_no_row(void **state) {
    (void)state;
    enum { WRITERS = 32, TRIALS = 60 };
    pid_t children[WRITERS];
    int gate[2];
    require(!pipe(gate));
    for (int i = 0; i < WRITERS; i++) {
        if ((children[i] = fork())) continue;
        tsm_error error = {0};
        close(gate[1]);
        bool failed = read(gate[0], &(char){0}, 1) != 0;
        for (int part = 0; part < 3 && !failed; part++) /* reopening races with others' closing */
            failed = write_trials(i % 4, i * TRIALS + part * TRIALS / 3, TRIALS / 3, -1, &error);
        fputs(error.message, stderr);
        _exit(failed);
    }
    close(gate[0]);
    close(gate[1]);
    for (int i = 0; i < WRITERS; i++) assert_child_passes(children[i]);
    assert_query("a.db", "SELECT count(*) FROM trial; PRAGMA integrity_check", "1920 ok");
    assert_query("a.db", "SELECT time_us FROM winner ORDER BY 1", "2.0 62.0 122.0 182.0");
}

static tsm_status count_trials(void *user, const tsm_db_problem *problem, tsm_error *error) {
    (void)error;
    *(int64_t *)user += problem->trial_count;
    return TSM_OK;
}

/* Negative if the database cannot be read. */
static int64_t stored_trials(void) {
    tsm_db *db;
    tsm_error error;
    int64_t count = 0;
    const bool failed = tsm_db_open("a.db", TSM_DB_READ, &db, &error) ||
                        tsm_db_each_problem(db, NULL, count_trials, &count, &error);
    if (failed) fputs(error.message, stderr);
    tsm_db_close(db);
    return failed ? -1 : count;
}

static void test_readers_see_the_file_whole_while_writers_come_and_go(void **state) {
    (void)state;
    pid_t children[4];
    scratch_store("a.db", (sample){.n = 64});
    for (int i = 0; i < 4; i++) {
        if ((children[i] = fork())) continue;
        for (int64_t round = 0, seen = 0, now; round < 30; round++) {
            if (i < 2 && write_trials(64, i * 1000 + (int)round * 3, 3, -1, NULL)) _exit(1);
            if ((now = stored_trials()) < seen) _exit(2);
            seen = now;
        }
        _exit(0);
    }
    for (int i = 0; i < 4; i++) assert_child_passes(children[i]);
    assert_int_equal(stored_trials(), 180);
}

/* Kills a writer once it has stored `count` trials. Returns how many it had reported by then. */
static int kill_a_writer(int first, int count) {
    int channel[2], reported = 0, trial;
    require(!pipe(channel));
    const pid_t child = fork();
    if (!child) _exit(write_trials(64, first, 1 << 20, channel[1], NULL));
    close(channel[1]);
    while (read(channel[0], &trial, sizeof trial) > 0)
        if (++reported == count) kill(child, SIGKILL);
    close(channel[0]);
    waitpid(child, NULL, 0);
    return reported;
}

static void test_a_killed_writer_loses_no_committed_trial(void **state) {
    (void)state;
    int64_t stored = 0;
    for (int round = 0; round < 8; round++) {
        const int64_t promised = stored + kill_a_writer((int)stored, 1 + round * round * 17);
        stored = stored_trials();
        assert_in_range(stored, promised, promised + 1);
    }
    assert_query("a.db", "PRAGMA integrity_check", "ok");
}

static void test_a_reader_rolls_back_what_a_killed_program_left(void **state) {
    (void)state;
    assert_int_equal(write_trials(64, 0, 500, -1, NULL), TSM_OK);
    const pid_t child = fork();
    if (!child) {
        sqlite3 *handle;
        _exit(sqlite3_open("a.db", &handle) ||
              sqlite3_exec(handle, "BEGIN; DELETE FROM trial", NULL, NULL, NULL) ||
              sqlite3_db_cacheflush(handle));
    }
    assert_child_passes(child);
    assert_true(tsm_file_exists("a.db-journal"));
    assert_true(stored_trials() == 500 && count_files() == 1);
}

static void test_the_log_stays_short(void **state) {
    (void)state;
    struct stat log;
    kill_a_writer(0, 3000);
    require(!stat("a.db-wal", &log));
    assert_true(log.st_size < 10 << 20);
}

static void assert_read_by_an_ordinary_user(int64_t trials) {
    enum { NOBODY = 65534 };
    const int files = count_files();
    require(!chmod("a.db", 0444) && !chmod(".", 0555));
    const pid_t child = fork();
    if (!child) {
        tsm_db *db;
        if (!geteuid() && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))) _exit(2);
        _exit(stored_trials() < trials ||
              tsm_db_open("a.db", TSM_DB_WRITE, &db, NULL) != TSM_ERROR_INPUT);
    }
    assert_child_passes(child);
    require(!chmod(".", 0755) && !chmod("a.db", 0644));
    assert_int_equal(count_files(), files);
}

static void test_a_read_only_folder_is_read_in_every_state(void **state) {
    (void)state;
    umask(022);
    assert_int_equal(write_trials(64, 0, 5, -1, NULL), TSM_OK);
    assert_int_equal(count_files(), 1);
    assert_query("a.db", "PRAGMA journal_mode", "delete");
    assert_read_by_an_ordinary_user(5);
    assert_query("a.db", "PRAGMA journal_mode = WAL", "wal");
    assert_read_by_an_ordinary_user(5);
    assert_true(stored_trials() == 5 && count_files() == 1);
    const int trials = 5 + kill_a_writer(5, 10);
    assert_int_equal(count_files(), 3);
    assert_read_by_an_ordinary_user(trials);
    require(!unlink("a.db-shm"));
    assert_read_by_an_ordinary_user(trials);
}

static void test_a_full_disk_is_named_and_the_run_resumes(void **state) {
    (void)state;
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    tsm_error error;
    int64_t id;
    int stored = 0;
    assert_ok(sample_problem(db, (sample){.n = 64}, &id, &error), &error);
    assert_ok(tsm_sql_script(db, "PRAGMA max_page_count = 24", &error), &error);
    while (sample_trial(db, id, stored, 1, "measured", &error) == TSM_OK) stored++;
    assert_int_equal(error.status, TSM_ERROR_IO);
    assert_contains(error.message, "a.db: the disk is full");
    tsm_db_close(db);
    assert_true(stored > 0 && stored_trials() == stored);

    const pid_t child = fork();
    if (!child) { /* here the system refuses the write, as it does past a quota */
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, 200000});
        _exit(write_trials(64, stored, 1000, -1, &error) != TSM_ERROR_IO ||
              !strstr(error.message, "cannot write the database a.db: File too large"));
    }
    assert_child_passes(child);
    assert_int_equal(write_trials(64, stored, 1000, -1, &error), TSM_OK);
    assert_int_equal(stored_trials(), stored + 1000);
}

static tsm_status mark_after_another_writer(void *user, const tsm_db_problem *problem,
                                            tsm_error *error) {
    scratch_store("a.db", (sample){.n = 1000 + problem->id});
    return tsm_db_mark_stale(user, problem->id, TSM_WINNER_BEST, error);
}

static void test_a_visitor_may_write_after_another_writer_has(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 64});
    scratch_store("a.db", (sample){.n = 128});
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    tsm_error error;
    assert_ok(tsm_db_each_problem(db, NULL, mark_after_another_writer, db, &error), &error);
    tsm_db_close(db);
    assert_query("a.db", "SELECT stale FROM winner", "1 1 0 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_foreign_and_newer_files_are_left_alone),
        scratch_test(test_any_name_is_just_a_file),
        scratch_test(test_a_failed_migration_leaves_the_file_whole),
        scratch_test(test_32_writers_race_to_create_and_lose_no_row),
        scratch_test(test_readers_see_the_file_whole_while_writers_come_and_go),
        scratch_test(test_a_killed_writer_loses_no_committed_trial),
        scratch_test(test_a_reader_rolls_back_what_a_killed_program_left),
        scratch_test(test_the_log_stays_short),
        scratch_test(test_a_read_only_folder_is_read_in_every_state),
        scratch_test(test_a_full_disk_is_named_and_the_run_resumes),
        scratch_test(test_a_visitor_may_write_after_another_writer_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
