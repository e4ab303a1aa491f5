/* Guesses whether an #if holds, and works out simple constants. */
#ifndef TSM_SOURCE_CONDITION_H
#define TSM_SOURCE_CONDITION_H

#include "tuner/source/macros.h"

/* Whether the guess has this macro, as it has every parameter. */
bool tsm_guess_defined(tsm_expander *expander, uint32_t word);

/* A name that is no macro counts as 0. */
bool tsm_guess_condition(tsm_expander *expander, tsm_stretch tokens);

/* The value of code that has only whole numbers and operators. False for any other. */
bool tsm_evaluate_code(const tsm_program *program, tsm_stretch code, int64_t *value);

#endif
