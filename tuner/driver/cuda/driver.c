/* The CUDA back end's table, and its device operations on the driver API. */
#include <stdlib.h>

#include "tuner/driver/cuda/api.h"

typedef struct cuda_context {
    tsm_cuda_driver api;
    tsm_device device;
    int handle;
    void *primary, *stream, *events[TSM_DRIVER_EVENTS];
} cuda_context;

/* These call a driver function with `cuda` and `error` from the enclosing function. */
#define CALL_AS(ordinary, function, ...)                                                           \
    tsm_cuda_check(&cuda->api, cuda->api.function(__VA_ARGS__), ordinary, #function, error)
#define CALL(function, ...) CALL_AS(TSM_ERROR_DEVICE, function, __VA_ARGS__)

static tsm_status find_device(cuda_context *cuda, int index, int *count, tsm_error *error) {
    TSM_TRY(tsm_cuda_driver_load(&cuda->api, count, error));
    if (index >= *count)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "there is no cuda:%d: the driver has %d GPUs",
                        index, *count);
    TSM_TRY(CALL(cuDeviceGet, &cuda->handle, index));
    return tsm_cuda_describe(&cuda->api, cuda->handle, &cuda->device, error);
}

static tsm_status cuda_open(int index, tsm_context **context, tsm_device *device, int *count,
                            tsm_error *error) {
    *count = 0;
    cuda_context *cuda = calloc(1, sizeof *cuda);
    if (!cuda) return tsm_fail_memory(error);
    const tsm_status status = find_device(cuda, index, count, error);
    if (status != TSM_OK) {
        free(cuda);
        return status;
    }
    *device = cuda->device;
    *context = cuda;
    return TSM_OK;
}

static tsm_status cuda_activate(tsm_context *context, tsm_error *error) {
    cuda_context *cuda = context;
    TSM_TRY(CALL(cuDevicePrimaryCtxRetain, &cuda->primary, cuda->handle));
    TSM_TRY(CALL(cuCtxSetCurrent, cuda->primary));
    TSM_TRY(CALL(cuStreamCreate, &cuda->stream, CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < TSM_DRIVER_EVENTS; i++) TSM_TRY(CALL(cuEventCreate, &cuda->events[i], 0));
    return TSM_OK;
}

static void cuda_close(tsm_context *context) {
    cuda_context *cuda = context;
    for (int i = 0; i < TSM_DRIVER_EVENTS && cuda->events[i]; i++)
        cuda->api.cuEventDestroy_v2(cuda->events[i]);
    if (cuda->stream) cuda->api.cuStreamDestroy_v2(cuda->stream);
    if (cuda->primary) cuda->api.cuDevicePrimaryCtxRelease_v2(cuda->handle);
    free(cuda);
}

static tsm_status cuda_synchronize(tsm_context *context, tsm_error *error) {
    cuda_context *cuda = context;
    return CALL(cuStreamSynchronize, cuda->stream);
}

static tsm_status cuda_allocate(tsm_context *context, size_t size, tsm_address *address,
                                tsm_error *error) {
    cuda_context *cuda = context;
    return CALL(cuMemAlloc_v2, address, size ? size : 1);
}

static void cuda_release(tsm_context *context, tsm_address address) {
    ((cuda_context *)context)->api.cuMemFree_v2(address);
}

static tsm_status cuda_upload(tsm_context *context, tsm_address to, const void *from, size_t size,
                              tsm_error *error) {
    cuda_context *cuda = context;
    TSM_TRY(CALL(cuMemcpyHtoDAsync_v2, to, from, size, cuda->stream));
    return cuda_synchronize(cuda, error);
}

static tsm_status cuda_download(tsm_context *context, void *to, tsm_address from, size_t size,
                                tsm_error *error) {
    cuda_context *cuda = context;
    TSM_TRY(CALL(cuMemcpyDtoHAsync_v2, to, from, size, cuda->stream));
    return cuda_synchronize(cuda, error);
}

static tsm_status cuda_copy(tsm_context *context, tsm_address to, tsm_address from, size_t size,
                            tsm_error *error) {
    cuda_context *cuda = context;
    return CALL(cuMemcpyDtoDAsync_v2, to, from, size, cuda->stream);
}

static tsm_status cuda_fill(tsm_context *context, tsm_address to, unsigned char byte, size_t size,
                            tsm_error *error) {
    cuda_context *cuda = context;
    return CALL(cuMemsetD8Async, to, byte, size, cuda->stream);
}

static tsm_status cuda_load(tsm_context *context, const void *code, size_t size,
                            tsm_module **module, tsm_error *error) {
    cuda_context *cuda = context;
    (void)size;
    return CALL_AS(TSM_ERROR_REFUSED, cuModuleLoadData, module, code);
}

static void cuda_unload(tsm_context *context, tsm_module *module) {
    ((cuda_context *)context)->api.cuModuleUnload(module);
}

static tsm_status cuda_function(tsm_context *context, tsm_module *module, const char *name,
                                tsm_function **function, tsm_error *error) {
    cuda_context *cuda = context;
    return CALL_AS(TSM_ERROR_REFUSED, cuModuleGetFunction, function, module, name);
}

static tsm_status cuda_symbol(tsm_context *context, tsm_module *module, const char *name,
                              tsm_address *address, size_t *size, tsm_error *error) {
    cuda_context *cuda = context;
    return CALL_AS(TSM_ERROR_REFUSED, cuModuleGetGlobal_v2, address, size, module, name);
}

static bool cuda_argument_sizes(tsm_context *context, tsm_function *function, size_t *sizes,
                                size_t *count) {
    const tsm_cuda_driver *driver = &((cuda_context *)context)->api;
    size_t offset, size;
    if (!driver->cuFuncGetParamInfo) return false;
    for (*count = 0; !driver->cuFuncGetParamInfo(function, *count, &offset, &size); ++*count)
        if (*count < TSM_MAX_ARGUMENTS) sizes[*count] = size;
    return true;
}

static tsm_status cuda_prepare(tsm_context *context, tsm_function *function,
                               const tsm_launch *launch, double *occupancy, tsm_error *error) {
    cuda_context *cuda = context;
    const int threads = (int)(launch->block[0] * launch->block[1] * launch->block[2]);
    const int lanes = (int)cuda->device.warp_size;
    int most_threads = 0, registers = 0, blocks = 0, resident_threads = 1;
    TSM_TRY(CALL(cuFuncGetAttribute, &most_threads, CU_FUNCTION_MAX_THREADS_PER_BLOCK, function));
    TSM_TRY(CALL(cuFuncGetAttribute, &registers, CU_FUNCTION_NUM_REGS, function));
    if (threads > most_threads)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the block has %d threads, and the kernel's %d registers a thread or its "
                        "launch bounds allow %d",
                        threads, registers, most_threads);
    if (launch->shared_bytes)
        TSM_TRY(CALL_AS(TSM_ERROR_REFUSED, cuFuncSetAttribute, function,
                        CU_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->shared_bytes));
    TSM_TRY(CALL(cuDeviceGetAttribute, &resident_threads, CU_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR,
                 cuda->handle));
    const int unknown = cuda->api.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, threads, launch->shared_bytes);
    const int whole_warps = (threads + lanes - 1) / lanes;
    *occupancy = unknown ? -1 : (double)blocks * whole_warps * lanes / resident_threads;
    return TSM_OK;
}

