/* The portability check: runs configurations on the cpu device at each lane count, and compiles
 * them for each GPU target. It needs no GPU and stores nothing. */
#ifndef TSM_CHECK_CHECK_H
#define TSM_CHECK_CHECK_H

#include "tuner/check/check_types.h"

/* Borrows the spec and the options' shapes. A kernel's failures are results, not errors. The caller
 * frees `check` whatever the status. */
tsm_status tsm_check_run(const tsm_spec *spec, const tsm_check_options *options, tsm_check *check,
                         tsm_error *error);
void tsm_check_free(tsm_check *check);

/* The trial's status, or "not_runnable". */
const char *tsm_check_status(const tsm_check_result *result);

/* A wrong result, a crash or a hang. A configuration that does not compile or launch is no fault:
 * most spaces have some, and tuning passes over them. */
bool tsm_check_is_fault(const tsm_check_result *result);

/* Whether the column was wanted and gave no answer: it is unavailable, or nothing in it works. */
bool tsm_check_column_failed(const tsm_check *check, const tsm_check_column *column);

#endif
