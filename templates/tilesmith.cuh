// One kernel source for NVIDIA, AMD and the cpu device: launch bounds, lanes, reductions, 16-bit
// floats and vector accesses. It needs C++17 and no vendor header, which keeps compiles short.
//
// Tuning parameters are macros defined before this file, so nothing here has a name as short as
// theirs tend to be.
#ifndef TILESMITH_CUH
#define TILESMITH_CUH

// The tuner names the target. Without it, this is a build with nvcc or hipcc.
#if !defined(TSM_TARGET_CUDA) && !defined(TSM_TARGET_HIP) && !defined(TSM_TARGET_CPU)
#define TSM_STANDALONE 1
#if defined(__HIP__)
#define TSM_TARGET_HIP 1
#ifndef __HIPCC_RTC__
#include <hip/hip_runtime.h>
#endif
#else
#define TSM_TARGET_CUDA 1
#endif
#endif

#ifndef TSM_WARP_SIZE
#if defined(__GFX9__)
#define TSM_WARP_SIZE 64
#else
#define TSM_WARP_SIZE 32
#endif
#endif

#if defined(TSM_TARGET_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define TSM_HAS_AMPERE 1 // bfloat16, asynchronous copies and mma.m16n8k16
#endif

#if defined(TSM_TARGET_CUDA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define TSM_HAS_CLUSTERS 1
#endif

#ifndef TSM_BLOCK_THREADS
#define TSM_BLOCK_THREADS 0
#endif
#ifndef TSM_REGISTER_BUDGET
#define TSM_REGISTER_BUDGET 0
#endif

// `TSM_KERNEL name(arguments)` declares a kernel of TSM_BLOCK_THREADS threads a block and at most
// TSM_REGISTER_BUDGET registers a thread; 0 leaves either open. The tuner sets both from the spec's
// `launch`, and enforces the budget itself.
#if defined(TSM_STANDALONE) && TSM_REGISTER_BUDGET > 0 && defined(TSM_TARGET_CUDA)
#define TSM_KERNEL __global__ void __maxnreg__(TSM_REGISTER_BUDGET)
#elif defined(TSM_STANDALONE) && TSM_REGISTER_BUDGET > 0
// AMD states a budget as the waves that share a SIMD's registers, of which CDNA has 512 a lane.
#define TSM_KERNEL                                                                                 \
    __global__ void __launch_bounds__(TSM_BLOCK_THREADS > 0 ? TSM_BLOCK_THREADS : 1024,            \
                                      (512 + TSM_REGISTER_BUDGET - 1) / TSM_REGISTER_BUDGET)
#elif TSM_BLOCK_THREADS > 0
#define TSM_KERNEL __global__ void __launch_bounds__(TSM_BLOCK_THREADS)
#else
#define TSM_KERNEL __global__ void
#endif

#define TSM_DEVICE __device__ __forceinline__

#include "tilesmith/cluster.cuh"
#include "tilesmith/lanes.cuh"
#include "tilesmith/memory.cuh"
#include "tilesmith/numbers.cuh"

#endif
