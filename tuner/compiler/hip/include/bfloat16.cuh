// <cuda_bf16.h>. Arithmetic is done in float and rounded to nearest even.

// Later releases of HIP 7 have the type built in.
#ifndef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_

struct __hip_bfloat16_raw {
    unsigned short x;
};

struct __hip_bfloat162_raw {
    unsigned short x, y;
};

struct __attribute__((__aligned__(2))) __hip_bfloat16 {
    unsigned short __x;

    __hip_bfloat16() = default;
    TSM_INLINE __hip_bfloat16(__hip_bfloat16_raw __a) : __x(__a.x) {}
    TSM_INLINE operator __hip_bfloat16_raw() const {
        return {__x};
    }
    template <class __T, class = char[__is_arithmetic(__T) || __is_same(__T, __half) ? 1 : -1]>
    TSM_INLINE __hip_bfloat16(__T __a) {
        const unsigned __bits = __float_as_uint((float)__a);
        __x = (__bits & 0x7fffffff) > 0x7f800000 ? 0x7fff
                                                 : (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
    }
    TSM_INLINE operator float() const {
        return __uint_as_float((unsigned)__x << 16);
    }
};

struct __attribute__((__aligned__(4))) __hip_bfloat162 {
    __hip_bfloat16 x, y;

    __hip_bfloat162() = default;
    TSM_INLINE __hip_bfloat162(__hip_bfloat16 __a, __hip_bfloat16 __b) : x(__a), y(__b) {}
    TSM_INLINE __hip_bfloat162(__hip_bfloat162_raw __a)
        : x(__hip_bfloat16_raw{__a.x}), y(__hip_bfloat16_raw{__a.y}) {}
    TSM_INLINE operator __hip_bfloat162_raw() const {
        return {x.__x, y.__x};
    }
};

#define __ONE __hip_bfloat16
#define __TWO __hip_bfloat162
#define __DEFINE(result, name, parameters, ...)                                                    \
    TSM_INLINE result name parameters {                                                            \
        return __VA_ARGS__;                                                                        \
    }

// clang-format off
__DEFINE(__ONE, __float2bfloat16, (float __a), __a)
__DEFINE(__ONE, __double2bfloat16, (double __a), __a)
__DEFINE(float, __bfloat162float, (__ONE __a), __a)
__DEFINE(short, __bfloat16_as_short, (__ONE __a), __a.__x)
__DEFINE(unsigned short, __bfloat16_as_ushort, (__ONE __a), __a.__x)
__DEFINE(__ONE, __short_as_bfloat16, (short __a), __builtin_bit_cast(__ONE, __a))
__DEFINE(__ONE, __ushort_as_bfloat16, (unsigned short __a), __builtin_bit_cast(__ONE, __a))
__DEFINE(__TWO, __halves2bfloat162, (__ONE __a, __ONE __b), {__a, __b})
__DEFINE(__TWO, __bfloat162bfloat162, (__ONE __a), {__a, __a})
__DEFINE(__TWO, __float22bfloat162_rn, (float2 __a), {__a.x, __a.y})
__DEFINE(float2, __bfloat1622float2, (__TWO __a), make_float2(__a.x, __a.y))
__DEFINE(__ONE, __low2bfloat16, (__TWO __a), __a.x)
__DEFINE(__ONE, __high2bfloat16, (__TWO __a), __a.y)
__DEFINE(__TWO, __lowhigh2highlow, (__TWO __a), {__a.y, __a.x})
__DEFINE(float, __low2float, (__TWO __a), __a.x)
__DEFINE(float, __high2float, (__TWO __a), __a.y)
__DEFINE(bool, __hisnan, (__ONE __a), (__a.__x & 0x7fff) > 0x7f80)
__DEFINE(int, __hisinf, (__ONE __a), __a.__x == 0x7f80 ? 1 : __a.__x == 0xff80 ? -1 : 0)
__DEFINE(__ONE, __hfma, (__ONE __a, __ONE __b, __ONE __c), fmaf(__a, __b, __c))
__DEFINE(__TWO, __hfma2, (__TWO __a, __TWO __b, __TWO __c),
         {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)})

