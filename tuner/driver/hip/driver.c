/* AMD GPUs through HIP's module API: memory, modules, launches and events. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/driver/elf.h"
#include "tuner/driver/hip/device.h"
#include "tuner/operation/limits.h"

typedef struct hip_module {
    void *handle;
    _Alignas(16) char code[]; /* HIP does not promise to copy it */
} hip_module;

static void *pointer(tsm_address address) {
    return (void *)(uintptr_t)address;
}

static tsm_status synchronize(tsm_context *context, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    return tsm_hip_check(self, self->api.hipStreamSynchronize(context->stream), "finish its work",
                         error);
}

static tsm_status allocate(tsm_context *context, size_t size, tsm_address *address,
                           tsm_error *error) {
    const tsm_hip_context *self = context->state;
    void *memory = NULL;
    const int result = self->api.hipMalloc(&memory, size ? size : 1);
    *address = (uintptr_t)memory;
    if (result == TSM_HIP_OUT_OF_MEMORY)
        return tsm_fail(error, TSM_ERROR_MEMORY, "%s is out of memory: %zu more bytes are needed",
                        self->device.name, size);
    return tsm_hip_check(self, result, "allocate memory", error);
}

static void release(tsm_context *context, tsm_address address) {
    const tsm_hip_context *self = context->state;
    if (address) self->api.hipFree(pointer(address));
}

static tsm_status transfer(const tsm_context *context, void *to, const void *from, size_t size,
                           int direction, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    if (size == 0) return TSM_OK;
    return tsm_hip_check(self, self->api.hipMemcpyAsync(to, from, size, direction, context->stream),
                         "copy memory", error);
}

static tsm_status upload(tsm_context *context, tsm_address to, const void *from, size_t size,
                         tsm_error *error) {
    return transfer(context, pointer(to), from, size, TSM_HIP_HOST_TO_DEVICE, error);
}

static tsm_status download(tsm_context *context, void *to, tsm_address from, size_t size,
                           tsm_error *error) {
    TSM_TRY(transfer(context, to, pointer(from), size, TSM_HIP_DEVICE_TO_HOST, error));
    return synchronize(context, error);
}

static tsm_status copy(tsm_context *context, tsm_address to, tsm_address from, size_t size,
                       tsm_error *error) {
    return transfer(context, pointer(to), pointer(from), size, TSM_HIP_DEVICE_TO_DEVICE, error);
}

static tsm_status fill(tsm_context *context, tsm_address to, unsigned char byte, size_t size,
                       tsm_error *error) {
    const tsm_hip_context *self = context->state;
    if (size == 0) return TSM_OK;
    return tsm_hip_check(self, self->api.hipMemsetAsync(pointer(to), byte, size, context->stream),
                         "fill memory", error);
}

static tsm_status load(tsm_context *context, const void *code, size_t size, tsm_module **module,
                       tsm_error *error) {
    const tsm_hip_context *self = context->state;
    /* HIP takes no size, and would read past the end of an image that is cut short. */
    const bool is_elf = size >= SELFMAG && !memcmp(code, ELFMAG, SELFMAG);
    if (is_elf && !tsm_elf_section_at(code, size, 0, &(tsm_elf_section){0}))
        return tsm_fail(error, TSM_ERROR_REFUSED, "the binary is not a whole AMD code object");
    hip_module *loaded = calloc(1, sizeof *loaded + size);
    if (!loaded) return tsm_fail_memory(error);
    memcpy(loaded->code, code, size);
    const int result = self->api.hipModuleLoadData(&loaded->handle, loaded->code);
    const char *doing = "load the binary";
    if (result == TSM_HIP_NO_BINARY_FOR_GPU)
        doing = "load a binary that is for another GPU, or another setting of HSA_XNACK or ECC";
    const tsm_status status = tsm_hip_check_kernel(self, result, doing, error);
    if (status == TSM_OK)
        *module = loaded;
    else
        free(loaded);
    return status;
}

static void unload(tsm_context *context, tsm_module *module) {
    const tsm_hip_context *self = context->state;
    hip_module *loaded = module;
    if (!loaded) return;
    self->api.hipModuleUnload(loaded->handle);
    free(loaded);
}

