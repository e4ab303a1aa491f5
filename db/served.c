#include "db/served.h"

#include "db/checksum.h"
#include "db/rows.h"

typedef struct served_walk {
    const tsm_db *db;
    tsm_db_served_visitor *visit;
    void *user;
} served_walk;

/* The columns of TSM_SQL_SERVED, and then the others that are selected. */
enum { KERNEL, SHAPE, ARCH, DEVICE, COMPUTE_UNITS, WINNER, FALLBACK = WINNER + 3 };
enum { RECIPE = FALLBACK + 3, TIME, SHARED_BYTES, VERIFIED, EXACT_ONLY, STALE, KIND, CHECK };
enum { ARGUMENTS = CHECK + 1, REGION, IS_WHOLE, HASH, UPDATED, SPEC_PATH };

static tsm_db_build read_build(sqlite3_stmt *row, int first) {
    tsm_db_build build = {tsm_sql_text(row, first), sqlite3_column_int64(row, first + 1),
                          sqlite3_column_blob(row, first + 2)};
    build.names_size = build.names ? (size_t)sqlite3_column_bytes(row, first + 2) : 0;
    return build;
}

static tsm_status read_served(void *user, sqlite3_stmt *row, tsm_error *error) {
    const served_walk *walk = user;
    if (!sqlite3_column_int(row, IS_WHOLE))
        return tsm_db_fail_damaged(walk->db, "a winner is altered", error);
    const tsm_db_served served = {
        .key = {tsm_sql_text(row, KERNEL), tsm_sql_text(row, HASH), tsm_sql_text(row, SHAPE),
                tsm_sql_text(row, ARCH), tsm_sql_text(row, DEVICE),
                sqlite3_column_int64(row, COMPUTE_UNITS)},
        .updated = sqlite3_column_int64(row, UPDATED),
        .recipe_id = sqlite3_column_int64(row, RECIPE),
        .winner = read_build(row, WINNER),
        .fallback = read_build(row, FALLBACK),
        .time_us = sqlite3_column_double(row, TIME),
        .shared_bytes = sqlite3_column_int64(row, SHARED_BYTES),
        .verified = sqlite3_column_int(row, VERIFIED),
        .exact_only = sqlite3_column_int(row, EXACT_ONLY),
        .stale = sqlite3_column_int(row, STALE),
        .kind = (tsm_winner_kind)sqlite3_column_int(row, KIND),
        .check = tsm_sql_text(row, CHECK),
        .arguments = tsm_sql_text(row, ARGUMENTS),
        .region = tsm_sql_text(row, REGION),
        .spec_path = tsm_sql_text(row, SPEC_PATH),
    };
    return walk->visit(walk->user, &served, error);
}

/* Only a kernel with several sources is put to the costly test for being superseded. */
#define SERVED_ROWS                                                                                \
    ", hash, problem.updated, spec_path"                                                           \
    " FROM winner NOT INDEXED CROSS JOIN problem ON problem.id = problem_id"                       \
    " WHERE recipe_id IS NOT NULL AND NOT (kernel IN"                                              \
    " (SELECT kernel FROM problem GROUP BY kernel HAVING min(hash) != max(hash))"                  \
    " AND " TSM_SQL_SUPERSEDED ")"

tsm_status tsm_db_each_served(tsm_db *db, tsm_objective objective, tsm_db_served_visitor *visit,
                              void *user, tsm_error *error) {
    static const char select_1[] = "SELECT " TSM_SQL_SERVED_1 ", 0, '', '', '', 1" SERVED_ROWS;
    static const char select[] =
        "SELECT " TSM_SQL_SERVED ", checksum = tsm_checksum(" TSM_SQL_SERVED ")" SERVED_ROWS
        " AND kind / 2 = CASE WHEN ?1 AND EXISTS (SELECT 1 FROM winner AS own"
        " WHERE (own.problem_id, own.kind) = (problem.id, 2 * ?1) AND NOT own.stale) THEN ?1 ELSE "
        "0 END";
    served_walk walk = {db, visit, user};
    if (db->format == 1)
        return tsm_sql_each(db, select_1, TSM_SQL_NO_VALUES, read_served, &walk, error);
    return tsm_sql_each(db, select, TSM_SQL_VALUES(TSM_SQL_INTEGER(objective)), read_served, &walk,
                        error);
}

typedef struct content_walk {
    tsm_db_content_visitor *visit;
    void *user;
    bool whole;
} content_walk;

static tsm_status read_content(void *user, sqlite3_stmt *row, tsm_error *error) {
    content_walk *walk = user;
    tsm_db_content content = {sqlite3_column_blob(row, 0), 0,
                              (uint64_t)sqlite3_column_int64(row, 1)};
    content.size = (size_t)sqlite3_column_bytes(row, 0);
    walk->whole = content.bytes && tsm_checksum(0, content.bytes, content.size) == content.checksum;
    return walk->whole ? walk->visit(walk->user, &content, error) : TSM_OK;
}

tsm_status tsm_db_read_content(tsm_db *db, int64_t id, tsm_db_content_visitor *visit, void *user,
                               tsm_error *error) {
    content_walk walk = {visit, user, false};
    TSM_TRY(tsm_sql_each(db, "SELECT bytes, checksum FROM content WHERE id = ? LIMIT 1",
                         TSM_SQL_VALUES(TSM_SQL_INTEGER(id)), read_content, &walk, error));
    if (walk.whole) return TSM_OK;
    return tsm_db_fail_damaged(db, "a winner's code or recipe is missing or altered", error);
}
