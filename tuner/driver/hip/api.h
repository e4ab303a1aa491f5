/* The parts of HIP, hipRTC and comgr that the back end calls, so that the build needs no ROCm. They
 * are the same in HIP 6 and 7; tests/driver/hip_abi.cpp compares them with AMD's headers. */
#ifndef TSM_DRIVER_HIP_API_H
#define TSM_DRIVER_HIP_API_H

#include "tuner/base/text.h"
#include "tuner/operation/device.h"

/* Values of hipError_t. */
enum {
    TSM_HIP_INVALID_VALUE = 1,
    TSM_HIP_OUT_OF_MEMORY = 2,
    TSM_HIP_INVALID_CONFIGURATION = 9,
    TSM_HIP_PRIOR_LAUNCH_FAILURE = 53,
    TSM_HIP_INVALID_DEVICE_FUNCTION = 98,
    TSM_HIP_NO_DEVICE = 100,
    TSM_HIP_INVALID_DEVICE = 101,
    TSM_HIP_INVALID_IMAGE = 200,
    TSM_HIP_NO_BINARY_FOR_GPU = 209,
    TSM_HIP_INVALID_KERNEL_FILE = 218,
    TSM_HIP_INVALID_SOURCE = 300,
    TSM_HIP_NOT_FOUND = 500,
    TSM_HIP_ILLEGAL_ADDRESS = 700,
    TSM_HIP_LAUNCH_OUT_OF_RESOURCES = 701,
    TSM_HIP_LAUNCH_TIMEOUT = 702,
    TSM_HIP_ASSERT = 710,
    TSM_HIP_LAUNCH_FAILURE = 719,
    TSM_HIP_COOPERATIVE_LAUNCH_TOO_LARGE = 720,
    TSM_HIP_UNKNOWN = 999
};

enum {
    TSM_HIP_FUNCTION_MAX_THREADS = 0,
    TSM_HIP_FUNCTION_SHARED_BYTES = 1,
    TSM_HIP_FUNCTION_LOCAL_BYTES = 3
};

enum { TSM_HIP_HOST_TO_DEVICE = 1, TSM_HIP_DEVICE_TO_HOST = 2, TSM_HIP_DEVICE_TO_DEVICE = 3 };
enum { TSM_HIP_STREAM_NON_BLOCKING = 1, TSM_HIP_EVENT_NO_SYSTEM_FENCE = 0x20000000 };

/* Values of hiprtcResult. */
enum { TSM_HIPRTC_OUT_OF_MEMORY = 1, TSM_HIPRTC_INVALID_OPTION = 5, TSM_HIPRTC_COMPILATION = 6 };

/* hipDeviceProp_tR0600, whose layout the name freezes. */
typedef struct tsm_hip_properties {
    char name[256];
    char unused_1[32];
    size_t memory_bytes, shared_bytes_per_block;
    int registers_per_block, warp_size;
    size_t pitch;
    int max_threads;
    char unused_2[64];
    int compute_units;
    char unused_3[224];
    int l2_bytes, persisting_l2_bytes, threads_per_unit;
    char unused_4[532];
    char target[256];
    char unused_5[56];
} tsm_hip_properties;

_Static_assert(sizeof(tsm_hip_properties) == 1472, "HIP fills this many bytes");
_Static_assert(offsetof(tsm_hip_properties, target) == 1160, "the place of gcnArchName");

/* amd_comgr_metadata_node_t */
typedef struct tsm_hip_comgr_node {
    uint64_t handle;
} tsm_hip_comgr_node;

