// <cuda_fp16.h>. hipRTC has __half, __half2 and most of their functions built in; the rest are
// templates, so that HIP's own wins in a release that has it.

typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;

#define TSM_HIP_FALLBACK template <class = void> TSM_INLINE

// Through float it would round twice.
TSM_HIP_FALLBACK __half __double2half(double __a) {
    return __ushort_as_half(__builtin_bit_cast(unsigned short, (_Float16)__a));
}

TSM_HIP_FALLBACK __half atomicAdd(__half *__at, __half __a) {
    return tsm_atomic_change(__at, [=](__half __old) { return __hadd(__old, __a); });
}

TSM_HIP_FALLBACK __half2 atomicAdd(__half2 *__at, __half2 __a) {
    return tsm_atomic_change(__at, [=](__half2 __old) { return __hadd2(__old, __a); });
}
