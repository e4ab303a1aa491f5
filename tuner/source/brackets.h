/* Matches the brackets of a program's code, whose branches may each open or close some. */
#ifndef TSM_SOURCE_BRACKETS_H
#define TSM_SOURCE_BRACKETS_H

#include "tuner/source/program.h"

/* Where several arms of an #if have the same bracket, one gets the partner. A program whose braces
 * do not match is left unsliced. False when memory runs out. */
bool tsm_match_brackets(tsm_program *program);

/* The position after this one, or after the brackets that open here. */
static inline uint32_t tsm_code_after(const tsm_program *program, uint32_t position) {
    if (position >= program->code.count) return position + 1;
    const uint32_t partner = program->code.items[position].partner;
    return (partner > position ? partner : position) + 1;
}

/* The position after the '>' that closes the '<' here. If there is none before `end` or the end of
 * the statement, it is 0, and `searched` is how far that is known to hold. */
uint32_t tsm_after_angles(const tsm_program *program, uint32_t position, uint32_t end,
                          uint32_t *searched);

#endif
