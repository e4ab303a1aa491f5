/* What to ask a compiler for. Only this file knows how a spec and a call make a request. */
#ifndef TSM_EVALUATOR_COMPILE_REQUEST_H
#define TSM_EVALUATOR_COMPILE_REQUEST_H

#include "tuner/compiler/compiler.h"
#include "tuner/model/problem.h"

/* A request, with the storage behind it. It borrows from the problem's spec. */
typedef struct tsm_compile_input {
    tsm_compile_request request;
    const tsm_spec *spec; /* NULL for our own kernels */
    tsm_hash source_hash; /* covers the headers too */
    tsm_arena arena;
} tsm_compile_input;

/* `call` is the configuration's own, whatever the part. Whatever the status, free the input's
 * arena afterwards. */
tsm_status tsm_compile_input_of(const tsm_problem *problem, tsm_part part, const tsm_config *config,
                                const tsm_call *call, tsm_compile_input *input, tsm_error *error);

/* The kernels with which the runner fills and compares buffers. `target` is borrowed. */
tsm_status tsm_support_input(const tsm_driver *driver, const char *target, tsm_compile_input *input,
                             tsm_error *error);

/* Gives an empty name to each symbol that a part was compiled without, since its source lacks it.
 */
void tsm_name_missing_symbols(const tsm_spec *spec, tsm_part part, const tsm_call *call,
                              tsm_binary *binary);

#endif
