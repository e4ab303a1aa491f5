/* Inside the db module: the columns of each table, and what the writers of rows share. */
#ifndef TSM_DB_ROWS_H
#define TSM_DB_ROWS_H

#include "db/connection.h"
#include "db/selection.h"

#define TSM_SQL_KEY "kernel, shape, arch, device, compute_units, hash"
#define TSM_SQL_PROBLEM_FACTS "flops, bytes, work_type, spec_path, default_config, updated"
#define TSM_SQL_FIND_PROBLEM "SELECT id FROM problem WHERE (" TSM_SQL_KEY ") = (?, ?, ?, ?, ?, ?)"

/* What trials and winners both start with. */
#define TSM_SQL_MEASUREMENT                                                                        \
    "config, time_us, low_us, high_us, samples, registers, scalar_registers, spill_bytes,"         \
    " shared_bytes, occupancy, compiler, driver, method, origin, verified"
#define TSM_SQL_MEASUREMENT_PLACES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
#define TSM_SQL_NEW_MEASUREMENT                                                                    \
    "excluded.config, excluded.time_us, excluded.low_us, excluded.high_us, excluded.samples,"      \
    " excluded.registers, excluded.scalar_registers, excluded.spill_bytes, excluded.shared_bytes," \
    " excluded.occupancy, excluded.compiler, excluded.driver, excluded.method, excluded.origin,"   \
    " excluded.verified"
enum { TSM_SQL_MEASUREMENT_COUNT = 15 };

/* Each of these writes a whole row, and leaves a WHERE clause for the caller to say when it may
 * replace one. */
#define TSM_SQL_PUT_PROBLEM                                                                        \
    "INSERT INTO problem (" TSM_SQL_KEY ", " TSM_SQL_PROBLEM_FACTS ")"                             \
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (" TSM_SQL_KEY ")"                   \
    " DO UPDATE SET (" TSM_SQL_PROBLEM_FACTS ") = (?7, ?8, ?9, ?10, ?11, ?12)"

#define TSM_SQL_TRIAL TSM_SQL_MEASUREMENT ", status, compile_ms, message, checked, identity"
#define TSM_SQL_NEW_TRIAL                                                                          \
    TSM_SQL_NEW_MEASUREMENT ", excluded.status, excluded.compile_ms, excluded.message,"            \
                            " excluded.checked, excluded.identity"
enum { TSM_SQL_TRIAL_COUNT = TSM_SQL_MEASUREMENT_COUNT + 5 };

/* Trials that show a configuration not to work at their problem's shape. A later pass by another
 * method clears one, as a later pass by the same method replaces it. */
#define TSM_SQL_FAILED_TRIALS                                                                      \
    "trial INDEXED BY trial_failure CROSS JOIN problem ON problem.id = problem_id"                 \
    " WHERE " TSM_SQL_IS_FAILURE " AND NOT EXISTS (SELECT 1 FROM trial AS later"                   \
    " WHERE (later.problem_id, later.config) = (trial.problem_id, trial.config)"                   \
    " AND later.status = 'ok' AND later.origin = 'measured' AND later.updated > trial.updated)"

/* The columns that each checksum covers. */
#define TSM_SQL_RULES "kernel, arch, hash, spec_path, former_hash, text, updated"
#define TSM_SQL_PROBE                                                                              \
    "kernel, arch, hash, config, code, shape, outcome, elements, large_buffers, checked, updated"
#define TSM_SQL_SERVED_1                                                                           \
    "kernel, shape, arch, device, compute_units, config, code_id, names, winner.default_config,"   \
    " default_code_id, default_names, recipe_id, time_us, shared_bytes, verified, exact_only, "    \
    "stale"
#define TSM_SQL_SERVED TSM_SQL_SERVED_1 ", kind, checked, arguments, region"
#define TSM_SQL_WINNER_CHECKSUM                                                                    \
    "(SELECT tsm_checksum(" TSM_SQL_SERVED ") FROM problem WHERE id = problem_id)"

#define TSM_SQL_PUT_RULES                                                                          \
    "INSERT INTO rules (" TSM_SQL_RULES ", checksum)"                                              \
    " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, tsm_checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7))"               \
    " ON CONFLICT (kernel, arch, hash, spec_path) DO UPDATE"                                       \
    " SET (former_hash, text, updated, checksum) = (?5, ?6, ?7, excluded.checksum)"
#define TSM_SQL_PUT_PROBE                                                                          \
    "INSERT INTO probe (" TSM_SQL_PROBE ", message, checksum)"                                     \
    " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,"                                  \
    " tsm_checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11))"                                 \
    " ON CONFLICT (kernel, arch, hash, config, code, shape) DO UPDATE"                             \
    " SET (outcome, elements, large_buffers, checked, updated, message, checksum)"                 \
    " = (?7, ?8, ?9, ?10, ?11, ?12, excluded.checksum)"

