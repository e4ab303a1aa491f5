/* The HIP runtime that the program has loaded: the functions that this library stands in front of,
 * and those that it calls for itself. Each returns 0 for success, unless it says otherwise. */
#ifndef TSM_CAPTURE_INJECTED_HIP_API_H
#define TSM_CAPTURE_INJECTED_HIP_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct tsm_hip_sides {
    uint32_t x, y, z;
} tsm_hip_sides;

#define TSM_HIP_MODULE_LAUNCH                                                                      \
    void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,           \
        unsigned block_y, unsigned block_z
#define TSM_HIP_HOST_LAUNCH                                                                        \
    const void *function, tsm_hip_sides grid, tsm_hip_sides block, void **arguments

/* F(result, name, parameters) */
#define TSM_HIP_INTERPOSED(F)                                                                      \
    F(void *, __hipRegisterFatBinary, const void *wrapper)                                         \
    F(void, __hipRegisterFunction, void *binary, const void *host_function, char *device_function, \
      const char *name, unsigned thread_limit, void *thread, void *block, void *block_sides,       \
      void *grid_sides, int *warp_size)                                                            \
    F(void, __hipRegisterVar, void *binary, void *host_variable, char *host_name, char *name,      \
      int is_external, size_t size, int is_constant, int is_global)                                \
    F(int, hipModuleLoad, void **module, const char *path)                                         \
    F(int, hipModuleLoadData, void **module, const void *image)                                    \
    F(int, hipModuleLoadDataEx, void **module, const void *image, unsigned count, void *options,   \
      void **values)                                                                               \
    F(int, hipModuleGetFunction, void **function, void *module, const char *name)                  \
    F(int, hipDeviceReset, void)                                                                   \
    F(int, hipLaunchKernel, TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream)                \
    F(int, hipLaunchKernel_spt, TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream)            \
    F(int, hipLaunchCooperativeKernel, TSM_HIP_HOST_LAUNCH, unsigned shared_bytes, void *stream)   \
    F(int, hipExtLaunchKernel, TSM_HIP_HOST_LAUNCH, size_t shared_bytes, void *stream,             \
      void *start, void *stop, int flags)                                                          \
    F(int, hipModuleLaunchKernel, TSM_HIP_MODULE_LAUNCH, unsigned shared_bytes, void *stream,      \
      void **arguments, void **extra)                                                              \
    F(int, hipModuleLaunchCooperativeKernel, TSM_HIP_MODULE_LAUNCH, unsigned shared_bytes,         \
      void *stream, void **arguments)                                                              \
    F(int, hipExtModuleLaunchKernel, TSM_HIP_MODULE_LAUNCH, size_t shared_bytes, void *stream,     \
      void **arguments, void **extra, void *start, void *stop, uint32_t flags)

#define TSM_HIP_CALLED(F)                                                                          \
    F(int, hipGetDevice, int *)                                                                    \
    F(int, hipPeekAtLastError, void)                                                               \
    F(int, hipGetLastError, void)                                                                  \
    F(int, hipEventCreateWithFlags, void **, unsigned)                                             \
    F(int, hipEventRecord, void *, void *)                                                         \
    F(int, hipEventSynchronize, void *)                                                            \
    F(int, hipEventElapsedTime, float *, void *, void *)                                           \
    F(int, hipEventDestroy, void *)                                                                \
    F(int, hipStreamIsCapturing, void *, int *)                                                    \
    F(int, hipStreamSynchronize, void *)                                                           \
    F(int, hipThreadExchangeStreamCaptureMode, int *)                                              \
    F(int, hipMemGetAddressRange, void **, size_t *, void *)                                       \
    F(int, hipMemcpyAsync, void *, const void *, size_t, int, void *)                              \
    F(int, hipGetSymbolAddress, void **, const void *)                                             \
    F(int, hipModuleGetGlobal, void **, size_t *, void *, const char *)

typedef struct tsm_real_hip {
#define TSM_HIP_MEMBER(result, name, ...) result (*(name))(__VA_ARGS__);
    TSM_HIP_INTERPOSED(TSM_HIP_MEMBER)
    TSM_HIP_CALLED(TSM_HIP_MEMBER)
#undef TSM_HIP_MEMBER
    _Bool can_watch; /* a capture is running, and the runtime has all of TSM_HIP_CALLED */
} tsm_real_hip;

const tsm_real_hip *tsm_real_hip_get(void);

#endif
