/* One table of operations that hides a vendor's driver. Only worker processes call
 * them: vendor libraries crash, hang and do not survive a fork. */
#ifndef TSM_DRIVER_DRIVER_H
#define TSM_DRIVER_DRIVER_H

#include "tuner/base/hash.h"
#include "tuner/base/text.h"
#include "tuner/model/spec.h"
#include "tuner/model/trial.h"

/* Opaque to all but the back end that made them. */
typedef void tsm_context, tsm_module, tsm_function;
typedef uint64_t tsm_address;

enum { TSM_DRIVER_EVENTS = 128 };

typedef struct tsm_driver {
    const char *name; /* as in --device NAME:INDEX */
    tsm_vendor vendor;
    const char *target_prefix; /* of the architectures that it compiles for */
    bool is_host;              /* no GPU: times are CPU times, and launches run one block at once */

    /* Kernel source that defines `__device__ unsigned long long tsm_wall_nanoseconds()`, a clock
     * whose rate does not follow the core's. */
    const char *wall_clock_source;

    /* Loads the driver and describes a device, without taking it. TSM_ERROR_UNAVAILABLE says what
     * is missing. `count` is how many there are, and is set even if `index` is not among them. */
    tsm_status (*open)(int index, tsm_context **context, tsm_device *device, int *count,
                       tsm_error *error);
    /* Takes the device: a context, one stream, and the events. Everything below needs it. */
    tsm_status (*activate)(tsm_context *context, tsm_error *error);
    void (*close)(tsm_context *context);

    /* Memory is aligned to 256 bytes. Upload and download wait for the stream and for themselves;
     * copy and fill are queued on it. Any call may report an earlier kernel's TSM_ERROR_FAULT. */
    tsm_status (*allocate)(tsm_context *context, size_t size, tsm_address *address,
                           tsm_error *error);
    void (*release)(tsm_context *context, tsm_address address);
    tsm_status (*upload)(tsm_context *context, tsm_address to, const void *from, size_t size,
                         tsm_error *error);
    tsm_status (*download)(tsm_context *context, void *to, tsm_address from, size_t size,
                           tsm_error *error);
    tsm_status (*copy)(tsm_context *context, tsm_address to, tsm_address from, size_t size,
                       tsm_error *error);
    tsm_status (*fill)(tsm_context *context, tsm_address to, unsigned char byte, size_t size,
                       tsm_error *error);

    tsm_status (*load)(tsm_context *context, const void *code, size_t size, tsm_module **module,
                       tsm_error *error);
    void (*unload)(tsm_context *context, tsm_module *module);
    tsm_status (*function)(tsm_context *context, tsm_module *module, const char *name,
                           tsm_function **function, tsm_error *error);
    tsm_status (*symbol)(tsm_context *context, tsm_module *module, const char *name,
                         tsm_address *address, size_t *size, tsm_error *error);

    /* Optional: the bytes of each of the kernel's arguments; at most TSM_MAX_ARGUMENTS are set, and
     * `count` is the true number. False if they cannot be told. */
    bool (*argument_sizes)(tsm_context *context, tsm_function *function, size_t *sizes,
                           size_t *count);

    /* Readies a function for this launch (large shared memory needs an opt-in) and gives the
     * driver's occupancy, or a negative number. */
    tsm_status (*prepare)(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                          double *occupancy, tsm_error *error);
    /* Queues a launch. arguments[i] points at the i-th argument's value. */
    tsm_status (*launch)(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                         void **arguments, tsm_error *error);

    /* Events are numbered from 0 to TSM_DRIVER_EVENTS - 1. */
    tsm_status (*record)(tsm_context *context, int event, tsm_error *error);
    tsm_status (*elapsed)(tsm_context *context, int from, int to, double *microseconds,
                          tsm_error *error);
    tsm_status (*synchronize)(tsm_context *context, tsm_error *error);

    /* Optional: fills TSM_TENSOR_MAP_BYTES. Where the device has no copy engine, or the buffer's
     * layout does not suit it, the map stays zero, and the kernel must not use it. */
    tsm_status (*encode_tensor_map)(tsm_context *context, const tsm_tensor_map *map,
                                    tsm_address buffer, void *encoded, tsm_error *error);

    /* Optional: whether other processes are using the device. Valid before `activate`. */
    bool (*is_busy)(tsm_context *context);
} tsm_driver;

/* Every folder tuner/driver/NAME defines tsm_driver_NAME. NULL past the last. */
const tsm_driver *tsm_driver_at(size_t index);
const tsm_driver *tsm_driver_named(const char *name);
const tsm_driver *tsm_driver_for_target(const char *target);

#endif
