#include "tuner/capture/injected/cuda_save.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "tuner/capture/injected/session.h"
#include "tuner/capture/injected/snapshot.h"
#include "tuner/capture/injected/variables.h"
#include "tuner/driver/library.h"

enum { PER_THREAD_STREAM = 2, CAPTURE_MODE_RELAXED = 2 };
enum { ATTRIBUTE_COOPERATIVE = 2, ATTRIBUTE_CLUSTER = 4 };

typedef struct cuda_functions {
#define MEMBER(name, ...) int (*(name))(__VA_ARGS__);
    TSM_CAPTURE_CUDA_FUNCTIONS(MEMBER)
#undef MEMBER
} cuda_functions;

/* Any of the launch calls. */
typedef struct cuda_call {
    tsm_launch launch;
    void *function, *stream;
    void **arguments, **extra;
} cuda_call;

static cuda_functions cuda;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tsm_text variables; /* of every module so far */

tsm_status tsm_cuda_save_prepare(tsm_error *error) {
#define ROW(name, ...) {#name, offsetof(cuda_functions, name), true},
    static const tsm_library_symbol symbols[] = {TSM_CAPTURE_CUDA_FUNCTIONS(ROW)};
#undef ROW
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver) return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the NVIDIA driver is not loaded");
    return tsm_library_bind(driver, "to save launches, the NVIDIA driver", symbols,
                            TSM_COUNT(symbols), &cuda, error);
}

static bool find_allocation(uint64_t address, uint64_t *start, uint64_t *size) {
    return !cuda.cuMemGetAddressRange_v2(start, size, address);
}

/* Another thread may be recording a graph, in the mode that forbids any thread to wait. */
static bool read_memory(void *to, uint64_t from, size_t size, void *stream) {
    int mode = CAPTURE_MODE_RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    const bool is_read =
        !cuda.cuMemcpyDtoHAsync_v2(to, from, size, stream) && !cuda.cuStreamSynchronize(stream);
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return is_read;
}

static const tsm_device_memory memory = {find_allocation, read_memory};

static cuda_call plain_call(const tsm_cupti_launch *given, bool is_cooperative) {
    cuda_call call = {{.shared_bytes = given->shared_bytes, .cooperative = is_cooperative},
                      given->function,
                      given->stream,
                      given->arguments};
    memcpy(call.launch.grid, given->grid, sizeof given->grid);
    memcpy(call.launch.block, given->block, sizeof given->block);
    if (!is_cooperative) call.extra = given->extra;
    return call;
}

static cuda_call extended_call(const tsm_cupti_launch_ex *given) {
    const struct tsm_cupti_launch_config *config = given->config;
    cuda_call call = {{.shared_bytes = config->shared_bytes},
                      given->function,
                      config->stream,
                      given->arguments,
                      given->extra};
    memcpy(call.launch.grid, config->grid, sizeof config->grid);
    memcpy(call.launch.block, config->block, sizeof config->block);
    for (uint32_t i = 0; i < config->attribute_count; i++) {
        const struct tsm_cupti_launch_attribute *attribute = &config->attributes[i];
        if (attribute->id == ATTRIBUTE_COOPERATIVE) call.launch.cooperative = attribute->values[0];
        if (attribute->id == ATTRIBUTE_CLUSTER)
            memcpy(call.launch.cluster, attribute->values, sizeof call.launch.cluster);
    }
    return call;
}

static cuda_call call_of(uint32_t id, const void *parameters) {
    const bool is_extended = id == TSM_CUPTI_LAUNCH_EX || id == TSM_CUPTI_LAUNCH_EX_PER_THREAD;
    const bool is_cooperative =
        id == TSM_CUPTI_LAUNCH_COOPERATIVE || id == TSM_CUPTI_LAUNCH_COOPERATIVE_PER_THREAD;
    const bool is_per_thread = id == TSM_CUPTI_LAUNCH_PER_THREAD ||
                               id == TSM_CUPTI_LAUNCH_EX_PER_THREAD ||
                               id == TSM_CUPTI_LAUNCH_COOPERATIVE_PER_THREAD;
    cuda_call call =
        is_extended ? extended_call(parameters) : plain_call(parameters, is_cooperative);
    if (is_per_thread && !call.stream) call.stream = (void *)PER_THREAD_STREAM;
    return call;
}

static void add_variables(tsm_snapshot *snapshot, void *module) {
    tsm_text names = {0};
    pthread_mutex_lock(&lock);
    if (variables.length) tsm_text_add_bytes(&names, variables.data, variables.length);
    pthread_mutex_unlock(&lock);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1) {
        uint64_t address;
        size_t size;
        if (!cuda.cuModuleGetGlobal_v2(&address, &size, module, names.data + at))
            tsm_snapshot_add_symbol(snapshot, names.data + at, address, size);
    }
    tsm_text_free(&names);
}

/* A launch call takes a CUkernel as well as a CUfunction. */
static void describe(tsm_snapshot *snapshot, const cuda_call *call) {
    void *function = call->function, *module;
    if (cuda.cuFuncGetModule(&module, function) &&
        (cuda.cuKernelGetFunction(&function, call->function) ||
         cuda.cuFuncGetModule(&module, function))) {
        tsm_snapshot_refuse(snapshot, "the driver does not know its function");
        return;
    }
    const char *packed = tsm_packed_arguments(call->extra);
    for (size_t i = 0, offset, size; !cuda.cuFuncGetParamInfo(function, i, &offset, &size); i++) {
        if (call->arguments || packed)
            tsm_snapshot_add_parameter(snapshot, packed ? packed + offset : call->arguments[i],
                                       size);
        else
            tsm_snapshot_refuse(snapshot, "it was launched without its arguments");
    }
    add_variables(snapshot, module);
}

static tsm_snapshot *begin(const char *name, const cuda_call *call) {
    tsm_snapshot *snapshot = tsm_snapshot_open(name, &call->launch, &memory, call->stream);
    if (!snapshot) return NULL;
    int is_recording = 0;
    if (cuda.cuStreamIsCapturing(call->stream, &is_recording) || is_recording)
        tsm_snapshot_refuse(snapshot, "that launch was recorded into a graph");
    else
        describe(snapshot, call);
    tsm_snapshot_read_inputs(snapshot);
    return snapshot;
}

static void on_launch(uint32_t id, const tsm_cupti_call *call) {
    if (!call->is_exit) {
        *call->kept = 0;
        if (!call->kernel_name || !tsm_session_claim(call->kernel_name)) return;
        const cuda_call launch = call_of(id, call->parameters);
        *call->kept = (uintptr_t)begin(call->kernel_name, &launch);
    } else if (*call->kept) {
        tsm_snapshot *snapshot = (tsm_snapshot *)(uintptr_t)*call->kept;
        if (*call->result) tsm_snapshot_refuse(snapshot, "that launch failed");
        tsm_snapshot_finish(snapshot);
    }
}

void tsm_cuda_save_callback(void *user, int domain, uint32_t id, const void *data) {
    (void)user;
    if (domain == TSM_CUPTI_DRIVER_API) {
        on_launch(id, data);
    } else if (domain == TSM_CUPTI_RESOURCE && id == TSM_CUPTI_MODULE_LOADED) {
        const struct tsm_cupti_module *module = ((const tsm_cupti_resource *)data)->module;
        pthread_mutex_lock(&lock);
        if (module && module->cubin) tsm_list_variables(module->cubin, module->size, &variables);
        pthread_mutex_unlock(&lock);
    }
}
