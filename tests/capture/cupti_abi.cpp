/* Compiles only if cupti.h restates NVIDIA's headers rightly. */
#include <cupti.h>

#include "tuner/capture/injected/cupti.h"

#define SAME(ours, member, theirs, their_member)                                                   \
    static_assert(offsetof(ours, member) == offsetof(theirs, their_member), #member)

SAME(tsm_cupti_kernel, start, CUpti_ActivityKernel9, start);
SAME(tsm_cupti_kernel, end, CUpti_ActivityKernel9, end);
SAME(tsm_cupti_kernel, grid, CUpti_ActivityKernel9, gridX);
SAME(tsm_cupti_kernel, block, CUpti_ActivityKernel9, blockX);
SAME(tsm_cupti_kernel, dynamic_shared_bytes, CUpti_ActivityKernel9, dynamicSharedMemory);
SAME(tsm_cupti_kernel, name, CUpti_ActivityKernel9, name);
SAME(tsm_cupti_call, parameters, CUpti_CallbackData, functionParams);
SAME(tsm_cupti_call, result, CUpti_CallbackData, functionReturnValue);
SAME(tsm_cupti_call, kernel_name, CUpti_CallbackData, symbolName);
SAME(tsm_cupti_call, kept, CUpti_CallbackData, correlationData);
SAME(tsm_cupti_resource, module, CUpti_ResourceData, resourceDescriptor);
SAME(tsm_cupti_resource::tsm_cupti_module, cubin, CUpti_ModuleResourceData, pCubin);
SAME(tsm_cupti_launch, stream, cuLaunchKernel_params, hStream);
SAME(tsm_cupti_launch, extra, cuLaunchKernel_params, extra);
SAME(tsm_cupti_launch, arguments, cuLaunchCooperativeKernel_params, kernelParams);
SAME(tsm_cupti_launch_ex, extra, cuLaunchKernelEx_params, extra);

using config = tsm_cupti_launch_ex::tsm_cupti_launch_config;
SAME(config, attribute_count, CUlaunchConfig, numAttrs);
SAME(config::tsm_cupti_launch_attribute, values, CUlaunchAttribute, value);
static_assert(sizeof(config::tsm_cupti_launch_attribute) == sizeof(CUlaunchAttribute), "");

#define EQUAL(ours, theirs) static_assert(int(ours) == int(theirs), #ours)

EQUAL(TSM_CUPTI_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
EQUAL(TSM_CUPTI_DRIVER_API, CUPTI_CB_DOMAIN_DRIVER_API);
EQUAL(TSM_CUPTI_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
EQUAL(TSM_CUPTI_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_LOADED);
EQUAL(TSM_CUPTI_LAUNCH, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
EQUAL(TSM_CUPTI_LAUNCH_PER_THREAD, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz);
EQUAL(TSM_CUPTI_LAUNCH_COOPERATIVE, CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel);
EQUAL(TSM_CUPTI_LAUNCH_EX, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx);
EQUAL(TSM_CUPTI_LAUNCH_EX_PER_THREAD, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz);
