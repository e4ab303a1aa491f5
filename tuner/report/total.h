/* How much of the baseline's speed each device recovers over a whole workload. A kernel with the
 * share w of the baseline's time, of whose speed a device recovers r, takes w / r there. */
#ifndef TSM_REPORT_TOTAL_H
#define TSM_REPORT_TOTAL_H

#include "tuner/report/comparison.h"
#include "tuner/report/weights.h"

/* Both are shares of the workload's time on the baseline. */
typedef struct tsm_weighted_time {
    double covered; /* by kernels that were measured on both devices */
    double taken;   /* by those kernels on this one */
} tsm_weighted_time;

typedef struct tsm_recovery {
    tsm_weighted_time ported, tuned;
} tsm_recovery;

typedef struct tsm_total {
    const tsm_catalog *catalog;
    tsm_weights weights;
    tsm_recovery *devices; /* the sums, in the catalog's order */
    tsm_recovery *kernels; /* weight * device_count + device */
    bool comparable;       /* every kernel's times are */
} tsm_total;

/* Free the total whatever the status. */
tsm_status tsm_total_build(const tsm_catalog *catalog, const char *weights_path, tsm_total *total,
                           tsm_error *error);
void tsm_total_free(tsm_total *total);

/* NaN where nothing is covered. */
static inline double tsm_recovered(tsm_weighted_time time) {
    return time.covered / time.taken;
}

#endif
