/* Lays a check out before anything runs. */
#ifndef TSM_CHECK_PLAN_H
#define TSM_CHECK_PLAN_H

#include "tuner/check/check_types.h"

/* Whether two shapes agree in every value that reaches the source. */
bool tsm_check_compile_alike(const tsm_spec *spec, const tsm_shape *a, const tsm_shape *b);

/* Sets the columns, without their results. */
tsm_status tsm_check_plan_columns(tsm_check *check, const tsm_check_options *options,
                                  tsm_error *error);

/* Sets the configurations. Each is valid in at least one column. */
tsm_status tsm_check_choose(tsm_check *check, const tsm_check_options *options, tsm_error *error);

#endif
