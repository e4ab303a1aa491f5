/* Marks the tokens that mean a function's or a template's own parameter, so that a kernel with a
 * parameter `rows` does not reach the host's variable of that name. */
#ifndef TSM_SOURCE_SHADOWS_H
#define TSM_SOURCE_SHADOWS_H

#include "tuner/source/program.h"

/* False when memory runs out. */
bool tsm_mark_shadows(tsm_program *program);

#endif
