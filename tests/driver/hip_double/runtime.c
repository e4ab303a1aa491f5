/* The double's HIP runtime, built once for each DOUBLE_HIP_VERSION. It is as strict as the real one
 * where that has bitten people. Codes and offsets are AMD's numbers, not api.h's names for them. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/driver/hip_double/double.h"
#include "tuner/base/clock.h"
#include "tuner/driver/hip/metadata.h"

TSM_HIP_RUNTIME_FUNCTIONS(DOUBLE_EXPORT)

enum { MAX_FUNCTIONS = 16, LDS_BYTES = 65536 };
#define MEMORY_BYTES ((size_t)2 << 30)

typedef struct function {
    tsm_function *cpu;
    tsm_hip_kernel kernel;
    bool was_launched;
} function;

typedef struct module {
    tsm_module *cpu;
    const char *image, *names, *names_end; /* the caller's, which must outlive the module */
    uint32_t image_size;
    function functions[MAX_FUNCTIONS];
    int function_count;
} module;

static const tsm_driver *cpu;
static tsm_context *cpu_context;
static int sticky_fault;
static double stalled_seconds; /* that events count, and the host does not */

static int setting(const char *name, int usual) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : usual;
}

static const char *target(void) {
    const char *name = getenv("HIP_DOUBLE_TARGET");
    return name ? name : "gfx942:sramecc+:xnack-";
}

/* ---- Logging and injected errors ---- */

static bool is_call_of(const char *wanted, const char *name) {
    return strcmp(wanted, "*") == 0 || strcmp(wanted, name) == 0;
}

static long count_logged_calls(const char *wanted) {
    const char *path = getenv("HIP_DOUBLE_LOG");
    FILE *log = path ? fopen(path, "r") : NULL;
    long count = 0;
    for (char name[128]; log && fscanf(log, "%127s %*s", name) == 1;)
        count += is_call_of(wanted, name);
    if (log) fclose(log);
    return count;
}

static int injected_error(const char *name) {
    static char plan[160], wanted[160];
    static long calls, first, last, code;
    const char *now = getenv("HIP_DOUBLE_FAIL");
    if (strcmp(now ? now : "", plan) != 0) {
        tsm_copy_string(plan, sizeof plan, now ? now : "");
        char *numbers = plan + strcspn(plan, " ");
        snprintf(wanted, sizeof wanted, "%.*s", (int)(numbers - plan), plan);
        first = strtol(numbers, &numbers, 10);
        last = strtol(numbers, &numbers, 10);
        code = strtol(numbers, &numbers, 10);
        calls = count_logged_calls(wanted);
    }
    return is_call_of(wanted, name) && ++calls >= first && calls <= last ? (int)code : 0;
}

static int enter(const char *name, size_t bytes) {
    const int injected = injected_error(name);
    const char *path = getenv("HIP_DOUBLE_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %zu\n", name, bytes);
        fclose(log);
    }
    return injected ? injected : sticky_fault;
}

#define ENTER(bytes)                                                                               \
    do {                                                                                           \
        const int refusal = enter(__func__, bytes);                                                \
        if (refusal) return refusal;                                                               \
    } while (0)

const char *hipGetErrorName(int result) {
    static char name[32];
    snprintf(name, sizeof name, "hipError%d", result);
    return name;
}

const char *hipGetErrorString(int result) {
    return result == 2 ? "out of memory" : "an error from the test double";
}

/* ---- Devices ---- */

static int device_count(void) {
    return setting("HIP_DOUBLE_DEVICES", 1);
}

static int check_device(int index) {
    return index >= 0 && index < device_count() ? 0 : 101;
}

int hipInit(unsigned flags) {
    ENTER(0);
    if (flags) return 1;
    if (!device_count()) return 100;
    if (cpu) return 0;
    cpu = tsm_driver_named("cpu");
    return cpu->open(1, &cpu_context, &(tsm_device){0}, &(int){0}, NULL) ||
                   cpu->activate(cpu_context, NULL)
               ? 3
               : 0;
}

int hipRuntimeGetVersion(int *version) {
    ENTER(0);
    *version = DOUBLE_HIP_VERSION * 10000000 + 100002;
    return 0;
}

int hipGetDeviceCount(int *count) {
    ENTER(0);
    *count = device_count();
    return *count ? 0 : 100;
}

int hipGetDevicePropertiesR0600(tsm_hip_properties *properties, int index) {
    ENTER(0);
    char *bytes = memset(properties, 0, 1472);
    tsm_copy_string(bytes, 256, "HIP test double");
    memcpy(bytes + 288, &(size_t){MEMORY_BYTES}, 8); /* totalGlobalMem */
    memcpy(bytes + 296, &(size_t){LDS_BYTES}, 8);    /* sharedMemPerBlock */
    memcpy(bytes + 308, &(int){64}, 4);              /* warpSize */
    memcpy(bytes + 320, &(int){1024}, 4);            /* maxThreadsPerBlock */
    memcpy(bytes + 388, &(int){1}, 4);               /* multiProcessorCount */
    memcpy(bytes + 616, &(int){4 << 20}, 4);         /* l2CacheSize, as on MI300X */
    memcpy(bytes + 624, &(int){2048}, 4);            /* maxThreadsPerMultiProcessor */
    tsm_copy_string(bytes + 1160, 256, target());
    return check_device(index);
}

