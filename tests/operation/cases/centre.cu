// y = x - mean(x), in one launch whose grid synchronises.
#include <cooperative_groups.h>

__global__ void centre(float *y, const float *x, int n, double *total) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    const long long first = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
    double own = 0;
    for (long long i = first; i < n; i += stride) own += x[i];
    atomicAdd(total, own);
    grid.sync();
    for (long long i = first; i < n; i += stride)
        y[i] = x[i] - (float)(*(volatile double *)total / n);
}

__global__ void plain_centre(float *y, const float *x, int n) {
    if (threadIdx.x) return;
    double total = 0;
    for (int i = 0; i < n; i++) total += x[i];
    for (int i = 0; i < n; i++) y[i] = x[i] - (float)(total / n);
}
