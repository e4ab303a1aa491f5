#define TILE 64

struct Matrix {
    const int *starts;
    const double *values;
    int rows;
    float2 range;
    const char *title;
    double *sums;
};

__constant__ float weights[3];

namespace blas {
template <typename Real> __global__ void axpy(Real *y, const Real *x, Real a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
} // namespace blas

__global__ void sum_rows(Matrix matrix) {
    const int row = blockIdx.x * TILE + threadIdx.x;
    if (row >= matrix.rows) return;
    double sum = matrix.range.y - matrix.range.x;
    for (int i = matrix.starts[row]; i < matrix.starts[row + 1]; i++) sum += matrix.values[i];
    matrix.sums[row] = sum;
}

/* `in` has an element in front of it, and one behind. */
extern "C" __global__ void smooth(float *out, const float *in, const float *same, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = weights[0] * in[i - 1] + weights[1] * same[i] + weights[2] * in[i + 1];
}

__global__ void gather(float *out, const float *const *rows) {
    out[threadIdx.x] = rows[0][threadIdx.x];
}
