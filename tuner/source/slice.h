/* The part of a program that some kernels reach: by name, through macros, and in every branch. */
#ifndef TSM_SOURCE_SLICE_H
#define TSM_SOURCE_SLICE_H

#include "tuner/source/program.h"

typedef struct tsm_slice_request {
    tsm_strings kernels; /* C++ names or template instances */
    tsm_strings symbols;

    /* The parameters' values, since a word may name a function or a type. NULL gives what any
     * values may reach, without the system headers: all that a result depends on. */
    const tsm_settings *values;
} tsm_slice_request;

typedef struct tsm_slice {
    const tsm_program *program;
    bool *tokens, *declarations, *branches; /* which are kept */
    unsigned char *uses;                    /* by word: how the kept code has it, or 0 */
} tsm_slice;

/* The caller frees the slice whatever the status. An unsliced program is kept whole. */
tsm_status tsm_slice_make(const tsm_program *program, const tsm_slice_request *request,
                          tsm_slice *slice, tsm_error *error);
void tsm_slice_free(tsm_slice *slice);

/* Whether the value of this parameter can change the code. */
bool tsm_slice_reads(const tsm_slice *slice, const char *name);

#endif
