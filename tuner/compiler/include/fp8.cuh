// <cuda_fp8.h> and <hip/hip_fp8.h>, by integer arithmetic. The __nv types have the OCP formats on
// every device; only the _fnuz types have gfx942's own.
// clang-format off

// `Largest` is the code of the largest finite value.
template <int Mantissa, int Bias, unsigned Largest> struct tsm_fp8_format {
    static constexpr bool is_fnuz = Largest == 0x7f, has_infinity = Largest == 0x7b;
    static constexpr unsigned char not_a_number = is_fnuz ? 0x80 : 0x7f;

    static TSM_INLINE float widen(unsigned code) {
        const unsigned magnitude = code & 0x7f;
        const bool is_infinite = has_infinity && magnitude == Largest + 1;
        if (is_fnuz ? code == 0x80 : magnitude > Largest && !is_infinite) return NAN;
        const float normal = __uint_as_float((magnitude << (23 - Mantissa)) + ((127 - Bias) << 23));
        const float tiny = magnitude * (1.0f / (1 << (Bias - 1 + Mantissa)));
        const float value = is_infinite ? INFINITY : magnitude >> Mantissa ? normal : tiny;
        return code & 0x80 ? -value : value;
    }

    // To nearest, ties to even. A float or a double, so that neither is rounded twice.
    template <class Real> static TSM_INLINE unsigned char narrow(Real value, bool saturate) {
        constexpr int stored = sizeof(Real) == 4 ? 23 : 52, bias = sizeof(Real) == 4 ? 127 : 1023;
        if (value != value) return not_a_number;
        decltype(tsm_bits_of(value)) bits = tsm_bits_of(value), one = 1;
        const unsigned sign = bits >> (8 * sizeof(Real) - 1) << 7;
        const int exponent = (int)(bits << 1 >> (stored + 1)) - bias + Bias;
        const int dropped = stored - Mantissa + (exponent < 1 ? 1 - exponent : 0);
        unsigned code = 0;
        if (dropped <= stored + 1) {
            bits = (bits & ((one << stored) - 1)) | one << stored;
            code = (bits + (one << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
            if (exponent > 1) code += (exponent - 1) << Mantissa;
        }
        if (code > Largest && saturate) return sign | Largest;
        if (code > Largest) return has_infinity ? sign | (Largest + 1) : not_a_number;
        return is_fnuz && !code ? 0 : sign | code;
    }
    static TSM_INLINE unsigned tsm_bits_of(float value) { return __float_as_uint(value); }
    static TSM_INLINE unsigned long long tsm_bits_of(double value) {
        return __double_as_longlong(value);
    }
};

template <class Format> struct tsm_fp8 {
    unsigned char __x;
    tsm_fp8() = default;
    TSM_INLINE explicit tsm_fp8(double value) : __x(Format::narrow(value, true)) {}
    template <class T, class = decltype((float)*(T *)0)>
    TSM_INLINE explicit tsm_fp8(T value) : __x(Format::narrow((float)value, true)) {}
    template <class T, class = decltype((T)1.0f)> TSM_INLINE explicit operator T() const {
        return (T)Format::widen(__x);
    }
};

template <class Format> struct tsm_fp8x2 {
    unsigned short __x;
    tsm_fp8x2() = default;
    template <class Pair, class = decltype(Pair().y)> TSM_INLINE explicit tsm_fp8x2(Pair pair)
        : __x(tsm_fp8<Format>(pair.x).__x | tsm_fp8<Format>(pair.y).__x << 8) {}
    TSM_INLINE explicit operator float2() const {
        return make_float2(Format::widen(__x & 255), Format::widen(__x >> 8));
    }
    TSM_INLINE explicit operator __half2() const { return __float22half2_rn(operator float2()); }
};

template <class Format> struct tsm_fp8x4 {
    unsigned __x;
    tsm_fp8x4() = default;
    template <class Four, class = decltype(Four().w)> TSM_INLINE explicit tsm_fp8x4(Four four)
        : __x(tsm_fp8x2<Format>(four).__x | tsm_fp8<Format>(four.z).__x << 16 |
              (unsigned)tsm_fp8<Format>(four.w).__x << 24) {}
    template <class Pair> TSM_INLINE explicit tsm_fp8x4(Pair low, Pair high)
        : __x(tsm_fp8x2<Format>(low).__x | (unsigned)tsm_fp8x2<Format>(high).__x << 16) {}
    TSM_INLINE explicit operator float4() const {
        return make_float4(Format::widen(__x & 255), Format::widen(__x >> 8 & 255),
                           Format::widen(__x >> 16 & 255), Format::widen(__x >> 24));
    }
};

typedef tsm_fp8_format<3, 7, 0x7e> tsm_e4m3;
typedef tsm_fp8_format<2, 15, 0x7b> tsm_e5m2;
typedef tsm_fp8_format<3, 8, 0x7f> tsm_e4m3_fnuz;
typedef tsm_fp8_format<2, 16, 0x7f> tsm_e5m2_fnuz;

// The formats are numbered in the order above.
template <class Real> TSM_INLINE unsigned char tsm_fp8_narrow(Real value, int saturate, int format) {
    if (format == 0) return tsm_e4m3::narrow(value, saturate);
    if (format == 1) return tsm_e5m2::narrow(value, saturate);
    if (format == 2) return tsm_e4m3_fnuz::narrow(value, saturate);
    return tsm_e5m2_fnuz::narrow(value, saturate);
}
TSM_INLINE __half tsm_fp8_widen(unsigned char code, int format) {
    if (format == 0) return __float2half(tsm_e4m3::widen(code));
    if (format == 1) return __float2half(tsm_e5m2::widen(code));
    if (format == 2) return __float2half(tsm_e4m3_fnuz::widen(code));
    return __float2half(tsm_e5m2_fnuz::widen(code));
}

#define TSM_FP8_TYPES(vendor, format)                                                              \
    typedef tsm_fp8<tsm_##format> vendor##_fp8_##format;                                           \
    typedef tsm_fp8x2<tsm_##format> vendor##_fp8x2_##format;                                       \
    typedef tsm_fp8x4<tsm_##format> vendor##_fp8x4_##format;
#define TSM_FP8_FROM(vendor, name, From, value)                                                    \
    TSM_INLINE unsigned char vendor##_cvt_##name##_to_fp8(From from, int saturate, int format) {   \
        return tsm_fp8_narrow(value, saturate, format);                                            \
    }
#define TSM_FP8_PAIR_FROM(vendor, name, Raw, Pair, Real)                                           \
    TSM_INLINE unsigned short vendor##_cvt_##name##_to_fp8x2(Raw from, int saturate, int format) { \
        const Pair pair(from);                                                                     \
        return tsm_fp8_narrow((Real)pair.x, saturate, format) |                                    \
               tsm_fp8_narrow((Real)pair.y, saturate, format) << 8;                                \
    }
