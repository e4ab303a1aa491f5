/* Arrays saved by NumPy (.npy) or as raw bytes. */
#ifndef TSM_RUNNER_ARRAY_FILE_H
#define TSM_RUNNER_ARRAY_FILE_H

#include <stdint.h>

#include "tuner/base/text.h"
#include "tuner/operation/type.h"

/* Reads exactly `count` elements of `type`. They start at `contents->data + *offset`. */
tsm_status tsm_array_file_read(const char *path, tsm_type type, uint64_t count, tsm_text *contents,
                               size_t *offset, tsm_error *error);

#endif
