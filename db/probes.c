/* Writes the tables of probes and rules, which db/scope.c reads. */
#include "db/rows.h"
#include "db/scope.h"

tsm_status tsm_db_put_probe(tsm_db *db, const tsm_probe_subject *subject, const char *shape,
                            const tsm_probe *probe, const char *message, tsm_error *error) {
    const tsm_key *key = &subject->key;
    TSM_TRY(tsm_db_write_start(db, error));
    const tsm_status status = tsm_sql_run(
        db, TSM_SQL_PUT_PROBE,
        TSM_SQL_VALUES(TSM_SQL_TEXT(key->kernel), TSM_SQL_TEXT(key->arch), TSM_SQL_TEXT(key->hash),
                       TSM_SQL_TEXT(subject->config), TSM_SQL_INTEGER((int64_t)subject->code),
                       TSM_SQL_TEXT(shape), TSM_SQL_TEXT(tsm_probe_outcome_name(probe->outcome)),
                       TSM_SQL_INTEGER(probe->sizes.elements),
                       TSM_SQL_INTEGER((int64_t)probe->sizes.large), TSM_SQL_TEXT(subject->check),
                       TSM_SQL_INTEGER(tsm_db_now()), tsm_sql_text_or_empty(message)),
        error);
    return tsm_db_write_finish(db, status, error);
}

/* The instant never steps back, whatever this machine's clock says of another's. */
static tsm_status store_rules(tsm_db *db, const tsm_spec *spec, const char *arch, const char *text,
                              tsm_error *error) {
    int64_t updated;
    TSM_TRY(tsm_sql_integer(
        db, "SELECT max(?, ifnull(max(updated) + 1, 0)) FROM rules WHERE kernel = ?",
        TSM_SQL_VALUES(TSM_SQL_INTEGER(tsm_db_now()), TSM_SQL_TEXT(spec->name)), &updated, error));
    return tsm_sql_run(db, TSM_SQL_PUT_RULES,
                       TSM_SQL_VALUES(TSM_SQL_TEXT(spec->name), TSM_SQL_TEXT(arch),
                                      TSM_SQL_TEXT(spec->hash), tsm_sql_text_or_empty(spec->path),
                                      TSM_SQL_TEXT(spec->former_hash), TSM_SQL_TEXT(text),
                                      TSM_SQL_INTEGER(updated)),
                       error);
}

/* A problem that is stored under both hashes keeps the two apart, and the later one serves. Going
 * through a kernel's problems for each of them would make a long sweep quadratic, so that is done
 * only for a spec that is new here, or whose shape at hand is still under the former hash. */
static tsm_status adopt_former_hash(tsm_db *db, const tsm_spec *spec, const tsm_key *key,
                                    tsm_error *error) {
    if (!*spec->former_hash) return TSM_OK;
    const tsm_sql_values values =
        TSM_SQL_VALUES(TSM_SQL_TEXT(spec->name), TSM_SQL_TEXT(spec->former_hash),
                       TSM_SQL_TEXT(spec->hash), TSM_SQL_TEXT(key->shape));
    int64_t is_due;
    TSM_TRY(tsm_sql_integer(
        db,
        "SELECT NOT EXISTS (SELECT 1 FROM rules WHERE (kernel, former_hash, hash) = (?1, ?2, ?3))"
        " OR EXISTS (SELECT 1 FROM problem WHERE kernel = ?1 AND shape = ?4 AND hash = ?2)",
        values, &is_due, error));
    if (!is_due) return TSM_OK;
    return tsm_sql_run(db, "UPDATE OR IGNORE problem SET hash = ?3 WHERE kernel = ?1 AND hash = ?2",
                       (tsm_sql_values){values.items, 3}, error);
}

tsm_status tsm_db_put_spec(tsm_db *db, const tsm_spec *spec, const tsm_key *key, tsm_error *error) {
    tsm_text text = {0};
    TSM_TRY(tsm_db_write_start(db, error));
    tsm_rules_format(spec, &text);
    tsm_status status = tsm_text_status(&text, error);
    if (status == TSM_OK) status = adopt_former_hash(db, spec, key, error);
    if (status == TSM_OK) status = store_rules(db, spec, key->arch, text.data, error);
    tsm_text_free(&text);
    return tsm_db_write_finish(db, status, error);
}

tsm_status tsm_db_is_last_spec(tsm_db *db, const tsm_spec *spec, bool *is_last, tsm_error *error) {
    tsm_text text = {0};
    int64_t is_same = 0;
    tsm_rules_format(spec, &text);
    tsm_status status = tsm_text_status(&text, error);
    if (status == TSM_OK)
        status = tsm_sql_integer(db,
                                 "SELECT hash = ? AND text = ? FROM rules WHERE kernel = ? ORDER "
                                 "BY updated DESC LIMIT 1",
                                 TSM_SQL_VALUES(TSM_SQL_TEXT(spec->hash), TSM_SQL_TEXT(text.data),
                                                TSM_SQL_TEXT(spec->name)),
                                 &is_same, error);
    tsm_text_free(&text);
    *is_last = is_same;
    return status;
}
