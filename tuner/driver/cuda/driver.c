/* NVIDIA GPUs through the driver API, which an application's CUDA runtime shares with us. */
#include <stdlib.h>
#include <string.h>

#include "tuner/driver/cuda/api.h"
#include "tuner/operation/limits.h"

typedef struct cuda_context {
    tsm_context shared;
    tsm_cuda_driver api;
    tsm_device device;
    int handle;
    void *primary, *events[TSM_DRIVER_EVENTS];
} cuda_context;

/* These call a driver function with `cuda` and `error` from the enclosing function. */
#define CALL_AS(ordinary, function, ...)                                                           \
    tsm_cuda_check(&cuda->api, cuda->api.function(__VA_ARGS__), ordinary, #function, error)
#define CALL(function, ...) CALL_AS(TSM_ERROR_DEVICE, function, __VA_ARGS__)

static tsm_status find_device(cuda_context *cuda, int index, int *count, tsm_error *error) {
    TSM_TRY(tsm_cuda_driver_load(&cuda->api, count, error));
    if (index < 0 && cuda->api.cuCtxGetDevice(&index)) index = 0;
    cuda->shared = (tsm_context){cuda, .index = index};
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
    *context = &cuda->shared;
    return TSM_OK;
}

static tsm_status cuda_activate(tsm_context *context, tsm_error *error) {
    cuda_context *cuda = context->state;
    TSM_TRY(CALL(cuDevicePrimaryCtxRetain, &cuda->primary, cuda->handle));
    TSM_TRY(CALL(cuCtxSetCurrent, cuda->primary));
    TSM_TRY(CALL(cuStreamCreate, &context->stream, CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < TSM_DRIVER_EVENTS; i++) TSM_TRY(CALL(cuEventCreate, &cuda->events[i], 0));
    return TSM_OK;
}

static void cuda_close(tsm_context *context) {
    cuda_context *cuda = context->state;
    for (int i = 0; i < TSM_DRIVER_EVENTS && cuda->events[i]; i++)
        cuda->api.cuEventDestroy_v2(cuda->events[i]);
    if (context->stream) cuda->api.cuStreamDestroy_v2(context->stream);
    if (cuda->primary) cuda->api.cuDevicePrimaryCtxRelease_v2(cuda->handle);
    free(cuda);
}

static tsm_status cuda_synchronize(tsm_context *context, tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL(cuStreamSynchronize, context->stream);
}

static tsm_status cuda_allocate(tsm_context *context, size_t size, tsm_address *address,
                                tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL(cuMemAlloc_v2, address, size ? size : 1);
}

static void cuda_release(tsm_context *context, tsm_address address) {
    ((cuda_context *)context->state)->api.cuMemFree_v2(address);
}

static tsm_status cuda_upload(tsm_context *context, tsm_address to, const void *from, size_t size,
                              tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL(cuMemcpyHtoDAsync_v2, to, from, size, context->stream);
}

static tsm_status cuda_download(tsm_context *context, void *to, tsm_address from, size_t size,
                                tsm_error *error) {
    cuda_context *cuda = context->state;
    TSM_TRY(CALL(cuMemcpyDtoHAsync_v2, to, from, size, context->stream));
    return cuda_synchronize(context, error);
}

static tsm_status cuda_copy(tsm_context *context, tsm_address to, tsm_address from, size_t size,
                            tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL(cuMemcpyDtoDAsync_v2, to, from, size, context->stream);
}

static tsm_status cuda_fill(tsm_context *context, tsm_address to, unsigned char byte, size_t size,
                            tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL(cuMemsetD8Async, to, byte, size, context->stream);
}

static tsm_status cuda_load(tsm_context *context, const void *code, size_t size,
                            tsm_module **module, tsm_error *error) {
    cuda_context *cuda = context->state;
    (void)size;
    return CALL_AS(TSM_ERROR_REFUSED, cuModuleLoadData, module, code);
}

static void cuda_unload(tsm_context *context, tsm_module *module) {
    ((cuda_context *)context->state)->api.cuModuleUnload(module);
}

static tsm_status cuda_function(tsm_context *context, tsm_module *module, const char *name,
                                tsm_function **function, tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL_AS(TSM_ERROR_REFUSED, cuModuleGetFunction, function, module, name);
}

static tsm_status cuda_symbol(tsm_context *context, tsm_module *module, const char *name,
                              tsm_address *address, size_t *size, tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL_AS(TSM_ERROR_REFUSED, cuModuleGetGlobal_v2, address, size, module, name);
}

static tsm_status opt_in(const cuda_context *cuda, tsm_function *function, const tsm_launch *launch,
                         tsm_error *error) {
    enum { PORTABLE_CLUSTER_BLOCKS = 8 };
    int allowed = 0;
    TSM_TRY(
        CALL(cuFuncGetAttribute, &allowed, CU_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, function));
    if (launch->shared_bytes > (uint32_t)allowed)
        TSM_TRY(CALL_AS(TSM_ERROR_REFUSED, cuFuncSetAttribute, function,
                        CU_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->shared_bytes));
    if (tsm_volume(launch->cluster) <= PORTABLE_CLUSTER_BLOCKS) return TSM_OK;
    return CALL_AS(TSM_ERROR_REFUSED, cuFuncSetAttribute, function,
                   CU_FUNCTION_LARGE_CLUSTERS_ALLOWED, 1);
}

static tsm_status cuda_prepare(tsm_context *context, tsm_function *function,
                               const tsm_launch *launch, double *occupancy, tsm_error *error) {
    cuda_context *cuda = context->state;
    TSM_TRY(opt_in(cuda, function, launch, error));
    if (!occupancy) return TSM_OK;
    const int threads = (int)tsm_volume(launch->block), lanes = (int)cuda->device.warp_size;
    int most_threads = 0, registers = 0, blocks = 0, resident_threads = 1;
    TSM_TRY(CALL(cuFuncGetAttribute, &most_threads, CU_FUNCTION_MAX_THREADS_PER_BLOCK, function));
    TSM_TRY(CALL(cuFuncGetAttribute, &registers, CU_FUNCTION_NUM_REGS, function));
    if (threads > most_threads)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the block has %d threads, and the kernel's %d registers a thread or its "
                        "launch bounds allow %d",
                        threads, registers, most_threads);
    TSM_TRY(CALL(cuDeviceGetAttribute, &resident_threads, CU_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR,
                 cuda->handle));
    *occupancy = -1;
    if (cuda->api.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads,
                                                              launch->shared_bytes))
        return TSM_OK;
    const int whole_warps = (threads + lanes - 1) / lanes;
    *occupancy = (double)blocks * whole_warps * lanes / resident_threads;
    return tsm_check_residency(launch, blocks * cuda->device.compute_units, error);
}

