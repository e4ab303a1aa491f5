/* The devices that lookups are for, and their drivers. */
#include <stdlib.h>
#include <string.h>

#include "db/runtime/store.h"

extern const tsm_driver tsm_driver_cuda, tsm_driver_hip;

/* Only the tuner runs the cpu device's code. */
static const tsm_driver *const drivers[TSM_VENDOR_COUNT] = {
    [TSM_VENDOR_NVIDIA] = &tsm_driver_cuda, [TSM_VENDOR_AMD] = &tsm_driver_hip};

/* Sets what an architecture's name tells: `arch` without its suffixes, the vendor and the warp. */
static void describe_arch(const char *arch, tsm_device *device) {
    static const struct {
        const char *prefix, *suffix_starts; /* as in sm_90a and gfx942:xnack- */
        tsm_vendor vendor;
        int warp_size;
    } families[] = {{"sm_", "af", TSM_VENDOR_NVIDIA, 32}, {"gfx1", ":", TSM_VENDOR_AMD, 32},
                    {"gfx", ":", TSM_VENDOR_AMD, 64},     {"cpu64", "", TSM_VENDOR_CPU, 64},
                    {"cpu", "", TSM_VENDOR_CPU, 32},      {"", "", TSM_VENDOR_CPU, 0}};
    size_t i = 0;
    while (strncmp(arch, families[i].prefix, strlen(families[i].prefix)) != 0) i++;
    tsm_copy_string(device->arch, sizeof device->arch, arch);
    device->arch[strcspn(device->arch, families[i].suffix_starts)] = '\0';
    device->vendor = families[i].vendor;
    device->warp_size = families[i].warp_size;
}

tsm_status tsm_gpu_join(const tsm_gpu *handle, tsm_context **context, tsm_error *error) {
    tsm_gpu *gpu = (tsm_gpu *)handle;
    if (!gpu->driver)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "only the tuner runs the cpu device's code");
    tsm_status status = TSM_OK;
    pthread_mutex_lock(&gpu->store->device_lock);
    if (!(*context = gpu->context))
        status = gpu->driver->join(gpu->index, context, &(tsm_device){0}, &(int){0}, error);
    if (status == TSM_OK) gpu->context = *context;
    pthread_mutex_unlock(&gpu->store->device_lock);
    return status;
}

static bool is_same(const tsm_gpu *gpu, const tsm_device *device, int index) {
    return gpu->index == index && gpu->device.compute_units == device->compute_units &&
           !strcmp(gpu->device.arch, device->arch) && !strcmp(gpu->device.name, device->name);
}

/* Asking twice gives the same handle, by whose address the memo knows a device. */
static tsm_result find_or_add(tsm_store *store, const tsm_device *device, int index,
                              const tsm_gpu **found, tsm_message *message) {
    pthread_mutex_lock(&store->device_lock);
    tsm_gpu *gpu = store->gpus;
    while (gpu && !is_same(gpu, device, index)) gpu = gpu->next;
    if (!gpu && (gpu = malloc(sizeof *gpu))) {
        *gpu = (tsm_gpu){store,
                         *device,
                         tsm_word_code(device->arch),
                         index,
                         drivers[device->vendor],
                         .next = store->gpus};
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
        const tsm_driver *driver = drivers[vendor];
        if (!driver) continue;
        tsm_context *context;
        tsm_device device;
        const tsm_status status = driver->join(index, &context, &device, &(int){0}, &error);
        if (status == TSM_OK) {
            const int chosen = context->index;
            driver->close(context);
            return find_or_add(store, &device, chosen, gpu, message);
        }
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
    describe_arch(arch, &device);
    tsm_copy_string(device.name, sizeof device.name, name ? name : "");
    return find_or_add(store, &device, -1, gpu, message);
}

const char *tsm_gpu_arch(const tsm_gpu *gpu) {
    return gpu ? gpu->device.arch : "";
}

const char *tsm_gpu_name(const tsm_gpu *gpu) {
    return gpu ? gpu->device.name : "";
}
