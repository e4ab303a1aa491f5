/* The table of winners. */
#include <math.h>

#include "db/rows.h"
#include "db/rules.h"
#include "db/served.h"

#define PLACES_1                                                                                   \
    "?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19,"            \
    " ?20, ?21, ?22, ?23, ?24, ?25, ?26, ?27, ?28, ?29"
#define PLACES PLACES_1 ", ?30, ?31, ?32, ?33, ?34, ?35, ?36"
#define OF_KIND " WHERE problem_id = ?1 AND kind = ?2"

static tsm_status seal(tsm_db *db, int64_t problem_id, tsm_winner_kind kind, tsm_error *error) {
    return tsm_sql_run(db, "UPDATE winner SET checksum = " TSM_SQL_WINNER_CHECKSUM OF_KIND,
                       TSM_SQL_VALUES(TSM_SQL_INTEGER(problem_id), TSM_SQL_INTEGER(kind)), error);
}

static tsm_status put_contents(tsm_db *db, const tsm_db_winner *winner, tsm_sql_value *row,
                               tsm_error *error) {
    const tsm_db_code *code = &winner->code, *fallback = &winner->default_code;
    const size_t recipe_size = winner->recipe ? strlen(winner->recipe) : 0;
    row[TSM_COLUMN_NAMES] = TSM_SQL_BLOB(code->names, code->names_size);
    row[TSM_COLUMN_DEFAULT_NAMES] = TSM_SQL_BLOB(fallback->names, fallback->names_size);
    TSM_TRY(tsm_db_put_content(db, winner->recipe, recipe_size, &row[TSM_COLUMN_RECIPE], error));
    TSM_TRY(tsm_db_put_content(db, code->bytes, code->size, &row[TSM_COLUMN_CODE], error));
    return tsm_db_put_content(db, fallback->bytes, fallback->size, &row[TSM_COLUMN_DEFAULT_CODE],
                              error);
}

static tsm_status write_row(tsm_db *db, int64_t problem_id, const tsm_db_winner *winner,
                            const char *metrics, tsm_error *error) {
    tsm_sql_value values[1 + TSM_COLUMN_COUNT] = {TSM_SQL_INTEGER(problem_id)}, *row = values + 1;
    tsm_db_bind_measurement(winner->config, &winner->timing, &winner->resources,
                            &winner->provenance, row);
    row[TSM_COLUMN_RACED] = TSM_SQL_INTEGER(winner->raced);
    row[TSM_COLUMN_EXACT_ONLY] = TSM_SQL_INTEGER(winner->exact_only);
    row[TSM_COLUMN_STALE] = TSM_SQL_INTEGER(winner->stale);
    row[TSM_COLUMN_DEFAULT_CONFIG] = TSM_SQL_TEXT(winner->default_config);
    row[TSM_COLUMN_DEFAULT_TIME] = TSM_SQL_REAL(winner->default_time_us);
    row[TSM_COLUMN_TIES] = tsm_sql_text_or_empty(winner->ties);
    row[TSM_COLUMN_UPDATED] = TSM_SQL_INTEGER(winner->updated);
    row[TSM_COLUMN_DOUBTED] = TSM_SQL_INTEGER(winner->doubted);
    row[TSM_COLUMN_KIND] = TSM_SQL_INTEGER(winner->kind);
    row[TSM_COLUMN_CHECK] = tsm_sql_text_or_empty(winner->provenance.check);
    row[TSM_COLUMN_ARGUMENTS] = tsm_sql_text_or_empty(winner->arguments);
    row[TSM_COLUMN_RULES] = TSM_SQL_INTEGER(winner->rules_checksum);
    row[TSM_COLUMN_WEAK_CHECK] = tsm_sql_text_or_empty(winner->weak_check);
    row[TSM_COLUMN_REGION] = tsm_sql_text_or_empty(winner->region);
    row[TSM_COLUMN_METRICS] = TSM_SQL_TEXT(metrics);
    TSM_TRY(put_contents(db, winner, row, error));
    if (db->format == 1)
        return tsm_sql_run(
            db, "INSERT INTO winner (problem_id, " TSM_SQL_WINNER_1 ") VALUES (?1, " PLACES_1 ")",
            (tsm_sql_values){values, 1 + TSM_COLUMN_KIND}, error);
    TSM_TRY(tsm_sql_run(db,
                        "INSERT INTO winner (problem_id, " TSM_SQL_WINNER ", checksum)"
                        " VALUES (?1, " PLACES ", 0) ON CONFLICT (problem_id, kind)"
                        " DO UPDATE SET (" TSM_SQL_WINNER ") = (" PLACES ")",
                        (tsm_sql_values){values, TSM_COUNT(values)}, error));
    return seal(db, problem_id, winner->kind, error);
}

tsm_status tsm_db_write_winner(tsm_db *db, int64_t problem_id, const tsm_db_winner *winner,
                               tsm_error *error) {
    tsm_text metrics = {0};
    tsm_metrics_format(&winner->metrics, &metrics);
    tsm_status status = tsm_text_status(&metrics, error);
    if (status == TSM_OK)
        status = write_row(db, problem_id, winner, tsm_text_string(&metrics), error);
    tsm_text_free(&metrics);
    return status;
}

