#define STR(x) #x
#define NAME "a.h"
#include NAME
#define N 3
#define MAKE(name, ...) __global__ void name##_k(__VA_ARGS__) { CAT(g, N)(); T(1); } void name() { name##_k<<<1, 1>>>(); }
#if defined(A) && (N > 2 ? 1 << 2 : !0)
__device__ void g8() {
#elif 0
it's dead {
#else
extern "C" { __device__ void g8(int) { asm(R"x(})x");
#endif
} }
static_assert(N > 1, STR(a b));
MAKE(one, int (*p)(int), float x[])
template <> struct traits<at::Half> : base<(1 > 2)> {};
const float scale = -1.5e+3f;
