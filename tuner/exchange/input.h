/* A file's text as a stream of plain UTF-8 that can be read twice, be it gzipped or a pipe. */
#ifndef TSM_EXCHANGE_INPUT_H
#define TSM_EXCHANGE_INPUT_H

#include <stddef.h>

#include "tuner/base/status.h"

typedef struct tsm_input tsm_input;

/* "-" is standard input. `path` is borrowed. */
tsm_status tsm_input_open(const char *path, tsm_input **input, tsm_error *error);
void tsm_input_close(tsm_input *input);

/* The name to use in messages. */
const char *tsm_input_name(const tsm_input *input);

/* The bytes end in a NUL, and are valid until the next call. `size` is 0 at the end. */
tsm_status tsm_input_next(tsm_input *input, const char **bytes, size_t *size, tsm_error *error);
tsm_status tsm_input_rewind(tsm_input *input, tsm_error *error);

#endif