tsm_contender tsm_db_contender_of(const tsm_db_winner *winner) {
    const tsm_provenance *provenance = &winner->provenance;
    return (tsm_contender){.config = winner->config,
                           .timing = tsm_figure_for(tsm_winner_objective(winner->kind),
                                                    &winner->timing, &winner->metrics),
                           .method = provenance->method,
                           .check_version = tsm_check_version(provenance->check),
                           .doubted = winner->doubted,
                           .updated = winner->updated,
                           .imported = provenance->origin && !tsm_is_measured(provenance),
                           .withdrawn = winner->damaged,
                           .raced = winner->raced,
                           .stale = winner->stale,
                           .exact_only = winner->exact_only};
}

typedef struct winner_reading {
    tsm_db *db;
    tsm_arena *arena;
    tsm_db_winner *winner;
    bool with_contents;
} winner_reading;

typedef struct code_reading {
    tsm_arena *arena;
    tsm_db_code *code;
} code_reading;

static tsm_status copy_code(void *user, const tsm_db_content *content, tsm_error *error) {
    const code_reading *reading = user;
    reading->code->bytes = tsm_arena_text(reading->arena, content->bytes, content->size);
    reading->code->size = content->size;
    return reading->code->bytes ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status read_content(winner_reading *reading, int64_t id, tsm_db_code *code,
                               tsm_error *error) {
    code_reading copy = {reading->arena, code};
    return id ? tsm_db_read_content(reading->db, id, copy_code, &copy, error) : TSM_OK;
}

static tsm_status read_code(winner_reading *reading, sqlite3_stmt *row, int id_column,
                            int names_column, tsm_db_code *code, tsm_error *error) {
    const int64_t id = sqlite3_column_int64(row, id_column);
    if (!id) return TSM_OK;
    const char *names = sqlite3_column_blob(row, names_column);
    code->names_size = names ? (size_t)sqlite3_column_bytes(row, names_column) : 0;
    code->names = tsm_arena_text(reading->arena, names, code->names_size);
    if (!code->names) return tsm_fail_memory(error);
    return read_content(reading, id, code, error);
}

static tsm_status read_contents(winner_reading *reading, sqlite3_stmt *row, tsm_error *error) {
    tsm_db_winner *winner = reading->winner;
    tsm_db_code recipe = {0};
    TSM_TRY(read_content(reading, sqlite3_column_int64(row, TSM_COLUMN_RECIPE), &recipe, error));
    winner->recipe = recipe.bytes;
    TSM_TRY(read_code(reading, row, TSM_COLUMN_CODE, TSM_COLUMN_NAMES, &winner->code, error));
    return read_code(reading, row, TSM_COLUMN_DEFAULT_CODE, TSM_COLUMN_DEFAULT_NAMES,
                     &winner->default_code, error);
}

static tsm_status read_winner(void *user, sqlite3_stmt *row, tsm_error *error) {
    enum { IS_WHOLE = TSM_COLUMN_COUNT };
    winner_reading *reading = user;
    tsm_db_winner *winner = reading->winner;
    tsm_arena *arena = reading->arena;
    winner->raced = sqlite3_column_int(row, TSM_COLUMN_RACED);
    winner->exact_only = sqlite3_column_int(row, TSM_COLUMN_EXACT_ONLY);
    winner->stale = sqlite3_column_int(row, TSM_COLUMN_STALE);
    winner->default_time_us = tsm_sql_real(row, TSM_COLUMN_DEFAULT_TIME);
    winner->updated = sqlite3_column_int64(row, TSM_COLUMN_UPDATED);
    winner->doubted = sqlite3_column_int64(row, TSM_COLUMN_DOUBTED);
    winner->metrics = tsm_metrics_parse(tsm_sql_text(row, TSM_COLUMN_METRICS));
    winner->rules_checksum = sqlite3_column_int64(row, TSM_COLUMN_RULES);
    /* An import may rename a problem, whose key the checksum covers. */
    winner->damaged =
        sqlite3_column_int64(row, TSM_COLUMN_RECIPE) && !sqlite3_column_int(row, IS_WHOLE);
    if (!tsm_db_copy_optional(row, TSM_COLUMN_DEFAULT_CONFIG, arena, &winner->default_config) ||
        !tsm_db_read_measurement(row, arena, &winner->config, &winner->timing, &winner->resources,
                                 &winner->provenance))
        return tsm_fail_memory(error);
    const char **const texts[TSM_COLUMN_COUNT] = {[TSM_COLUMN_TIES] = &winner->ties,
                                                  [TSM_COLUMN_CHECK] = &winner->provenance.check,
                                                  [TSM_COLUMN_ARGUMENTS] = &winner->arguments,
                                                  [TSM_COLUMN_WEAK_CHECK] = &winner->weak_check,
                                                  [TSM_COLUMN_REGION] = &winner->region};
    for (int column = 0; column < TSM_COLUMN_COUNT; column++) {
        if (!texts[column]) continue;
        *texts[column] = tsm_arena_copy(arena, tsm_sql_text(row, column));
        if (!*texts[column]) return tsm_fail_memory(error);
    }
    return reading->with_contents ? read_contents(reading, row, error) : TSM_OK;
}

/* The winner's `config` stays NULL if there is none. */
static tsm_status find(winner_reading *reading, int64_t problem_id, tsm_winner_kind kind,
                       tsm_error *error) {
    *reading->winner = (tsm_db_winner){.kind = kind};
    return tsm_sql_each(reading->db,
                        "SELECT " TSM_SQL_WINNER ", checksum = " TSM_SQL_WINNER_CHECKSUM
                        " FROM winner" OF_KIND,
                        TSM_SQL_VALUES(TSM_SQL_INTEGER(problem_id), TSM_SQL_INTEGER(kind)),
                        read_winner, reading, error);
}

tsm_status tsm_db_get_winner_of_kind(tsm_db *db, int64_t problem_id, tsm_winner_kind kind,
                                     tsm_arena *arena, tsm_db_winner *winner, tsm_error *error) {
    TSM_TRY(find(&(winner_reading){db, arena, winner, true}, problem_id, kind, error));
    return winner->config ? TSM_OK : tsm_fail(error, TSM_ERROR_NOT_FOUND, "there is no winner");
}

static bool displaces(const tsm_db_winner *winner, const tsm_db_winner *stored, bool supersede) {
    const tsm_contender contenders[] = {tsm_db_contender_of(winner), tsm_db_contender_of(stored)};
    if (!stored->config || contenders[1].imported) return true;
    if (supersede) return !contenders[0].imported;
    return tsm_select_winner(contenders, TSM_COUNT(contenders)) == 0;
}

static tsm_status replace(tsm_db *db, int64_t problem_id, tsm_db_winner *winner, bool supersede,
                          tsm_error *error) {
    tsm_arena arena = {0};
    tsm_db_winner stored;
    tsm_status status =
        find(&(winner_reading){db, &arena, &stored}, problem_id, winner->kind, error);
    winner->updated = tsm_db_now();
    if (winner->updated <= stored.updated) winner->updated = stored.updated + 1;
    /* A successor must stand above the stale winner that it replaces, in a later merge too. */
    winner->doubted = stored.doubted + stored.stale;
    if (!winner->region && stored.config && !strcmp(stored.config, winner->config))
        winner->region = stored.region;
    if (status == TSM_OK && displaces(winner, &stored, supersede)) {
        if (winner->stale && winner->updated > winner->doubted) winner->doubted = winner->updated;
        status = tsm_db_write_winner(db, problem_id, winner, error);
    }
    tsm_arena_free(&arena);
    return status;
}

tsm_status tsm_db_put_winner(tsm_db *db, int64_t problem_id, const tsm_problem *problem,
                             const tsm_db_winner *winner, bool supersede, tsm_error *error) {
    if (!isfinite(winner->timing.time_us) || winner->timing.time_us <= 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "a time of %g us cannot win",
                        winner->timing.time_us);
    tsm_db_winner row = *winner;
    char arguments[TSM_HASH_TEXT_SIZE];
    if (problem && !row.rules_checksum)
        TSM_TRY(tsm_rules_checksum(problem->spec, &row.rules_checksum, error));
    TSM_TRY(tsm_db_write_start(db, error));
    tsm_text recipe = {0};
    if (problem) {
        tsm_problem_recipe(problem, TSM_PART_TUNED, &recipe);
        tsm_rules_hash_arguments(problem->spec, arguments);
        row.recipe = recipe.data;
        row.arguments = arguments;
    }
    tsm_status status = tsm_text_status(&recipe, error);
    if (status == TSM_OK) status = replace(db, problem_id, &row, supersede, error);
    tsm_text_free(&recipe);
    return tsm_db_write_finish(db, status, error);
}

tsm_status tsm_db_mark_stale(tsm_db *db, int64_t problem_id, tsm_winner_kind kind,
                             tsm_error *error) {
    TSM_TRY(tsm_db_write_start(db, error));
    tsm_status status =
        tsm_sql_run(db, "UPDATE winner SET stale = 1, doubted = max(?3, doubted + 1)" OF_KIND,
                    TSM_SQL_VALUES(TSM_SQL_INTEGER(problem_id), TSM_SQL_INTEGER(kind),
                                   TSM_SQL_INTEGER(tsm_db_now())),
                    error);
    if (status == TSM_OK) status = seal(db, problem_id, kind, error);
    return tsm_db_write_finish(db, status, error);
}

tsm_status tsm_db_drop_winner(tsm_db *db, int64_t problem_id, tsm_winner_kind kind,
                              tsm_error *error) {
    TSM_TRY(tsm_db_write_start(db, error));
    const tsm_status status =
        tsm_sql_run(db, "DELETE FROM winner" OF_KIND,
                    TSM_SQL_VALUES(TSM_SQL_INTEGER(problem_id), TSM_SQL_INTEGER(kind)), error);
    return tsm_db_write_finish(db, status, error);
}
