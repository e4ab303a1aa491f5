#include "db/copy.h"

#include <sys/stat.h>

/* NULL would make a comparison of rows unknown. */
#define PROBLEM_RANK(row)                                                                          \
    "(" row ".updated, " row ".spec_path, " row ".work_type, ifnull(" row ".default_config, ''),"  \
    " ifnull(" row ".flops, -1), ifnull(" row ".bytes, -1))"
#define TRIAL_RANK(row)                                                                            \
    "(" row ".origin = 'measured', CAST(" row ".checked AS INTEGER), " row ".updated,"             \
    " " row ".status, ifnull(" row ".time_us, -1), " row ".samples, " row ".message, " row         \
    ".checked)"
#define RULES_RANK(row) "(" row ".updated, " row ".checksum)"
/* Code that failed once is wrong, however often it passed elsewhere. */
#define PROBE_RANK(row)                                                                            \
    "(" row ".outcome != 'skipped', CAST(" row ".checked AS INTEGER), " row ".outcome = 'failed'," \
    " " row ".updated, " row ".checksum)"

static const char merge_problem[] =
    TSM_SQL_PUT_PROBLEM " WHERE " PROBLEM_RANK("excluded") " > " PROBLEM_RANK("problem");
static const char merge_trial[] =
    "INSERT INTO trial (problem_id, " TSM_SQL_TRIAL ", updated, created)"
    " VALUES (?, " TSM_SQL_MEASUREMENT_PLACES ", ?, ?, ?, ?, ?, ?, ?)"
    " ON CONFLICT (problem_id, config, method) DO UPDATE"
    " SET (" TSM_SQL_TRIAL ", updated) = (" TSM_SQL_NEW_TRIAL ", excluded.updated)"
    " WHERE " TRIAL_RANK("excluded") " > " TRIAL_RANK("trial");
static const char merge_rules[] =
    TSM_SQL_PUT_RULES " WHERE " RULES_RANK("excluded") " > " RULES_RANK("rules");
static const char merge_probe[] =
    TSM_SQL_PUT_PROBE " WHERE " PROBE_RANK("excluded") " > " PROBE_RANK("probe");

tsm_status tsm_copy_open_source(const char *path, tsm_db **db, tsm_error *error) {
    TSM_TRY(tsm_db_open(path, TSM_DB_READ, db, error));
    const tsm_status status = tsm_sql_script(*db, "BEGIN", error);
    if (status != TSM_OK) {
        tsm_db_close(*db);
        *db = NULL;
    }
    return status;
}

bool tsm_is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void take_columns(sqlite3_stmt *row, size_t count, tsm_sql_value *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = (tsm_sql_value){.copied = sqlite3_column_value(row, (int)i)};
}

typedef struct problem_copy {
    tsm_db *to;
    int64_t id; /* in the target */
} problem_copy;

static tsm_status copy_problem(void *user, sqlite3_stmt *row, tsm_error *error) {
    enum { KEY_COUNT = 6, COUNT = 12 };
    problem_copy *copy = user;
    tsm_sql_value values[COUNT];
    take_columns(row, COUNT, values);
    TSM_TRY(tsm_sql_run(copy->to, merge_problem, (tsm_sql_values){values, COUNT}, error));
    return tsm_sql_integer(copy->to, TSM_SQL_FIND_PROBLEM, (tsm_sql_values){values, KEY_COUNT},
                           &copy->id, error);
}

tsm_status tsm_copy_problem(const tsm_copier *copy, int64_t id, int64_t *copied_id,
                            tsm_error *error) {
    problem_copy problem = {copy->to};
    TSM_TRY(tsm_sql_each(
        copy->from, "SELECT " TSM_SQL_KEY ", " TSM_SQL_PROBLEM_FACTS " FROM problem WHERE id = ?",
        TSM_SQL_VALUES(TSM_SQL_INTEGER(id)), copy_problem, &problem, error));
    *copied_id = problem.id;
    return problem.id ? TSM_OK : tsm_db_fail_damaged(copy->from, "a problem is missing", error);
}

static tsm_status copy_trial(void *user, sqlite3_stmt *row, tsm_error *error) {
    enum { CONFIG = 1, METHOD = 13, CREATED = TSM_SQL_TRIAL_COUNT + 2 };
    const problem_copy *copy = user;
    tsm_sql_value values[CREATED + 1] = {TSM_SQL_INTEGER(copy->id)};
    take_columns(row, CREATED, values + 1);
    TSM_TRY(tsm_sql_run(copy->to, merge_trial, (tsm_sql_values){values, CREATED + 1}, error));
    return tsm_sql_run(copy->to,
                       "UPDATE trial SET created = ?1"
                       " WHERE (problem_id, config, method) = (?2, ?3, ?4) AND created > ?1",
                       TSM_SQL_VALUES(values[CREATED], values[0], values[CONFIG], values[METHOD]),
                       error);
}

tsm_status tsm_copy_trials(const tsm_copier *copy, int64_t id, int64_t copied_id,
                           tsm_error *error) {
    problem_copy problem = {copy->to, copied_id};
    return tsm_sql_each(
        copy->from, "SELECT " TSM_SQL_TRIAL ", updated, created FROM trial WHERE problem_id = ?",
        TSM_SQL_VALUES(TSM_SQL_INTEGER(id)), copy_trial, &problem, error);
}

/* The row's last column says whether it is whole. */
static tsm_status copy_sealed(const tsm_copier *copy, const char *sql, sqlite3_stmt *row,
                              tsm_error *error) {
    enum { MOST_COLUMNS = 16 };
    const int count = sqlite3_column_count(row) - 1;
    tsm_sql_value values[MOST_COLUMNS];
    if (!sqlite3_column_int(row, count))
        return tsm_db_fail_damaged(copy->from, "a spec's rules or a range is altered", error);
    take_columns(row, (size_t)count, values);
    return tsm_sql_run(copy->to, sql, (tsm_sql_values){values, (size_t)count}, error);
}

tsm_status tsm_copy_rules(void *copier, sqlite3_stmt *row, tsm_error *error) {
    return copy_sealed(copier, merge_rules, row, error);
}

tsm_status tsm_copy_probe(void *copier, sqlite3_stmt *row, tsm_error *error) {
    return copy_sealed(copier, merge_probe, row, error);
}

tsm_status tsm_copy_read_winner(tsm_db *db, int64_t id, tsm_winner_kind kind, tsm_arena *arena,
                                tsm_db_winner *winner, tsm_error *error) {
    const tsm_status status = tsm_db_get_winner_of_kind(db, id, kind, arena, winner, error);
    if (status == TSM_ERROR_NOT_FOUND) return TSM_OK;
    TSM_TRY(status);
    return winner->damaged ? tsm_db_fail_damaged(db, "a winner is altered", error) : TSM_OK;
}
