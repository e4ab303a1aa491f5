#include "db/scope.h"

#include <stdlib.h>

#include "db/checksum.h"
#include "db/rows.h"
#include "tuner/base/array.h"

/* ---- Rules ---- */

typedef struct rules_reading {
    const tsm_db *db;
    const tsm_recipe *recipe;
    tsm_arena *arena;
    tsm_rules *rules;
} rules_reading;

static tsm_status read_rules(void *user, sqlite3_stmt *row, tsm_error *error) {
    enum { IS_WHOLE, TEXT, HASH, FORMER_HASH, SPEC_PATH };
    rules_reading *reading = user;
    tsm_arena *arena = reading->arena;
    if (!sqlite3_column_int(row, IS_WHOLE))
        return tsm_db_fail_damaged(reading->db, "a spec's rules are altered", error);
    tsm_rules *rules = reading->rules = tsm_arena_array(arena, 1, sizeof *rules);
    if (!rules) return tsm_fail_memory(error);
    tsm_error cause;
    const tsm_status status =
        tsm_rules_parse(tsm_sql_text(row, TEXT), reading->recipe, arena, rules, &cause);
    if (status == TSM_ERROR_MEMORY) return tsm_fail_memory(error);
    if (status != TSM_OK) return tsm_db_fail_damaged(reading->db, cause.message, error);
    const char *text = tsm_sql_text(row, TEXT);
    rules->checksum = tsm_checksum(0, text, strlen(text));
    rules->hash = tsm_arena_copy(arena, tsm_sql_text(row, HASH));
    rules->former_hash = tsm_arena_copy(arena, tsm_sql_text(row, FORMER_HASH));
    rules->spec_path = tsm_arena_copy(arena, tsm_sql_text(row, SPEC_PATH));
    return rules->hash && rules->former_hash && rules->spec_path ? TSM_OK : tsm_fail_memory(error);
}

tsm_status tsm_db_read_rules(tsm_db *db, const tsm_key *key, const char *spec_path,
                             const tsm_recipe *recipe, tsm_arena *arena, const tsm_rules **rules,
                             tsm_error *error) {
    rules_reading reading = {db, recipe, arena};
    *rules = NULL;
    if (db->format == 1) return TSM_OK;
    TSM_TRY(tsm_sql_each(db,
                         "SELECT checksum = tsm_checksum(" TSM_SQL_RULES
                         "), text, hash, former_hash, spec_path"
                         " FROM rules WHERE kernel = ?1 AND (arch = ?2 OR ?3 IN (hash, former_hash)"
                         " OR spec_path = ?4) ORDER BY updated DESC, checksum LIMIT 1",
                         TSM_SQL_VALUES(TSM_SQL_TEXT(key->kernel), TSM_SQL_TEXT(key->arch),
                                        TSM_SQL_TEXT(key->hash), TSM_SQL_TEXT(spec_path)),
                         read_rules, &reading, error));
    *rules = reading.rules;
    return TSM_OK;
}

const char *tsm_rules_reject_source(const tsm_rules *rules, const tsm_winner_terms *terms) {
    if (!rules) return NULL;
    if (rules->names_differ) return "the spec has other parameters or dimensions now";
    if (!strcmp(terms->hash, rules->hash) || !strcmp(terms->hash, rules->former_hash)) return NULL;
    if (!*terms->arguments) return "the source has changed, and its arguments may have";
    if (strcmp(terms->arguments, rules->arguments) != 0) return "the spec's arguments have changed";
    return NULL;
}

static bool has_lost_its_reference(const tsm_rules *rules, tsm_vendor vendor,
                                   const tsm_winner_terms *terms) {
    const char *then = tsm_check_reference(terms->check), *now = rules->defaults[vendor];
    if (!then && !*terms->check && rules->verifies_against_default) then = terms->default_config;
    return then && *then && now && strcmp(then, now) != 0;
}

const char *tsm_rules_withdraw(const tsm_rules *rules, const tsm_recipe *recipe,
                               const tsm_winner_terms *terms, const int64_t *slots) {
    const char *rejection = tsm_rules_reject_source(rules, terms);
    if (rejection || !rules) return rejection;
    if (!tsm_rules_list_values(rules, recipe, slots)) return "the spec no longer lists its values";
    if (tsm_rules_broken(rules, slots)) return "the spec's constraints forbid it now";
    if (has_lost_its_reference(rules, recipe->vendor, terms))
        return "it was verified against another default";
    return NULL;
}

/* ---- Probes ---- */

typedef struct probe_reading {
    const tsm_db *db;
    const tsm_probe_subject *subject;
    tsm_probes *probes;
} probe_reading;

