// y = 2x. WAIT sets the time; -1 gives a wrong result, and -2 does not compile.
static_assert(WAIT != -2, "this configuration does not compile");

__global__ void scale(float *y, const float *x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = (WAIT < 0 ? 3 : 2) * x[i];
    if (i == 0)
        for (long long start = clock64(); clock64() - start < 1000000LL * WAIT;) {
        }
}

__global__ void scale_reference(float *y, const float *x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
}
