/* The CUDA driver's functions, loaded at run time, and what its result codes mean to us. */
#ifndef TSM_DRIVER_CUDA_API_H
#define TSM_DRIVER_CUDA_API_H

#include "tuner/driver/driver.h"

enum {
    CU_DEVICE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_WARP_SIZE = 10,
    CU_DEVICE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_L2_CACHE_SIZE = 38,
    CU_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_FUNCTION_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNCTION_NUM_REGS = 4,
    CU_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_FUNCTION_LARGE_CLUSTERS_ALLOWED = 14,
    CU_LAUNCH_COOPERATIVE = 2,
    CU_LAUNCH_CLUSTER_DIMENSION = 4,
    CU_STREAM_NON_BLOCKING = 1
};

/* CUlaunchAttribute and CUlaunchConfig. */
typedef struct tsm_cuda_attribute {
    uint32_t id, padding;
    uint32_t value[16];
} tsm_cuda_attribute;

typedef struct tsm_cuda_launch {
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    tsm_cuda_attribute *attributes;
    uint32_t attribute_count;
} tsm_cuda_launch;

/* Name, whether it is required, and arguments. The plain names of the _v2 functions are legacy
 * entry points with 32-bit sizes. */
#define TSM_CUDA_FUNCTIONS(F)                                                                      \
    F(cuInit, true, unsigned)                                                                      \
    F(cuDriverGetVersion, true, int *)                                                             \
    F(cuGetErrorString, true, int, const char **)                                                  \
    F(cuDeviceGetCount, true, int *)                                                               \
    F(cuDeviceGet, true, int *, int)                                                               \
    F(cuDeviceGetName, true, char *, int, int)                                                     \
    F(cuDeviceGetPCIBusId, true, char *, int, int)                                                 \
    F(cuDeviceGetAttribute, true, int *, int, int)                                                 \
    F(cuDeviceTotalMem_v2, true, size_t *, int)                                                    \
    F(cuDevicePrimaryCtxRetain, true, void **, int)                                                \
    F(cuDevicePrimaryCtxRelease_v2, true, int)                                                     \
    F(cuCtxSetCurrent, true, void *)                                                               \
    F(cuCtxGetCurrent, true, void **)                                                              \
    F(cuCtxGetDevice, true, int *)                                                                 \
    F(cuCtxGetId, false, void *, unsigned long long *)                                             \
    F(cuStreamGetCtx, true, void *, void **)                                                       \
    F(cuThreadExchangeStreamCaptureMode, true, int *)                                              \
    F(cuMemPoolCreate, false, void **, const tsm_pool_properties *)                                \
    F(cuMemPoolSetAttribute, false, void *, int, void *)                                           \
    F(cuMemPoolDestroy, false, void *)                                                             \
    F(cuMemAllocFromPoolAsync, false, tsm_address *, size_t, void *, void *)                       \
    F(cuMemFreeAsync, false, tsm_address, void *)                                                  \
    F(cuLaunchKernelEx, false, const tsm_cuda_launch *, void *, void **, void **)                  \
    F(cuStreamCreate, true, void **, unsigned)                                                     \
    F(cuStreamDestroy_v2, true, void *)                                                            \
    F(cuStreamSynchronize, true, void *)                                                           \
    F(cuEventCreate, true, void **, unsigned)                                                      \
    F(cuEventDestroy_v2, true, void *)                                                             \
    F(cuEventRecord, true, void *, void *)                                                         \
    F(cuEventSynchronize, true, void *)                                                            \
    F(cuEventElapsedTime, true, float *, void *, void *)                                           \
    F(cuEventElapsedTime_v2, false, float *, void *, void *)                                       \
    F(cuMemAlloc_v2, true, tsm_address *, size_t)                                                  \
    F(cuMemFree_v2, true, tsm_address)                                                             \
    F(cuMemcpyHtoDAsync_v2, true, tsm_address, const void *, size_t, void *)                       \
    F(cuMemcpyDtoHAsync_v2, true, void *, tsm_address, size_t, void *)                             \
    F(cuMemcpyDtoDAsync_v2, true, tsm_address, tsm_address, size_t, void *)                        \
    F(cuMemsetD8Async, true, tsm_address, unsigned char, size_t, void *)                           \
    F(cuModuleLoadData, true, void **, const void *)                                               \
    F(cuModuleUnload, true, void *)                                                                \
    F(cuModuleGetFunction, true, void **, void *, const char *)                                    \
    F(cuModuleGetGlobal_v2, true, tsm_address *, size_t *, void *, const char *)                   \
    F(cuFuncGetAttribute, true, int *, int, void *)                                                \
    F(cuFuncSetAttribute, true, void *, int, int)                                                  \
    F(cuOccupancyMaxActiveBlocksPerMultiprocessor, true, int *, void *, int, size_t)               \
    F(cuLaunchKernel, true, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
      unsigned, void *, void **, void **)                                                          \
    F(cuTensorMapEncodeTiled, false, void *, int, uint32_t, void *, const uint64_t *,              \
      const uint64_t *, const uint32_t *, const uint32_t *, int, int, int, int)

typedef struct tsm_cuda_driver {
#define MEMBER(name, required, ...) int (*(name))(__VA_ARGS__);
    TSM_CUDA_FUNCTIONS(MEMBER)
#undef MEMBER
} tsm_cuda_driver;

/* Loads and starts the driver, and counts its devices. */
tsm_status tsm_cuda_driver_load(tsm_cuda_driver *driver, int *count, tsm_error *error);

tsm_status tsm_cuda_describe(const tsm_cuda_driver *driver, int handle, tsm_device *device,
                             tsm_error *error);

/* As the back end's encode_tensor_map, for a device of this architecture. */
tsm_status tsm_cuda_encode_tensor_map(const tsm_cuda_driver *driver, const char *arch,
                                      const tsm_tensor_map *map, tsm_address buffer, void *encoded,
                                      tsm_error *error);

/* Whether NVML lists a compute process on the GPU at this PCI address. False without NVML. */
bool tsm_cuda_has_processes(const char *bus_id);

/* Turns a result code into a status. `ordinary` is for a code that means neither a kernel's fault
 * nor the machine's. */
tsm_status tsm_cuda_check(const tsm_cuda_driver *driver, int code, tsm_status ordinary,
                          const char *doing, tsm_error *error);

#endif
