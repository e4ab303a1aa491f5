/* Inside the db module: a connection, and how SQL is run on it. */
#ifndef TSM_DB_CONNECTION_H
#define TSM_DB_CONNECTION_H

#include <sqlite3.h>

#include "db/opening.h"

enum { TSM_DB_APPLICATION_ID = 0x54736d68, TSM_DB_STATEMENTS = 48 }; /* "Tsmh" */

/* Whether a row of `trial` is one whose kernel did not work. */
#define TSM_SQL_IS_FAILURE                                                                         \
    "origin = 'measured' AND status IN ('wrong_result', 'crashed', 'timeout', 'launch_failed')"

/* scripts[i] turns format i into format i + 1; format 0 is the empty file. */
typedef struct tsm_db_formats {
    const char *const *scripts;
    int count;
} tsm_db_formats;

struct tsm_db {
    sqlite3 *handle;
    char *path; /* for messages */
    bool is_writer, in_transaction;
    bool serves_only; /* format 1 may then be read as it is */
    int64_t format;   /* of what the connection reads */
    int log_pages;    /* in the write-ahead log, as of this connection's last commit */
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[TSM_DB_STATEMENTS];
};

tsm_db_formats tsm_db_known_formats(void);

/* tsm_db_open with a list of formats, for publishing an earlier one and for tests. */
tsm_status tsm_db_open_as(const char *path, tsm_db_mode mode, tsm_db_formats formats, tsm_db **db,
                          tsm_error *error);

typedef struct tsm_sql_value {
    int type; /* SQLITE_INTEGER and its kin; 0 stands for `copied` */
    int64_t integer;
    double real;
    const void *bytes;
    const sqlite3_value *copied;
} tsm_sql_value;

typedef struct tsm_sql_values {
    const tsm_sql_value *items;
    size_t count;
} tsm_sql_values;

/* A NULL pointer and NaN are stored as NULL. */
#define TSM_SQL_INTEGER(value) ((tsm_sql_value){SQLITE_INTEGER, .integer = (value)})
#define TSM_SQL_REAL(value) ((tsm_sql_value){SQLITE_FLOAT, .real = (value)})
#define TSM_SQL_TEXT(value) ((tsm_sql_value){SQLITE_TEXT, .bytes = (value)})
#define TSM_SQL_BLOB(value, size) ((tsm_sql_value){SQLITE_BLOB, (int64_t)(size), .bytes = (value)})
#define TSM_SQL_NULL ((tsm_sql_value){SQLITE_NULL})
#define TSM_SQL_NO_VALUES ((tsm_sql_values){NULL, 0})
#define TSM_SQL_VALUES(...)                                                                        \
    ((tsm_sql_values){(const tsm_sql_value[]){__VA_ARGS__},                                        \
                      TSM_COUNT(((const tsm_sql_value[]){__VA_ARGS__}))})

typedef tsm_status tsm_sql_reader(void *user, sqlite3_stmt *row, tsm_error *error);

/* Runs one statement to its end. It stays prepared, known by the address of `sql`, which must be a
 * constant. `read` may be NULL, and must not run the same statement. */
tsm_status tsm_sql_each(tsm_db *db, const char *sql, tsm_sql_values values, tsm_sql_reader *read,
                        void *user, tsm_error *error);
tsm_status tsm_sql_run(tsm_db *db, const char *sql, tsm_sql_values values, tsm_error *error);

/* The first column of the only row, or 0 if there is no row. */
tsm_status tsm_sql_integer(tsm_db *db, const char *sql, tsm_sql_values values, int64_t *result,
                           tsm_error *error);

/* Runs statements that are needed once. */
tsm_status tsm_sql_script(tsm_db *db, const char *sql, tsm_error *error);

/* Describes one of SQLite's result codes. */
tsm_status tsm_sql_fail(const tsm_db *db, int code, tsm_error *error);

/* NULL reads as "" and as NaN. */
const char *tsm_sql_text(sqlite3_stmt *row, int column);
double tsm_sql_real(sqlite3_stmt *row, int column);

#endif
