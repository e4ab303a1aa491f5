// The sum of x: in one block, or in many whose shares a second launch adds up.

__device__ float sum_of_block(float own) {
    __shared__ float sums[BLOCK];
    sums[threadIdx.x] = own;
    for (int width = BLOCK / 2; width; width /= 2) {
        __syncthreads();
        if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];
    }
    return sums[threadIdx.x];
}

__global__ void add_up(float *shares, const float *x, long long n) {
    float own = 0;
    for (long long i = (long long)blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        own += x[i];
    own = sum_of_block(own);
    if (threadIdx.x == 0) shares[blockIdx.x] = own;
}

__global__ void plain_sum(float *total, const float *x, long long n) {
    if (threadIdx.x) return;
    double sum = 0;
    for (long long i = 0; i < n; i++) sum += x[i];
    *total = (float)sum;
}
