// Math functions, from the host's libm. The fast intrinsics are as exact as the plain ones here.
// clang-format off
#define TSM_LIBM(name, Float, Double, floats, doubles, values)                                     \
    extern "C" Float name##f floats noexcept;                                                      \
    extern "C" Double name doubles noexcept;                                                       \
    inline Float name floats { return name##f values; }                                            \
    namespace std { using ::name, ::name##f; }
#define TSM_LIBM_TO(Result, name) TSM_LIBM(name, Result, Result, (float a), (double a), (a))
#define TSM_LIBM1(name)                                                                            \
    template <class T, class = decltype(T() % 1)> double name(T a);                                \
    TSM_LIBM(name, float, double, (float a), (double a), (a))                                      \
    template <class T, class> double name(T a) { return name((double)a); }
#define TSM_LIBM2(name)                                                                            \
    template <class A, class B, class R = decltype(A() * B() * 1.0f)> R name(A a, B b);            \
    TSM_LIBM(name, float, double, (float a, float b), (double a, double b), (a, b))                \
    template <class A, class B, class R> R name(A a, B b) { return name((R)a, (R)b); }

TSM_LIBM1(sqrt) TSM_LIBM1(cbrt) TSM_LIBM1(fabs) TSM_LIBM1(exp) TSM_LIBM1(exp2) TSM_LIBM1(exp10)
TSM_LIBM1(expm1) TSM_LIBM1(log) TSM_LIBM1(log2) TSM_LIBM1(log10) TSM_LIBM1(log1p) TSM_LIBM1(logb)
TSM_LIBM1(sin) TSM_LIBM1(cos) TSM_LIBM1(tan) TSM_LIBM1(asin) TSM_LIBM1(acos) TSM_LIBM1(atan)
TSM_LIBM1(sinh) TSM_LIBM1(cosh) TSM_LIBM1(tanh) TSM_LIBM1(asinh) TSM_LIBM1(acosh) TSM_LIBM1(atanh)
TSM_LIBM1(erf) TSM_LIBM1(erfc) TSM_LIBM1(lgamma) TSM_LIBM1(tgamma) TSM_LIBM1(floor) TSM_LIBM1(ceil)
TSM_LIBM1(trunc) TSM_LIBM1(round) TSM_LIBM1(rint) TSM_LIBM1(nearbyint)
TSM_LIBM2(pow) TSM_LIBM2(fmin) TSM_LIBM2(fmax) TSM_LIBM2(fmod) TSM_LIBM2(fdim) TSM_LIBM2(atan2)
TSM_LIBM2(hypot) TSM_LIBM2(copysign) TSM_LIBM2(remainder) TSM_LIBM2(nextafter)
TSM_LIBM_TO(long, lrint) TSM_LIBM_TO(long, lround) TSM_LIBM_TO(int, ilogb)
TSM_LIBM_TO(long long, llrint) TSM_LIBM_TO(long long, llround)
TSM_LIBM(fma, float, double, (float a, float b, float c), (double a, double b, double c), (a, b, c))
TSM_LIBM(ldexp, float, double, (float a, int b), (double a, int b), (a, b))
TSM_LIBM(scalbn, float, double, (float a, int b), (double a, int b), (a, b))
TSM_LIBM(frexp, float, double, (float a, int *b), (double a, int *b), (a, b))
TSM_LIBM(modf, float, double, (float a, float *b), (double a, double *b), (a, b))
TSM_LIBM(sincos, void, void, (float a, float *b, float *c), (double a, double *b, double *c),
         (a, b, c))

#define TSM_DERIVED(name, result)                                                                  \
    inline double name(double a) { return result; }                                                \
    inline float name##f(float a) { return name((double)a); }                                      \
    inline float name(float a) { return name##f(a); }
TSM_DERIVED(rsqrt, 1 / sqrt(a))
TSM_DERIVED(rcbrt, 1 / cbrt(a))
TSM_DERIVED(sinpi, sin(fmod(a, 2.0) * 3.14159265358979323846))
TSM_DERIVED(cospi, cos(fmod(a, 2.0) * 3.14159265358979323846))
TSM_DERIVED(normcdf, erfc(a * -0.70710678118654752440) / 2)
inline void sincospi(double a, double *b, double *c) { *b = sinpi(a), *c = cospi(a); }
inline void sincospif(float a, float *b, float *c) { *b = sinpif(a), *c = cospif(a); }
inline float rhypotf(float a, float b) { return 1 / hypotf(a, b); }
inline float norm3df(float a, float b, float c) { return hypot(hypot(1.0 * a, b), c); }
inline float rnorm3df(float a, float b, float c) { return 1 / norm3df(a, b, c); }
inline float fdividef(float a, float b) { return a / b; }

extern "C" {
float nanf(const char *) noexcept;
double nan(const char *) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}
inline long abs(long a) { return labs(a); }
inline long long abs(long long a) { return llabs(a); }
inline float abs(float a) { return fabsf(a); }
inline double abs(double a) { return fabs(a); }
inline bool isnan(double a) { return a != a; }
inline bool isinf(double a) { return __builtin_isinf(a); }
inline bool isfinite(double a) { return __builtin_isfinite(a); }
inline bool signbit(double a) { return __builtin_signbit(a); }
namespace std { using ::abs, ::isnan, ::isinf, ::isfinite, ::signbit; }

// Overloads, as in CUDA, so that a user's own min and max templates do not clash with them.
#define TSM_ORDER(Result, A, B)                                                                    \
    constexpr Result min(A a, B b) { return (Result)b < (Result)a || a != a ? b : a; }             \
    constexpr Result max(A a, B b) { return (Result)b > (Result)a || a != a ? b : a; }
#define TSM_ORDERS(Narrow, Wide)                                                                   \
    TSM_ORDER(Narrow, Narrow, Narrow) TSM_ORDER(Wide, Wide, Wide)                                  \
    TSM_ORDER(Wide, Narrow, Wide) TSM_ORDER(Wide, Wide, Narrow)
TSM_ORDERS(int, unsigned) TSM_ORDERS(long, unsigned long) TSM_ORDERS(long long, unsigned long long)
TSM_ORDERS(float, double)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline tsm_cpu_bits ullmin(tsm_cpu_bits a, tsm_cpu_bits b) { return min(a, b); }
inline tsm_cpu_bits ullmax(tsm_cpu_bits a, tsm_cpu_bits b) { return max(a, b); }
// clang-format on
