// Compiles only if our declarations of HIP and comgr agree with AMD's headers, which must be on the
// path.
#define __HIP_DISABLE_CPP_FUNCTIONS__ // their overloads would make a name ambiguous
#include <amd_comgr/amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <type_traits>

#define _Static_assert static_assert
#include "tuner/compiler/hip/listing_api.h"
#include "tuner/driver/driver.h"
#include "tuner/driver/hip/api.h"

// The type as api.h spells it: a handle is void *, an enumeration is int, and const is dropped.
template <class T, class = void> struct Plain { using type = T; };
template <class T> using plain = typename Plain<std::remove_cv_t<T>>::type;
template <class T> struct Plain<T, std::enable_if_t<std::is_enum_v<T>>> {
    static_assert(sizeof(T) == sizeof(int));
    using type = int;
};
// comgr's handles are structs of one number.
template <class T> struct Plain<T, std::enable_if_t<sizeof(T) == sizeof(T::handle)>> {
    using type = decltype(T::handle);
};
template <class T> struct Plain<T *> {
    using type = std::conditional_t<std::is_class_v<plain<T>>, void, plain<T>> *;
};
template <class Result, class... Parameters> struct Plain<Result(Parameters...)> {
    using type = plain<Result>(plain<Parameters>...);
};

// A function itself, and not the templates that share its name.
template <class Result, class... Parameters>
auto address(Result (*f)(Parameters...)) -> decltype(f);
auto address(hipError_t (*f)(void **, size_t, hipMemPool_t, hipStream_t)) -> decltype(f);

#define SAME_FUNCTION(result, name, parameters)                                                    \
    static_assert(std::is_same_v<plain<decltype(address(name))>, plain<result(*) parameters>>);
TSM_HIP_RUNTIME_FUNCTIONS(SAME_FUNCTION)
TSM_HIP_RTC_FUNCTIONS(SAME_FUNCTION)
TSM_HIP_COMGR_FUNCTIONS(SAME_FUNCTION)
#define SAME_LISTING_FUNCTION(name, ...) SAME_FUNCTION(int, name, (__VA_ARGS__))
COMGR_FUNCTIONS(SAME_LISTING_FUNCTION)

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

static_assert(sizeof(tsm_pool_properties) == sizeof(hipMemPoolProps));
static_assert(offsetof(tsm_pool_properties, allocation_type) ==
              offsetof(hipMemPoolProps, allocType));
static_assert(offsetof(tsm_pool_properties, location_type) ==
              offsetof(hipMemPoolProps, location.type));
static_assert(offsetof(tsm_pool_properties, device) == offsetof(hipMemPoolProps, location.id));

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
SAME_VALUE(TSM_HIP_NO_BINARY_FOR_GPU, hipErrorNoBinaryForGpu);
SAME_VALUE(TSM_HIP_INVALID_SOURCE, hipErrorInvalidSource);
SAME_VALUE(TSM_HIP_UNKNOWN, hipErrorUnknown);
SAME_VALUE(TSM_HIP_NOT_FOUND, hipErrorNotFound);
SAME_VALUE(TSM_HIP_ILLEGAL_ADDRESS, hipErrorIllegalAddress);
SAME_VALUE(TSM_HIP_LAUNCH_OUT_OF_RESOURCES, hipErrorLaunchOutOfResources);
SAME_VALUE(TSM_HIP_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut);
SAME_VALUE(TSM_HIP_ASSERT, hipErrorAssert);
SAME_VALUE(TSM_HIP_LAUNCH_FAILURE, hipErrorLaunchFailure);
SAME_VALUE(TSM_HIP_COOPERATIVE_LAUNCH_TOO_LARGE, hipErrorCooperativeLaunchTooLarge);
SAME_VALUE(TSM_HIP_FUNCTION_MAX_THREADS, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_VALUE(TSM_HIP_FUNCTION_SHARED_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME_VALUE(TSM_HIP_FUNCTION_LOCAL_BYTES, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
SAME_VALUE(TSM_POOL_PINNED, hipMemAllocationTypePinned);
SAME_VALUE(TSM_POOL_ON_DEVICE, hipMemLocationTypeDevice);
SAME_VALUE(TSM_POOL_RELEASE_THRESHOLD, hipMemPoolAttrReleaseThreshold);
SAME_VALUE(TSM_CAPTURE_RELAXED, hipStreamCaptureModeRelaxed);
SAME_VALUE(COMGR_EXECUTABLE, AMD_COMGR_DATA_KIND_EXECUTABLE);
SAME_VALUE(TSM_HIP_HOST_TO_DEVICE, hipMemcpyHostToDevice);
SAME_VALUE(TSM_HIP_DEVICE_TO_HOST, hipMemcpyDeviceToHost);
SAME_VALUE(TSM_HIP_DEVICE_TO_DEVICE, hipMemcpyDeviceToDevice);
SAME_VALUE(TSM_HIP_STREAM_NON_BLOCKING, hipStreamNonBlocking);
SAME_VALUE(TSM_HIP_EVENT_NO_SYSTEM_FENCE, hipEventDisableSystemFence);
SAME_VALUE(TSM_HIPRTC_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY);
SAME_VALUE(TSM_HIPRTC_INVALID_OPTION, HIPRTC_ERROR_INVALID_OPTION);
SAME_VALUE(TSM_HIPRTC_COMPILATION, HIPRTC_ERROR_COMPILATION);
