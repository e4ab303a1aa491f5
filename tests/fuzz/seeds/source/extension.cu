#include <torch/extension.h>
template <class T> struct Sum;
template <> struct Sum<at::Half> {};
texture<float, 1> cells;
#if defined(USE_A)
template <class T> __global__ void k(const at::PackedTensorAccessor32<T, 2> x, c10::Half *y) {
    *y = x[0][1];
}
void go(at::Tensor x) {
    k<at::Half><<<1, 32>>>(x, 0);
}
#endif
