/* One compiled call, loaded and tied to the workload's buffers. */
#ifndef TSM_RUNNER_LOADED_CALL_H
#define TSM_RUNNER_LOADED_CALL_H

#include "tuner/runner/workload.h"

typedef struct tsm_loaded_call {
    tsm_workload *workload;
    tsm_call call;
    tsm_module *module;
    tsm_function *functions[TSM_MAX_STEPS];
    double occupancy; /* of the first launch */
    bool was_timed;

    /* For each of the workload's buffers. */
    tsm_array arrays[TSM_MAX_ALL_ARGUMENTS];   /* address 0: a symbol that the binary lacks */
    tsm_address tables[TSM_MAX_ALL_ARGUMENTS]; /* its array of pointers, or 0 */

    const void *given[TSM_MAX_ALL_ARGUMENTS]; /* for each argument, as tsm_queue_call takes them */
} tsm_loaded_call;

/* Reserve the call's scratch first. Whatever the status, unload it afterwards. TSM_ERROR_REFUSED is
 * this binary's own failure. */
tsm_status tsm_loaded_call_load(tsm_loaded_call *loaded, tsm_workload *workload,
                                const tsm_compiled_call *compiled, tsm_error *error);
void tsm_loaded_call_unload(tsm_loaded_call *loaded); /* a zeroed one is allowed */

/* Queues what every call needs first: inout buffers restored, and scratch filled. */
tsm_status tsm_loaded_call_reset(const tsm_loaded_call *loaded, tsm_error *error);

/* Queues all its launches. */
tsm_status tsm_loaded_call_launch(tsm_loaded_call *loaded, tsm_error *error);

#endif