int hipDeviceGetPCIBusId(char *address, int size, int index) {
    ENTER(0);
    const int partitions = setting("HIP_DOUBLE_PARTITIONS", 1);
    snprintf(address, size, "ffff:%02x:00.%d", index / partitions, index % partitions);
    return check_device(index);
}

static _Thread_local int current_device;

int hipSetDevice(int index) {
    ENTER(0);
    if (!check_device(index)) current_device = index;
    return check_device(index);
}

int hipGetDevice(int *index) {
    ENTER(0);
    *index = current_device;
    return 0;
}

int hipThreadExchangeStreamCaptureMode(int *mode) {
    ENTER(0);
    return *mode > 2;
}

/* ---- Streams and events. Work is done at once, and an event is the time that it was recorded. */

int hipStreamCreateWithFlags(void **stream, unsigned flags) {
    ENTER(0);
    return flags > 1 ? 1 : (*stream = malloc(1)) ? 0 : 2;
}

int hipStreamSynchronize(void *stream) {
    ENTER(0);
    return stream ? 0 : 400;
}

int hipStreamDestroy(void *stream) {
    free(stream);
    return enter(__func__, 0);
}

int hipEventCreateWithFlags(void **event, unsigned flags) {
    ENTER(0);
    return flags & ~0x20000001u ? 1 : (*event = calloc(1, sizeof(double))) ? 0 : 2;
}

int hipEventRecord(void *event, void *stream) {
    ENTER(0);
    *(double *)event = tsm_now() + stalled_seconds;
    return stream ? 0 : 400;
}

int hipEventSynchronize(void *event) {
    ENTER(0);
    return event ? 0 : 400;
}

int hipEventElapsedTime(float *milliseconds, void *from, void *to) {
    ENTER(0);
    const double start = *(double *)from, stop = *(double *)to;
    *milliseconds = (float)((stop - start) * 1e3);
    return start > 0 && stop > 0 ? 0 : 400;
}

int hipEventDestroy(void *event) {
    free(event);
    return enter(__func__, 0);
}

/* ---- Memory ---- */

int hipMalloc(void **memory, size_t size) {
    ENTER(size);
    tsm_address address = 0;
    if (size > MEMORY_BYTES || cpu->allocate(cpu_context, size, &address, NULL)) return 2;
    *memory = (void *)(uintptr_t)address;
    double_note_allocation(*memory, size);
    return 0;
}

int hipFree(void *memory) {
    double_note_allocation(memory, 0);
    cpu->release(cpu_context, (uintptr_t)memory);
    return enter(__func__, 0);
}

int hipMemPoolCreate(void **pool, const void *properties) {
    ENTER(0);
    int fields[4]; /* allocType, handleTypes, location.type, location.id */
    memcpy(fields, properties, sizeof fields);
    if (fields[0] != 1 || fields[2] != 1 || check_device(fields[3])) return 1;
    return (*pool = malloc(1)) ? 0 : 2;
}

int hipMemPoolSetAttribute(void *pool, int attribute, void *value) {
    ENTER(0);
    return pool && attribute == 4 && value ? 0 : 1;
}

int hipMemPoolDestroy(void *pool) {
    free(pool);
    return enter(__func__, 0);
}

/* It comes dirty, as memory that a pool hands out again does. */
int hipMallocFromPoolAsync(void **memory, size_t size, void *pool, void *stream) {
    ENTER(size);
    tsm_address address = 0;
    if (!pool || !stream) return 1;
    if (size > MEMORY_BYTES || cpu->allocate(cpu_context, size, &address, NULL)) return 2;
    *memory = memset((void *)(uintptr_t)address, 0xcd, size);
    return 0;
}

int hipFreeAsync(void *memory, void *stream) {
    ENTER(0);
    cpu->release(cpu_context, (uintptr_t)memory);
    return stream ? 0 : 400;
}

int hipMemcpyAsync(void *to, const void *from, size_t size, int kind, void *stream) {
    ENTER(size);
    if (kind < 1 || kind > 3 || !stream) return 21;
    memcpy(to, from, size);
    return 0;
}

/* Only a cache flush is this large, and the log is enough to show it. */
int hipMemsetAsync(void *to, int byte, size_t size, void *stream) {
    ENTER(size);
    if (size < 64 << 20) memset(to, byte, size);
    const size_t microseconds = (size >> 20) * setting("HIP_DOUBLE_FILL_US", 0);
    if (microseconds) usleep(microseconds);
    return stream ? 0 : 400;
}

/* ---- Modules ---- */

