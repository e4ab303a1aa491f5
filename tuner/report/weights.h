/* Each kernel's share of a workload's time: the kernels.csv that `capture` writes, or any CSV with
 * the columns `kernel` and `share`, and perhaps `shape`. */
#ifndef TSM_REPORT_WEIGHTS_H
#define TSM_REPORT_WEIGHTS_H

#include "tuner/base/arena.h"
#include "tuner/base/status.h"

#define TSM_WEIGHTS_FILE "kernels.csv"

typedef struct tsm_weight {
    const char *kernel;
    const char *shape; /* canonical; empty for any */
    double share;      /* they add up to 1 */
} tsm_weight;

typedef struct tsm_weights {
    tsm_arena arena;
    tsm_weight *items;
    size_t count, capacity;
} tsm_weights;

/* `path` is the file, or a capture's folder. Free the weights whatever the status. */
tsm_status tsm_weights_read(const char *path, tsm_weights *weights, tsm_error *error);
void tsm_weights_free(tsm_weights *weights);

#endif
