/* One compiled kernel, loaded and tied to the workload's buffers. */
#ifndef TSM_RUNNER_ENTRANT_H
#define TSM_RUNNER_ENTRANT_H

#include <stdalign.h>

#include "tuner/runner/workload.h"

typedef struct tsm_entrant {
    tsm_workload *workload;
    tsm_call call;
    tsm_module *module;
    tsm_function *function;
    double occupancy;
    tsm_array arrays[TSM_MAX_ARGUMENTS]; /* address 0: no array, or a symbol that it lacks */
    void *arguments[TSM_MAX_ARGUMENTS];
    alignas(TSM_TENSOR_MAP_ALIGNMENT) unsigned char maps[TSM_MAX_ARGUMENTS][TSM_TENSOR_MAP_BYTES];
} tsm_entrant;

/* Set `workload` and `call` first, and reserve the call's scratch. Whatever the status, unload it
 * afterwards. TSM_ERROR_REFUSED is this kernel's own failure. */
tsm_status tsm_entrant_load(tsm_entrant *entrant, const tsm_binary *binary, tsm_error *error);
void tsm_entrant_unload(tsm_entrant *entrant);

/* Queues what every launch needs first: inout buffers restored, and scratch filled. */
tsm_status tsm_entrant_reset(const tsm_entrant *entrant, tsm_error *error);
tsm_status tsm_entrant_launch(tsm_entrant *entrant, tsm_error *error);

#endif
