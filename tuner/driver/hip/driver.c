/* AMD GPUs through HIP's module API: memory, modules, launches and events. */
#include <stdlib.h>
#include <string.h>

#include "tuner/driver/hip/device.h"
#include "tuner/driver/hip/metadata.h"

typedef struct hip_function {
    void *handle;
    tsm_hip_kernel kernel;
    struct hip_function *next;
} hip_function;

typedef struct hip_module {
    void *handle;
    hip_function *functions;
    size_t size;
    _Alignas(16) char code[]; /* HIP does not promise to copy it */
} hip_module;

static void *pointer(tsm_address address) {
    return (void *)(uintptr_t)address;
}

static tsm_status synchronize(tsm_context *context, tsm_error *error) {
    const tsm_hip_context *self = context;
    return tsm_hip_check(self, self->api.hipStreamSynchronize(self->stream), "finish its work",
                         error);
}

static tsm_status allocate(tsm_context *context, size_t size, tsm_address *address,
                           tsm_error *error) {
    const tsm_hip_context *self = context;
    void *memory = NULL;
    const int result = self->api.hipMalloc(&memory, size ? size : 1);
    *address = (uintptr_t)memory;
    if (result == TSM_HIP_OUT_OF_MEMORY)
        return tsm_fail(error, TSM_ERROR_MEMORY, "%s is out of memory: %zu more bytes are needed",
                        self->device.name, size);
    return tsm_hip_check(self, result, "allocate memory", error);
}

static void release(tsm_context *context, tsm_address address) {
    const tsm_hip_context *self = context;
    if (address) self->api.hipFree(pointer(address));
}

static tsm_status transfer(const tsm_hip_context *self, void *to, const void *from, size_t size,
                           int direction, tsm_error *error) {
    if (size == 0) return TSM_OK;
    return tsm_hip_check(self, self->api.hipMemcpyAsync(to, from, size, direction, self->stream),
                         "copy memory", error);
}

static tsm_status upload(tsm_context *context, tsm_address to, const void *from, size_t size,
                         tsm_error *error) {
    TSM_TRY(transfer(context, pointer(to), from, size, TSM_HIP_HOST_TO_DEVICE, error));
    return synchronize(context, error);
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
    const tsm_hip_context *self = context;
    if (size == 0) return TSM_OK;
    return tsm_hip_check(self, self->api.hipMemsetAsync(pointer(to), byte, size, self->stream),
                         "fill memory", error);
}

static tsm_status load(tsm_context *context, const void *code, size_t size, tsm_module **module,
                       tsm_error *error) {
    const tsm_hip_context *self = context;
    /* HIP takes no size, and would read past the end of anything else. */
    if (!tsm_hip_is_code_object(code, size))
        return tsm_fail(error, TSM_ERROR_REFUSED, "the binary is not an AMD code object");
    hip_module *loaded = calloc(1, sizeof *loaded + size);
    if (!loaded) return tsm_fail_memory(error);
    loaded->size = size;
    memcpy(loaded->code, code, size);
    const tsm_status status = tsm_hip_check_kernel(
        self, self->api.hipModuleLoadData(&loaded->handle, loaded->code), "load the binary", error);
    if (status == TSM_OK)
        *module = loaded;
    else
        free(loaded);
    return status;
}

static void unload(tsm_context *context, tsm_module *module) {
    const tsm_hip_context *self = context;
    hip_module *loaded = module;
    if (!loaded) return;
    self->api.hipModuleUnload(loaded->handle);
    for (hip_function *next; loaded->functions; loaded->functions = next) {
        next = loaded->functions->next;
        free(loaded->functions);
    }
    free(loaded);
}

static tsm_status find_function(tsm_context *context, tsm_module *module, const char *name,
                                tsm_function **function, tsm_error *error) {
    const tsm_hip_context *self = context;
    hip_module *loaded = module;
    hip_function found = {.next = loaded->functions};
    if (!tsm_hip_kernel_read(loaded->code, loaded->size, name, &found.kernel))
        return tsm_fail(error, TSM_ERROR_REFUSED, "the binary has no kernel %s", name);
    TSM_TRY(tsm_hip_check_kernel(
        self, self->api.hipModuleGetFunction(&found.handle, loaded->handle, name),
        "find the kernel", error));
    hip_function *kept = malloc(sizeof *kept);
    if (!kept) return tsm_fail_memory(error);
    *kept = found;
    *function = loaded->functions = kept;
    return TSM_OK;
}

