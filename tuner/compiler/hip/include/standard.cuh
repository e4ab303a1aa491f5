// The types and constants of the C headers that kernels include. hipRTC has the functions built in.
#pragma once

// The 64-bit types are long long, as HIP 6 predefines them. HIP 7 predefines none of these.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __SIZE_TYPE__ size_t;

namespace std {
using ::abs, ::ceil, ::cos, ::erf, ::exp, ::exp2, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t;
using ::isfinite, ::isinf, ::isnan, ::log, ::log2, ::pow, ::round, ::sin, ::sqrt, ::tan, ::tanh;
using ::size_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;
} // namespace std

#define offsetof(type, member) __builtin_offsetof(type, member)

#ifdef NDEBUG
#undef assert
#define assert(...) ((void)0)
#endif

#include <tsm_limits.h>
#include <tsm_math_constants.h>

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()

#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_INF HUGE_VAL
#define CUDART_PI M_PI
#define CUDART_PI_F ((float)M_PI)
