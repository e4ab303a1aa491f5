// 16-bit floats and their pairs. They work in float, and round once after each operation.

// Rounds to nearest, ties to even, into a format with `Mantissa` stored bits.
template <int Mantissa> unsigned short tsm_cpu_narrow(double value) {
    constexpr int bias = (1 << (14 - Mantissa)) - 1, infinity = (2 * bias + 1) << Mantissa;
    if (value != value) return 0x7fff;
    const tsm_cpu_bits bits = tsm_cpu_cast<tsm_cpu_bits>(value);
    const int sign = bits >> 48 & 0x8000, exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
    const int dropped = 52 - Mantissa + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    const tsm_cpu_bits whole = bits << 12 >> 12 | 1ull << 52;
    const int kept = (whole + (1ull << (dropped - 1)) - 1 + (whole >> dropped & 1)) >> dropped;
    const int magnitude = (exponent < 1 ? 0 : (exponent - 1) << Mantissa) + kept;
    return sign | (magnitude < infinity ? magnitude : infinity);
}

template <int Mantissa> float tsm_cpu_widen(unsigned bits) {
    if (Mantissa == 7) return tsm_cpu_cast<float>(bits << 16);
    const unsigned moved = (bits & 0x7fff) << 13;
    const float magnitude = (bits & 0x7c00) == 0x7c00 ? tsm_cpu_cast<float>(moved | 0x7f800000)
                            : bits & 0x7c00           ? tsm_cpu_cast<float>(moved + (112 << 23))
                                                      : (bits & 0x3ff) * 0x1p-24f;
    return bits & 0x8000 ? -magnitude : magnitude;
}

// clang-format off
#define TSM_HALF_OPERATOR(H, sign, name)                                                           \
    inline H operator sign(H a, H b) { return (float)a sign (float)b; }                            \
    inline H##2 operator sign(H##2 a, H##2 b) { return {a.x sign b.x, a.y sign b.y}; }             \
    inline H &operator sign##=(H &a, H b) { return a = a sign b; }                                 \
    inline H##2 &operator sign##=(H##2 &a, H##2 b) { return a = a sign b; }                        \
    inline H name(H a, H b) { return a sign b; }                                                   \
    inline H##2 name##2(H##2 a, H##2 b) { return a sign b; }
#define TSM_HALF_ORDER(H, name, result)                                                            \
    inline H name(H a, H b) { return result((float)a, (float)b); }                                 \
    inline H##2 name##2(H##2 a, H##2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define TSM_HALF_TEST(H, name, test)                                                               \
    inline bool name(H first, H second) { const float a = first, b = second; return test; }
#define TSM_HALF_MATH(H, single, pair, result)                                                     \
    inline H single(H value) { const float a = value; return result; }                             \
    inline H##2 pair(H##2 a) { return {single(a.x), single(a.y)}; }
#define TSM_HALF_LIBM(H, name) TSM_HALF_MATH(H, h##name, h2##name, name##f(a))

