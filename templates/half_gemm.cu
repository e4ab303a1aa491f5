// c (m x n) = a (m x k) * transpose(b (n x k)) in f16 or bf16 on the matrix units, accumulated in
// float. All are row-major, so b is laid out as a linear layer's weights are. `dtype`, a word of
// the shape, is the element type, and product/product.cuh has the parameters.
#include <tilesmith.cuh>

using Element = tsm::dtype;
using Result = Element;

#include "product/product.cuh"

PRODUCT_KERNEL half_gemm(Written *__restrict__ c, const Element *__restrict__ a,
                         const Element *__restrict__ b, int m, int n, int k, TSM_TENSOR_MAP c_map,
                         TSM_TENSOR_MAP a_map, TSM_TENSOR_MAP b_map) {
    extern __shared__ __align__(16) unsigned char memory[];
    multiply({c, a, b, m, n, k, &c_map, &a_map, &b_map, nullptr, nullptr}, memory);
}

#if LAUNCHES == 2
__global__ void half_gemm_finish(Result *__restrict__ c, const float *__restrict__ partials, int m,
                                 int n) {
    add_partials(partials, m, n, Output<Result>{c, n});
}
#endif
