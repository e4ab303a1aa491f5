/* Writes the text that a compiler gets for some of a program's kernels in one configuration. */
#ifndef TSM_SOURCE_RENDER_H
#define TSM_SOURCE_RENDER_H

#include "tuner/source/slice.h"

/* Appends to `defines` a #define line for each of the request's values that the slice reads, so
 * that configurations which differ only in others compile alike. Appends to `text` the slice, with
 * the user's headers in place and #line directives that keep every line's file and number. */
tsm_status tsm_render(const tsm_program *program, const tsm_slice_request *request,
                      tsm_text *defines, tsm_text *text, tsm_error *error);

#endif