static tsm_status find_function(tsm_context *context, tsm_module *module, const char *name,
                                tsm_function **function, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    const hip_module *loaded = module;
    const int result = self->api.hipModuleGetFunction(function, loaded->handle, name);
    if (result == TSM_HIP_NOT_FOUND)
        return tsm_fail(error, TSM_ERROR_REFUSED, "the binary has no kernel %s", name);
    return tsm_hip_check_kernel(self, result, "find the kernel", error);
}

static tsm_status find_symbol(tsm_context *context, tsm_module *module, const char *name,
                              tsm_address *address, size_t *size, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    const hip_module *loaded = module;
    void *memory = NULL;
    const int result = self->api.hipModuleGetGlobal(&memory, size, loaded->handle, name);
    *address = (uintptr_t)memory;
    if (result == TSM_HIP_NOT_FOUND)
        return tsm_fail(error, TSM_ERROR_REFUSED, "the binary has no variable %s", name);
    return tsm_hip_check_kernel(self, result, "find a variable", error);
}

/* HIP 6 reports a block over the launch bounds with the code of a kernel's fault, and does not add
 * static shared memory to dynamic. */
static tsm_status check_limits(const tsm_hip_context *self, tsm_function *function,
                               const tsm_launch *launch, tsm_error *error) {
    int most_threads = 0, static_bytes = 0;
    int result =
        self->api.hipFuncGetAttribute(&most_threads, TSM_HIP_FUNCTION_MAX_THREADS, function);
    if (result == 0)
        result =
            self->api.hipFuncGetAttribute(&static_bytes, TSM_HIP_FUNCTION_SHARED_BYTES, function);
    TSM_TRY(tsm_hip_check(self, result, "describe the kernel", error));
    const long long shared = (long long)static_bytes + launch->shared_bytes;
    if (tsm_volume(launch->block) > most_threads)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "a block of %.0f threads is over the kernel's launch bound of %d",
                        tsm_volume(launch->block), most_threads);
    if (shared > self->device.max_shared_bytes)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the kernel needs %lld bytes of shared memory, and %s has %lld", shared,
                        self->device.arch, (long long)self->device.max_shared_bytes);
    return TSM_OK;
}

static tsm_status prepare(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                          double *occupancy, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    if (!occupancy) return TSM_OK;
    *occupancy = -1;
    TSM_TRY(check_limits(self, function, launch, error));
    const int threads = (int)tsm_volume(launch->block), lanes = (int)self->device.warp_size;
    int blocks = 0;
    const int result = self->api.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, threads, launch->shared_bytes);
    if (result != 0 || blocks <= 0 || lanes <= 0 || self->threads_per_unit <= 0) return TSM_OK;
    const int warps = (threads + lanes - 1) / lanes;
    *occupancy = (double)blocks * warps * lanes / self->threads_per_unit;
    return tsm_check_residency(launch, blocks * self->device.compute_units, error);
}

/* A queue's scratch memory grows while the first kernel that needs more of it waits to start. */
static bool first_launch_waits(tsm_context *context, tsm_function *function) {
    const tsm_hip_context *self = context->state;
    int local_bytes = 0;
    const int result =
        self->api.hipFuncGetAttribute(&local_bytes, TSM_HIP_FUNCTION_LOCAL_BYTES, function);
    return result == 0 && local_bytes > 0;
}

static tsm_status launch_kernel(tsm_context *context, tsm_function *function,
                                const tsm_launch *launch, void **arguments, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    const uint32_t *grid = launch->grid, *block = launch->block;
    int result;
    if (launch->cooperative)
        result = self->api.hipModuleLaunchCooperativeKernel(
            function, grid[0], grid[1], grid[2], block[0], block[1], block[2], launch->shared_bytes,
            context->stream, arguments);
    else
        result = self->api.hipModuleLaunchKernel(function, grid[0], grid[1], grid[2], block[0],
                                                 block[1], block[2], launch->shared_bytes,
                                                 context->stream, arguments, NULL);
    return tsm_hip_check_kernel(self, result, "launch the kernel", error);
}