/* Format 1 has the first of a winner's columns. */
#define TSM_SQL_WINNER_1                                                                           \
    TSM_SQL_MEASUREMENT ", raced, exact_only, stale, default_config, default_time_us, ties,"       \
                        " names, default_names, recipe_id, code_id, default_code_id, updated,"     \
                        " doubted"
#define TSM_SQL_WINNER                                                                             \
    TSM_SQL_WINNER_1 ", kind, checked, arguments, rules_checksum, weak_check, region, metrics"

/* Places among the columns of TSM_SQL_WINNER. */
enum {
    TSM_COLUMN_RACED = TSM_SQL_MEASUREMENT_COUNT,
    TSM_COLUMN_EXACT_ONLY,
    TSM_COLUMN_STALE,
    TSM_COLUMN_DEFAULT_CONFIG,
    TSM_COLUMN_DEFAULT_TIME,
    TSM_COLUMN_TIES,
    TSM_COLUMN_NAMES,
    TSM_COLUMN_DEFAULT_NAMES,
    TSM_COLUMN_RECIPE,
    TSM_COLUMN_CODE,
    TSM_COLUMN_DEFAULT_CODE,
    TSM_COLUMN_UPDATED,
    TSM_COLUMN_DOUBTED,
    TSM_COLUMN_KIND,
    TSM_COLUMN_CHECK,
    TSM_COLUMN_ARGUMENTS,
    TSM_COLUMN_RULES,
    TSM_COLUMN_WEAK_CHECK,
    TSM_COLUMN_REGION,
    TSM_COLUMN_METRICS,
    TSM_COLUMN_COUNT
};

/* Conditions on the row `problem`. The filter's values are TSM_SQL_FILTER_VALUES. */
#define TSM_SQL_SUPERSEDED                                                                         \
    "EXISTS (SELECT 1 FROM problem AS later CROSS JOIN winner ON problem_id = later.id"            \
    " WHERE (later.kernel, later.shape, later.arch, later.device, later.compute_units) ="          \
    " (problem.kernel, problem.shape, problem.arch, problem.device, problem.compute_units)"        \
    " AND recipe_id IS NOT NULL"                                                                   \
    " AND (later.updated, problem.hash) > (problem.updated, later.hash))"
#define TSM_SQL_FILTER                                                                             \
    "kernel = ifnull(?1, kernel) AND shape = ifnull(?2, shape) AND arch = ifnull(?3, arch)"        \
    " AND device = ifnull(?4, device)"
#define TSM_SQL_FILTER_VALUES(filter)                                                              \
    TSM_SQL_VALUES(TSM_SQL_TEXT((filter)->kernel), TSM_SQL_TEXT((filter)->shape),                  \
                   TSM_SQL_TEXT((filter)->arch), TSM_SQL_TEXT((filter)->device))

/* Brackets a write that commits by itself unless the caller has begun a transaction. `finish` takes
 * and returns the write's status. */
tsm_status tsm_db_write_start(tsm_db *db, tsm_error *error);
tsm_status tsm_db_write_finish(tsm_db *db, tsm_status status, tsm_error *error);

static inline tsm_sql_value tsm_sql_text_or_empty(const char *text) {
    return TSM_SQL_TEXT(text ? text : "");
}

void tsm_db_bind_measurement(const char *config, const tsm_timing *timing,
                             const tsm_resources *resources, const tsm_provenance *provenance,
                             tsm_sql_value values[TSM_SQL_MEASUREMENT_COUNT]);

/* Reads a row's first columns. Strings live in `arena`; false when memory runs out. */
bool tsm_db_read_measurement(sqlite3_stmt *row, tsm_arena *arena, const char **config,
                             tsm_timing *timing, tsm_resources *resources,
                             tsm_provenance *provenance);

/* Copies a column into the arena; NULL stays NULL. False when memory runs out. */
bool tsm_db_copy_optional(sqlite3_stmt *row, int column, tsm_arena *arena, const char **text);

/* Finds or adds a row of `content`. `id` is its id, or NULL where there are no bytes. */
tsm_status tsm_db_put_content(tsm_db *db, const void *bytes, size_t size, tsm_sql_value *id,
                              tsm_error *error);

/* Writes the row as it is given, in the database's own format, over any that is there. */
tsm_status tsm_db_write_winner(tsm_db *db, int64_t problem_id, const tsm_db_winner *winner,
                               tsm_error *error);

/* It borrows the winner's strings. */
tsm_contender tsm_db_contender_of(const tsm_db_winner *winner);

#endif
