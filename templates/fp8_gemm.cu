// c[i][j] = a_scales[i] * b_scales[j] * (a (m x k) * transpose(b (n x k)))[i][j], with a and b in
// eight-bit floats, the scales in float and c in bf16. All are row-major. `dtype`, a word of the
// shape, is f8e4m3 or f8e4m3fnuz, and product/product.cuh has the parameters.
#include <tilesmith.cuh>

using Element = tsm::dtype;
using Result = tsm::bfloat16;

static_assert(!WGMMA || tsm::is_same<Element, tsm::f8e4m3>, "WGMMA takes only f8e4m3");

#include "product/product.cuh"

PRODUCT_KERNEL fp8_gemm(Written *__restrict__ c, const Element *__restrict__ a,
                        const Element *__restrict__ b, const float *__restrict__ a_scales,
                        const float *__restrict__ b_scales, int m, int n, int k,
                        TSM_TENSOR_MAP c_map, TSM_TENSOR_MAP a_map, TSM_TENSOR_MAP b_map) {
    extern __shared__ __align__(16) unsigned char memory[];
    multiply({c, a, b, m, n, k, &c_map, &a_map, &b_map, a_scales, b_scales}, memory);
}

#if LAUNCHES == 2
__global__ void fp8_gemm_finish(Result *__restrict__ c, const float *__restrict__ partials, int m,
                                int n) {
    add_partials(partials, m, n, Output<Result>{c, n});
}
#endif
