/* The runner's hold on a device, with the kernels of support.cu behind typed calls. All of them
 * queue work and return, unless they say otherwise. */
#ifndef TSM_RUNNER_SUPPORT_H
#define TSM_RUNNER_SUPPORT_H

#include "tuner/compiler/compiler.h"
#include "tuner/runner/comparison.cuh"

enum { TSM_SUPPORT_KERNELS = 11, TSM_GUARD_BYTES = 16384 };

typedef struct tsm_tolerance tsm_tolerance;
typedef struct tsm_finding tsm_finding;

typedef struct tsm_support {
    const tsm_driver *driver;
    tsm_context *context;
    tsm_device device;
    tsm_module *module;
    tsm_function *kernels[TSM_SUPPORT_KERNELS];
    double busy_seconds;
    bool in_batch;
} tsm_support;

/* Elements on the device. */
typedef struct tsm_array {
    tsm_address address;
    uint64_t count;
    tsm_type type;
} tsm_array;

static inline size_t tsm_array_bytes(tsm_array array) {
    return array.count * tsm_type_size(array.type);
}

/* As many elements of the same type, elsewhere. */
static inline tsm_array tsm_array_at(tsm_array array, tsm_address address) {
    array.address = address;
    return array;
}

/* The coordinator's part: how to compile the kernels. False when memory runs out. */
bool tsm_support_request(const tsm_driver *driver, const char *target, tsm_arena *arena,
                         tsm_compile_request *request);

tsm_status tsm_support_load(tsm_support *support, const tsm_binary *binary, tsm_error *error);

/* The driver's own, for short. */
tsm_status tsm_support_copy(tsm_support *support, tsm_array to, tsm_address from, tsm_error *error);
tsm_status tsm_support_set(tsm_support *support, tsm_array array, unsigned char byte,
                           tsm_error *error);

/* Random in [low, high), or constant where they are equal. */
tsm_status tsm_support_fill(tsm_support *support, tsm_array array, uint64_t seed, double low,
                            double high, tsm_error *error);

/* support.cu describes these. A `finding` is the address of a tsm_finding. */
tsm_status tsm_support_poison(tsm_support *support, tsm_array array, tsm_address expected,
                              tsm_error *error);
tsm_status tsm_support_shrink(tsm_support *support, tsm_array array, uint64_t seed, double factor,
                              double low, double high, tsm_error *error);
tsm_status tsm_support_sample(tsm_support *support, tsm_array samples, tsm_array array,
                              tsm_address before, tsm_error *error);
tsm_status tsm_support_widen(tsm_support *support, tsm_address allowances, tsm_array moved,
                             tsm_address expected, double gain, tsm_error *error);
tsm_status tsm_support_compare(tsm_support *support, tsm_array array, tsm_address expected,
                               tsm_tolerance tolerance, bool stops_early, tsm_address finding,
                               tsm_error *error);
tsm_status tsm_support_compare_scaled(tsm_support *support, double factor, tsm_array expected,
                                      tsm_tolerance tolerance, tsm_address finding,
                                      tsm_error *error);
tsm_status tsm_support_find_nan(tsm_support *support, tsm_array array, bool only_poison,
                                tsm_address finding, tsm_error *error);

/* Lays the pattern in the guard zones round an array where `finding` is 0, and else checks them. */
tsm_status tsm_support_guard(tsm_support *support, tsm_array array, uint64_t pattern,
                             tsm_address finding, tsm_error *error);

/* Spins on the device, and writes the core's clock rate, a double, to `rate`. */
tsm_status tsm_support_gate(tsm_support *support, tsm_address rate, double microseconds,
                            tsm_error *error);

/* Launches one thread that does nothing. */
tsm_status tsm_support_empty(tsm_support *support, tsm_error *error);

/* Work queued between these two counts as the device's busy time. The second waits for it. */
tsm_status tsm_support_begin_batch(tsm_support *support, tsm_error *error);
tsm_status tsm_support_end_batch(tsm_support *support, tsm_error *error);

/* Events from this number up belong to the batch. */
enum { TSM_BATCH_EVENT = TSM_DRIVER_EVENTS - 2 };

#endif
