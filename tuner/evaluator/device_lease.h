/* The coordinator's hold on one device: which one it is, its runner process, and its lock. */
#ifndef TSM_EVALUATOR_DEVICE_LEASE_H
#define TSM_EVALUATOR_DEVICE_LEASE_H

#include "tuner/evaluator/compile_queue.h"

typedef struct tsm_device_lease {
    tsm_worker_pool runner;
    tsm_device device;
    bool locked;
    int lock;
} tsm_device_lease;

/* Opens the device that the options name, or the best one present, and a compile queue for it. With
 * no device named, there is no runner, and the device is the target's typical one. Whatever the
 * status, close both afterwards. */
tsm_status tsm_device_lease_open(tsm_device_lease *lease, tsm_compile_queue *compiles,
                                 const tsm_evaluator_options *options, tsm_error *error);
void tsm_device_lease_close(tsm_device_lease *lease);

#endif