static tsm_status launch_with_attributes(tsm_context *context, tsm_function *function,
                                         const tsm_launch *launch, void **arguments,
                                         tsm_error *error) {
    cuda_context *cuda = context->state;
    if (!cuda->api.cuLaunchKernelEx)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "cluster and cooperative launches need the driver of CUDA 11.8 or later");
    const uint32_t *cluster = launch->cluster;
    tsm_cuda_attribute attributes[2];
    tsm_cuda_launch whole = {
        .shared_bytes = launch->shared_bytes, .stream = context->stream, .attributes = attributes};
    memcpy(whole.grid, launch->grid, sizeof whole.grid);
    memcpy(whole.block, launch->block, sizeof whole.block);
    if (cluster[0])
        attributes[whole.attribute_count++] = (tsm_cuda_attribute){
            CU_LAUNCH_CLUSTER_DIMENSION, .value = {cluster[0], cluster[1], cluster[2]}};
    if (launch->cooperative)
        attributes[whole.attribute_count++] =
            (tsm_cuda_attribute){CU_LAUNCH_COOPERATIVE, .value = {1}};
    return CALL_AS(TSM_ERROR_REFUSED, cuLaunchKernelEx, &whole, function, arguments, NULL);
}

static tsm_status cuda_launch(tsm_context *context, tsm_function *function,
                              const tsm_launch *launch, void **arguments, tsm_error *error) {
    cuda_context *cuda = context->state;
    const uint32_t *grid = launch->grid, *block = launch->block;
    if (launch->cluster[0] || launch->cooperative)
        return launch_with_attributes(context, function, launch, arguments, error);
    return CALL_AS(TSM_ERROR_REFUSED, cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0],
                   block[1], block[2], launch->shared_bytes, context->stream, arguments, NULL);
}