#define __UNARY(one, two, function)                                                                \
    __DEFINE(__ONE, one, (__ONE __a), function((float)__a))                                        \
    __DEFINE(__TWO, two, (__TWO __a), {one(__a.x), one(__a.y)})
#define __BINARY(one, two, ...)                                                                    \
    __DEFINE(__ONE, one, (__ONE __a, __ONE __b), __VA_ARGS__)                                      \
    __DEFINE(__TWO, two, (__TWO __a, __TWO __b), {one(__a.x, __b.x), one(__a.y, __b.y)})
#define __ARITHMETIC(one, two, sign)                                                               \
    __BINARY(one, two, (float)__a sign (float)__b)                                                 \
    __DEFINE(__ONE, operator sign, (__ONE __a, __ONE __b), one(__a, __b))                          \
    __DEFINE(__TWO, operator sign, (__TWO __a, __TWO __b), two(__a, __b))                          \
    __DEFINE(__ONE &, operator sign##=, (__ONE &__a, __ONE __b), __a = one(__a, __b))              \
    __DEFINE(__TWO &, operator sign##=, (__TWO &__a, __TWO __b), __a = two(__a, __b))
#define __COMPARISON(name, sign) __DEFINE(bool, name, (__ONE __a, __ONE __b), __a sign __b)

__UNARY(__hneg, __hneg2, -)
__UNARY(__habs, __habs2, fabsf)
__UNARY(hsqrt, h2sqrt, sqrtf)
__UNARY(hrsqrt, h2rsqrt, rsqrtf)
__UNARY(hrcp, h2rcp, 1.0f /)
__UNARY(hexp, h2exp, expf)
__UNARY(hexp2, h2exp2, exp2f)
__UNARY(hlog, h2log, logf)
__UNARY(hlog2, h2log2, log2f)
__UNARY(hsin, h2sin, sinf)
__UNARY(hcos, h2cos, cosf)
__UNARY(hfloor, h2floor, floorf)
__UNARY(hceil, h2ceil, ceilf)
__UNARY(htrunc, h2trunc, truncf)
__UNARY(hrint, h2rint, rintf)
__BINARY(__hmax, __hmax2, fmaxf(__a, __b))
__BINARY(__hmin, __hmin2, fminf(__a, __b))
__ARITHMETIC(__hadd, __hadd2, +)
__ARITHMETIC(__hsub, __hsub2, -)
__ARITHMETIC(__hmul, __hmul2, *)
__ARITHMETIC(__hdiv, __h2div, /)
__COMPARISON(__heq, ==)
__COMPARISON(__hlt, <)
__COMPARISON(__hle, <=)
__COMPARISON(__hgt, >)
__COMPARISON(__hge, >=)
__DEFINE(bool, __hne, (__ONE __a, __ONE __b), __a < __b || __a > __b)
__DEFINE(__ONE, operator-, (__ONE __a), __hneg(__a))
__DEFINE(__TWO, operator-, (__TWO __a), __hneg2(__a))
// clang-format on

#undef __ONE
#undef __TWO
#undef __DEFINE
#undef __UNARY
#undef __BINARY
#undef __ARITHMETIC
#undef __COMPARISON
#endif

typedef __hip_bfloat16 __nv_bfloat16, nv_bfloat16;
typedef __hip_bfloat16_raw __nv_bfloat16_raw;
typedef __hip_bfloat162_raw __nv_bfloat162_raw;
typedef __hip_bfloat162 __nv_bfloat162, nv_bfloat162;

TSM_HIP_FALLBACK __nv_bfloat16 atomicAdd(__nv_bfloat16 *__at, __nv_bfloat16 __a) {
    return tsm_atomic_change(__at, [=](__nv_bfloat16 __old) { return __hadd(__old, __a); });
}

TSM_HIP_FALLBACK __nv_bfloat162 atomicAdd(__nv_bfloat162 *__at, __nv_bfloat162 __a) {
    return tsm_atomic_change(__at, [=](__nv_bfloat162 __old) { return __hadd2(__old, __a); });
}
