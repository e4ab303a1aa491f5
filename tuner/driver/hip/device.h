/* Finds, describes and takes an AMD GPU. The operations are described in driver.h. */
#ifndef TSM_DRIVER_HIP_DEVICE_H
#define TSM_DRIVER_HIP_DEVICE_H

#include "tuner/driver/driver.h"
#include "tuner/driver/hip/api.h"

typedef struct tsm_hip_context {
    tsm_context shared;
    tsm_hip_runtime api;
    int threads_per_unit; /* the most that a compute unit holds */
    tsm_device device;
    void *events[TSM_DRIVER_EVENTS];
} tsm_hip_context;

tsm_status tsm_hip_open(int index, tsm_context **context, tsm_device *device, int *count,
                        tsm_error *error);
tsm_status tsm_hip_join(int index, tsm_context **context, tsm_device *device, int *count,
                        tsm_error *error);
tsm_status tsm_hip_activate(tsm_context *context, tsm_error *error);
void tsm_hip_close(tsm_context *context);
bool tsm_hip_is_busy(tsm_context *context);

/* Turns a hipError_t from the step that `doing` names into a status, which says whose fault it is.
 * Only a step that hands the runtime a kernel can be refused. */
tsm_status tsm_hip_check(const tsm_hip_context *context, int result, const char *doing,
                         tsm_error *error);
tsm_status tsm_hip_check_kernel(const tsm_hip_context *context, int result, const char *doing,
                                tsm_error *error);

#endif
