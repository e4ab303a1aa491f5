/* The runner's hold on a device, with the kernels of service.cu behind typed calls. All of them
 * queue work and return, unless they say otherwise. */
#ifndef TSM_RUNNER_SERVICE_H
#define TSM_RUNNER_SERVICE_H

#include "tuner/compiler/compiler.h"

enum { TSM_SERVICE_KERNELS = 6, TSM_GUARD_BYTES = 16384 };

typedef struct tsm_service {
    const tsm_driver *driver;
    tsm_context *context;
    tsm_device device;
    tsm_module *module;
    tsm_function *kernels[TSM_SERVICE_KERNELS];
    double busy_seconds;
    bool in_batch;
} tsm_service;

/* Elements on the device. */
typedef struct tsm_array {
    tsm_address address;
    uint64_t count;
    tsm_type type;
} tsm_array;

/* What a check found. It lives on the device, and starts as zeros. */
typedef struct tsm_finding {
    uint64_t count;
    uint64_t first_inverted; /* the complement of the lowest index at fault */
    double worst;            /* the largest error that is a number */
} tsm_finding;

static inline size_t tsm_array_bytes(tsm_array array) {
    return array.count * tsm_type_facts_of(array.type)->size;
}

/* The coordinator's part: how to compile the kernels. */
void tsm_service_request(const tsm_driver *driver, const char *target,
                         tsm_compile_request *request);

tsm_status tsm_service_load(tsm_service *service, const tsm_binary *binary, tsm_error *error);

/* Random in [low, high), or constant where they are equal. */
tsm_status tsm_service_fill(tsm_service *service, tsm_array array, uint64_t seed, double low,
                            double high, tsm_error *error);
tsm_status tsm_service_invert(tsm_service *service, tsm_array array, tsm_address expected,
                              tsm_error *error);
tsm_status tsm_service_compare(tsm_service *service, tsm_array array, tsm_address expected,
                               double rtol, double atol, tsm_address finding, tsm_error *error);
tsm_status tsm_service_find_nan(tsm_service *service, tsm_array array, tsm_address finding,
                                tsm_error *error);

/* Lays the guard zones round an array where `finding` is 0, and otherwise checks them. `owner`
 * makes the pattern differ between arrays, so that a copy from one's zone to another's shows. */
tsm_status tsm_service_guard(tsm_service *service, tsm_array array, size_t owner,
                             tsm_address finding, tsm_error *error);

/* Spins on the device, and writes the core's clock rate, a double, to `rate`. */
tsm_status tsm_service_gate(tsm_service *service, tsm_address rate, double microseconds,
                            tsm_error *error);

/* Work queued between these two counts as the device's busy time. The second waits for it. */
tsm_status tsm_service_begin_batch(tsm_service *service, tsm_error *error);
tsm_status tsm_service_end_batch(tsm_service *service, tsm_error *error);

/* Events from this number up belong to the batch. */
enum { TSM_BATCH_EVENT = TSM_DRIVER_EVENTS - 2 };

#endif
