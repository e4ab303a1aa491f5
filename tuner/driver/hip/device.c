#include "tuner/driver/hip/device.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"

static tsm_status blame(int result, bool has_kernel) {
    switch (result) {
    case TSM_HIP_OUT_OF_MEMORY: return TSM_ERROR_MEMORY;
    case TSM_HIP_PRIOR_LAUNCH_FAILURE:
    case TSM_HIP_ILLEGAL_ADDRESS:
    case TSM_HIP_LAUNCH_TIMEOUT:
    case TSM_HIP_ASSERT:
    case TSM_HIP_LAUNCH_FAILURE: return TSM_ERROR_FAULT;
    case TSM_HIP_INVALID_VALUE:
    case TSM_HIP_INVALID_CONFIGURATION:
    case TSM_HIP_INVALID_DEVICE_FUNCTION:
    case TSM_HIP_INVALID_IMAGE:
    case TSM_HIP_INVALID_KERNEL_FILE:
    case TSM_HIP_NOT_FOUND:
    case TSM_HIP_COOPERATIVE_LAUNCH_TOO_LARGE:
    case TSM_HIP_LAUNCH_OUT_OF_RESOURCES: return has_kernel ? TSM_ERROR_REFUSED : TSM_ERROR_DEVICE;
    default: return TSM_ERROR_DEVICE;
    }
}

static tsm_status fail(const tsm_hip_context *context, tsm_status status, int result,
                       const char *doing, tsm_error *error) {
    return tsm_fail(error, status, "HIP could not %s: %s (%s)", doing,
                    context->api.hipGetErrorString(result), context->api.hipGetErrorName(result));
}

tsm_status tsm_hip_check(const tsm_hip_context *context, int result, const char *doing,
                         tsm_error *error) {
    return result == 0 ? TSM_OK : fail(context, blame(result, false), result, doing, error);
}

tsm_status tsm_hip_check_kernel(const tsm_hip_context *context, int result, const char *doing,
                                tsm_error *error) {
    return result == 0 ? TSM_OK : fail(context, blame(result, true), result, doing, error);
}

/* 0 if a file that matches can be opened, and otherwise an errno. */
static int access_any(const char *folder, const char *pattern) {
    char path[PATH_MAX];
    glob_t matches;
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    if (glob(path, 0, NULL, &matches) != 0) return ENOENT;
    int cause = ENOENT;
    for (size_t i = 0; i < matches.gl_pathc && cause; i++)
        cause = faccessat(AT_FDCWD, matches.gl_pathv[i], R_OK | W_OK, AT_EACCESS) == 0 ? 0 : errno;
    globfree(&matches);
    return cause;
}

void tsm_hip_explain_absence(const char *folder, tsm_text *why) {
    static const char *const files[] = {"kfd", "dri/renderD*"};
    static const char *const filters[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                          "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < TSM_COUNT(files); i++) {
        const int cause = access_any(folder, files[i]);
        if (cause == ENOENT)
            tsm_text_format(why,
                            "%s/%s does not exist, so the amdgpu driver is not loaded, or this "
                            "container was started without --device /dev/kfd --device /dev/dri",
                            folder, files[i]);
        else if (cause)
            tsm_text_format(why,
                            "%s/%s cannot be opened (%s); join the group that owns it, usually "
                            "render, and log in again",
                            folder, files[i], strerror(cause));
        if (cause) return;
    }
    tsm_text_add(why, "the driver is loaded, but offers no GPU that this HIP supports");
    for (size_t i = 0; i < TSM_COUNT(filters); i++) {
        const char *value = getenv(filters[i]);
        if (value) tsm_text_format(why, "; %s='%s' may hide it", filters[i], value);
    }
}

static tsm_status count_devices(const tsm_hip_context *self, int *count, tsm_error *error) {
    int result = self->api.hipInit(0);
    if (result == 0) result = self->api.hipGetDeviceCount(count);
    if (result == 0 && *count > 0) return TSM_OK;
    *count = 0;
    /* Releases differ in which of the two they return without a GPU. */
    if (result != 0 && result != TSM_HIP_NO_DEVICE && result != TSM_HIP_INVALID_DEVICE)
        return fail(self, TSM_ERROR_UNAVAILABLE, result, "start", error);
    tsm_text why = {0};
    tsm_hip_explain_absence("/dev", &why);
    tsm_error_set(error, TSM_ERROR_UNAVAILABLE, "HIP is installed, but finds no AMD GPU: %s",
                  tsm_text_string(&why));
    tsm_text_free(&why);
    return TSM_ERROR_UNAVAILABLE;
}

