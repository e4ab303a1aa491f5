// y = scale * (a sparse matrix) * x, with the matrix passed as a struct.

struct Matrix {
    int rows;
    int *starts;
    unsigned short spread;
    int *columns;
    const float *values;
    float scale;
};

// Rows take turns to have 3 and 5 entries.
__global__ void make_matrix(float *y, Matrix matrix, const float *x) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row > matrix.rows) return;
    const int first = 4 * row - row % 2, count = row % 2 ? 5 : 3;
    matrix.starts[row] = first;
    for (int i = 0; i < count && row < matrix.rows; i++)
        matrix.columns[first + i] = (row + (long long)i * matrix.spread) % matrix.rows;
}

__global__ void multiply(float *y, Matrix matrix, const float *x) {
    for (int turn = 0; turn < ROWS; turn++) {
        const int row = (blockIdx.x * ROWS + turn) * blockDim.x + threadIdx.x;
        if (row >= matrix.rows) return;
        float sum = 0;
        for (int i = matrix.starts[row]; i < matrix.starts[row + 1]; i++)
            sum += matrix.values[i] * x[matrix.columns[i]];
        y[row] = matrix.scale * sum;
    }
}

__global__ void multiply_backwards(float *y, Matrix matrix, const float *x) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= matrix.rows) return;
    double sum = 0;
    for (int i = matrix.starts[row + 1] - 1; i >= matrix.starts[row]; i--)
        sum += (double)matrix.values[i] * x[matrix.columns[i]];
    y[row] = (float)(matrix.scale * sum);
}
