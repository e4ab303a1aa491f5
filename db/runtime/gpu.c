/* The devices that lookups are for, and the drivers that describe them. */
#include <stdlib.h>
#include <string.h>

#include "db/runtime/store.h"

static tsm_status open_driver(tsm_store *store, tsm_vendor vendor, tsm_error *error) {
    const tsm_driver_calls *calls = tsm_vendor_driver(vendor);
    if (!calls)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "only the tuner runs the cpu device's code");
    tsm_runtime_driver *driver = calloc(1, calls->size);
    if (!driver) return tsm_fail_memory(error);
    driver->calls = calls;
    const tsm_status status = calls->open(driver, error);
    if (status == TSM_OK)
        store->drivers[vendor] = driver;
    else
        free(driver);
    return status;
}

tsm_status tsm_store_driver(tsm_store *store, tsm_vendor vendor, const tsm_runtime_driver **driver,
                            tsm_error *error) {
    if ((*driver = store->drivers[vendor])) return TSM_OK;
    pthread_mutex_lock(&store->device_lock);
    const tsm_status status = store->drivers[vendor] ? TSM_OK : open_driver(store, vendor, error);
    pthread_mutex_unlock(&store->device_lock);
    *driver = store->drivers[vendor];
    return status;
}

/* Asking twice gives the same handle, by whose address the memo knows a device. */
static tsm_result find_or_add(tsm_store *store, const tsm_device *device, int index,
                              const tsm_gpu **found, tsm_message *message) {
    pthread_mutex_lock(&store->device_lock);
    tsm_gpu *gpu = store->gpus;
    while (gpu && (gpu->index != index || gpu->device.compute_units != device->compute_units ||
                   strcmp(gpu->device.arch, device->arch) != 0 ||
                   strcmp(gpu->device.name, device->name) != 0))
        gpu = gpu->next;
    if (!gpu && (gpu = malloc(sizeof *gpu))) {
        *gpu = (tsm_gpu){store, *device, tsm_word_code(device->arch), index, store->gpus};
        store->gpus = gpu;
    }
    pthread_mutex_unlock(&store->device_lock);
    *found = gpu;
    return gpu ? TSM_SUCCESS : tsm_refuse(TSM_OUT_OF_MEMORY, "out of memory", message);
}

tsm_result tsm_gpu_detect(tsm_store *store, int index, const tsm_gpu **gpu, tsm_message *message) {
    if (gpu) *gpu = NULL;
    if (!store || !gpu)
        return tsm_refuse(TSM_BAD_ARGUMENT, "the store or the device is NULL", message);
    tsm_error error, reasons = {.message = "no GPU was found"};
    for (tsm_vendor vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++) {
        if (!tsm_vendor_driver(vendor)) continue;
        const tsm_runtime_driver *driver;
        tsm_device device;
        int chosen = index;
        tsm_status status = tsm_store_driver(store, vendor, &driver, &error);
        if (status == TSM_OK) status = driver->calls->describe(driver, &chosen, &device, &error);
        if (status == TSM_OK) return find_or_add(store, &device, chosen, gpu, message);
        if (status != TSM_ERROR_UNAVAILABLE) return tsm_result_of(status, &error, message);
        tsm_error_set(&reasons, status, "%s%s %s", reasons.message, vendor ? ";" : ":",
                      error.message);
    }
    return tsm_result_of(TSM_ERROR_UNAVAILABLE, &reasons, message);
}

tsm_result tsm_gpu_named(tsm_store *store, const char *arch, const char *name, int compute_units,
                         const tsm_gpu **gpu, tsm_message *message) {
    if (gpu) *gpu = NULL;
    if (!store || !gpu || !arch || compute_units < 0)
        return tsm_refuse(TSM_BAD_ARGUMENT, "a pointer is NULL, or the count is negative", message);
    tsm_device device = {.compute_units = compute_units};
    tsm_vendor_describe(arch, &device);
    tsm_copy_string(device.name, sizeof device.name, name ? name : "");
    return find_or_add(store, &device, -1, gpu, message);
}

const char *tsm_gpu_arch(const tsm_gpu *gpu) {
    return gpu ? gpu->device.arch : "";
}

const char *tsm_gpu_name(const tsm_gpu *gpu) {
    return gpu ? gpu->device.name : "";
}
