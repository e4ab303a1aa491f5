/* Turns the saved memory into a spec's buffers: their extents, types, roles and data files. */
#ifndef TSM_CAPTURE_BUFFERS_H
#define TSM_CAPTURE_BUFFERS_H

#include "tuner/capture/captured.h"

/* Writes PATH.bin for each, and PATH.expected.bin for each output, into an existing folder. */
tsm_status tsm_captured_write_buffers(tsm_captured *captured, const char *folder, tsm_error *error);

#endif
