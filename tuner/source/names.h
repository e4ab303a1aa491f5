/* Finds a program's names, and writes them and its code out again. */
#ifndef TSM_SOURCE_NAMES_H
#define TSM_SOURCE_NAMES_H

#include "tuner/source/program.h"

/* Appends code as one line. */
void tsm_code_format(const tsm_program *program, tsm_stretch code, tsm_text *text);

/* Appends a declaration's namespaces, each with "::" after it. */
void tsm_add_namespaces(const tsm_program *program, const tsm_declaration *declaration,
                        tsm_text *text);

/* Appends a word, after a space if it would otherwise run into the text. */
void tsm_add_word(const char *word, tsm_text *text);

/* Moves the text into the arena. NULL when memory runs out. */
const char *tsm_keep_text(tsm_arena *arena, tsm_text *text);

/* The latest usable declaration of a word in code that the guess takes, or NULL. A class or a
 * function with a body comes before one without. */
const tsm_declaration *tsm_likely_declaration(const tsm_program *program, uint32_t word);

/* Whether the program has the last name in this text, such as the `table` of `tables::table`. */
bool tsm_program_has_name(const tsm_program *program, const char *name);

#endif
