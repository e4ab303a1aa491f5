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
#define __inline_hint__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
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

// What the shared stand-ins need from a back end.
#define TSM_INLINE inline
#define TSM_CONSTEXPR constexpr
#define TSM_OFFSET_OF __builtin_offsetof
#define TSM_FLOAT_OF_BITS(bits) __builtin_bit_cast(float, bits)
#define tsm_let_others_run tsm_cpu_give_way
#define tsm_keep_order() ((void)0)
