#include "tests/capture/cuda_double.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tuner/capture/injected/cupti.h"

#define DECLARE(name, ...) int name(__VA_ARGS__);
TSM_CUPTI_FUNCTIONS(DECLARE)
TSM_CAPTURE_CUDA_FUNCTIONS(DECLARE)

enum { FAILED = 1, MOST_ALLOCATIONS = 32 };

float double_weights[3];

static struct {
    char *start;
    size_t size;
} allocations[MOST_ALLOCATIONS];
static size_t allocation_count;

static tsm_cupti_callback *callback;
static tsm_cupti_buffer_wanted *want_buffer;
static tsm_cupti_buffer_filled *give_buffer;
static uint8_t *buffer;
static size_t buffer_size, buffer_used;

/* ---- CUPTI ---- */

int cuptiGetResultString(int result, const char **text) {
    *text = "the double refuses";
    return !result;
}

int cuptiSubscribe(void **subscriber, tsm_cupti_callback *function, void *user) {
    *subscriber = user;
    callback = function;
    return 0;
}

int cuptiEnableCallback(uint32_t enable, void *subscriber, int domain, uint32_t id) {
    return !enable || subscriber || !domain || !id;
}

int cuptiActivityRegisterCallbacks(tsm_cupti_buffer_wanted *want, tsm_cupti_buffer_filled *give) {
    want_buffer = want;
    give_buffer = give;
    return 0;
}

int cuptiActivityEnable(int kind) {
    return kind != TSM_CUPTI_CONCURRENT_KERNEL;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t used, tsm_cupti_kernel **record) {
    *record = *record ? *record + 1 : (tsm_cupti_kernel *)records;
    return (uint8_t *)*record >= records + used;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped) {
    *dropped = 0;
    return context || stream;
}

int cuptiActivityFlushAll(uint32_t flags) {
    if (buffer) give_buffer(NULL, 0, buffer, buffer_size, buffer_used);
    buffer = NULL;
    buffer_size = buffer_used = 0;
    return flags > TSM_CUPTI_FLUSH_FORCED;
}

/* ---- The driver. A launch is given a CUkernel, and the CUfunction lies one byte on. ---- */

static const double_kernel *kernel_of(void *function) {
    return (uintptr_t)function % 2 ? (const void *)((char *)function - 1) : NULL;
}

int cuKernelGetFunction(void **function, void *kernel) {
    *function = (char *)kernel + 1;
    return 0;
}

int cuFuncGetModule(void **module, void *function) {
    *module = allocations;
    return !kernel_of(function);
}

int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size) {
    *offset = 0;
    return !kernel_of(function) || !(*size = kernel_of(function)->sizes[index]);
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name) {
    *address = (uintptr_t)double_weights;
    *size = sizeof double_weights;
    return module != allocations || strcmp(name, "weights") != 0;
}

int cuMemGetAddressRange_v2(uint64_t *start, size_t *size, uint64_t address) {
    for (size_t i = 0; i < allocation_count; i++) {
        *start = (uintptr_t)allocations[i].start;
        *size = allocations[i].size;
        if (address - *start < *size) return 0;
    }
    return FAILED;
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size, void *stream) {
    memcpy(to, (const void *)(uintptr_t)from, size);
    return cuStreamSynchronize(stream);
}

/* That would spoil the program's graph. */
int cuStreamSynchronize(void *stream) {
    if (stream) abort();
    return 0;
}

int cuStreamIsCapturing(void *stream, int *is_recording) {
    *is_recording = stream != NULL;
    return 0;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    return *mode > 2;
}

/* ---- For the program. Its own file stands for its cubin. ---- */

void double_initialize(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (library) ((int (*)(void))dlsym(library, "InitializeInjection"))();
    if (!callback) return;
    const int file = open("/proc/self/exe", O_RDONLY);
    struct tsm_cupti_module module = {1, (size_t)lseek(file, 0, SEEK_END)};
    module.cubin = mmap(NULL, module.size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    callback(NULL, TSM_CUPTI_RESOURCE, TSM_CUPTI_MODULE_LOADED,
             &(tsm_cupti_resource){.module = &module});
}

void *double_allocate(size_t size) {
    allocations[allocation_count].size = size;
    return allocations[allocation_count++].start = calloc(1, size);
}

static void record_activity(const double_kernel *kernel, uint32_t grid, uint32_t block) {
    const tsm_cupti_kernel record = {TSM_CUPTI_CONCURRENT_KERNEL,    .start = 1,
                                     .end = 1 + kernel->nanoseconds, .grid = {grid, 1, 1},
                                     .block = {block, 1, 1},         .name = kernel->name};
    if (buffer_size - buffer_used < sizeof record) {
        cuptiActivityFlushAll(0);
        want_buffer(&buffer, &buffer_size, &(size_t){0});
    }
    memcpy(buffer + buffer_used, &record, sizeof record);
    buffer_used += sizeof record;
}

void double_launch(const double_kernel *kernel, uint32_t grid, uint32_t block, void *stream,
                   void **arguments) {
    const tsm_cupti_launch launch = {(void *)kernel, {grid, 1, 1}, {block, 1, 1}, 0,
                                     stream,         arguments};
    tsm_cupti_call call = {.parameters = &launch,
                           .result = &(int){0},
                           .kernel_name = kernel->name,
                           .kept = &(uint64_t){1}};
    if (callback) callback(NULL, TSM_CUPTI_DRIVER_API, TSM_CUPTI_LAUNCH, &call);
    if (!stream) kernel->run(arguments);
    call.is_exit = true;
    if (callback) callback(NULL, TSM_CUPTI_DRIVER_API, TSM_CUPTI_LAUNCH, &call);
    if (want_buffer) record_activity(kernel, grid, block);
}
