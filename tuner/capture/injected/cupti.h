/* As much of CUPTI and of the CUDA driver as a capture uses, restated so that the build needs no
 * toolkit. A struct has only its leading members, which CUDA 11 to 13 lay out alike. */
#ifndef TSM_CAPTURE_INJECTED_CUPTI_H
#define TSM_CAPTURE_INJECTED_CUPTI_H

#include <stddef.h>
#include <stdint.h>

enum {
    TSM_CUPTI_CONCURRENT_KERNEL = 10, /* a kind of activity */
    TSM_CUPTI_FLUSH_FORCED = 1,
    TSM_CUPTI_DRIVER_API = 1, /* domains of callbacks */
    TSM_CUPTI_RESOURCE = 3,
    TSM_CUPTI_MODULE_LOADED = 6, /* callbacks */
    TSM_CUPTI_LAUNCH = 307,
    TSM_CUPTI_LAUNCH_PER_THREAD = 442,
    TSM_CUPTI_LAUNCH_COOPERATIVE = 477,
    TSM_CUPTI_LAUNCH_COOPERATIVE_PER_THREAD = 478,
    TSM_CUPTI_LAUNCH_EX = 652,
    TSM_CUPTI_LAUNCH_EX_PER_THREAD = 653
};

/* CUpti_ActivityKernel4 and its successors. */
typedef struct tsm_cupti_kernel {
    uint32_t kind, unused[3];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    uint32_t grid[3], block[3];
    uint32_t static_shared_bytes, dynamic_shared_bytes, local_bytes[2], correlation;
    int64_t grid_id;
    const char *name;
} tsm_cupti_kernel;

/* CUpti_CallbackData. */
typedef struct tsm_cupti_call {
    int is_exit;
    const char *function_name;
    const void *parameters;
    const int *result;
    const char *kernel_name;
    void *context;
    uint32_t context_id;
    uint64_t *kept; /* from the entry to the exit */
} tsm_cupti_call;

/* CUpti_ResourceData, for a module. */
typedef struct tsm_cupti_resource {
    void *context, *stream;
    const struct tsm_cupti_module {
        uint32_t id;
        size_t size;
        const char *cubin;
    } * module;
} tsm_cupti_resource;

/* The parameters of cuLaunchKernel. Those of cuLaunchCooperativeKernel lack `extra`. */
typedef struct tsm_cupti_launch {
    void *function;
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    void **arguments, **extra;
} tsm_cupti_launch;

/* Those of cuLaunchKernelEx. */
typedef struct tsm_cupti_launch_ex {
    const struct tsm_cupti_launch_config {
        uint32_t grid[3], block[3], shared_bytes;
        void *stream;
        const struct tsm_cupti_launch_attribute { uint32_t id, padding, values[16]; } * attributes;
        uint32_t attribute_count;
    } * config;
    void *function;
    void **arguments, **extra;
} tsm_cupti_launch_ex;

typedef void tsm_cupti_callback(void *user, int domain, uint32_t id, const void *data);
typedef void tsm_cupti_buffer_wanted(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void tsm_cupti_buffer_filled(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                     size_t used);

/* F(name, parameters). Each returns 0 for success. */
#define TSM_CUPTI_FUNCTIONS(F)                                                                     \
    F(cuptiGetResultString, int, const char **)                                                    \
    F(cuptiSubscribe, void **, tsm_cupti_callback *, void *)                                       \
    F(cuptiEnableCallback, uint32_t, void *, int, uint32_t)                                        \
    F(cuptiActivityRegisterCallbacks, tsm_cupti_buffer_wanted *, tsm_cupti_buffer_filled *)        \
    F(cuptiActivityEnable, int)                                                                    \
    F(cuptiActivityGetNextRecord, uint8_t *, size_t, tsm_cupti_kernel **)                          \
    F(cuptiActivityGetNumDroppedRecords, void *, uint32_t, size_t *)                               \
    F(cuptiActivityFlushAll, uint32_t)

/* cuFuncGetParamInfo came with CUDA 12.4. */
#define TSM_CAPTURE_CUDA_FUNCTIONS(F)                                                              \
    F(cuFuncGetParamInfo, void *, size_t, size_t *, size_t *)                                      \
    F(cuFuncGetModule, void **, void *)                                                            \
    F(cuKernelGetFunction, void **, void *)                                                        \
    F(cuModuleGetGlobal_v2, uint64_t *, size_t *, void *, const char *)                            \
    F(cuMemGetAddressRange_v2, uint64_t *, size_t *, uint64_t)                                     \
    F(cuMemcpyDtoHAsync_v2, void *, uint64_t, size_t, void *)                                      \
    F(cuStreamSynchronize, void *)                                                                 \
    F(cuStreamIsCapturing, void *, int *)                                                          \
    F(cuThreadExchangeStreamCaptureMode, int *)

#endif