static tsm_status find_symbol(tsm_context *context, tsm_module *module, const char *name,
                              tsm_address *address, size_t *size, tsm_error *error) {
    const tsm_hip_context *self = context;
    const hip_module *loaded = module;
    void *memory = NULL;
    const int result = self->api.hipModuleGetGlobal(&memory, size, loaded->handle, name);
    *address = (uintptr_t)memory;
    if (result == TSM_HIP_NOT_FOUND)
        return tsm_fail(error, TSM_ERROR_REFUSED, "the binary has no variable %s", name);
    return tsm_hip_check_kernel(self, result, "find a variable", error);
}

static bool argument_sizes(tsm_context *context, tsm_function *function, size_t *sizes,
                           size_t *count) {
    (void)context;
    const tsm_hip_kernel *kernel = &((const hip_function *)function)->kernel;
    *count = kernel->argument_count;
    for (size_t i = 0; i < *count && i < TSM_MAX_ARGUMENTS; i++)
        sizes[i] = kernel->argument_sizes[i];
    return true;
}

static double block_threads(const tsm_launch *launch) {
    return (double)launch->block[0] * launch->block[1] * launch->block[2];
}

/* HIP 6 reports a block over the launch bounds with the code of a kernel's fault, cuts a grid's y
 * and z to 32 bits, and does not add static shared memory to dynamic. */
static tsm_status check_limits(const tsm_hip_context *self, const tsm_hip_kernel *kernel,
                               const tsm_launch *launch, tsm_error *error) {
    const long long shared = (long long)kernel->resources.shared_bytes + launch->shared_bytes;
    if (block_threads(launch) > kernel->max_threads)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "a block of %.0f threads is over the kernel's launch bound of %u",
                        block_threads(launch), kernel->max_threads);
    if (shared > self->device.max_shared_bytes)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the kernel needs %lld bytes of shared memory, and %s has %lld", shared,
                        self->device.arch, (long long)self->device.max_shared_bytes);
    for (int axis = 0; axis < 3; axis++) {
        const unsigned long long threads = 1ULL * launch->grid[axis] * launch->block[axis];
        if (threads == 0 || threads > UINT32_MAX)
            return tsm_fail(error, TSM_ERROR_REFUSED,
                            "the grid has %llu threads along %c, and HIP allows 1 to %u", threads,
                            "xyz"[axis], UINT32_MAX);
    }
    return TSM_OK;
}

static tsm_status prepare(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                          double *occupancy, tsm_error *error) {
    const tsm_hip_context *self = context;
    const hip_function *found = function;
    *occupancy = -1;
    TSM_TRY(check_limits(self, &found->kernel, launch, error));
    const int threads = (int)block_threads(launch), lanes = (int)self->device.warp_size;
    int blocks = 0;
    if (self->api.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, found->handle, threads, launch->shared_bytes) == 0 &&
        blocks > 0 && lanes > 0 && self->threads_per_unit > 0) {
        const int warps = (threads + lanes - 1) / lanes;
        *occupancy = (double)blocks * warps * lanes / self->threads_per_unit;
    }
    return TSM_OK;
}

static tsm_status launch_kernel(tsm_context *context, tsm_function *function,
                                const tsm_launch *launch, void **arguments, tsm_error *error) {
    const tsm_hip_context *self = context;
    const hip_function *found = function;
    TSM_TRY(check_limits(self, &found->kernel, launch, error));
    const int result = self->api.hipModuleLaunchKernel(
        found->handle, launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0],
        launch->block[1], launch->block[2], launch->shared_bytes, self->stream, arguments, NULL);
    return tsm_hip_check_kernel(self, result, "launch the kernel", error);
}

static tsm_status record(tsm_context *context, int event, tsm_error *error) {
    const tsm_hip_context *self = context;
    return tsm_hip_check(self, self->api.hipEventRecord(self->events[event], self->stream),
                         "record an event", error);
}

static tsm_status elapsed(tsm_context *context, int from, int to, double *microseconds,
                          tsm_error *error) {
    const tsm_hip_context *self = context;
    float milliseconds = 0;
    int result = self->api.hipEventSynchronize(self->events[to]);
    if (result == 0)
        result = self->api.hipEventElapsedTime(&milliseconds, self->events[from], self->events[to]);
    *microseconds = 1e3 * milliseconds;
    return tsm_hip_check(self, result, "read a time", error);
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
    .argument_sizes = argument_sizes,
    .prepare = prepare,
    .launch = launch_kernel,
    .record = record,
    .elapsed = elapsed,
    .synchronize = synchronize,
    .is_busy = tsm_hip_is_busy,
};
