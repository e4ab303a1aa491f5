// The LU factors of an n x n matrix in place, without pivoting, a TILE x TILE block at a time.
// `start` is the first row and column of the diagonal block.

#define A(row, column) a[(long long)(row)*n + (column)]

__global__ void make_dominant(float *a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) A(i, i) = n;
}

__global__ void factor_diagonal(float *a, int n, int start) {
    const int row = start + threadIdx.x, end = min(start + TILE, n);
    for (int k = start; k < end; k++) {
        if (row > k && row < end) {
            A(row, k) /= A(k, k);
            for (int column = k + 1; column < end; column++)
                A(row, column) -= A(row, k) * A(k, column);
        }
        __syncthreads();
    }
}

// Thread i solves the i-th column to the right of the diagonal block, and the i-th row below it.
__global__ void solve_edges(float *a, int n, int start) {
    const int end = start + TILE, i = end + blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int k = start; k < end; k++) {
        for (int j = start; j < k; j++) {
            A(k, i) -= A(k, j) * A(j, i);
            A(i, k) -= A(i, j) * A(j, k);
        }
        A(i, k) /= A(k, k);
    }
}

__global__ void update_rest(float *a, int n, int start) {
    const int end = start + TILE;
    const int row = end + blockIdx.y * TILE + threadIdx.y,
              column = end + blockIdx.x * TILE + threadIdx.x;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = start; k < end; k++) sum += A(row, k) * A(k, column);
    A(row, column) -= sum;
}

__global__ void eliminate_column(float *a, int n, int k) {
    const int row = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    A(row, k) /= A(k, k);
    for (int column = k + 1; column < n; column++) A(row, column) -= A(row, k) * A(k, column);
}