static tsm_status cuda_launch(tsm_context *context, tsm_function *function,
                              const tsm_launch *launch, void **arguments, tsm_error *error) {
    cuda_context *cuda = context;
    const uint32_t *grid = launch->grid, *block = launch->block;
    return CALL_AS(TSM_ERROR_REFUSED, cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0],
                   block[1], block[2], launch->shared_bytes, cuda->stream, arguments, NULL);
}

static tsm_status cuda_record(tsm_context *context, int event, tsm_error *error) {
    cuda_context *cuda = context;
    return CALL(cuEventRecord, cuda->events[event], cuda->stream);
}

static tsm_status cuda_elapsed(tsm_context *context, int from, int to, double *microseconds,
                               tsm_error *error) {
    cuda_context *cuda = context;
    float milliseconds = 0;
    TSM_TRY(CALL(cuEventElapsedTime, &milliseconds, cuda->events[from], cuda->events[to]));
    *microseconds = milliseconds * 1e3;
    return TSM_OK;
}

static tsm_status cuda_encode_tensor_map(tsm_context *context, const tsm_tensor_map *map,
                                         tsm_address buffer, void *encoded, tsm_error *error) {
    cuda_context *cuda = context;
    return tsm_cuda_encode_tensor_map(&cuda->api, cuda->device.arch, map, buffer, encoded, error);
}

static bool cuda_is_busy(tsm_context *context) {
    return tsm_cuda_has_processes(((cuda_context *)context)->device.bus_id);
}

const tsm_driver tsm_driver_cuda = {
    .name = "cuda",
    .vendor = TSM_VENDOR_NVIDIA,
    .target_prefix = "sm_",
    .wall_clock_source = "__device__ unsigned long long tsm_wall_nanoseconds() {\n"
                         "    unsigned long long now;\n"
                         "    asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now));\n"
                         "    return now;\n"
                         "}\n",
    .open = cuda_open,
    .activate = cuda_activate,
    .close = cuda_close,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .copy = cuda_copy,
    .fill = cuda_fill,
    .load = cuda_load,
    .unload = cuda_unload,
    .function = cuda_function,
    .symbol = cuda_symbol,
    .argument_sizes = cuda_argument_sizes,
    .prepare = cuda_prepare,
    .launch = cuda_launch,
    .record = cuda_record,
    .elapsed = cuda_elapsed,
    .synchronize = cuda_synchronize,
    .encode_tensor_map = cuda_encode_tensor_map,
    .is_busy = cuda_is_busy,
};
