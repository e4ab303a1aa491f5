/* Work with the binary cache alone: filling it ahead of a run, and asking what it holds. */
#ifndef TSM_EVALUATOR_CACHED_H
#define TSM_EVALUATOR_CACHED_H

#include "tuner/evaluator/evaluator.h"

/* NULL if nothing is being cached. */
const char *tsm_evaluator_cache_folder(const tsm_evaluator *evaluator);

/* Whether more was written since the evaluator was opened than the cache keeps. */
bool tsm_evaluator_cache_overflowed(const tsm_evaluator *evaluator);

/* Equal for configurations that need the same compile. TSM_ERROR_REFUSED for one that cannot be
 * launched whatever its code, and so is never compiled. */
tsm_status tsm_evaluation_cache_key(tsm_evaluation *evaluation, const tsm_config *config,
                                    tsm_hash *key, tsm_error *error);

/* What TSM_GOAL_COMPILE would give, if the cache can tell. A failed compile counts. Otherwise the
 * outcome is that of a passing trial of which nothing is known. */
bool tsm_evaluation_peek(tsm_evaluation *evaluation, const tsm_config *config,
                         tsm_outcome *outcome);

/* From now on, a failure that the cache holds is taken for a kernel's result. Otherwise that kernel
 * is compiled again, since the fault may have been the other machine's. */
void tsm_evaluation_trust_cached_failures(tsm_evaluation *evaluation);

#endif
