/* The double's share of what a compiled HIP program calls, and of what a capture asks. The tuner
 * uses none of it. There is one fat binary, with one variable. */
#include <string.h>

#include "tests/driver/hip_double/double.h"
#include "tuner/capture/injected/hip_api.h"

#define DECLARE(result, name, ...) DOUBLE_EXPORT(result, name, (__VA_ARGS__))
TSM_HIP_INTERPOSED(DECLARE)
TSM_HIP_CALLED(DECLARE)

enum { MOST_ALLOCATIONS = 64, MOST_KERNELS = 8, INVALID_VALUE = 1, NOT_FOUND = 500 };

static struct {
    char *start;
    size_t size;
} allocations[MOST_ALLOCATIONS];

static struct {
    const void *stub;
    void *function;
} kernels[MOST_KERNELS];

static size_t kernel_count;
static void *module;
static const char *variable_name;
static int last_error;

void double_note_allocation(void *memory, size_t size) {
    for (size_t i = 0; i < MOST_ALLOCATIONS; i++) {
        if (allocations[i].start != (size ? NULL : memory)) continue;
        allocations[i].start = size ? memory : NULL;
        allocations[i].size = size;
        return;
    }
}

int hipMemGetAddressRange(void **start, size_t *size, void *address) {
    for (size_t i = 0; i < MOST_ALLOCATIONS; i++) {
        *start = allocations[i].start;
        *size = allocations[i].size;
        if ((uintptr_t)address - (uintptr_t)*start < *size) return 0;
    }
    return last_error = NOT_FOUND;
}

int hipPeekAtLastError(void) {
    return last_error;
}

int hipGetLastError(void) {
    const int error = last_error;
    last_error = 0;
    return error;
}

int hipStreamIsCapturing(void *stream, int *is_recording) {
    *is_recording = 0;
    return stream ? 0 : INVALID_VALUE;
}

/* The bundle's last entry must be the GPU's, and its offset lies at this place. */
void *__hipRegisterFatBinary(const void *wrapper) {
    const char *bundle = ((const char *const *)wrapper)[1];
    uint64_t offset;
    memcpy(&offset, bundle + DOUBLE_BUNDLE_OFFSET_PLACE, sizeof offset);
    return hipModuleLoadData(&module, bundle + offset) ? NULL : &module;
}

void __hipRegisterFunction(void *binary, const void *host_function, char *device_function,
                           const char *name, unsigned thread_limit, void *thread, void *block,
                           void *block_sides, void *grid_sides, int *warp_size) {
    (void)binary, (void)device_function, (void)thread_limit, (void)thread, (void)block;
    (void)block_sides, (void)grid_sides, (void)warp_size;
    kernels[kernel_count].stub = host_function;
    kernel_count += !hipModuleGetFunction(&kernels[kernel_count].function, module, name);
}

void __hipRegisterVar(void *binary, void *host_variable, char *host_name, char *name,
                      int is_external, size_t size, int is_constant, int is_global) {
    (void)binary, (void)host_variable, (void)host_name, (void)is_external, (void)size;
    (void)is_constant, (void)is_global;
    variable_name = name;
}

int hipGetSymbolAddress(void **address, const void *host_variable) {
    return host_variable ? hipModuleGetGlobal(address, &(size_t){0}, module, variable_name)
                         : INVALID_VALUE;
}

int hipLaunchKernel(TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream) {
    for (size_t i = 0; i < kernel_count; i++)
        if (kernels[i].stub == function)
            return hipModuleLaunchKernel(kernels[i].function, grid.x, grid.y, grid.z, block.x,
                                         block.y, block.z, (unsigned)shared_bytes, stream,
                                         arguments, NULL);
    return last_error = NOT_FOUND;
}
