/* Built twice, under each vendor's soname. The kernel is that of tests/db/sample.h. */
#include "tests/runtime/mock_driver.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "tuner/driver/cuda/api.h"
#include "tuner/driver/hip/api.h"

enum { RELAXED = 2, INVALID_VALUE = 1, INVALID_CONTEXT = 201, NOT_FOUND = 500, CAPTURING = 900 };

mock_state mock;
static _Thread_local int capture_mode;

TSM_PRINTF(1) static int note(const char *format, ...) {
    if (mock.is_quiet) return 0;
    const size_t length = strlen(mock.log);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mock.log + length, sizeof mock.log - length, format, arguments);
    va_end(arguments);
    return 0;
}

static int give(int *place, int value) {
    *place = value;
    return 0;
}

/* ---- What the two vendors spell alike ---- */

int cuInit(unsigned flags) {
    return mock.devices && !flags ? 0 : 100;
}

int cuDeviceGetCount(int *count) {
    return give(count, mock.devices);
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    const int before = capture_mode;
    capture_mode = *mode;
    return give(mode, before);
}

int cuModuleLoadData(void **module, const void *code) {
    if (mock.capturing && capture_mode != RELAXED) return CAPTURING;
    if (mock.load_error) return mock.load_error;
    *module = (void *)(uintptr_t)(100 + mock.context);
    mock.modules++;
    return note("load %s;", (const char *)code);
}

int cuModuleUnload(void *module) {
    mock.modules--;
    return note("unload %d;", (int)(uintptr_t)module);
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    *function = mock.watch ? (void *)(uintptr_t)*name : module;
    if (mock.watch) return 0;
    return strcmp(name, "_Z5scale") != 0 ? NOT_FOUND : 0;
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name) {
    *address = (uintptr_t)module;
    *size = 4;
    return strcmp(name, "_ZL7weights") != 0 ? NOT_FOUND : 0;
}

static int pass_on(void *function, const tsm_launch *launch, void **arguments) {
    mock.watch((char)(uintptr_t)function, launch, arguments);
    return 0;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
    const tsm_launch launch = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    if (mock.watch) return pass_on(function, &launch, arguments);
    if (extra || (uintptr_t)function != 100u + mock.context || capture_mode) return INVALID_VALUE;
    if (!mock.has_no_map && (uintptr_t)arguments[4] % 64) return INVALID_VALUE;
    return note("launch %u,%u,%u %u,%u,%u %u on %s tiles=%d map=%s;", grid_x, grid_y, grid_z,
                block_x, block_y, block_z, shared_bytes, (const char *)stream, *(int *)arguments[1],
                mock.has_no_map ? "-" : (const char *)arguments[4]);
}

int cuMemsetD8Async(uint64_t address, unsigned char value, size_t size, void *stream) {
    return note("fill %d with %zu x %d on %s;", (int)address, size, value, (const char *)stream);
}

int cuMemcpyHtoDAsync_v2(uint64_t address, const void *bytes, size_t size, void *stream) {
    return note("copy %.*s to %d on %s;", (int)size, (const char *)bytes, (int)address,
                (const char *)stream);
}

#define SAME(hip, cuda) __typeof__(cuda)(hip) __attribute__((alias(#cuda)))
SAME(hipInit, cuInit);
SAME(hipGetDeviceCount, cuDeviceGetCount);
SAME(hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode);
SAME(hipModuleLoadData, cuModuleLoadData);
SAME(hipModuleUnload, cuModuleUnload);
SAME(hipModuleGetFunction, cuModuleGetFunction);
SAME(hipModuleGetGlobal, cuModuleGetGlobal_v2);
SAME(hipModuleLaunchKernel, cuLaunchKernel);
SAME(hipMemsetAsync, cuMemsetD8Async);

/* ---- CUDA ---- */

int cuLaunchKernelEx(const tsm_cuda_launch *whole, void *function, void **arguments, void **extra) {
    enum { COOPERATIVE = 2, CLUSTER = 4 };
    tsm_launch launch = {.shared_bytes = whole->shared_bytes};
    memcpy(launch.grid, whole->grid, sizeof launch.grid);
    memcpy(launch.block, whole->block, sizeof launch.block);
    for (uint32_t i = 0; i < whole->attribute_count; i++) {
        const tsm_cuda_attribute *attribute = &whole->attributes[i];
        if (attribute->id == COOPERATIVE) launch.cooperative = attribute->value[0];
        if (attribute->id == CLUSTER)
            memcpy(launch.cluster, attribute->value, sizeof launch.cluster);
    }
    return extra || !mock.watch ? INVALID_VALUE : pass_on(function, &launch, arguments);
}

int cuGetErrorString(int code, const char **text) {
    *text = "mock failure";
    return !code;
}

int cuDeviceGet(int *device, int index) {
    return give(device, index);
}

int cuDeviceGetName(char *name, int size, int device) {
    return snprintf(name, (size_t)size, device ? "Second GPU" : "Made-up GPU") < 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MULTIPROCESSORS = 16, MAJOR = 75 };
    return give(value, attribute == MAJOR ? 9 : attribute == MULTIPROCESSORS ? 100 >> device : 0);
}

int cuCtxGetDevice(int *device) {
    return mock.context ? give(device, (mock.context - 1) % 2) : INVALID_CONTEXT;
}

int cuCtxGetId(void *context, unsigned long long *id) {
    *id = (unsigned)mock.context;
    return mock.context && !context ? 0 : INVALID_CONTEXT;
}

int cuStreamGetCtx(void *stream, void **context) {
    *context = (void *)7;
    return stream ? 0 : INVALID_CONTEXT;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = (void *)(uintptr_t)(1 + device);
    return 0;
}

int cuCtxSetCurrent(void *context) {
    return give(&mock.context, (int)(uintptr_t)context);
}

int cuFuncSetAttribute(void *function, int attribute, int value) {
    return function && attribute == 8 ? note("allow %d;", value) : INVALID_VALUE;
}

int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *buffer, const uint64_t *dims,
                           const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                           int interleave, int swizzle, int promotion, int fill) {
    snprintf(map, 128, "%d of type %d rank %u dims %d,%d stride %d box %u,%u steps %u,%u %d%d%d%d",
             (int)(uintptr_t)buffer, type, rank, (int)dims[0], (int)dims[1], (int)strides[0],
             box[0], box[1], steps[0], steps[1], interleave, swizzle, promotion, fill);
    return 0;
}

/* ---- HIP ---- */

const char *hipGetErrorString(int code) {
    return code ? "mock failure" : "";
}

const char *hipGetErrorName(int code) {
    return code ? "hipErrorMock" : "";
}

int hipGetDevice(int *device) {
    return give(device, mock.context);
}

int hipGetDevicePropertiesR0600(tsm_hip_properties *properties, int device) {
    *properties = (tsm_hip_properties){"Made-up GPU", .warp_size = 64, .compute_units = 100,
                                       .target = "gfx942:sramecc+:xnack-"};
    return device >= mock.devices;
}

int hipMemcpyAsync(void *to, const void *from, size_t size, int kind, void *stream) {
    return kind == 1 ? cuMemcpyHtoDAsync_v2((uintptr_t)to, from, size, stream) : INVALID_VALUE;
}
