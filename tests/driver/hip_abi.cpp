// Compiles only if tuner/driver/hip/api.h agrees with AMD's headers, which must be on the path.
#define __HIP_DISABLE_CPP_FUNCTIONS__ // their overloads would make a name ambiguous
#include <amd_comgr/amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <type_traits>

#define _Static_assert static_assert
#include "tuner/driver/hip/api.h"

// The type as api.h spells it: a handle is void *, an enumeration is int, and const is dropped.
template <class T, class = void> struct Plain { using type = T; };
template <class T> using plain = typename Plain<std::remove_cv_t<T>>::type;
template <class T> struct Plain<T, std::enable_if_t<std::is_enum_v<T>>> {
    static_assert(sizeof(T) == sizeof(int));
    using type = int;
};
template <> struct Plain<amd_comgr_metadata_node_t> {
    static_assert(sizeof(amd_comgr_metadata_node_t) == sizeof(tsm_hip_comgr_node));
    using type = tsm_hip_comgr_node;
};
template <class T> struct Plain<T *> {
    using type = std::conditional_t<std::is_class_v<T>, void, plain<T>> *;
};
template <class Result, class... Parameters> struct Plain<Result(Parameters...)> {
    using type = plain<Result>(plain<Parameters>...);
};

#define SAME_FUNCTION(result, name, parameters)                                                    \
    static_assert(std::is_same_v<plain<decltype(&name)>, plain<result(*) parameters>>);
TSM_HIP_RUNTIME_FUNCTIONS(SAME_FUNCTION)
TSM_HIP_RTC_FUNCTIONS(SAME_FUNCTION)
TSM_HIP_COMGR_FUNCTIONS(SAME_FUNCTION)

#define SAME_FIELD(ours, theirs)                                                                   \
    static_assert(offsetof(tsm_hip_properties, ours) == offsetof(hipDeviceProp_tR0600, theirs) &&  \
                  std::is_same_v<decltype(tsm_hip_properties::ours),                               \
                                 decltype(hipDeviceProp_tR0600::theirs)>)
static_assert(sizeof(tsm_hip_properties) == sizeof(hipDeviceProp_tR0600));
SAME_FIELD(name, name);
SAME_FIELD(memory_bytes, totalGlobalMem);
SAME_FIELD(shared_bytes_per_block, sharedMemPerBlock);
SAME_FIELD(warp_size, warpSize);
SAME_FIELD(max_threads, maxThreadsPerBlock);
SAME_FIELD(compute_units, multiProcessorCount);
SAME_FIELD(l2_bytes, l2CacheSize);
SAME_FIELD(threads_per_unit, maxThreadsPerMultiProcessor);
SAME_FIELD(target, gcnArchName);

#define SAME_VALUE(ours, theirs) static_assert((long)(ours) == (long)(theirs))
SAME_VALUE(TSM_HIP_INVALID_VALUE, hipErrorInvalidValue);
SAME_VALUE(TSM_HIP_OUT_OF_MEMORY, hipErrorOutOfMemory);
SAME_VALUE(TSM_HIP_INVALID_CONFIGURATION, hipErrorInvalidConfiguration);
SAME_VALUE(TSM_HIP_PRIOR_LAUNCH_FAILURE, hipErrorPriorLaunchFailure);
SAME_VALUE(TSM_HIP_INVALID_DEVICE_FUNCTION, hipErrorInvalidDeviceFunction);
SAME_VALUE(TSM_HIP_NO_DEVICE, hipErrorNoDevice);
SAME_VALUE(TSM_HIP_INVALID_DEVICE, hipErrorInvalidDevice);
SAME_VALUE(TSM_HIP_INVALID_IMAGE, hipErrorInvalidImage);
SAME_VALUE(TSM_HIP_INVALID_KERNEL_FILE, hipErrorInvalidKernelFile);
SAME_VALUE(TSM_HIP_NOT_FOUND, hipErrorNotFound);
SAME_VALUE(TSM_HIP_ILLEGAL_ADDRESS, hipErrorIllegalAddress);
SAME_VALUE(TSM_HIP_LAUNCH_OUT_OF_RESOURCES, hipErrorLaunchOutOfResources);
SAME_VALUE(TSM_HIP_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut);
SAME_VALUE(TSM_HIP_ASSERT, hipErrorAssert);
SAME_VALUE(TSM_HIP_LAUNCH_FAILURE, hipErrorLaunchFailure);
SAME_VALUE(TSM_HIP_COOPERATIVE_LAUNCH_TOO_LARGE, hipErrorCooperativeLaunchTooLarge);
SAME_VALUE(TSM_HIP_FUNCTION_MAX_THREADS, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_VALUE(TSM_HIP_FUNCTION_SHARED_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME_VALUE(TSM_HIP_HOST_TO_DEVICE, hipMemcpyHostToDevice);
SAME_VALUE(TSM_HIP_DEVICE_TO_HOST, hipMemcpyDeviceToHost);
SAME_VALUE(TSM_HIP_DEVICE_TO_DEVICE, hipMemcpyDeviceToDevice);
SAME_VALUE(TSM_HIP_STREAM_NON_BLOCKING, hipStreamNonBlocking);
SAME_VALUE(TSM_HIP_EVENT_NO_SYSTEM_FENCE, hipEventDisableSystemFence);
SAME_VALUE(TSM_HIPRTC_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY);
SAME_VALUE(TSM_HIPRTC_INVALID_OPTION, HIPRTC_ERROR_INVALID_OPTION);
SAME_VALUE(TSM_HIPRTC_COMPILATION, HIPRTC_ERROR_COMPILATION);