// `name` is the type as its conversions spell it.
#define TSM_HALF(H, name, mantissa)                                                                \
    struct H##_raw { unsigned short x; };                                                          \
    struct H##2_raw { unsigned short x, y; };                                                      \
    struct H {                                                                                     \
        unsigned short __x;                                                                        \
        H() = default;                                                                             \
        H(double value) : __x(tsm_cpu_narrow<mantissa>(value)) {}                                  \
        H(H##_raw raw) : __x(raw.x) {}                                                             \
        operator H##_raw() const { return {__x}; }                                                 \
        operator float() const { return tsm_cpu_widen<mantissa>(__x); }                            \
    };                                                                                             \
    struct alignas(4) H##2 {                                                                       \
        H x, y;                                                                                    \
        H##2() = default;                                                                          \
        H##2(H low, H high) : x(low), y(high) {}                                                   \
        H##2(H##2_raw raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {}                               \
        operator H##2_raw() const { return {x.__x, y.__x}; }                                       \
    };                                                                                             \
    inline H __float2##name(float a) { return a; }                                                 \
    inline H __float2##name##_rn(float a) { return a; }                                            \
    inline H __double2##name(double a) { return a; }                                               \
    inline H __int2##name##_rn(int a) { return a; }                                                \
    inline H __uint2##name##_rn(unsigned a) { return a; }                                          \
    inline H __ushort_as_##name(unsigned short a) { return H##_raw{a}; }                           \
    inline H __short_as_##name(short a) { return __ushort_as_##name(a); }                          \
    inline float __##name##2float(H a) { return a; }                                               \
    inline int __##name##2int_rn(H a) { return __float2int_rn(a); }                                \
    inline int __##name##2int_rz(H a) { return __float2int_rz(a); }                                \
    inline unsigned short __##name##_as_ushort(H a) { return a.__x; }                              \
    inline short __##name##_as_short(H a) { return a.__x; }                                        \
    inline H##2 make_##name##2(H a, H b) { return {a, b}; }                                        \
    inline H##2 __halves2##name##2(H a, H b) { return {a, b}; }                                    \
    inline H##2 __##name##2##name##2(H a) { return {a, a}; }                                       \
    inline H##2 __float2##name##2_rn(float a) { return {a, a}; }                                   \
    inline H##2 __floats2##name##2_rn(float a, float b) { return {a, b}; }                         \
    inline H##2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                             \
    inline H##2 __low2##name##2(H##2 a) { return {a.x, a.x}; }                                     \
    inline H##2 __high2##name##2(H##2 a) { return {a.y, a.y}; }                                    \
    inline H##2 __lows2##name##2(H##2 a, H##2 b) { return {a.x, b.x}; }                            \
    inline H##2 __highs2##name##2(H##2 a, H##2 b) { return {a.y, b.y}; }                           \
    inline H##2 __lowhigh2highlow(H##2 a) { return {a.y, a.x}; }                                   \
    inline float2 __##name##22float2(H##2 a) { return {a.x, a.y}; }                                \
    inline H __low2##name(H##2 a) { return a.x; }                                                  \
    inline H __high2##name(H##2 a) { return a.y; }                                                 \
    inline float __low2float(H##2 a) { return a.x; }                                               \
    inline float __high2float(H##2 a) { return a.y; }                                              \
    TSM_HALF_OPERATOR(H, +, __hadd) TSM_HALF_OPERATOR(H, -, __hsub)                                \
    TSM_HALF_OPERATOR(H, *, __hmul) TSM_HALF_OPERATOR(H, /, __hdiv)                                \
    inline H##2 __h2div(H##2 a, H##2 b) { return a / b; }                                          \
    inline H __hfma(H a, H b, H c) { return (double)a * (double)b + (double)c; }                   \
    inline H##2 __hfma2(H##2 a, H##2 b, H##2 c) {                                                  \
        return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                     \
    }                                                                                              \
    TSM_HALF_ORDER(H, __hmin, fminf) TSM_HALF_ORDER(H, __hmax, fmaxf)                              \
    TSM_HALF_TEST(H, __heq, a == b) TSM_HALF_TEST(H, __hne, a < b || a > b)                        \
    TSM_HALF_TEST(H, __hlt, a < b) TSM_HALF_TEST(H, __hle, a <= b)                                 \
    TSM_HALF_TEST(H, __hgt, a > b) TSM_HALF_TEST(H, __hge, a >= b)                                 \
    inline bool __hisnan(H a) { return isnan(a); }                                                 \
    inline int __hisinf(H a) { return !isinf(a) ? 0 : signbit(a) ? -1 : 1; }                       \
    TSM_HALF_MATH(H, __hneg, __hneg2, -a) TSM_HALF_MATH(H, __habs, __habs2, fabsf(a))              \
    TSM_HALF_MATH(H, hrcp, h2rcp, 1 / a)                                                           \
    inline H operator-(H a) { return __hneg(a); }                                                  \
    inline H##2 operator-(H##2 a) { return __hneg2(a); }                                           \
    TSM_HALF_LIBM(H, sqrt) TSM_HALF_LIBM(H, rsqrt) TSM_HALF_LIBM(H, exp) TSM_HALF_LIBM(H, exp2)    \
    TSM_HALF_LIBM(H, log) TSM_HALF_LIBM(H, log2) TSM_HALF_LIBM(H, sin) TSM_HALF_LIBM(H, cos)       \
    TSM_HALF_LIBM(H, tanh) TSM_HALF_LIBM(H, floor) TSM_HALF_LIBM(H, ceil) TSM_HALF_LIBM(H, rint)   \
    TSM_HALF_LIBM(H, trunc)
// clang-format on
