/* One table of operations that hides a vendor's driver, for the tuner and for libtilesmith. In the
 * tuner only worker processes call them: vendor libraries crash, hang and do not survive a fork. */
#ifndef TSM_DRIVER_DRIVER_H
#define TSM_DRIVER_DRIVER_H

#include "tuner/base/hash.h"
#include "tuner/base/text.h"
#include "tuner/model/spec.h"
#include "tuner/model/trial.h"

/* Opaque to all but the driver that made them. On a GPU a function is the vendor's own handle. */
typedef void tsm_module, tsm_function, tsm_memory_pool;

/* An open device, and the stream that work is queued on. A copy with another stream is valid for as
 * long as the original, and that is how the library works on an application's streams. */
typedef struct tsm_context {
    void *state; /* the driver's own */
    void *stream;
    int index;
} tsm_context;

enum { TSM_DRIVER_EVENTS = 128, TSM_CAPTURE_RELAXED = 2 };

typedef struct tsm_driver {
    const char *name; /* as in --device NAME:INDEX */
    tsm_vendor vendor;
    const char *target_prefix; /* of the architectures that it compiles for */
    bool is_host;              /* no GPU: times are CPU times, and launches run one block at once */
    bool unloads_anywhere;     /* a module outlives its context, and any thread may unload it */

    /* Kernel source that defines `__device__ unsigned long long tsm_wall_nanoseconds()`, a clock
     * whose rate does not follow the core's. */
    const char *wall_clock_source;

    /* Loads the driver and describes a device, without taking it. TSM_ERROR_UNAVAILABLE says what
     * is missing. `count` is how many there are, and is set even if `index` is not among them. */
    tsm_status (*open)(int index, tsm_context **context, tsm_device *device, int *count,
                       tsm_error *error);
    /* Takes the device: a context, one stream, and the events. The operations on memory, modules
     * and launches need this, or an application's own context. */
    tsm_status (*activate)(tsm_context *context, tsm_error *error);
    void (*close)(tsm_context *context);

    /* Memory is aligned to 256 bytes. A download waits for the stream and for itself; the others
     * are queued on it. Any call may report an earlier kernel's TSM_ERROR_FAULT. */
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

    /* Readies a function for this launch as well as for earlier ones: large shared memory and large
     * clusters need an opt-in. Unless `occupancy` is NULL, it also holds the launch against the
     * function's limits, and gives the driver's occupancy or a negative number. */
    tsm_status (*prepare)(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                          double *occupancy, tsm_error *error);
    /* Queues a launch. arguments[i] points at the i-th argument's value. */
    tsm_status (*launch)(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                         void **arguments, tsm_error *error);
    /* Optional: whether the device may wait for the host inside the function's first launch. */
    bool (*first_launch_waits)(tsm_context *context, tsm_function *function);

    /* Events are numbered from 0 to TSM_DRIVER_EVENTS - 1. `elapsed` waits for `to`, and not for
     * what is queued behind it. */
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

    /* ---- For a guest in an application's process. The cpu driver has none of these. ---- */

    /* As `open`, but through the application's own copy of the vendor's library. A negative index
     * is the calling thread's device. */
    tsm_status (*join)(int index, tsm_context **context, tsm_device *device, int *count,
                       tsm_error *error);

    /* The calling thread's vendor context, as a number that no other has had. False if it has none;
     * `enter` then gives it the stream's, or else the device's. */
    bool (*identify)(tsm_context *context, uint64_t *identity);
    tsm_status (*enter)(tsm_context *context, tsm_error *error);

    /* Swaps the thread's mode of graph capture. TSM_CAPTURE_RELAXED allows loading during one. */
    void (*swap_capture_mode)(tsm_context *context, int *mode);

    /* Memory that is taken and returned in the stream's order, in a graph capture too. A pool is on
     * the calling thread's device, and keeps what is returned to it. */
    tsm_status (*pool_create)(tsm_context *context, tsm_memory_pool **pool, tsm_error *error);
    void (*pool_destroy)(tsm_context *context, tsm_memory_pool *pool);
    tsm_status (*pool_take)(tsm_context *context, tsm_memory_pool *pool, size_t size,
                            tsm_address *address, tsm_error *error);
    tsm_status (*pool_return)(tsm_context *context, tsm_address address, tsm_error *error);
} tsm_driver;

/* CUmemPoolProps and hipMemPoolProps, which agree. */
typedef struct tsm_pool_properties {
    int allocation_type, handle_types, location_type, device;
    unsigned char unused[72];
} tsm_pool_properties;

enum { TSM_POOL_PINNED = 1, TSM_POOL_ON_DEVICE = 1, TSM_POOL_RELEASE_THRESHOLD = 4 };

/* Every folder tuner/driver/NAME defines tsm_driver_NAME. NULL past the last. */
const tsm_driver *tsm_driver_at(size_t index);
size_t tsm_driver_index(const tsm_driver *driver);
const tsm_driver *tsm_driver_named(const char *name);
const tsm_driver *tsm_driver_for_target(const char *target);

#endif
