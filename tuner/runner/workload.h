/* A problem on the device: its operations, the live buffers with their guard zones, copies of what
 * they start as, and what they must end as. */
#ifndef TSM_RUNNER_WORKLOAD_H
#define TSM_RUNNER_WORKLOAD_H

#include "tuner/model/problem.h"
#include "tuner/operation/recipe.h"
#include "tuner/runner/tolerance.h"
#include "tuner/worker/message.h"

/* A buffer or a symbol. */
typedef struct tsm_buffer {
    const tsm_argument *argument;
    size_t index; /* among the arguments */
    double fill_low, fill_high;
    const char *fill_path, *expected_path; /* "" where there is none */

    /* Past the first guard zone. A symbol lives in its module instead, and has no address here.
     * The count of scratch is the largest that any call has needed. */
    tsm_array live;
    tsm_address initial, expected;
    tsm_output_check check;
} tsm_buffer;

/* One of the spec's operations, compiled for one configuration. */
typedef struct tsm_compiled_call {
    tsm_call call;
    tsm_binary binary; /* not compiled where the spec has no such operation */
} tsm_compiled_call;

typedef struct tsm_workload_options {
    tsm_verify_kind verify;
    tsm_stated_tolerance tolerance;
    int64_t flush_bytes; /* 0 times with a warm cache */
    double timeout;      /* seconds for one launch */
    double flops;        /* of a call, or NaN */
} tsm_workload_options;

typedef struct tsm_workload {
    tsm_support *support;
    tsm_text description; /* the request that the strings point into */
    tsm_arena arena;
    const char *spec_path;
    const char *caller_socket, *shape_json; /* for caller.h; the first may be "" */
    tsm_workload_options options;
    tsm_recipe recipes[TSM_PARTS];
    tsm_compiled_call setup, reference; /* the second may be the tuned operation's default */
    tsm_buffer *buffers;
    size_t buffer_count;
    tsm_address notes; /* room for two findings a buffer, or for a sample */

    double reference_seconds;
    bool has_allowances;
    char weakness[TSM_WEAKNESS_SIZE]; /* what wrong answer would pass, or "" */
} tsm_workload;

/* The coordinator's part. The reference's call gives the buffers' sizes, even where it has no
 * binary. */
tsm_status tsm_put_workload(tsm_text *body, const tsm_problem *problem,
                            const tsm_workload_options *options, const tsm_compiled_call *setup,
                            const tsm_compiled_call *reference, tsm_error *error);
void tsm_put_call(tsm_text *body, const tsm_call *call, const tsm_binary *binary);

/* `reader` must be reading `workload->description`. */
tsm_status tsm_get_workload(tsm_reader *reader, tsm_workload *workload, tsm_error *error);
void tsm_get_call(tsm_reader *reader, const tsm_workload *workload, tsm_part part,
                  tsm_compiled_call *compiled);

tsm_status tsm_workload_allocate(tsm_workload *workload, tsm_error *error);

/* Memory for a purpose of this buffer's. An error names the buffer. */
tsm_status tsm_buffer_allocate(const tsm_workload *workload, const tsm_buffer *buffer, size_t bytes,
                               tsm_address *address, tsm_error *error);

/* Frees all that the workload holds, and leaves it ready for another. */
void tsm_workload_clear(tsm_workload *workload);

/* Sets the inputs, their copies, and the outputs that files give. */
tsm_status tsm_workload_fill(tsm_workload *workload, tsm_error *error);

/* Copies the inputs from what they start as. */
tsm_status tsm_workload_restore(tsm_workload *workload, tsm_error *error);

/* Fills an array as the buffer's spec says. */
tsm_status tsm_buffer_fill(tsm_workload *workload, const tsm_buffer *buffer, tsm_array array,
                           tsm_error *error);

/* Grows the scratch buffers to what a call needs. Their addresses may change. */
tsm_status tsm_workload_reserve(tsm_workload *workload, const tsm_call *call, tsm_error *error);

/* Zeroes the first finding in `notes`; and waits for it, and reads it. */
tsm_status tsm_workload_start_finding(tsm_workload *workload, tsm_error *error);
tsm_status tsm_workload_read_finding(tsm_workload *workload, tsm_finding *finding,
                                     tsm_error *error);

#endif