static tsm_status add_probe(tsm_probes *probes, const tsm_probe *probe, tsm_error *error) {
    if (!TSM_RESERVE(probes->items, probes->capacity, probes->count + 1))
        return tsm_fail_memory(error);
    probes->items[probes->count++] = *probe;
    return TSM_OK;
}

static bool has_same_fixed_values(const tsm_probe_subject *subject, const tsm_point *point) {
    for (size_t i = 0; i < subject->dimension_count; i++)
        if (subject->fixed_dimensions >> i & 1 && point->values[i] != subject->point.values[i])
            return false;
    return true;
}

static tsm_status read_probe(void *user, sqlite3_stmt *row, tsm_error *error) {
    enum { IS_WHOLE, SHAPE, OUTCOME, ELEMENTS, LARGE_BUFFERS, IS_CURRENT };
    const probe_reading *reading = user;
    const tsm_probe_subject *subject = reading->subject;
    tsm_probe probe = {.sizes = {sqlite3_column_int64(row, ELEMENTS),
                                 (uint64_t)sqlite3_column_int64(row, LARGE_BUFFERS)},
                       .is_current = sqlite3_column_int(row, IS_CURRENT)};
    if (!sqlite3_column_int(row, IS_WHOLE))
        return tsm_db_fail_damaged(reading->db, "a winner's range is altered", error);
    while (probe.outcome < TSM_PROBE_FAILED &&
           strcmp(tsm_sql_text(row, OUTCOME), tsm_probe_outcome_name(probe.outcome)) != 0)
        probe.outcome++;
    const tsm_status status = tsm_numbers_parse(tsm_sql_text(row, SHAPE), subject->dimensions,
                                                subject->dimension_count, probe.point.values, NULL);
    if (status == TSM_ERROR_MEMORY) return tsm_fail_memory(error);
    if (status != TSM_OK || !has_same_fixed_values(subject, &probe.point)) return TSM_OK;
    return add_probe(reading->probes, &probe, error);
}

#define SELECT_PROBES                                                                              \
    "SELECT checksum = tsm_checksum(" TSM_SQL_PROBE "), shape, outcome, elements, large_buffers, "
#define OF_CONFIGURATION "(kernel, arch, hash) = (?1, ?2, ?3) AND config = ?4"

/* A pass under a weaker check is left out. A failure of another binary stands until this one has
 * been tried at that shape. A failed trial, also one that was published as a probe with no code,
 * stands until that shape is tuned again. */
static const char select_probes[] = SELECT_PROBES
    "checked = ?6 AND updated >= ?7 AND outcome != 'skipped' FROM probe WHERE " OF_CONFIGURATION
    " AND code = ?5"
    " AND (outcome = 'failed' OR CAST(checked AS INTEGER) >= CAST(?6 AS INTEGER))"
    " UNION ALL " SELECT_PROBES "code = 0 FROM probe AS other INDEXED BY probe_failure"
    " WHERE outcome = 'failed' AND " OF_CONFIGURATION " AND code != ?5"
    " AND NOT EXISTS (SELECT 1 FROM probe WHERE " OF_CONFIGURATION " AND code = ?5"
    " AND shape = other.shape AND outcome != 'skipped' AND updated > other.updated)"
    " UNION ALL SELECT 1, shape, 'failed', 0, 0, 1 FROM " TSM_SQL_FAILED_TRIALS
    " AND " OF_CONFIGURATION;

tsm_status tsm_db_read_probes(tsm_db *db, const tsm_probe_subject *subject, tsm_probes *probes,
                              tsm_error *error) {
    const tsm_key *key = &subject->key;
    probe_reading reading = {db, subject, probes};
    probes->count = 0;
    if (db->format == 1) return TSM_OK;
    return tsm_sql_each(
        db, select_probes,
        TSM_SQL_VALUES(TSM_SQL_TEXT(key->kernel), TSM_SQL_TEXT(key->arch), TSM_SQL_TEXT(key->hash),
                       TSM_SQL_TEXT(subject->config), TSM_SQL_INTEGER((int64_t)subject->code),
                       tsm_sql_text_or_empty(subject->check), TSM_SQL_INTEGER(subject->since)),
        read_probe, &reading, error);
}

