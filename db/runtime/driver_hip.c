/* The launch call's use of HIP, where a thread always has a device and a device is its context. */
#include <dlfcn.h>

#include "db/runtime/driver.h"
#include "tuner/driver/hip/api.h"
#include "tuner/driver/library.h"

enum { CAPTURE_MODE_RELAXED = 2 };

typedef struct hip_driver {
    tsm_runtime_driver base;
    tsm_hip_runtime api;
    int count;
    int (*hipGetDevice)(int *);
    int (*hipThreadExchangeStreamCaptureMode)(int *);
} hip_driver;

static const hip_driver *hip_of(const tsm_runtime_driver *driver) {
    return (const hip_driver *)driver;
}

static tsm_status check(const hip_driver *hip, int code, const char *doing, tsm_error *error) {
    if (!code) return TSM_OK;
    const tsm_status status = code == TSM_HIP_OUT_OF_MEMORY ? TSM_ERROR_MEMORY : TSM_ERROR_DEVICE;
    return tsm_fail(error, status, "%s: %s (HIP error %d)", doing, hip->api.hipGetErrorString(code),
                    code);
}

/* The application's own copy of HIP comes first: a second one would know none of its streams. */
static tsm_status find_library(void **library, tsm_error *error) {
    static const char *const files[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                                        NULL};
    for (size_t i = 0; files[i]; i++)
        if ((*library = dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD))) return TSM_OK;
    const tsm_library_search search = {"HIP 6 or 7", files, "TILESMITH_ROCM_PATH",
                                       (const char *const[]){"ROCM_PATH", "CONDA_PREFIX", NULL},
                                       (const char *const[]){"/opt/rocm", NULL}};
    return tsm_library_load(&search, library, NULL, error);
}

static tsm_status hip_open(tsm_runtime_driver *driver, tsm_error *error) {
#define SHARED(result, name, parameters) {#name, offsetof(hip_driver, api.name), true},
#define OWN(name) {#name, offsetof(hip_driver, name), true},
    static const tsm_library_symbol symbols[] = {TSM_HIP_RUNTIME_FUNCTIONS(SHARED) OWN(hipGetDevice)
                                                     OWN(hipThreadExchangeStreamCaptureMode)};
    hip_driver *hip = (hip_driver *)driver;
    void *library;
    TSM_TRY(find_library(&library, error));
    TSM_TRY(tsm_library_bind(library, "HIP", symbols, TSM_COUNT(symbols), hip, error));
    if (!hip->api.hipInit(0) && !hip->api.hipGetDeviceCount(&hip->count) && hip->count > 0)
        return TSM_OK;
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "HIP is installed, but finds no AMD GPU");
}

static tsm_status hip_describe(const tsm_runtime_driver *driver, int *index, tsm_device *device,
                               tsm_error *error) {
    const hip_driver *hip = hip_of(driver);
    tsm_hip_properties properties = {0};
    if (*index < 0 && hip->hipGetDevice(index)) *index = 0;
    if (*index >= hip->count)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "there is no AMD GPU %d, only %d", *index,
                        hip->count);
    TSM_TRY(check(hip, hip->api.hipGetDevicePropertiesR0600(&properties, *index),
                  "cannot describe the GPU", error));
    tsm_hip_describe(&properties, device);
    return TSM_OK;
}

static bool hip_current(const tsm_runtime_driver *driver, uint64_t *context) {
    int index = 0;
    const bool found = !hip_of(driver)->hipGetDevice(&index);
    *context = (uint64_t)index;
    return found;
}

static tsm_status hip_enter(const tsm_runtime_driver *driver, void *stream, int index,
                            tsm_error *error) {
    (void)stream;
    const hip_driver *hip = hip_of(driver);
    return check(hip, hip->api.hipSetDevice(index < 0 ? 0 : index), "cannot select the GPU", error);
}

static tsm_status hip_load(const tsm_runtime_driver *driver, const void *code, const char *name,
                           void **module, void **function, tsm_error *error) {
    const hip_driver *hip = hip_of(driver);
    int mode = CAPTURE_MODE_RELAXED;
    const bool relaxed = !hip->hipThreadExchangeStreamCaptureMode(&mode);
    int result = hip->api.hipModuleLoadData(module, code);
    if (!result && (result = hip->api.hipModuleGetFunction(function, *module, name)))
        hip->api.hipModuleUnload(*module);
    if (relaxed) hip->hipThreadExchangeStreamCaptureMode(&mode);
    return check(hip, result, "cannot load the stored code", error);
}

static void hip_unload(const tsm_runtime_driver *driver, void *module) {
    hip_of(driver)->api.hipModuleUnload(module);
}

static tsm_status hip_symbol(const tsm_runtime_driver *driver, void *module, const char *name,
                             uint64_t *address, size_t *size, tsm_error *error) {
    const hip_driver *hip = hip_of(driver);
    void *pointer = NULL;
    const int code = hip->api.hipModuleGetGlobal(&pointer, size, module, name);
    *address = (uintptr_t)pointer;
    return check(hip, code, "cannot find the symbol", error);
}

static tsm_status hip_upload(const tsm_runtime_driver *driver, uint64_t address, const void *bytes,
                             size_t size, void *stream, tsm_error *error) {
    const hip_driver *hip = hip_of(driver);
    void *to = (void *)(uintptr_t)address;
    return check(hip,
                 bytes ? hip->api.hipMemcpyAsync(to, bytes, size, TSM_HIP_HOST_TO_DEVICE, stream)
                       : hip->api.hipMemsetAsync(to, 0, size, stream),
                 "cannot write to the GPU's memory", error);
}

static tsm_status hip_launch(const tsm_runtime_driver *driver, void *function, const uint32_t *grid,
                             const uint32_t *block, uint32_t shared_bytes, void *stream,
                             void **arguments, tsm_error *error) {
    const hip_driver *hip = hip_of(driver);
    const int code =
        hip->api.hipModuleLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1],
                                       block[2], shared_bytes, stream, arguments, NULL);
    return check(hip, code, "cannot launch the kernel", error);
}

const tsm_driver_calls tsm_driver_hip = {.size = sizeof(hip_driver),
                                         .open = hip_open,
                                         .describe = hip_describe,
                                         .current = hip_current,
                                         .enter = hip_enter,
                                         .load = hip_load,
                                         .unload = hip_unload,
                                         .symbol = hip_symbol,
                                         .upload = hip_upload,
                                         .launch = hip_launch};