static tsm_status cuda_record(tsm_context *context, int event, tsm_error *error) {
    cuda_context *cuda = context->state;
    return CALL(cuEventRecord, cuda->events[event], context->stream);
}

static tsm_status cuda_elapsed(tsm_context *context, int from, int to, double *microseconds,
                               tsm_error *error) {
    cuda_context *cuda = context->state;
    float milliseconds = 0;
    TSM_TRY(CALL(cuEventSynchronize, cuda->events[to]));
    TSM_TRY(CALL(cuEventElapsedTime, &milliseconds, cuda->events[from], cuda->events[to]));
    *microseconds = milliseconds * 1e3;
    return TSM_OK;
}

static tsm_status cuda_encode_tensor_map(tsm_context *context, const tsm_tensor_map *map,
                                         tsm_address buffer, void *encoded, tsm_error *error) {
    cuda_context *cuda = context->state;
    return tsm_cuda_encode_tensor_map(&cuda->api, cuda->device.arch, map, buffer, encoded, error);
}

static bool cuda_is_busy(tsm_context *context) {
    return tsm_cuda_has_processes(((cuda_context *)context->state)->device.bus_id);
}

/* A context's address may be used again, as after cudaDeviceReset. Its id, new in CUDA 12, is not.
 */
static bool cuda_identify(tsm_context *context, uint64_t *identity) {
    const cuda_context *cuda = context->state;
    unsigned long long id = 0;
    void *address = NULL;
    const bool found = cuda->api.cuCtxGetId ? !cuda->api.cuCtxGetId(NULL, &id)
                                            : !cuda->api.cuCtxGetCurrent(&address) && address;
    *identity = id | (uintptr_t)address;
    return found;
}

/* As the runtime API does on a thread's first call. The primary context stays retained, because the
 * caller's memory may come to live in it. */
static tsm_status cuda_enter(tsm_context *context, tsm_error *error) {
    const cuda_context *cuda = context->state;
    void *chosen = NULL;
    if (!context->stream || cuda->api.cuStreamGetCtx(context->stream, &chosen))
        TSM_TRY(CALL(cuDevicePrimaryCtxRetain, &chosen, cuda->handle));
    return CALL(cuCtxSetCurrent, chosen);
}

static void cuda_swap_capture_mode(tsm_context *context, int *mode) {
    ((cuda_context *)context->state)->api.cuThreadExchangeStreamCaptureMode(mode);
}

static void cuda_pool_destroy(tsm_context *context, tsm_memory_pool *pool) {
    ((cuda_context *)context->state)->api.cuMemPoolDestroy(pool);
}

static tsm_status cuda_pool_create(tsm_context *context, tsm_memory_pool **pool, tsm_error *error) {
    const cuda_context *cuda = context->state;
    tsm_pool_properties properties = {TSM_POOL_PINNED, 0, TSM_POOL_ON_DEVICE};
    if (!cuda->api.cuMemPoolCreate)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                        "supplying scratch memory needs the driver of CUDA 11.2 or later");
    TSM_TRY(CALL(cuCtxGetDevice, &properties.device));
    TSM_TRY(CALL(cuMemPoolCreate, pool, &properties));
    cuda->api.cuMemPoolSetAttribute(*pool, TSM_POOL_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX});
    return TSM_OK;
}

static tsm_status cuda_pool_take(tsm_context *context, tsm_memory_pool *pool, size_t size,
                                 tsm_address *address, tsm_error *error) {
    const cuda_context *cuda = context->state;
    return CALL(cuMemAllocFromPoolAsync, address, size, pool, context->stream);
}

static tsm_status cuda_pool_return(tsm_context *context, tsm_address address, tsm_error *error) {
    const cuda_context *cuda = context->state;
    return CALL(cuMemFreeAsync, address, context->stream);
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
    .prepare = cuda_prepare,
    .launch = cuda_launch,
    .record = cuda_record,
    .elapsed = cuda_elapsed,
    .synchronize = cuda_synchronize,
    .encode_tensor_map = cuda_encode_tensor_map,
    .is_busy = cuda_is_busy,
    .join = cuda_open,
    .identify = cuda_identify,
    .enter = cuda_enter,
    .swap_capture_mode = cuda_swap_capture_mode,
    .pool_create = cuda_pool_create,
    .pool_destroy = cuda_pool_destroy,
    .pool_take = cuda_pool_take,
    .pool_return = cuda_pool_return,
};
