// out[col][row] = in[row][col]. A block passes one tile through shared memory, so that it both
// reads and writes global memory along rows.
//
//   BLOCK                 threads in a block
//   TILE_ROWS, TILE_COLS  the tile, as it lies in `in`
//   VEC                   floats in one access to global memory
//   PAD                   floats added to each row of the tile, against bank conflicts
//   BAND                  tiles that consecutive blocks take downwards before they move right
//   STREAM                1 tells the caches that the input is read only once
#include <tilesmith.cuh>

using Tile = float[TILE_ROWS][TILE_COLS + PAD];

constexpr int STEPS = TILE_ROWS * TILE_COLS / (BLOCK * VEC);
static_assert(STEPS * BLOCK * VEC == TILE_ROWS * TILE_COLS, "threads must share the tile evenly");

// For matrices whose rows are aligned both ways, so that a pack lies wholly inside or outside.
TSM_DEVICE void move_packs(Tile &tile, float *out, const float *in, int rows, int cols,
                           unsigned rows_left, unsigned cols_left) {
    // All loads are issued before the first is waited for.
    tsm::pack<float, VEC> held[STEPS] = {};
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        const unsigned at = (step * BLOCK + threadIdx.x) * VEC;
        const unsigned row = at / TILE_COLS, col = at % TILE_COLS;
        if (row < rows_left && col < cols_left)
            held[step] = tsm::load<VEC, STREAM>(in + (size_t)row * cols + col);
    }
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        const unsigned at = (step * BLOCK + threadIdx.x) * VEC;
#pragma unroll
        for (int i = 0; i < VEC; i++) tile[at / TILE_COLS][at % TILE_COLS + i] = held[step][i];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        const unsigned at = (step * BLOCK + threadIdx.x) * VEC;
        const unsigned col = at / TILE_ROWS, row = at % TILE_ROWS;
        tsm::pack<float, VEC> column;
#pragma unroll
        for (int i = 0; i < VEC; i++) column[i] = tile[row + i][col];
        if (row < rows_left && col < cols_left) tsm::store(out + (size_t)col * rows + row, column);
    }
}

TSM_DEVICE void move_floats(Tile &tile, float *out, const float *in, int rows, int cols,
                            int rows_left, int cols_left) {
#pragma unroll 4
    for (int at = threadIdx.x; at < TILE_ROWS * TILE_COLS; at += BLOCK) {
        const int row = at / TILE_COLS, col = at % TILE_COLS;
        if (row < rows_left && col < cols_left) tile[row][col] = in[(size_t)row * cols + col];
    }
    __syncthreads();
#pragma unroll 1
    for (int at = threadIdx.x; at < TILE_ROWS * TILE_COLS; at += BLOCK) {
        const int col = at / TILE_ROWS, row = at % TILE_ROWS;
        if (row < rows_left && col < cols_left) out[(size_t)col * rows + row] = tile[row][col];
    }
}

TSM_KERNEL transpose(float *__restrict__ out, const float *__restrict__ in, int rows, int cols) {
    __shared__ Tile tile;
    const tsm::tile_index index = tsm::banded_tile<BAND>(blockIdx.x, tsm::ceil_div(rows, TILE_ROWS),
                                                         tsm::ceil_div(cols, TILE_COLS));
    const int top = index.down * TILE_ROWS, left = index.across * TILE_COLS;
    const bool aligned = tsm::is_aligned<VEC>(in, cols) && tsm::is_aligned<VEC>(out, rows);
    in += (size_t)top * cols + left;
    out += (size_t)left * rows + top;
    if (aligned)
        move_packs(tile, out, in, rows, cols, rows - top, cols - left);
    else
        move_floats(tile, out, in, rows, cols, rows - top, cols - left);
}