#define TSM_FP8_NAMES(vendor, VENDOR)                                                              \
    TSM_FP8_TYPES(vendor, e4m3) TSM_FP8_TYPES(vendor, e5m2)                                        \
    typedef unsigned char vendor##_fp8_storage_t;                                                  \
    typedef unsigned short vendor##_fp8x2_storage_t;                                               \
    typedef unsigned vendor##_fp8x4_storage_t;                                                     \
    enum vendor##_saturation_t { VENDOR##_NOSAT, VENDOR##_SATFINITE };                             \
    enum vendor##_fp8_interpretation_t {                                                           \
        VENDOR##_E4M3, VENDOR##_E5M2, VENDOR##_E4M3_FNUZ, VENDOR##_E5M2_FNUZ                       \
    };                                                                                             \
    TSM_FP8_FROM(vendor, float, float, from) TSM_FP8_FROM(vendor, double, double, from)            \
    TSM_FP8_FROM(vendor, halfraw, __half_raw, (float)__half(from))                                 \
    TSM_FP8_FROM(vendor, bfloat16raw, __nv_bfloat16_raw, (float)__nv_bfloat16(from))               \
    TSM_FP8_PAIR_FROM(vendor, float2, float2, float2, float)                                       \
    TSM_FP8_PAIR_FROM(vendor, double2, double2, double2, double)                                   \
    TSM_FP8_PAIR_FROM(vendor, halfraw2, __half2_raw, __half2, float)                               \
    TSM_FP8_PAIR_FROM(vendor, bfloat16raw2, __nv_bfloat162_raw, __nv_bfloat162, float)             \
    TSM_INLINE __half_raw vendor##_cvt_fp8_to_halfraw(unsigned char code, int format) {            \
        return tsm_fp8_widen(code, format);                                                        \
    }                                                                                              \
    TSM_INLINE __half2_raw vendor##_cvt_fp8x2_to_halfraw2(unsigned short codes, int format) {      \
        return __halves2half2(tsm_fp8_widen(codes, format), tsm_fp8_widen(codes >> 8, format));    \
    }

#ifndef TSM_TARGET_CUDA
TSM_FP8_NAMES(__nv, __NV)
#endif
// Later releases of HIP 7 have these built in.
#ifndef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP8_H_
TSM_FP8_NAMES(__hip, __HIP) TSM_FP8_TYPES(__hip, e4m3_fnuz) TSM_FP8_TYPES(__hip, e5m2_fnuz)
#endif
    // clang-format on
