// The 16-bit matrix product in double precision, one thread an output.
#include "dot.cuh"

__global__ void half_gemm_reference(Element *c, const Element *a, const Element *b, int m, int n,
                                    int k, TSM_TENSOR_MAP, TSM_TENSOR_MAP, TSM_TENSOR_MAP) {
    const long long i = tsm::thread_in_grid(), row = i / n, col = i % n;
    if (row < m) c[i] = Element(dot(a + row * k, b + col * k, k));
}
