// Bit, conversion and fast-math intrinsics. Directed rounding is a stand-in of its own.
// clang-format off
#define TSM_AS(To, name, From) inline To name(From a) { return tsm_cpu_cast<To>(a); }
TSM_AS(float, __uint_as_float, unsigned) TSM_AS(unsigned, __float_as_uint, float)
TSM_AS(float, __int_as_float, int) TSM_AS(int, __float_as_int, float)
TSM_AS(double, __longlong_as_double, long long) TSM_AS(long long, __double_as_longlong, double)
TSM_AS(int, __double2loint, double)
inline int __double2hiint(double a) { return __double_as_longlong(a) >> 32; }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double((tsm_cpu_bits)high << 32 | (unsigned)low);
}

inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(tsm_cpu_bits a) { return __builtin_popcountll(a); }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }
inline int __clz(int a) { return a ? __builtin_clz(a) : 32; }
inline int __clzll(long long a) { return a ? __builtin_clzll(a) : 64; }
inline tsm_cpu_bits __brevll(tsm_cpu_bits a) {
    tsm_cpu_bits reversed = 0;
    for (int i = 0; i < 64; i++) reversed = reversed << 1 | (a >> i & 1);
    return reversed;
}
inline unsigned __brev(unsigned a) { return __brevll(a) >> 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const tsm_cpu_bits bytes = (tsm_cpu_bits)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((tsm_cpu_bits)high << 32 | low) << (shift & 31) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((tsm_cpu_bits)high << 32 | low) >> (shift & 31);
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}
inline int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
inline int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return ((tsm_cpu_bits)a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return ((tsm_cpu_bits)a + b + 1) >> 1; }
inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (tsm_cpu_bits)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline tsm_cpu_bits __umul64hi(tsm_cpu_bits a, tsm_cpu_bits b) { return (__uint128_t)a * b >> 64; }
inline unsigned __sad(int a, int b, unsigned c) { return c + (a > b ? a - b : b - a); }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return c + (a > b ? a - b : b - a); }
inline int __dp4a(int a, int b, int c) {
    for (int i = 0; i < 32; i += 8) c += (signed char)(a >> i) * (signed char)(b >> i);
    return c;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
    for (int i = 0; i < 32; i += 8) c += (a >> i & 255) * (b >> i & 255);
    return c;
}

#define TSM_FAST(name) inline float __##name(float a) noexcept { return name(a); }
TSM_FAST(expf) TSM_FAST(exp10f) TSM_FAST(logf) TSM_FAST(log2f) TSM_FAST(log10f)
TSM_FAST(sinf) TSM_FAST(cosf) TSM_FAST(tanf) TSM_FAST(tanhf)
inline float __powf(float a, float b) { return powf(a, b); }
inline void __sincosf(float a, float *b, float *c) { sincosf(a, b, c); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float a) { return a > 1 ? 1 : a > 0 ? a : 0; }
inline float __frsqrt_rn(float a) { return rsqrtf(a); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
#define TSM_ARITHMETIC(T, prefix)                                                                  \
    inline T prefix##add_rn(T a, T b) { return a + b; }                                            \
    inline T prefix##sub_rn(T a, T b) { return a - b; }                                            \
    inline T prefix##mul_rn(T a, T b) { return a * b; }                                            \
    inline T prefix##div_rn(T a, T b) { return a / b; }                                            \
    inline T prefix##rcp_rn(T a) { return 1 / a; }                                                 \
    inline T prefix##sqrt_rn(T a) { return sqrt(a); }
TSM_ARITHMETIC(float, __f) TSM_ARITHMETIC(double, __d)

// A GPU's conversions saturate.
template <class T> T tsm_cpu_saturate(double whole) {
    const T most = T(-1) < 0 ? ~0ull >> (65 - 8 * sizeof(T)) : T(-1), least = ~most;
    return whole != whole ? 0 : whole >= (double)most ? most : whole <= least ? least : (T)whole;
}
#define TSM_ROUND(name, T)                                                                         \
    template <class R = T> R name##_rn(double a) { return tsm_cpu_saturate<R>(rint(a)); }          \
    template <class R = T> R name##_rz(double a) { return tsm_cpu_saturate<R>(trunc(a)); }         \
    template <class R = T> R name##_ru(double a) { return tsm_cpu_saturate<R>(ceil(a)); }          \
    template <class R = T> R name##_rd(double a) { return tsm_cpu_saturate<R>(floor(a)); }
#define TSM_CONVERT(name, T)                                                                       \
    TSM_ROUND(__float2##name, T) TSM_ROUND(__double2##name, T)                                     \
    inline float __##name##2float_rn(T a) { return a; }                                            \
    inline double __##name##2double_rn(T a) { return a; }
TSM_CONVERT(int, int) TSM_CONVERT(uint, unsigned)
TSM_CONVERT(ll, long long) TSM_CONVERT(ull, unsigned long long)
inline float __double2float_rn(double a) { return a; }
// clang-format on
