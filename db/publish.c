/* Writes a database of what a lookup needs, and nothing else. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/checksum.h"
#include "db/copy.h"
#include "db/downgrade.h"
#include "tuner/base/clock.h"
#include "tuner/base/map.h"

typedef struct publication {
    tsm_copier copy;
    tsm_map copied; /* the kernels whose rules, and the binaries whose probes, have been copied */
    size_t problem_count, withdrawn_count;
} publication;

static tsm_status is_first_copy(publication *self, const char *const *texts, size_t count,
                                int64_t number, bool *is_first, tsm_error *error) {
    tsm_hash key = {0};
    for (size_t i = 0; i < count; i++) tsm_hash_add_string(&key, texts[i]);
    tsm_hash_add_number(&key, number);
    *is_first = !tsm_map_get(&self->copied, key, NULL);
    return tsm_map_put(&self->copied, key, 0) ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status copy_rules(publication *self, const char *kernel, tsm_error *error) {
    bool is_first;
    TSM_TRY(is_first_copy(self, &kernel, 1, 0, &is_first, error));
    if (!is_first) return TSM_OK;
    return tsm_sql_each(self->copy.from, TSM_SQL_SELECT_RULES " WHERE kernel = ?",
                        TSM_SQL_VALUES(TSM_SQL_TEXT(kernel)), tsm_copy_rules, &self->copy, error);
}

/* The file gets no trials, so a failed one becomes a probe of any binary. */
static tsm_status copy_probes(publication *self, const tsm_key *key, const char *config,
                              const tsm_db_code *code, tsm_error *error) {
    static const char select[] = TSM_SQL_SELECT_PROBES
        " WHERE (kernel, arch, hash, config) = (?1, ?2, ?3, ?4)"
        " AND (code = ?5 OR outcome = 'failed') UNION ALL SELECT kernel, arch, hash, config, 0,"
        " shape, 'failed', 0, 0, checked, trial.updated, status, 1 FROM " TSM_SQL_FAILED_TRIALS
        " AND (kernel, arch, hash) = (?1, ?2, ?3) AND config = ?4";
    const char *const texts[] = {key->kernel, key->arch, key->hash, config};
    const int64_t checksum = (int64_t)tsm_checksum(0, code->bytes, code->size);
    bool is_first;
    TSM_TRY(is_first_copy(self, texts, TSM_COUNT(texts), checksum, &is_first, error));
    if (!config || !is_first) return TSM_OK;
    return tsm_sql_each(self->copy.from, select,
                        TSM_SQL_VALUES(TSM_SQL_TEXT(key->kernel), TSM_SQL_TEXT(key->arch),
                                       TSM_SQL_TEXT(key->hash), TSM_SQL_TEXT(config),
                                       TSM_SQL_INTEGER(checksum)),
                        tsm_copy_probe, &self->copy, error);
}

static tsm_status copy_winner(publication *self, const tsm_db_problem *problem,
                              const tsm_db_winner *winner, tsm_error *error) {
    const tsm_key *key = &problem->key;
    int64_t copied_id;
    TSM_TRY(tsm_copy_problem(&self->copy, problem->id, &copied_id, error));
    TSM_TRY(tsm_db_write_winner(self->copy.to, copied_id, winner, error));
    if (self->copy.to->format == 1) return TSM_OK;
    TSM_TRY(copy_rules(self, key->kernel, error));
    TSM_TRY(copy_probes(self, key, winner->config, &winner->code, error));
    return copy_probes(self, key, winner->default_config, &winner->default_code, error);
}

/* TSM_ERROR_REFUSED for a winner that format 1 cannot hold. */
static tsm_status publish_winner(publication *self, const tsm_db_problem *problem,
                                 tsm_winner_kind kind, tsm_arena *arena, bool *is_copied,
                                 tsm_error *error) {
    tsm_db_winner winner;
    tsm_winner_scope scope;
    TSM_TRY(tsm_copy_read_winner(self->copy.from, problem->id, kind, arena, &winner, error));
    if (!winner.config || !winner.recipe) return TSM_OK;
    TSM_TRY(tsm_db_winner_scope(self->copy.from, problem, &winner, arena, &scope, error));
    self->withdrawn_count += scope.withdrawn != NULL;
    if (scope.withdrawn) return TSM_OK;
    if (self->copy.to->format == 1)
        TSM_TRY(tsm_downgrade_winner(problem->key.arch, &scope, arena, &winner, error));
    *is_copied = true;
    return copy_winner(self, problem, &winner, error);
}

/* Format 1 has room for one winner: the best by time that its library can launch. */
static tsm_status publish_winners(publication *self, const tsm_db_problem *problem,
                                  tsm_arena *arena, tsm_error *error) {
    const tsm_key *key = &problem->key;
    bool is_copied = false, is_refused = false;
    for (tsm_winner_kind kind = 0; kind < TSM_WINNER_KINDS; kind++) {
        if ((is_copied || kind > TSM_WINNER_PLAIN) && self->copy.to->format == 1) break;
        const tsm_status status = publish_winner(self, problem, kind, arena, &is_copied, error);
        if (status == TSM_ERROR_REFUSED)
            is_refused = true;
        else
            TSM_TRY(status);
    }
    self->problem_count += is_copied;
    if (is_copied || !is_refused) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "format 1 cannot hold the winner of %s at %s on %s: it needs one plain launch, "
                    "with arguments of the kinds and types that release 0.1 knows",
                    key->kernel, key->shape, key->device);
}

