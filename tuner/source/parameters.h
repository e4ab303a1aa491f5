/* Works out how each tuning parameter takes effect under the name that the source uses.
 *
 * A parameter is a macro from the top of the text. Its value also replaces that of a #define, a
 * constant or a type alias of its name. Wherever the source declares the name, the macro is
 * undefined, so that the declaration means what it would after an edit by hand. */
#ifndef TSM_SOURCE_PARAMETERS_H
#define TSM_SOURCE_PARAMETERS_H

#include "tuner/source/program.h"

/* Fills the program's edits, and marks what depends on a parameter. False when memory runs out. */
bool tsm_plan_edits(tsm_program *program);

/* The code that gives the value, if the name at this position is declared with one, as in
 * `NAME = value` and `NAME{value}`; otherwise an empty range. `end` is its declaration's. */
tsm_stretch tsm_initializer_at(const tsm_program *program, uint32_t position, uint32_t end,
                               bool among_template_parameters);

/* Whether the statement with the name at this position declares constants. */
bool tsm_declares_constant(const tsm_program *program, uint32_t position, uint32_t start);

bool tsm_has_word_values(const tsm_parameter *parameter);

#endif
