/* The state of one sweep, shared by its threads. */
#ifndef TSM_SWEEP_STATE_H
#define TSM_SWEEP_STATE_H

#include <pthread.h>

#include "tuner/sweep/list.h"
#include "tuner/sweep/options.h"

typedef struct tsm_sweep tsm_sweep;

/* The devices of one model. */
typedef struct tsm_device_group {
    const tsm_sweep_device *first;
    tsm_work_list list;
    size_t size, working;
    bool is_done; /* nothing is left for it */
} tsm_device_group;

/* One device and its thread. */
typedef struct tsm_device_thread {
    tsm_sweep *sweep;
    tsm_device_group *group;
    size_t taker; /* its number in the group */
    const tsm_sweep_device *device;
    pthread_t id;
    atomic_int stop;
    tsm_db *db;
    tsm_evaluator *evaluator;
    tsm_evaluator_options opened_with;
} tsm_device_thread;

struct tsm_sweep {
    const tsm_sweep_options *options;
    double start;
    tsm_device_group groups[TSM_MAX_DEVICES];
    tsm_device_thread threads[TSM_MAX_DEVICES];
    size_t group_count;

    pthread_mutex_t lock; /* guards the groups, the callbacks and all that follows */
    pthread_cond_t changed;
    size_t running;
    tsm_sweep_totals totals;
    tsm_error failure; /* the first */
    bool stopping;
};

/* Call with the lock held. They return the present totals, and keep the first failure. */
const tsm_sweep_totals *tsm_sweep_count(tsm_sweep *sweep);
void tsm_sweep_fail(tsm_sweep *sweep, const tsm_error *error, bool stop_all);

#endif
