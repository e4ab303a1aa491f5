/* What the launch call needs of a vendor's driver. Unlike the tuner's back ends, it is a guest in
 * the application's process: it works in the caller's context and on the caller's streams. */
#ifndef TSM_RUNTIME_DRIVER_H
#define TSM_RUNTIME_DRIVER_H

#include <stdbool.h>

#include "tuner/base/status.h"
#include "tuner/operation/device.h"
#include "tuner/operation/launch.h"

/* Each vendor's own struct starts with this. */
typedef struct tsm_runtime_driver {
    const struct tsm_driver_calls *calls;
} tsm_runtime_driver;

typedef struct tsm_driver_calls {
    size_t size; /* of the vendor's struct */

    /* Fills the zeroed struct. TSM_ERROR_UNAVAILABLE without the library or any device. */
    tsm_status (*open)(tsm_runtime_driver *driver, tsm_error *error);

    /* A negative `*index` becomes that of the calling thread's device. */
    tsm_status (*describe)(const tsm_runtime_driver *driver, int *index, tsm_device *device,
                           tsm_error *error);

    /* The calling thread's context, as a number that no other context has had. False if it has
     * none; `enter` then gives it the stream's, or that of device `index`. */
    bool (*current)(const tsm_runtime_driver *driver, uint64_t *context);
    tsm_status (*enter)(const tsm_runtime_driver *driver, void *stream, int index,
                        tsm_error *error);

    tsm_status (*load)(const tsm_runtime_driver *driver, const void *code, const char *name,
                       void **module, void **function, tsm_error *error);
    void (*unload)(const tsm_runtime_driver *driver, void *module);
    tsm_status (*symbol)(const tsm_runtime_driver *driver, void *module, const char *name,
                         uint64_t *address, size_t *size, tsm_error *error);

    /* Optional: lets a function use this much dynamic shared memory. */
    tsm_status (*allow_shared)(const tsm_runtime_driver *driver, void *function, uint32_t bytes,
                               tsm_error *error);
    /* Optional: where it is missing, a tensor map stays zero. */
    tsm_status (*encode_tensor_map)(const tsm_runtime_driver *driver, const char *arch,
                                    const tsm_tensor_map *map, uint64_t buffer, void *encoded,
                                    tsm_error *error);

    /* These are queued on the stream. `upload` clears the memory if `bytes` is NULL. */
    tsm_status (*upload)(const tsm_runtime_driver *driver, uint64_t address, const void *bytes,
                         size_t size, void *stream, tsm_error *error);
    tsm_status (*launch)(const tsm_runtime_driver *driver, void *function, const uint32_t *grid,
                         const uint32_t *block, uint32_t shared_bytes, void *stream,
                         void **arguments, tsm_error *error);
} tsm_driver_calls;

extern const tsm_driver_calls tsm_driver_cuda, tsm_driver_hip;

/* NULL for the cpu device, whose code only the tuner can run. */
const tsm_driver_calls *tsm_vendor_driver(tsm_vendor vendor);

/* The most blocks along an axis, where a block has `block` threads along it. */
int64_t tsm_vendor_grid_limit(tsm_vendor vendor, size_t axis, int64_t block);

/* Sets what an architecture's name tells: `arch` without its suffixes, the vendor and the warp. */
void tsm_vendor_describe(const char *arch, tsm_device *device);

#endif
