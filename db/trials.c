/* The table of trials. */
#include <stdlib.h>

#include "db/rows.h"

enum { PAGE_ROWS = 128 };

/* The instants never step back, whatever the clock does, so they keep the order of storing. */
static const char put_trial[] =
    "INSERT INTO trial (" TSM_SQL_TRIAL ", problem_id, updated, created)"
    " VALUES (" TSM_SQL_MEASUREMENT_PLACES ", ?, ?, ?, ?, ?, ?21, ?22,"
    " max(?22, ifnull((SELECT max(created) + 1 FROM trial WHERE problem_id = ?21), 0)))"
    " ON CONFLICT (problem_id, config, method) DO UPDATE"
    " SET (" TSM_SQL_TRIAL ", updated) = (" TSM_SQL_NEW_TRIAL ", max(?22, updated + 1))"
    " WHERE excluded.origin = 'measured' OR origin != 'measured'";

tsm_status tsm_db_put_trial(tsm_db *db, int64_t problem_id, const tsm_db_trial *trial,
                            tsm_error *error) {
    const tsm_trial *outcome = &trial->trial;
    tsm_sql_value values[] = {
        [TSM_SQL_MEASUREMENT_COUNT] = TSM_SQL_TEXT(tsm_verdict_name(outcome->verdict)),
        TSM_SQL_REAL(outcome->compile_ms),
        TSM_SQL_TEXT(outcome->message),
        tsm_sql_text_or_empty(trial->provenance.check),
        TSM_SQL_INTEGER(trial->identity),
        TSM_SQL_INTEGER(problem_id),
        TSM_SQL_INTEGER(tsm_db_now()),
    };
    tsm_db_bind_measurement(trial->config, &outcome->timing, &outcome->resources,
                            &trial->provenance, values);
    TSM_TRY(tsm_db_write_start(db, error));
    const tsm_status status =
        tsm_sql_run(db, put_trial, (tsm_sql_values){values, TSM_COUNT(values)}, error);
    return tsm_db_write_finish(db, status, error);
}

tsm_status tsm_db_confirm_trial(tsm_db *db, int64_t problem_id, const char *config,
                                const tsm_provenance *provenance, tsm_error *error) {
    TSM_TRY(tsm_db_write_start(db, error));
    const tsm_status status = tsm_sql_run(
        db,
        "UPDATE trial SET checked = ?4, updated = max(updated, ifnull((SELECT max(updated) + 1"
        " FROM trial WHERE (problem_id, config) = (?1, ?2) AND method != ?3 AND status != 'ok'), "
        "0))"
        " WHERE (problem_id, config, method) = (?1, ?2, ?3) AND origin = 'measured'",
        TSM_SQL_VALUES(TSM_SQL_INTEGER(problem_id), TSM_SQL_TEXT(config),
                       TSM_SQL_TEXT(provenance->method), TSM_SQL_TEXT(provenance->check)),
        error);
    return tsm_db_write_finish(db, status, error);
}

/* Trials are read a page at a time, so that no lock is held while a visitor runs. */
typedef struct trial_page {
    const tsm_db *db;
    tsm_arena arena;
    tsm_db_trial rows[PAGE_ROWS];
    size_t count;
    int64_t last_created;
} trial_page;

static tsm_status read_trial(void *user, sqlite3_stmt *row, tsm_error *error) {
    enum { STATUS = TSM_SQL_MEASUREMENT_COUNT, COMPILE_MS, MESSAGE, CHECK, IDENTITY, CREATED };
    trial_page *page = user;
    tsm_db_trial *stored = &page->rows[page->count++];
    tsm_trial *trial = &stored->trial;
    if (!tsm_db_read_measurement(row, &page->arena, &stored->config, &trial->timing,
                                 &trial->resources, &stored->provenance))
        return tsm_fail_memory(error);
    if (!tsm_verdict_parse(tsm_sql_text(row, STATUS), &trial->verdict))
        return tsm_db_fail_damaged(page->db, "a trial has an unknown status", error);
    trial->compile_ms = tsm_sql_real(row, COMPILE_MS);
    tsm_copy_string(trial->message, sizeof trial->message, tsm_sql_text(row, MESSAGE));
    stored->identity = sqlite3_column_int64(row, IDENTITY);
    stored->provenance.check = tsm_arena_copy(&page->arena, tsm_sql_text(row, CHECK));
    page->last_created = sqlite3_column_int64(row, CREATED);
    return stored->provenance.check ? TSM_OK : tsm_fail_memory(error);
}

/* Replaces the page with the one after it. */
static tsm_status turn_page(tsm_db *db, int64_t problem_id, trial_page *page, tsm_error *error) {
    const tsm_db_trial *last = page->count ? &page->rows[page->count - 1] : NULL;
    const int64_t after = page->last_created;
    const tsm_sql_values values = TSM_SQL_VALUES(
        TSM_SQL_INTEGER(problem_id), TSM_SQL_INTEGER(after), TSM_SQL_TEXT(last ? last->config : ""),
        TSM_SQL_TEXT(last ? last->provenance.method : ""), TSM_SQL_INTEGER(PAGE_ROWS));
    tsm_arena previous = page->arena;
    page->arena = (tsm_arena){0};
    page->count = 0;
    const tsm_status status =
        tsm_sql_each(db,
                     "SELECT " TSM_SQL_TRIAL ", created FROM trial WHERE problem_id = ?1"
                     " AND created >= ?2 AND (created, config, method) > (?2, ?3, ?4)"
                     " ORDER BY created, config, method LIMIT ?5",
                     values, read_trial, page, error);
    tsm_arena_free(&previous);
    if (status == TSM_OK && page->count == PAGE_ROWS && page->last_created <= after)
        return tsm_db_fail_damaged(db, "its trials are out of order", error);
    return status;
}

tsm_status tsm_db_each_trial(tsm_db *db, int64_t problem_id, tsm_db_trial_visitor *visit,
                             void *user, tsm_error *error) {
    trial_page *page = calloc(1, sizeof *page);
    if (!page) return tsm_fail_memory(error);
    page->db = db;
    tsm_status status;
    do {
        status = turn_page(db, problem_id, page, error);
        for (size_t i = 0; i < page->count && status == TSM_OK; i++)
            status = visit(user, &page->rows[i], error);
    } while (status == TSM_OK && page->count == PAGE_ROWS);
    tsm_arena_free(&page->arena);
    free(page);
    return status;
}
