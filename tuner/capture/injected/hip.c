/* Watches a HIP program: LD_PRELOAD puts these launch calls in front of the runtime's. */
#include "tuner/capture/injected/hip_api.h"
#include "tuner/capture/injected/hip_code.h"
#include "tuner/capture/injected/hip_timer.h"
#include "tuner/capture/injected/session.h"

#define DECLARE(result, name, ...) TSM_EXPORT result name(__VA_ARGS__);
TSM_HIP_INTERPOSED(DECLARE)

enum { PER_THREAD_STREAM = 2, DEVICE_TO_HOST = 2, CAPTURE_MODE_RELAXED = 2 };

typedef struct hip_call {
    const void *function;
    tsm_launch launch;
    void *stream;
    void **arguments, **extra;
    tsm_snapshot *snapshot;
    tsm_hip_timing *timing;
} hip_call;

static bool find_allocation(uint64_t address, uint64_t *start, uint64_t *size) {
    void *base = NULL;
    const int result = tsm_real_hip_get()->hipMemGetAddressRange(&base, size, (void *)address);
    *start = (uintptr_t)base;
    return !result && base;
}

static bool read_memory(void *to, uint64_t from, size_t size, void *stream) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    int mode = CAPTURE_MODE_RELAXED;
    hip->hipThreadExchangeStreamCaptureMode(&mode);
    const bool is_read = !hip->hipMemcpyAsync(to, (void *)from, size, DEVICE_TO_HOST, stream) &&
                         !hip->hipStreamSynchronize(stream);
    hip->hipThreadExchangeStreamCaptureMode(&mode);
    return is_read;
}

static const tsm_device_memory memory = {find_allocation, read_memory};

/* Asking about a word that is no address sets the last error, which is the program's to read. */
static void begin_snapshot(hip_call *call, const char *name, bool is_recording) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    call->snapshot = tsm_snapshot_open(name, &call->launch, &memory, call->stream);
    if (!call->snapshot) return;
    const int earlier_error = hip->hipPeekAtLastError();
    if (is_recording)
        tsm_snapshot_refuse(call->snapshot, "that launch was recorded into a graph");
    else
        tsm_hip_code_describe(call->function, call->arguments, call->extra, call->snapshot);
    tsm_snapshot_read_inputs(call->snapshot);
    if (!earlier_error) hip->hipGetLastError();
}

/* A runtime may pass one of its launch calls on to another. */
static _Thread_local int depth;

/* Returns the runtime, for the launch itself. */
static const tsm_real_hip *begin(hip_call *call) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    const char *name = hip->can_watch ? tsm_hip_code_name(call->function) : NULL;
    if (depth++ || !name) return hip;
    int is_recording = 0;
    if (hip->hipStreamIsCapturing(call->stream, &is_recording)) return hip;
    if (tsm_session_saves() && tsm_session_claim(name)) begin_snapshot(call, name, is_recording);
    if (!is_recording) call->timing = tsm_hip_timer_start(name, &call->launch, call->stream);
    return hip;
}

static int end(const hip_call *call, int result) {
    depth--;
    if (call->timing) tsm_hip_timer_stop(call->timing, call->stream, !result);
    if (call->snapshot && result) tsm_snapshot_refuse(call->snapshot, "that launch failed");
    if (call->snapshot) tsm_snapshot_finish(call->snapshot);
    return result;
}

#define HOST_CALL                                                                                  \
    {                                                                                              \
        function, {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes}, stream,   \
            arguments                                                                              \
    }
#define MODULE_CALL                                                                                \
    {                                                                                              \
        function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, stream,   \
            arguments                                                                              \
    }

int hipLaunchKernel(TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream) {
    hip_call call = HOST_CALL;
    const tsm_real_hip *hip = begin(&call);
    return end(&call, hip->hipLaunchKernel(function, grid, block, arguments, shared_bytes, stream));
}

int hipLaunchKernel_spt(TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream) {
    hip_call call = HOST_CALL;
    if (!stream) call.stream = (void *)PER_THREAD_STREAM;
    const tsm_real_hip *hip = begin(&call);
    return end(&call,
               hip->hipLaunchKernel_spt(function, grid, block, arguments, shared_bytes, stream));
}

int hipLaunchCooperativeKernel(TSM_HIP_HOST_LAUNCH, unsigned shared_bytes, void *stream) {
    hip_call call = HOST_CALL;
    call.launch.cooperative = true;
    const tsm_real_hip *hip = begin(&call);
    return end(&call, hip->hipLaunchCooperativeKernel(function, grid, block, arguments,
                                                      shared_bytes, stream));
}

int hipExtLaunchKernel(TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream, void *start,
                       void *stop, int flags) {
    hip_call call = HOST_CALL;
    const tsm_real_hip *hip = begin(&call);
    return end(&call, hip->hipExtLaunchKernel(function, grid, block, arguments, shared_bytes,
                                              stream, start, stop, flags));
}

int hipModuleLaunchKernel(TSM_HIP_MODULE_LAUNCH, unsigned shared_bytes, void *stream,
                          void **arguments, void **extra) {
    hip_call call = MODULE_CALL;
    call.extra = extra;
    const tsm_real_hip *hip = begin(&call);
    return end(&call, hip->hipModuleLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y,
                                                 block_z, shared_bytes, stream, arguments, extra));
}

int hipModuleLaunchCooperativeKernel(TSM_HIP_MODULE_LAUNCH, unsigned shared_bytes, void *stream,
                                     void **arguments) {
    hip_call call = MODULE_CALL;
    call.launch.cooperative = true;
    const tsm_real_hip *hip = begin(&call);
    return end(&call, hip->hipModuleLaunchCooperativeKernel(function, grid_x, grid_y, grid_z,
                                                            block_x, block_y, block_z, shared_bytes,
                                                            stream, arguments));
}

/* Its grid counts threads. */
int hipExtModuleLaunchKernel(TSM_HIP_MODULE_LAUNCH, size_t shared_bytes, void *stream,
                             void **arguments, void **extra, void *start, void *stop,
                             uint32_t flags) {
    hip_call call = MODULE_CALL;
    call.extra = extra;
    for (int i = 0; i < 3; i++) {
        const uint64_t side = call.launch.block[i];
        if (side) call.launch.grid[i] = (uint32_t)((call.launch.grid[i] + side - 1) / side);
    }
    const tsm_real_hip *hip = begin(&call);
    return end(&call, hip->hipExtModuleLaunchKernel(function, grid_x, grid_y, grid_z, block_x,
                                                    block_y, block_z, shared_bytes, stream,
                                                    arguments, extra, start, stop, flags));
}

/* It ends every event. */
int hipDeviceReset(void) {
    tsm_hip_timer_drain();
    return tsm_real_hip_get()->hipDeviceReset();
}