tsm_status tsm_probes_add_untried(tsm_probes *probes, const tsm_probe_subject *subject,
                                  const tsm_rules *rules, tsm_error *error) {
    for (size_t i = 0; rules && i < rules->check_shape_count; i++) {
        tsm_probe untried = {rules->check_shapes[i], .outcome = TSM_PROBE_FAILED};
        for (size_t j = 0; j < subject->dimension_count; j++)
            if (subject->fixed_dimensions >> j & 1)
                untried.point.values[j] = subject->point.values[j];
        if (!tsm_point_differences(&untried.point, &subject->point, subject->dimension_count))
            continue;
        if (!tsm_probe_at(probes, &untried.point)) TSM_TRY(add_probe(probes, &untried, error));
    }
    return TSM_OK;
}

/* ---- One winner ---- */

static tsm_status read_recipe(const tsm_key *key, const tsm_db_winner *winner, tsm_arena *arena,
                              tsm_recipe *recipe, int64_t *slots, tsm_error *error) {
    TSM_TRY(tsm_recipe_parse(winner->recipe, strlen(winner->recipe), arena, recipe, error));
    slots[TSM_SLOT_WARP_SIZE] = recipe->warp_size;
    slots[TSM_SLOT_MAX_THREADS] = recipe->max_threads;
    slots[TSM_SLOT_MAX_SHARED_BYTES] = recipe->max_shared_bytes;
    slots[TSM_SLOT_COMPUTE_UNITS] = key->compute_units;
    slots[TSM_SLOT_VENDOR] = recipe->vendor_code;
    slots[TSM_SLOT_ARCH] = tsm_word_code(key->arch);
    TSM_TRY(tsm_numbers_parse(key->shape, recipe->dimensions, recipe->dimension_count,
                              slots + TSM_SLOT_DIMENSIONS, error));
    return tsm_numbers_parse(winner->config, recipe->parameters, recipe->parameter_count,
                             slots + TSM_SLOT_PARAMETERS, error);
}

static tsm_status read_range(tsm_db *db, const tsm_probe_subject *subject, tsm_winner_scope *scope,
                             tsm_error *error) {
    tsm_probes probes = {0};
    tsm_status status = tsm_db_read_probes(db, subject, &probes, error);
    if (status == TSM_OK && scope->has_range)
        status = tsm_probes_add_untried(&probes, subject, scope->rules, error);
    tsm_range_derive(&scope->range, &probes, &subject->point);
    free(probes.items);
    return status;
}

tsm_status tsm_db_winner_scope(tsm_db *db, const tsm_db_problem *problem,
                               const tsm_db_winner *winner, tsm_arena *arena,
                               tsm_winner_scope *scope, tsm_error *error) {
    const tsm_key *key = &problem->key;
    *scope = (tsm_winner_scope){.exact_only = winner->exact_only};
    if (winner->damaged) scope->withdrawn = "its row is damaged";
    if (!winner->recipe || winner->damaged) return TSM_OK;
    int64_t *slots = tsm_arena_array(arena, TSM_SLOT_COUNT, sizeof *slots);
    tsm_recipe *recipe = tsm_arena_array(arena, 1, sizeof *recipe);
    tsm_dimension_range *dimensions =
        tsm_arena_array(arena, TSM_MAX_DIMENSIONS, sizeof *dimensions);
    if (!slots || !recipe || !dimensions) return tsm_fail_memory(error);
    tsm_error cause;
    const tsm_status status = read_recipe(key, winner, arena, recipe, slots, &cause);
    if (status == TSM_ERROR_MEMORY) return tsm_fail_memory(error);
    if (status != TSM_OK) return tsm_db_fail_damaged(db, cause.message, error);
    TSM_TRY(tsm_db_read_rules(db, key, problem->spec_path, recipe, arena, &scope->rules, error));

    const char *check = winner->provenance.check;
    tsm_probe_subject subject = {.key = *key,
                                 .config = winner->config,
                                 .check = check,
                                 .code = tsm_checksum(0, winner->code.bytes, winner->code.size),
                                 .dimensions = recipe->dimensions,
                                 .dimension_count = recipe->dimension_count,
                                 .fixed_dimensions = recipe->fixed_dimensions};
    memcpy(subject.point.values, slots + TSM_SLOT_DIMENSIONS, sizeof subject.point.values);
    scope->recipe = recipe;
    scope->slots = slots;
    scope->has_range = *check;
    scope->range = (tsm_shape_range){dimensions, recipe->dimension_count};
    TSM_TRY(read_range(db, &subject, scope, error));
    if (scope->has_range && !scope->range.has_other_shapes) scope->exact_only = true;

    const tsm_winner_terms terms = {key->hash, winner->arguments, check, winner->default_config};
    scope->withdrawn = tsm_rules_withdraw(scope->rules, recipe, &terms, slots);
    if (!scope->withdrawn && scope->range.fails_at_own_shape)
        scope->withdrawn = "its configuration has failed at this shape";
    return TSM_OK;
}
