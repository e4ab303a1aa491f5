/* Lets the program that started the tuner, such as the Python package, supply a problem's inputs
 * and its expected outputs. Whenever the buffers have been filled, the runner connects to the
 * caller's socket and sends a 64-bit length and this much JSON:
 *
 *   {"shape": {...}, "arguments": [{"index", "name", "type", "role", "count", "count_text"}, ...]}
 *
 * A scalar has the role "scalar", and a "value" in place of the count. The caller then sends
 * commands, each a tsm_caller_command followed by `size` bytes. All is in the host's byte order. */
#ifndef TSM_RUNNER_CALLER_H
#define TSM_RUNNER_CALLER_H

#include "tuner/runner/workload.h"

typedef enum tsm_caller_verb {
    TSM_CALLER_GET,    /* the runner answers with the input's bytes */
    TSM_CALLER_SET,    /* the input's bytes follow */
    TSM_CALLER_EXPECT, /* the output's bytes follow */
    TSM_CALLER_DONE,
    TSM_CALLER_REFUSE /* why this shape has no reference follows */
} tsm_caller_verb;

typedef struct tsm_caller_command {
    uint32_t verb, index;
    uint64_t size;
} tsm_caller_command;

/* Does nothing for a workload that has no caller. A refusal is TSM_ERROR_INPUT. */
tsm_status tsm_ask_caller(tsm_workload *workload, tsm_error *error);

#endif
