// HIP's spellings, where the back end lacks them. hipRTC itself lacks the first.
// clang-format off
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name

#ifndef TSM_TARGET_HIP
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

#define TSM_ALIAS(name, result)                                                                    \
    template <class T, class Value> TSM_INLINE T name(T *to, Value value) { return result; }
TSM_ALIAS(safeAtomicAdd, atomicAdd(to, (T)value)) TSM_ALIAS(atomicAddNoRet, atomicAdd(to, (T)value))

#ifdef TSM_TARGET_CUDA
static constexpr int tsm_warp_size = 32; // HIP's warpSize is a constant
typedef unsigned long long hipTextureObject_t, hipSurfaceObject_t;
TSM_ALIAS(unsafeAtomicAdd, atomicAdd(to, (T)value))

// Without a mask, HIP means the lanes that are here, as CUDA did before Volta.
#define TSM_UNMASKED(name)                                                                         \
    template <class T> TSM_INLINE T tsm##name(T value, int by, int width = 32) {                   \
        return name##_sync(__activemask(), value, by, width);                                      \
    }
TSM_UNMASKED(__shfl) TSM_UNMASKED(__shfl_up) TSM_UNMASKED(__shfl_down) TSM_UNMASKED(__shfl_xor)
#define __shfl tsm__shfl
#define __shfl_up tsm__shfl_up
#define __shfl_down tsm__shfl_down
#define __shfl_xor tsm__shfl_xor
#define __ballot(...) __ballot_sync(__activemask(), __VA_ARGS__)
// libcu++ has classes of these two names, so they are hidden from a header that comes later.
TSM_INLINE int tsm__any(int vote) { return __any_sync(__activemask(), vote); }
TSM_INLINE int tsm__all(int vote) { return __all_sync(__activemask(), vote); }
#define TSM_HAS_HIP_VOTES
#define __any tsm__any
#define __all tsm__all

template <class = void> TSM_INLINE unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
#endif

template <class = void> TSM_INLINE unsigned long long __lanemask_lt() {
    return (1ull << __lane_id()) - 1;
}
#endif
// clang-format on