static tsm_status record(tsm_context *context, int event, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    return tsm_hip_check(self, self->api.hipEventRecord(self->events[event], context->stream),
                         "record an event", error);
}

static tsm_status elapsed(tsm_context *context, int from, int to, double *microseconds,
                          tsm_error *error) {
    const tsm_hip_context *self = context->state;
    float milliseconds = 0;
    int result = self->api.hipEventSynchronize(self->events[to]);
    if (result == 0)
        result = self->api.hipEventElapsedTime(&milliseconds, self->events[from], self->events[to]);
    *microseconds = 1e3 * milliseconds;
    return tsm_hip_check(self, result, "read a time", error);
}

/* A thread always has a device, and the device is its context. */
static bool identify(tsm_context *context, uint64_t *identity) {
    const tsm_hip_context *self = context->state;
    int index = 0;
    const int result = self->api.hipGetDevice(&index);
    *identity = (uint64_t)index;
    return result == 0;
}

static tsm_status enter(tsm_context *context, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    return tsm_hip_check(self, self->api.hipSetDevice(context->index), "select the GPU", error);
}

static void swap_capture_mode(tsm_context *context, int *mode) {
    ((tsm_hip_context *)context->state)->api.hipThreadExchangeStreamCaptureMode(mode);
}

static tsm_status pool_create(tsm_context *context, tsm_memory_pool **pool, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    tsm_pool_properties properties = {TSM_POOL_PINNED, 0, TSM_POOL_ON_DEVICE};
    int result = self->api.hipGetDevice(&properties.device);
    if (result == 0) result = self->api.hipMemPoolCreate(pool, &properties);
    if (result == 0)
        self->api.hipMemPoolSetAttribute(*pool, TSM_POOL_RELEASE_THRESHOLD,
                                         &(uint64_t){UINT64_MAX});
    return tsm_hip_check(self, result, "create a memory pool", error);
}

static void pool_destroy(tsm_context *context, tsm_memory_pool *pool) {
    ((tsm_hip_context *)context->state)->api.hipMemPoolDestroy(pool);
}

static tsm_status pool_take(tsm_context *context, tsm_memory_pool *pool, size_t size,
                            tsm_address *address, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    void *memory = NULL;
    const int result = self->api.hipMallocFromPoolAsync(&memory, size, pool, context->stream);
    *address = (uintptr_t)memory;
    return tsm_hip_check(self, result, "allocate scratch memory", error);
}

static tsm_status pool_return(tsm_context *context, tsm_address address, tsm_error *error) {
    const tsm_hip_context *self = context->state;
    return tsm_hip_check(self, self->api.hipFreeAsync(pointer(address), context->stream),
                         "free scratch memory", error);
}

/* The steady counter ticks at 25 MHz up to MI200, and at 100 MHz since. */
static const char wall_clock_source[] =
    "__device__ unsigned long long tsm_wall_nanoseconds() {\n"
    "#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)\n"
    "    return wall_clock64() * 40ull;\n"
    "#else\n"
    "    return wall_clock64() * 10ull;\n"
    "#endif\n"
    "}\n";

const tsm_driver tsm_driver_hip = {
    .name = "hip",
    .vendor = TSM_VENDOR_AMD,
    .target_prefix = "gfx",
    .unloads_anywhere = true,
    .wall_clock_source = wall_clock_source,
    .open = tsm_hip_open,
    .activate = tsm_hip_activate,
    .close = tsm_hip_close,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .copy = copy,
    .fill = fill,
    .load = load,
    .unload = unload,
    .function = find_function,
    .symbol = find_symbol,
    .prepare = prepare,
    .launch = launch_kernel,
    .first_launch_waits = first_launch_waits,
    .record = record,
    .elapsed = elapsed,
    .synchronize = synchronize,
    .is_busy = tsm_hip_is_busy,
    .join = tsm_hip_join,
    .identify = identify,
    .enter = enter,
    .swap_capture_mode = swap_capture_mode,
    .pool_create = pool_create,
    .pool_destroy = pool_destroy,
    .pool_take = pool_take,
    .pool_return = pool_return,
};
