// The types and macros of the C headers. Every back end has their functions built in.

// Linux makes the 64-bit types long. Where a vendor's header has made them long long, so must we.
#ifndef TSM_INT64
#define TSM_INT64 long
#endif
#ifndef TSM_INTPTR
#define TSM_INTPTR TSM_INT64
#endif

#define TSM_INTEGERS(size, type)                                                                   \
    typedef signed type int##size##_t;                                                             \
    typedef unsigned type uint##size##_t;                                                          \
    namespace std {                                                                                \
    using ::int##size##_t;                                                                         \
    using ::uint##size##_t;                                                                        \
    }
#define TSM_INTEGERS_OF(bits, type)                                                                \
    TSM_INTEGERS(bits, type) TSM_INTEGERS(_least##bits, type) TSM_INTEGERS(_fast##bits, type)

// clang-format off
TSM_INTEGERS_OF(8, char) TSM_INTEGERS_OF(16, short) TSM_INTEGERS_OF(32, int)
TSM_INTEGERS_OF(64, TSM_INT64) TSM_INTEGERS(max, TSM_INT64) TSM_INTEGERS(ptr, TSM_INTPTR)
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
using ::size_t, ::ptrdiff_t, ::memcpy, ::memset, ::printf, ::malloc, ::free;
typedef decltype(nullptr) nullptr_t;

// The cpu device's library declares these only for a kernel that mentions them.
#ifndef TSM_TARGET_CPU
#define TSM_MATH(name) using ::name, ::name##f;
TSM_MATH(acos) TSM_MATH(acosh) TSM_MATH(asin) TSM_MATH(asinh) TSM_MATH(atan) TSM_MATH(atan2)
TSM_MATH(atanh) TSM_MATH(cbrt) TSM_MATH(ceil) TSM_MATH(copysign) TSM_MATH(cos) TSM_MATH(cosh)
TSM_MATH(erf) TSM_MATH(erfc) TSM_MATH(exp) TSM_MATH(exp2) TSM_MATH(expm1) TSM_MATH(fabs)
TSM_MATH(fdim) TSM_MATH(floor) TSM_MATH(fma) TSM_MATH(fmax) TSM_MATH(fmin) TSM_MATH(fmod)
TSM_MATH(frexp) TSM_MATH(hypot) TSM_MATH(ilogb) TSM_MATH(ldexp) TSM_MATH(lgamma) TSM_MATH(llrint)
TSM_MATH(llround) TSM_MATH(log) TSM_MATH(log10) TSM_MATH(log1p) TSM_MATH(log2) TSM_MATH(logb)
TSM_MATH(lrint) TSM_MATH(lround) TSM_MATH(modf) TSM_MATH(nearbyint) TSM_MATH(nextafter)
TSM_MATH(pow) TSM_MATH(remainder) TSM_MATH(rint) TSM_MATH(round) TSM_MATH(scalbn) TSM_MATH(sin)
TSM_MATH(sinh) TSM_MATH(sqrt) TSM_MATH(tan) TSM_MATH(tanh) TSM_MATH(tgamma) TSM_MATH(trunc)
using ::abs, ::labs, ::llabs, ::isfinite, ::isinf, ::isnan, ::signbit, ::nan, ::nanf;
#endif
} // namespace std
// clang-format on

// Only NVIDIA's GPUs since Hopper let a kernel start before the one ahead of it has ended.
#if defined(TSM_TARGET_CUDA) && __CUDA_ARCH__ >= 900
#define TSM_GRID_CONTROL(action) asm volatile("griddepcontrol." action ";" ::: "memory")
#else
#define TSM_GRID_CONTROL(action)
#endif
template <class = void> TSM_INLINE void cudaGridDependencySynchronize() {
    TSM_GRID_CONTROL("wait");
}
template <class = void> TSM_INLINE void cudaTriggerProgrammaticLaunchCompletion() {
    TSM_GRID_CONTROL("launch_dependents");
}

#ifdef TSM_TARGET_CUDA
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#define CUDA_VERSION CUDART_VERSION
#endif

#ifndef offsetof
#define offsetof(type, ...) TSM_OFFSET_OF(type, __VA_ARGS__)
#endif

#ifndef CLOCKS_PER_SEC
#define CLOCKS_PER_SEC 1000000L
#endif

#define INFINITY TSM_FLOAT_OF_BITS(0x7f800000)
#define NAN TSM_FLOAT_OF_BITS(0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
