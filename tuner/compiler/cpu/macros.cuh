// All that the preprocessor sees before the user's parameters and source. These macros expand
// where a parameter may have any ordinary name, so they use reserved and tsm_ names alone.
// __shared__ is left for rewrite.c.
#define TSM_TARGET_CPU 1

// Portable kernels choose their lane count by these.
#if TSM_WARP_SIZE == 64
#define __HIPCC__ 1
#define __HIP_PLATFORM_AMD__ 1
#define __GFX9__ 1
#define __AMDGCN_WAVEFRONT_SIZE 64
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#else
#define __CUDACC__ 1
#define __CUDA_ARCH__ 700
#endif

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(...) __attribute__((__aligned__(__VA_ARGS__)))
#define __builtin_assume(...) ((void)0)

// Other threads write through these pointers while one waits at a barrier.
#define __restrict__
#define __restrict

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __trap("assertion failed: " #__VA_ARGS__))
#endif

#define NULL __null
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define CUDART_INF_F INFINITY
#define CUDART_INF HUGE_VAL
#define CUDART_NAN_F NAN
#define CUDART_NAN __builtin_nan("")
#define CUDART_PI_F 3.141592654f
#define CUDART_PI M_PI
