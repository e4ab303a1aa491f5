/* Runs a grid: one block at a time, in order, with each of its threads as a fiber. A warp runs as
 * far as it can before the next one starts, so that a missing barrier shows. */
#ifndef TSM_DRIVER_CPU_SCHEDULER_H
#define TSM_DRIVER_CPU_SCHEDULER_H

#include <stddef.h>

#include "tuner/base/status.h"
#include "tuner/driver/cpu/interface.cuh"
#include "tuner/operation/launch.h"

enum { TSM_CPU_MAX_THREADS = 1024 };

typedef struct tsm_cpu_scheduler tsm_cpu_scheduler;

typedef struct tsm_cpu_grid {
    struct tsm_cpu_state *state;
    const struct tsm_cpu_kernel *kernel;
    void **arguments;
    tsm_launch launch;
    char *static_shared, *dynamic_shared;
    size_t static_shared_bytes;
    uint64_t turn; /* with a block's number, it picks the order of warps: 0 is down, and 1 is up */
} tsm_cpu_grid;

/* NULL when memory runs out. */
tsm_cpu_scheduler *tsm_cpu_scheduler_create(void);
void tsm_cpu_scheduler_free(tsm_cpu_scheduler *scheduler);

/* A trap, a deadlock or a barrier that some threads miss is TSM_ERROR_FAULT. */
tsm_status tsm_cpu_scheduler_run(tsm_cpu_scheduler *scheduler, const tsm_cpu_grid *grid,
                                 tsm_error *error);

#endif