/* Two bits of the ELF flags say that the code needs XNACK off (2) or on (3), or takes either. */
static bool suits_xnack(const void *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    const unsigned refused = strstr(target(), "xnack+") ? 2 : 3;
    return (header.e_flags >> 8 & 3) != refused;
}

int hipModuleLoadData(void **handle, const void *image) {
    ENTER(0);
    module loaded = {.image = image};
    double_trailer trailer = {0};
    if (memcmp(image, "\177ELF", 4) != 0) return 200;
    if (!suits_xnack(image)) return 209;
    memcpy(&loaded.image_size, loaded.image + DOUBLE_SIZE_OFFSET, sizeof loaded.image_size);
    if (loaded.image_size) memcpy(&trailer, loaded.image + loaded.image_size, sizeof trailer);
    loaded.names = loaded.image + loaded.image_size + sizeof trailer;
    loaded.names_end = loaded.names + trailer.names_size;
    if (!trailer.code_size ||
        cpu->load(cpu_context, loaded.names_end, trailer.code_size, &loaded.cpu, NULL))
        return 200;
    if (!(*handle = malloc(sizeof loaded))) abort();
    memcpy(*handle, &loaded, sizeof loaded);
    return 0;
}

int hipModuleUnload(void *handle) {
    cpu->unload(cpu_context, ((module *)handle)->cpu);
    free(handle);
    return enter(__func__, 0);
}

static const char *cpu_name_of(const module *loaded, const char *name) {
    for (const char *next = loaded->names; next < loaded->names_end; next += strlen(next) + 1) {
        const bool found = strcmp(next, name) == 0;
        next += strlen(next) + 1;
        if (found) return next;
    }
    return "";
}

int hipModuleGetFunction(void **handle, void *module_handle, const char *name) {
    ENTER(0);
    module *loaded = module_handle;
    if (loaded->function_count == MAX_FUNCTIONS) return 2;
    function *found = *handle = &loaded->functions[loaded->function_count++];
    return tsm_hip_kernel_read(loaded->image, loaded->image_size, name, &found->kernel) &&
                   !cpu->function(cpu_context, loaded->cpu, cpu_name_of(loaded, name), &found->cpu,
                                  NULL)
               ? 0
               : 500;
}

int hipModuleGetGlobal(void **memory, size_t *size, void *module_handle, const char *name) {
    ENTER(0);
    const module *loaded = module_handle;
    tsm_address address = 0;
    if (cpu->symbol(cpu_context, loaded->cpu, cpu_name_of(loaded, name), &address, size, NULL))
        return 500;
    *memory = (void *)(uintptr_t)address;
    return 0;
}

int hipFuncGetAttribute(int *value, int attribute, void *handle) {
    ENTER(0);
    const tsm_hip_kernel *kernel = &((const function *)handle)->kernel;
    switch (attribute) {
    case 0: *value = (int)kernel->max_threads; return 0;
    case 1: *value = kernel->resources.shared_bytes; return 0;
    case 3: *value = setting("HIP_DOUBLE_SCRATCH", 0); return 0;
    default: return 1;
    }
}

int hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *handle, int threads,
                                                       size_t shared_bytes) {
    ENTER(shared_bytes);
    shared_bytes += ((const function *)handle)->kernel.resources.shared_bytes;
    *blocks = 32 / ((threads + 63) / 64);
    if (shared_bytes * *blocks > LDS_BYTES) *blocks = (int)(LDS_BYTES / shared_bytes);
    return 0;
}

int hipModuleLaunchKernel(void *handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, void *stream, void **arguments, void **extra) {
    ENTER(shared_bytes);
    function *found = handle;
    const tsm_launch launch = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    if (!stream || extra || shared_bytes > LDS_BYTES) return 1;
    if (block_x * block_y * block_z > found->kernel.max_threads) return 719;
    if (DOUBLE_HIP_VERSION >= 7 && (grid_y > 65536 || grid_z > 65536)) return 1;
    if (!found->was_launched && setting("HIP_DOUBLE_SCRATCH", 0)) stalled_seconds += 1;
    found->was_launched = true;
    tsm_error error;
    const tsm_status status = cpu->launch(cpu_context, found->cpu, &launch, arguments, &error);
    if (status != TSM_ERROR_FAULT) return status == TSM_OK ? 0 : 1;
    /* HIP 6 ends the process. Here HIP 7 reports the fault late, and from then on. */
    fprintf(stderr, "Memory access fault by GPU node-1: %s\n", error.message);
    if (DOUBLE_HIP_VERSION < 7) abort();
    sticky_fault = setting("HIP_DOUBLE_FAULT", 700);
    return 0;
}

int hipModuleLaunchCooperativeKernel(void *handle, unsigned grid_x, unsigned grid_y,
                                     unsigned grid_z, unsigned block_x, unsigned block_y,
                                     unsigned block_z, unsigned shared_bytes, void *stream,
                                     void **arguments) {
    ENTER(shared_bytes);
    return hipModuleLaunchKernel(handle, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                 shared_bytes, stream, arguments, NULL);
}
