/* Puts the tuner's results in the database's terms, for tuning and rechecking alike. Strings and
 * code live in the arena that is given. */
#ifndef TSM_TUNE_STORED_H
#define TSM_TUNE_STORED_H

#include "db/scope.h"
#include "tuner/evaluator/evaluator.h"

/* It rises whenever the verification gets stricter, and what passed before is then verified again.
 * Release 0.1's was 0. */
enum { TSM_CHECK_VERSION = 1 };

/* NULL when memory runs out. */
const char *tsm_config_text(const tsm_spec *spec, const tsm_config *config, tsm_arena *arena);

/* How this evaluator's trials of the problem come about. */
tsm_status tsm_provenance_of(const tsm_evaluator *evaluator, const tsm_problem *problem,
                             tsm_arena *arena, tsm_provenance *provenance, tsm_error *error);

/* Finds or adds the problem's row, and notes it as just tuned. `sample` is a valid configuration,
 * and is stored as the default if `is_default`. */
tsm_status tsm_store_problem(tsm_db *db, const tsm_problem *problem, const tsm_key *key,
                             const tsm_config *sample, bool is_default, int64_t *id,
                             tsm_error *error);

/* `code` is left empty if the configuration does not compile. */
tsm_status tsm_fetch_code(tsm_evaluation *evaluation, const tsm_config *config, tsm_arena *arena,
                          tsm_db_code *code, tsm_error *error);

/* Copies a stored winner's range into the spec's order of dimensions. False if it has others. */
bool tsm_range_in_spec_order(const tsm_winner_scope *scope, const tsm_spec *spec,
                             tsm_dimension_range *dimensions);

#endif
