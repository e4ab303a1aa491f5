/* What a call's kernels are given, without a device. Buffers have addresses but no memory: an
 * element is made up from its fill when it is read. */
#ifndef TSM_EXPLAIN_INPUTS_H
#define TSM_EXPLAIN_INPUTS_H

#include "tuner/explain/code/memory.h"
#include "tuner/model/problem.h"

/* A step at its first launch. */
typedef struct tsm_step_inputs {
    const char *kernel;
    tsm_launch launch;
    uint32_t launch_count; /* 0 for a step that does not run */
    tsm_argument_bytes arguments[TSM_MAX_ARGUMENTS];
    size_t argument_count;
} tsm_step_inputs;

/* A zeroed one is empty. */
typedef struct tsm_inputs {
    tsm_arena arena;
    tsm_call call;
    tsm_step_inputs *steps;
    size_t step_count;
    struct tsm_made_up_buffer *buffers; /* by argument */
    size_t buffer_count;
} tsm_inputs;

/* It borrows the problem. Errors are those of tsm_problem_bind. Free it whatever the status. */
tsm_status tsm_inputs_make(const tsm_problem *problem, const tsm_config *config, tsm_inputs *inputs,
                           tsm_error *error);
void tsm_inputs_free(tsm_inputs *inputs);

tsm_global_reader tsm_inputs_read;

#endif
