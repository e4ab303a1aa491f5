#include "tuner/driver/cuda/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/driver/library.h"

/* The driver belongs to the system. A toolkit's prefix holds only a stub of it. */
static const tsm_library_search search = {"the NVIDIA driver",
                                          (const char *const[]){"libcuda.so.1", NULL}};

static const tsm_library_symbol symbols[] = {
#define ROW(name, required, ...) {#name, offsetof(tsm_cuda_driver, name), required},
    TSM_CUDA_FUNCTIONS(ROW)
#undef ROW
};

static tsm_status status_of(int code, tsm_status ordinary) {
    switch (code) {
    case 2: return TSM_ERROR_MEMORY;
    case 700: /* illegal address */
    case 702: /* stopped by the display's watchdog */
    case 710: /* assert */
    case 714: /* stack overflow */
    case 715: /* illegal instruction */
    case 716: /* misaligned address */
    case 717: /* invalid address space */
    case 718: /* invalid program counter */
    case 719: /* any other exception */
    case 721: /* tensor memory leak */ return TSM_ERROR_FAULT;
    case 1:   /* invalid value */
    case 200: /* not a cubin */
    case 209: /* a cubin for another GPU */
    case 218: /* not PTX either */
    case 500: /* no such name */
    case 701: /* out of registers or shared memory */
    case 720: /* a cooperative grid that is too large */
    case 912: /* invalid cluster size */ return ordinary;
    default: return TSM_ERROR_DEVICE;
    }
}

tsm_status tsm_cuda_check(const tsm_cuda_driver *driver, int code, tsm_status ordinary,
                          const char *doing, tsm_error *error) {
    if (!code) return TSM_OK;
    const char *text = NULL;
    driver->cuGetErrorString(code, &text);
    const tsm_status status = status_of(code, ordinary);
    const bool too_new = code == 200 || code == 209;
    return tsm_fail(error, status, "%s: %s (CUDA error %d)%s",
                    status == TSM_ERROR_FAULT ? "the kernel faulted" : doing,
                    text ? text : "unknown error", code,
                    too_new ? "; is NVRTC newer than the driver?" : "");
}

tsm_status tsm_cuda_driver_load(tsm_cuda_driver *driver, int *count, tsm_error *error) {
    void *library;
    TSM_TRY(tsm_library_load(&search, &library, NULL, error));
    TSM_TRY(tsm_library_bind(library, search.title, symbols, TSM_COUNT(symbols), driver, error));
    if (driver->cuEventElapsedTime_v2) driver->cuEventElapsedTime = driver->cuEventElapsedTime_v2;
    int code = driver->cuInit(0);
    if (!code) code = driver->cuDeviceGetCount(count);
    if (!code) return TSM_OK;
    tsm_cuda_check(driver, code, TSM_ERROR_DEVICE, "the NVIDIA driver does not start", error);
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s", error ? error->message : "");
}

tsm_status tsm_cuda_describe(const tsm_cuda_driver *driver, int handle, tsm_device *device,
                             tsm_error *error) {
    int64_t major = 0, minor = 0;
    const struct {
        int attribute;
        int64_t *value;
    } facts[] = {{CU_DEVICE_COMPUTE_CAPABILITY_MAJOR, &major},
                 {CU_DEVICE_COMPUTE_CAPABILITY_MINOR, &minor},
                 {CU_DEVICE_WARP_SIZE, &device->warp_size},
                 {CU_DEVICE_MAX_THREADS_PER_BLOCK, &device->max_threads},
                 {CU_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &device->max_shared_bytes},
                 {CU_DEVICE_MULTIPROCESSOR_COUNT, &device->compute_units},
                 {CU_DEVICE_L2_CACHE_SIZE, &device->cache_bytes}};
    size_t memory = 0;
    int version = 0;
    *device = (tsm_device){.vendor = TSM_VENDOR_NVIDIA};
    int code = driver->cuDeviceGetName(device->name, sizeof device->name, handle);
    if (!code) code = driver->cuDeviceGetPCIBusId(device->bus_id, sizeof device->bus_id, handle);
    if (!code) code = driver->cuDeviceTotalMem_v2(&memory, handle);
    if (!code) code = driver->cuDriverGetVersion(&version);
    for (size_t i = 0; !code && i < TSM_COUNT(facts); i++) {
        int value = 0;
        code = driver->cuDeviceGetAttribute(&value, facts[i].attribute, handle);
        *facts[i].value = value;
    }
    device->memory_bytes = (int64_t)memory;
    snprintf(device->arch, sizeof device->arch, "sm_%d%d", (int)major, (int)minor);
    snprintf(device->target, sizeof device->target, "%s", device->arch);
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d", version / 1000,
             version % 1000 / 10);
    return tsm_cuda_check(driver, code, TSM_ERROR_DEVICE, "cannot describe the GPU", error);
}

tsm_status tsm_cuda_encode_tensor_map(const tsm_cuda_driver *driver, const char *arch,
                                      const tsm_tensor_map *map, tsm_address buffer, void *encoded,
                                      tsm_error *error) {
    static const uint32_t steps[TSM_MAX_TENSOR_RANK] = {1, 1, 1, 1, 1};
    enum { NO_INTERLEAVE = 0, PROMOTE_128_BYTES = 2, FILL_ZERO = 0 };
    uint64_t strides[TSM_MAX_TENSOR_RANK] = {tsm_type_size(map->type) * map->dims[0]};
    for (uint32_t i = 1; i < map->rank; i++) strides[i] = strides[i - 1] * map->dims[i];
    memset(encoded, 0, TSM_TENSOR_MAP_BYTES);
    if (!driver->cuTensorMapEncodeTiled || strtol(arch + 3, NULL, 10) < 90 ||
        (map->rank > 1 && strides[0] % 16))
        return TSM_OK;
    const int swizzle = map->swizzle_bytes == 128 ? 3 : (int)map->swizzle_bytes / 32;
    const int code = driver->cuTensorMapEncodeTiled(
        encoded, tsm_type_facts_of(map->type)->tensor_map_code, map->rank, (void *)buffer,
        map->dims, strides, map->box, steps, NO_INTERLEAVE, swizzle, PROMOTE_128_BYTES, FILL_ZERO);
    return tsm_cuda_check(driver, code, TSM_ERROR_REFUSED, "cannot encode the tensor map", error);
}
