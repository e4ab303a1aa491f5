// The sum of each row of 1,000 floats. A cluster takes a row, and its first block collects the
// others' shares from their shared memory.
#include <cooperative_groups.h>

__global__ void cluster_sum(float *sums, const float *x, int n) {
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    __shared__ float share;
    const long long row = blockIdx.x / cluster.num_blocks();
    if (threadIdx.x == 0) share = 0;
    __syncthreads();
    for (int i = cluster.thread_rank(); i < 1000; i += cluster.num_threads())
        atomicAdd(&share, x[row * 1000 + i]);
    cluster.sync();
    if (cluster.thread_rank() == 0) {
        float sum = 0;
        for (int block = 0; block < CLUSTER; block++)
            sum += *cluster.map_shared_rank(&share, block);
        sums[row] = sum;
    }
    cluster.sync();
}

__global__ void plain_row_sum(float *sums, const float *x, int n) {
    const long long row = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0;
    for (int i = 0; i < 1000 && row < n; i++) sum += x[row * 1000 + i];
    if (row < n) sums[row] = (float)sum;
}
