/* Inside the db module: what merging and publishing share. Where two rows have one key, the one
 * that ranks higher is kept. Each ranking is a total order on what the rows hold, so the outcome
 * depends neither on the order of copying nor on repeats. */
#ifndef TSM_DB_COPY_H
#define TSM_DB_COPY_H

#include "db/rows.h"

typedef struct tsm_copier {
    tsm_db *from, *to;
} tsm_copier;

/* Every query sees the source as the first one did. */
tsm_status tsm_copy_open_source(const char *path, tsm_db **db, tsm_error *error);

bool tsm_is_same_file(const char *a, const char *b);

/* `id` is the problem's in the source, and `copied_id` in the target. */
tsm_status tsm_copy_problem(const tsm_copier *copy, int64_t id, int64_t *copied_id,
                            tsm_error *error);
tsm_status tsm_copy_trials(const tsm_copier *copy, int64_t id, int64_t copied_id, tsm_error *error);

/* A `tsm_sql_reader` each, for a copier, of the rows that these select. */
#define TSM_SQL_SELECT_RULES                                                                       \
    "SELECT " TSM_SQL_RULES ", checksum = tsm_checksum(" TSM_SQL_RULES ") FROM rules"
#define TSM_SQL_SELECT_PROBES                                                                      \
    "SELECT " TSM_SQL_PROBE ", message, checksum = tsm_checksum(" TSM_SQL_PROBE ") FROM probe"
tsm_status tsm_copy_rules(void *copier, sqlite3_stmt *row, tsm_error *error);
tsm_status tsm_copy_probe(void *copier, sqlite3_stmt *row, tsm_error *error);

/* As tsm_db_get_winner_of_kind, but a damaged row is an error, so that it is not sealed anew, and
 * where there is no winner its `config` is NULL. */
tsm_status tsm_copy_read_winner(tsm_db *db, int64_t id, tsm_winner_kind kind, tsm_arena *arena,
                                tsm_db_winner *winner, tsm_error *error);

#endif