static tsm_status publish_problem(void *user, const tsm_db_problem *problem, tsm_error *error) {
    if (problem->superseded) return TSM_OK;
    tsm_arena arena = {0};
    const tsm_status status = publish_winners(user, problem, &arena, error);
    tsm_arena_free(&arena);
    return status;
}

static tsm_status check_replaceable(const char *source, const char *target, tsm_error *error) {
    struct stat facts;
    if (tsm_is_same_file(source, target))
        return tsm_fail(error, TSM_ERROR_INPUT, "%s cannot be published over itself", target);
    if (stat(target, &facts) || (S_ISREG(facts.st_mode) && !facts.st_size)) return TSM_OK;
    tsm_db *old;
    tsm_db_refusal refusal;
    int64_t has_trials = 0;
    tsm_status status = tsm_db_open_served(&(tsm_db_source){.path = target}, &old, &refusal, error);
    if (status == TSM_OK)
        status = tsm_sql_integer(old, "SELECT 1 FROM trial LIMIT 1", TSM_SQL_NO_VALUES, &has_trials,
                                 error);
    tsm_db_close(old);
    if (has_trials) status = tsm_fail(error, TSM_ERROR_INPUT, "%s holds trials", target);
    if (status == TSM_ERROR_INPUT)
        tsm_error_prefix(error, "only a published database is replaced, and ");
    return status;
}

/* It leaves the log before it writes, so that the commit reaches the file and the disk. Where every
 * winner is withdrawn the file is written all the same, or the last one would go on serving them.
 */
static tsm_status write_served(publication *self, const tsm_db_filter *filter, const char *path,
                               int format, tsm_error *error) {
    const tsm_db_formats formats = {tsm_db_known_formats().scripts, format};
    TSM_TRY(tsm_db_open_as(path, TSM_DB_WRITE, formats, &self->copy.to, error));
    tsm_db *to = self->copy.to;
    TSM_TRY(tsm_sql_script(to, "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL", error));
    TSM_TRY(tsm_db_begin(to, error));
    TSM_TRY(tsm_db_each_problem(self->copy.from, filter, publish_problem, self, error));
    if (!self->problem_count && !self->withdrawn_count)
        return tsm_fail(error, TSM_ERROR_NOT_FOUND, "%s has no tuned winner to publish",
                        self->copy.from->path);
    TSM_TRY(tsm_db_commit(to, error));
    int64_t pages;
    TSM_TRY(tsm_sql_integer(to, "PRAGMA page_count", TSM_SQL_NO_VALUES, &pages, error));
    /* Every table and index takes a page, which is most of a small file. Large pages read faster.
     */
    return pages < 128 ? tsm_sql_script(to, "PRAGMA page_size = 1024; VACUUM", error) : TSM_OK;
}

tsm_status tsm_db_publish(const char *source, const tsm_db_filter *filter, const char *target,
                          int64_t format, size_t *winner_count, tsm_error *error) {
    publication self = {0};
    tsm_text temporary = {0};
    if (format < 1 || format > TSM_DB_FORMAT)
        return tsm_fail(error, TSM_ERROR_INPUT, "the formats are 1 and %d", TSM_DB_FORMAT);
    TSM_TRY(check_replaceable(source, target, error));
    TSM_TRY(tsm_copy_open_source(source, &self.copy.from, error));
    tsm_text_format(&temporary, "%s.%d-%.0f.tmp", target, (int)gettid(), tsm_now() * 1e6);
    tsm_status status = tsm_text_status(&temporary, error);
    if (status == TSM_OK) status = write_served(&self, filter, temporary.data, (int)format, error);
    tsm_db_close(self.copy.to);
    tsm_db_close(self.copy.from);
    if (status == TSM_OK && rename(temporary.data, target))
        status = tsm_fail_errno(error, "cannot write %s", target);
    if (status != TSM_OK && !temporary.failed) unlink(temporary.data);
    tsm_text_free(&temporary);
    tsm_map_free(&self.copied);
    *winner_count = self.problem_count;
    return status;
}
