// The scaled 8-bit matrix product in double precision, one thread an output.
#include "dot.cuh"

__global__ void fp8_gemm_reference(tsm::bfloat16 *c, const Element *a, const Element *b,
                                   const float *a_scales, const float *b_scales, int m, int n,
                                   int k, TSM_TENSOR_MAP, TSM_TENSOR_MAP, TSM_TENSOR_MAP) {
    const long long i = tsm::thread_in_grid(), row = i / n, col = i % n;
    if (row >= m) return;
    c[i] = tsm::bfloat16(dot(a + row * k, b + col * k, k) * a_scales[row] * b_scales[col]);
}
