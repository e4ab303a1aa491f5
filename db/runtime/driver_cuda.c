/* The launch call's use of the CUDA driver, which the CUDA runtime API shares with it. */
#include <dlfcn.h>

#include "db/runtime/driver.h"
#include "tuner/driver/cuda/api.h"
#include "tuner/driver/library.h"

enum { CAPTURE_MODE_RELAXED = 2 };

/* What the tuner has no use for. cuCtxGetId came with CUDA 12. */
#define GUEST_FUNCTIONS(F)                                                                         \
    F(cuCtxGetCurrent, true, void **)                                                              \
    F(cuCtxGetDevice, true, int *)                                                                 \
    F(cuCtxGetId, false, void *, unsigned long long *)                                             \
    F(cuStreamGetCtx, true, void *, void **)                                                       \
    F(cuThreadExchangeStreamCaptureMode, true, int *)

typedef struct cuda_driver {
    tsm_runtime_driver base;
    tsm_cuda_driver api;
    int count;
#define MEMBER(name, required, ...) int (*(name))(__VA_ARGS__);
    GUEST_FUNCTIONS(MEMBER)
#undef MEMBER
} cuda_driver;

static const cuda_driver *cuda_of(const tsm_runtime_driver *driver) {
    return (const cuda_driver *)driver;
}

static tsm_status check(const cuda_driver *cuda, int code, const char *doing, tsm_error *error) {
    return code ? tsm_cuda_check(&cuda->api, code, TSM_ERROR_DEVICE, doing, error) : TSM_OK;
}

static tsm_status cuda_open(tsm_runtime_driver *driver, tsm_error *error) {
#define ROW(name, required, ...) {#name, offsetof(cuda_driver, name), required},
    static const tsm_library_symbol symbols[] = {GUEST_FUNCTIONS(ROW)};
#undef ROW
    cuda_driver *cuda = (cuda_driver *)driver;
    TSM_TRY(tsm_cuda_driver_load(&cuda->api, &cuda->count, error));
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the NVIDIA driver is not loaded");
    return tsm_library_bind(library, "the NVIDIA driver", symbols, TSM_COUNT(symbols), cuda, error);
}

static tsm_status cuda_describe(const tsm_runtime_driver *driver, int *index, tsm_device *device,
                                tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    int handle;
    if (*index < 0 && cuda->cuCtxGetDevice(index)) *index = 0;
    if (*index >= cuda->count)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "there is no NVIDIA GPU %d, only %d", *index,
                        cuda->count);
    TSM_TRY(check(cuda, cuda->api.cuDeviceGet(&handle, *index), "cannot find the GPU", error));
    return tsm_cuda_describe(&cuda->api, handle, device, error);
}

/* A context's address may be used again, as after cudaDeviceReset; its id is not. */
static bool cuda_current(const tsm_runtime_driver *driver, uint64_t *context) {
    const cuda_driver *cuda = cuda_of(driver);
    unsigned long long id = 0;
    void *address = NULL;
    const bool found = cuda->cuCtxGetId ? !cuda->cuCtxGetId(NULL, &id)
                                        : !cuda->cuCtxGetCurrent(&address) && address;
    *context = id | (uintptr_t)address;
    return found;
}

/* As the runtime API does on a thread's first call. The primary context stays retained, because the
 * caller's memory may come to live in it. */
static tsm_status cuda_enter(const tsm_runtime_driver *driver, void *stream, int index,
                             tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    void *context = NULL;
    int handle, code = 0;
    if (!stream || cuda->cuStreamGetCtx(stream, &context)) {
        code = cuda->api.cuDeviceGet(&handle, index < 0 ? 0 : index);
        if (!code) code = cuda->api.cuDevicePrimaryCtxRetain(&context, handle);
    }
    if (!code) code = cuda->api.cuCtxSetCurrent(context);
    return check(cuda, code, "cannot make a context current", error);
}

/* Loading allocates, which a capture in the global mode would otherwise forbid. */
static tsm_status cuda_load(const tsm_runtime_driver *driver, const void *code, const char *name,
                            void **module, void **function, tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    int mode = CAPTURE_MODE_RELAXED;
    const bool relaxed = !cuda->cuThreadExchangeStreamCaptureMode(&mode);
    int result = cuda->api.cuModuleLoadData(module, code);
    if (!result && (result = cuda->api.cuModuleGetFunction(function, *module, name)))
        cuda->api.cuModuleUnload(*module);
    if (relaxed) cuda->cuThreadExchangeStreamCaptureMode(&mode);
    return check(cuda, result, "cannot load the stored code", error);
}

static void cuda_unload(const tsm_runtime_driver *driver, void *module) {
    cuda_of(driver)->api.cuModuleUnload(module);
}

static tsm_status cuda_symbol(const tsm_runtime_driver *driver, void *module, const char *name,
                              uint64_t *address, size_t *size, tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    return check(cuda, cuda->api.cuModuleGetGlobal_v2(address, size, module, name),
                 "cannot find the symbol", error);
}

static tsm_status cuda_allow_shared(const tsm_runtime_driver *driver, void *function,
                                    uint32_t bytes, tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    return check(cuda,
                 cuda->api.cuFuncSetAttribute(function, CU_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                              (int)bytes),
                 "cannot have the kernel's shared memory", error);
}

static tsm_status cuda_encode(const tsm_runtime_driver *driver, const char *arch,
                              const tsm_tensor_map *map, uint64_t buffer, void *encoded,
                              tsm_error *error) {
    return tsm_cuda_encode_tensor_map(&cuda_of(driver)->api, arch, map, buffer, encoded, error);
}

static tsm_status cuda_upload(const tsm_runtime_driver *driver, uint64_t address, const void *bytes,
                              size_t size, void *stream, tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    return check(cuda,
                 bytes ? cuda->api.cuMemcpyHtoDAsync_v2(address, bytes, size, stream)
                       : cuda->api.cuMemsetD8Async(address, 0, size, stream),
                 "cannot write to the GPU's memory", error);
}

static tsm_status cuda_launch(const tsm_runtime_driver *driver, void *function,
                              const uint32_t *grid, const uint32_t *block, uint32_t shared_bytes,
                              void *stream, void **arguments, tsm_error *error) {
    const cuda_driver *cuda = cuda_of(driver);
    return check(cuda,
                 cuda->api.cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1],
                                          block[2], shared_bytes, stream, arguments, NULL),
                 "cannot launch the kernel", error);
}

const tsm_driver_calls tsm_driver_cuda = {.size = sizeof(cuda_driver),
                                          .open = cuda_open,
                                          .describe = cuda_describe,
                                          .current = cuda_current,
                                          .enter = cuda_enter,
                                          .load = cuda_load,
                                          .unload = cuda_unload,
                                          .symbol = cuda_symbol,
                                          .allow_shared = cuda_allow_shared,
                                          .encode_tensor_map = cuda_encode,
                                          .upload = cuda_upload,
                                          .launch = cuda_launch};
