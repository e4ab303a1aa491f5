/* Reads a saved launch's bytes as scalars, pointers and structs. Their names and types come from
 * the source, or else from the linker name. What neither explains is kept as plain words. */
#ifndef TSM_CAPTURE_ARGUMENTS_H
#define TSM_CAPTURE_ARGUMENTS_H

#include "tuner/capture/captured.h"

/* Every pointer becomes a buffer that has only its region and offset. */
tsm_status tsm_captured_read_arguments(tsm_captured *captured, tsm_error *error);

/* NULL, with an error, past the limit of a spec's arguments. */
tsm_captured_argument *tsm_captured_add(tsm_captured *captured, tsm_captured_argument argument,
                                        tsm_error *error);

/* A scalar's value, if it is an integer. */
int64_t tsm_captured_integer(const tsm_captured *captured, const tsm_captured_argument *scalar);

#endif
