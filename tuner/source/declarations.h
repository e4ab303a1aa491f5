/* Splits a program's code into declarations, and finds the names that each declares. It knows the
 * outline of C++ and no types, and takes any code. */
#ifndef TSM_SOURCE_DECLARATIONS_H
#define TSM_SOURCE_DECLARATIONS_H

#include "tuner/source/program.h"

/* False when memory runs out. */
bool tsm_split_declarations(tsm_program *program);

/* One of a function's or a template's parameters, or one argument of a call. */
typedef struct tsm_list_item {
    tsm_stretch code;    /* without the default */
    tsm_stretch initial; /* the default, after "=" */
    uint32_t name;       /* from 1: the position of the name that it declares */
} tsm_list_item;

typedef struct tsm_list_reader {
    const tsm_program *program;
    tsm_stretch rest;
    uint32_t searched;
} tsm_list_reader;

/* Takes the first item of what is left of a list. False if nothing is. */
bool tsm_next_list_item(tsm_list_reader *reader, tsm_list_item *item);

/* Goes through the declarations of a word, latest first:
 * for (uint32_t at = tsm_word_at(...)->last_naming; (found = tsm_next_declaration(program, &at));)
 */
const tsm_declaration *tsm_next_declaration(const tsm_program *program, uint32_t *naming);

#endif
