#include "tuner/driver/hip/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/file.h"
#include "tuner/driver/hip/absence.h"

/* When a queue stops at a kernel's error, HIP 7 answers every later call with one of these. They
 * have other meanings too, so a call that cannot otherwise fail tells which is meant. */
static bool has_queue_stopped(const tsm_hip_context *context, int result) {
    static const int codes[] = {TSM_HIP_INVALID_VALUE, TSM_HIP_INVALID_KERNEL_FILE,
                                TSM_HIP_INVALID_SOURCE, TSM_HIP_LAUNCH_OUT_OF_RESOURCES,
                                TSM_HIP_UNKNOWN};
    for (size_t i = 0; i < TSM_COUNT(codes); i++)
        if (result == codes[i]) return context->api.hipGetDevice(&(int){0}) == result;
    return false;
}

static tsm_status blame(const tsm_hip_context *context, int result, bool has_kernel) {
    if (has_queue_stopped(context, result)) return TSM_ERROR_FAULT;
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
    return result == 0 ? TSM_OK
                       : fail(context, blame(context, result, false), result, doing, error);
}

tsm_status tsm_hip_check_kernel(const tsm_hip_context *context, int result, const char *doing,
                                tsm_error *error) {
    return result == 0 ? TSM_OK : fail(context, blame(context, result, true), result, doing, error);
}

static void name_release(int version, char *name, size_t size) {
    snprintf(name, size, "HIP %d.%d.%d", version / 10000000, version / 100000 % 100,
             version % 100000);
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
    char release[64] = "this HIP";
    int version = 0;
    if (self->api.hipRuntimeGetVersion(&version) == 0)
        name_release(version, release, sizeof release);
    tsm_hip_explain_absence("", release, &why);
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
    tsm_copy_string(device->arch, sizeof device->arch, facts->target);
    device->arch[strcspn(device->arch, ":")] = '\0';
    /* Code for gfx942:sramecc+:xnack- would not load where an application sets HSA_XNACK=1. */
    tsm_copy_string(device->target, sizeof device->target, device->arch);
    /* The name comes from a table in libdrm, which new GPUs and small containers lack. */
    if (*facts->name)
        tsm_copy_string(device->name, sizeof device->name, facts->name);
    else
        snprintf(device->name, sizeof device->name, "AMD %s", device->arch);
}

/* The partitions of a card differ in their PCI function. They share its memory and its power, so
 * all get the card's own address. */
static void read_card_address(const tsm_hip_context *self, char *address, int size) {
    if (self->api.hipDeviceGetPCIBusId(address, size, self->shared.index) != 0) address[0] = '\0';
    char *function = strrchr(address, '.');
    if (function && function[1]) function[1] = '0';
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
    name_release(version, device->driver, sizeof device->driver);
    read_card_address(self, device->bus_id, sizeof device->bus_id);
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
