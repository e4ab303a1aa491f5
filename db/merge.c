/* Merges databases. All of the sources' trials, rules and probes go first, so that each choice
 * between two winners knows which of them is withdrawn. */
#include <unistd.h>

#include "db/copy.h"
#include "db/scope.h"
#include "tuner/base/file.h"

static tsm_status merge_trials(void *user, const tsm_db_problem *problem, tsm_error *error) {
    int64_t copied_id;
    TSM_TRY(tsm_copy_problem(user, problem->id, &copied_id, error));
    return tsm_copy_trials(user, problem->id, copied_id, error);
}

static tsm_status merge_evidence(tsm_copier *copy, tsm_error *error) {
    TSM_TRY(tsm_db_each_problem(copy->from, NULL, merge_trials, copy, error));
    TSM_TRY(tsm_sql_each(copy->from, TSM_SQL_SELECT_RULES, TSM_SQL_NO_VALUES, tsm_copy_rules, copy,
                         error));
    return tsm_sql_each(copy->from, TSM_SQL_SELECT_PROBES, TSM_SQL_NO_VALUES, tsm_copy_probe, copy,
                        error);
}

static tsm_status merge_winner(const tsm_copier *copy, const tsm_db_problem *problem,
                               int64_t copied_id, tsm_winner_kind kind, tsm_arena *arena,
                               tsm_error *error) {
    enum { OURS, THEIRS, COUNT };
    tsm_db_winner winners[COUNT];
    tsm_contender contenders[COUNT];
    TSM_TRY(tsm_copy_read_winner(copy->from, problem->id, kind, arena, &winners[THEIRS], error));
    if (!winners[THEIRS].config) return TSM_OK;
    const tsm_status status =
        tsm_db_get_winner_of_kind(copy->to, copied_id, kind, arena, &winners[OURS], error);
    if (status == TSM_ERROR_NOT_FOUND)
        return tsm_db_write_winner(copy->to, copied_id, &winners[THEIRS], error);
    TSM_TRY(status);
    for (size_t i = 0; i < COUNT; i++) {
        tsm_winner_scope scope;
        TSM_TRY(tsm_db_winner_scope(copy->to, problem, &winners[i], arena, &scope, error));
        contenders[i] = tsm_db_contender_of(&winners[i]);
        contenders[i].withdrawn = scope.withdrawn != NULL;
    }
    if (tsm_select_winner(contenders, COUNT) != THEIRS) return TSM_OK;
    return tsm_db_write_winner(copy->to, copied_id, &winners[THEIRS], error);
}

static tsm_status merge_problem_winners(void *user, const tsm_db_problem *problem,
                                        tsm_error *error) {
    tsm_arena arena = {0};
    int64_t copied_id;
    tsm_status status = tsm_copy_problem(user, problem->id, &copied_id, error);
    for (tsm_winner_kind kind = 0; status == TSM_OK && kind < TSM_WINNER_KINDS; kind++)
        status = merge_winner(user, problem, copied_id, kind, &arena, error);
    tsm_arena_free(&arena);
    return status;
}

static tsm_status merge_winners(tsm_copier *copy, tsm_error *error) {
    return tsm_db_each_problem(copy->from, NULL, merge_problem_winners, copy, error);
}

static tsm_status merge_each(const char *const *sources, size_t count, tsm_db *to,
                             tsm_status (*merge)(tsm_copier *, tsm_error *), tsm_error *error) {
    for (size_t i = 0; i < count; i++) {
        tsm_copier copy = {.to = to};
        if (tsm_is_same_file(sources[i], to->path)) continue;
        TSM_TRY(tsm_copy_open_source(sources[i], &copy.from, error));
        const tsm_status status = merge(&copy, error);
        tsm_db_close(copy.from);
        TSM_TRY(status);
    }
    return TSM_OK;
}

static tsm_status merge_all(const char *const *sources, size_t count, tsm_db *to,
                            tsm_error *error) {
    TSM_TRY(tsm_db_begin(to, error));
    TSM_TRY(merge_each(sources, count, to, merge_evidence, error));
    TSM_TRY(merge_each(sources, count, to, merge_winners, error));
    return tsm_db_commit(to, error);
}

static tsm_status check_opens(const char *path, tsm_error *error) {
    tsm_db *db;
    tsm_db_refusal refusal;
    TSM_TRY(tsm_db_open_served(&(tsm_db_source){.path = path}, &db, &refusal, error));
    tsm_db_close(db);
    return TSM_OK;
}

tsm_status tsm_db_merge(const char *const *sources, size_t count, const char *target,
                        tsm_error *error) {
    for (size_t i = 0; i < count; i++) TSM_TRY(check_opens(sources[i], error));
    const bool is_new = !tsm_file_exists(target);
    tsm_db *to;
    int64_t has_rows = 1;
    TSM_TRY(tsm_db_open(target, TSM_DB_WRITE, &to, error));
    const tsm_status status = merge_all(sources, count, to, error);
    tsm_db_rollback(to);
    if (status != TSM_OK && is_new &&
        tsm_sql_integer(to, "SELECT 1 FROM problem LIMIT 1", TSM_SQL_NO_VALUES, &has_rows, NULL))
        has_rows = 1;
    tsm_db_close(to);
    if (!has_rows) unlink(target);
    return status;
}