/* Rows of (result, name, parameters). Handles are `void *`, and enumerations `int`. */
#define TSM_HIP_RUNTIME_FUNCTIONS(ROW)                                                             \
    ROW(int, hipInit, (unsigned))                                                                  \
    ROW(int, hipRuntimeGetVersion, (int *))                                                        \
    ROW(const char *, hipGetErrorName, (int))                                                      \
    ROW(const char *, hipGetErrorString, (int))                                                    \
    ROW(int, hipGetDeviceCount, (int *))                                                           \
    ROW(int, hipGetDevicePropertiesR0600, (tsm_hip_properties *, int))                             \
    ROW(int, hipDeviceGetPCIBusId, (char *, int, int))                                             \
    ROW(int, hipGetDevice, (int *))                                                                \
    ROW(int, hipThreadExchangeStreamCaptureMode, (int *))                                          \
    ROW(int, hipMemPoolCreate, (void **, const void *))                                            \
    ROW(int, hipMemPoolSetAttribute, (void *, int, void *))                                        \
    ROW(int, hipMemPoolDestroy, (void *))                                                          \
    ROW(int, hipMallocFromPoolAsync, (void **, size_t, void *, void *))                            \
    ROW(int, hipFreeAsync, (void *, void *))                                                       \
    ROW(int, hipFuncGetAttribute, (int *, int, void *))                                            \
    ROW(int, hipModuleLaunchCooperativeKernel,                                                     \
        (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,     \
         void **))                                                                                 \
    ROW(int, hipSetDevice, (int))                                                                  \
    ROW(int, hipStreamCreateWithFlags, (void **, unsigned))                                        \
    ROW(int, hipStreamSynchronize, (void *))                                                       \
    ROW(int, hipStreamDestroy, (void *))                                                           \
    ROW(int, hipEventCreateWithFlags, (void **, unsigned))                                         \
    ROW(int, hipEventRecord, (void *, void *))                                                     \
    ROW(int, hipEventSynchronize, (void *))                                                        \
    ROW(int, hipEventElapsedTime, (float *, void *, void *))                                       \
    ROW(int, hipEventDestroy, (void *))                                                            \
    ROW(int, hipMalloc, (void **, size_t))                                                         \
    ROW(int, hipFree, (void *))                                                                    \
    ROW(int, hipMemcpyAsync, (void *, const void *, size_t, int, void *))                          \
    ROW(int, hipMemsetAsync, (void *, int, size_t, void *))                                        \
    ROW(int, hipModuleLoadData, (void **, const void *))                                           \
    ROW(int, hipModuleUnload, (void *))                                                            \
    ROW(int, hipModuleGetFunction, (void **, void *, const char *))                                \
    ROW(int, hipModuleGetGlobal, (void **, size_t *, void *, const char *))                        \
    ROW(int, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, (int *, void *, int, size_t))     \
    ROW(int, hipModuleLaunchKernel,                                                                \
        (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,     \
         void **, void **))

#define TSM_HIP_RTC_FUNCTIONS(ROW)                                                                 \
    ROW(const char *, hiprtcGetErrorString, (int))                                                 \
    ROW(int, hiprtcCreateProgram,                                                                  \
        (void **, const char *, const char *, int, const char *const *, const char *const *))      \
    ROW(int, hiprtcAddNameExpression, (void *, const char *))                                      \
    ROW(int, hiprtcCompileProgram, (void *, int, const char *const *))                             \
    ROW(int, hiprtcGetProgramLogSize, (void *, size_t *))                                          \
    ROW(int, hiprtcGetProgramLog, (void *, char *))                                                \
    ROW(int, hiprtcGetCodeSize, (void *, size_t *))                                                \
    ROW(int, hiprtcGetCode, (void *, char *))                                                      \
    ROW(int, hiprtcGetBitcodeSize, (void *, size_t *))                                             \
    ROW(int, hiprtcGetBitcode, (void *, char *))                                                   \
    ROW(int, hiprtcGetLoweredName, (void *, const char *, const char **))                          \
    ROW(int, hiprtcDestroyProgram, (void **))

#define TSM_HIP_COMGR_FUNCTIONS(ROW)                                                               \
    ROW(void, amd_comgr_get_version, (size_t *, size_t *))                                         \
    ROW(int, amd_comgr_get_isa_count, (size_t *))                                                  \
    ROW(int, amd_comgr_get_isa_name, (size_t, const char **))                                      \
    ROW(int, amd_comgr_get_isa_metadata, (const char *, tsm_hip_comgr_node *))                     \
    ROW(int, amd_comgr_metadata_lookup, (tsm_hip_comgr_node, const char *, tsm_hip_comgr_node *))  \
    ROW(int, amd_comgr_get_metadata_string, (tsm_hip_comgr_node, size_t *, char *))                \
    ROW(int, amd_comgr_destroy_metadata, (tsm_hip_comgr_node))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are types */
#define TSM_HIP_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct tsm_hip_runtime {
    TSM_HIP_RUNTIME_FUNCTIONS(TSM_HIP_MEMBER)
} tsm_hip_runtime;
typedef struct tsm_hip_rtc {
    TSM_HIP_RTC_FUNCTIONS(TSM_HIP_MEMBER)
} tsm_hip_rtc;
typedef struct tsm_hip_comgr {
    TSM_HIP_COMGR_FUNCTIONS(TSM_HIP_MEMBER)
} tsm_hip_comgr;
#undef TSM_HIP_MEMBER

/* A guest takes the copy that the process has loaded, if there is one: a second copy would know
 * none of the application's streams. */
/* Loads the first of `files` that is found where ROCm may be. `folder` may be NULL. */
tsm_status tsm_hip_library_load(const char *title, const char *const *files, void **handle,
                                tsm_text *folder, tsm_error *error);

tsm_status tsm_hip_runtime_load(tsm_hip_runtime *runtime, bool is_guest, tsm_error *error);

/* `release` receives the like of "6.3.42134", or nothing if the library's name does not tell. */
tsm_status tsm_hip_rtc_load(tsm_hip_rtc *rtc, char release[32], tsm_error *error);

/* Binds the comgr that hipRTC itself compiles with. False if it has not loaded one that we know. */
bool tsm_hip_comgr_find(const tsm_hip_rtc *rtc, tsm_hip_comgr *comgr);

#endif