static void read_properties(const tsm_hip_properties *facts, tsm_device *device) {
    *device = (tsm_device){.vendor = TSM_VENDOR_AMD,
                           .warp_size = facts->warp_size,
                           .max_threads = facts->max_threads,
                           .max_shared_bytes = (int64_t)facts->shared_bytes_per_block,
                           .compute_units = facts->compute_units,
                           .cache_bytes = facts->l2_bytes,
                           .memory_bytes = (int64_t)facts->memory_bytes};
    tsm_copy_string(device->target, sizeof device->target, facts->target);
    tsm_copy_string(device->arch, sizeof device->arch, facts->target);
    device->arch[strcspn(device->arch, ":")] = '\0';
    /* The name comes from a table in libdrm, which new GPUs and small containers lack. */
    if (*facts->name)
        tsm_copy_string(device->name, sizeof device->name, facts->name);
    else
        snprintf(device->name, sizeof device->name, "AMD %s", device->arch);
}

static tsm_status describe(tsm_hip_context *self, tsm_error *error) {
    tsm_hip_properties facts = {0};
    int version = 0;
    TSM_TRY(tsm_hip_check(self, self->api.hipGetDevicePropertiesR0600(&facts, self->shared.index),
                          "describe the device", error));
    TSM_TRY(
        tsm_hip_check(self, self->api.hipRuntimeGetVersion(&version), "tell its version", error));
    tsm_device *device = &self->device;
    read_properties(&facts, device);
    self->threads_per_unit = facts.threads_per_unit;
    snprintf(device->driver, sizeof device->driver, "HIP %d.%d.%d", version / 10000000,
             version / 100000 % 100, version % 100000);
    if (self->api.hipDeviceGetPCIBusId(device->bus_id, sizeof device->bus_id, self->shared.index) !=
        0)
        device->bus_id[0] = '\0';
    return TSM_OK;
}

static tsm_status open_device(int index, bool is_guest, tsm_context **context, tsm_device *device,
                              int *count, tsm_error *error) {
    tsm_hip_context found = {0};
    *count = 0;
    TSM_TRY(tsm_hip_runtime_load(&found.api, is_guest, error));
    TSM_TRY(count_devices(&found, count, error));
    if (index < 0 && found.api.hipGetDevice(&index)) index = 0;
    found.shared.index = index;
    if (index >= *count)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "there is no hip:%d: HIP finds %d GPU%s",
                        index, *count, *count == 1 ? "" : "s");
    TSM_TRY(describe(&found, error));
    tsm_hip_context *self = malloc(sizeof *self);
    if (!self) return tsm_fail_memory(error);
    *self = found;
    *device = self->device;
    self->shared.state = self;
    *context = &self->shared;
    return TSM_OK;
}

tsm_status tsm_hip_open(int index, tsm_context **context, tsm_device *device, int *count,
                        tsm_error *error) {
    return open_device(index, false, context, device, count, error);
}

tsm_status tsm_hip_join(int index, tsm_context **context, tsm_device *device, int *count,
                        tsm_error *error) {
    return open_device(index, true, context, device, count, error);
}

tsm_status tsm_hip_activate(tsm_context *context, tsm_error *error) {
    tsm_hip_context *self = context->state;
    if (context->stream) return TSM_OK;
    int result = self->api.hipSetDevice(self->shared.index);
    if (result == 0)
        result = self->api.hipStreamCreateWithFlags(&context->stream, TSM_HIP_STREAM_NON_BLOCKING);
    /* A plain event writes the caches back and invalidates them, inside the time that it marks. */
    for (size_t i = 0; i < TSM_DRIVER_EVENTS && result == 0; i++)
        result = self->api.hipEventCreateWithFlags(&self->events[i], TSM_HIP_EVENT_NO_SYSTEM_FENCE);
    return tsm_hip_check(self, result, "take the device", error);
}

void tsm_hip_close(tsm_context *context) {
    if (!context) return;
    tsm_hip_context *self = context->state;
    for (size_t i = 0; i < TSM_DRIVER_EVENTS; i++)
        if (self->events[i]) self->api.hipEventDestroy(self->events[i]);
    if (context->stream) self->api.hipStreamDestroy(context->stream);
    free(self);
}

bool tsm_hip_is_busy(tsm_context *context) {
    enum { BUSY_PERCENT = 10 };
    const tsm_hip_context *self = context->state;
    if (context->stream || !*self->device.bus_id) return false; /* the load may be our own */
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/gpu_busy_percent", self->device.bus_id);
    tsm_text load = {0};
    const bool busy = tsm_file_read(path, 1 << 16, &load, NULL) == TSM_OK &&
                      strtol(tsm_text_string(&load), NULL, 10) >= BUSY_PERCENT;
    tsm_text_free(&load);
    return busy;
}
