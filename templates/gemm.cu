// c (m x n) = alpha * a (m x k) * b (k x n) in float, all row-major, without the matrix units.
//
// A block computes a tile of c, and each thread a TM x TN part of it in registers. Slices of a and
// b pass through a ring of stages in shared memory, a's transposed, so that both are read in packs.
// While one step of k is multiplied, the next is read from shared memory and later slices arrive.
//
//   BM, BN, BK  the block's tile, and the depth of a slice
//   TM, TN      the thread's part, in 4 x 4 squares spread over its warp's part
//   LANES_N     a warp's lanes along n; the others lie along m
//   VEC         floats in one access to global memory
//   PAD         floats added to each row of a's transposed slice, against bank conflicts
//   STAGES      slices in the ring
//   ASYNC       1 copies slices straight into shared memory; 0 passes them through registers
//   STREAM      1 tells the caches that b is read only once
//   BAND        tiles that consecutive blocks take downwards before they move right
//   ORDER       the order of a step's multiply-adds, which decides register bank conflicts
//   DIES        dies that the tile order allows for: 8 on an MI300X
//
// split_k.cuh has SPLIT and LAUNCHES.
#include "split_k.cuh"

constexpr int THREADS = (BM / TM) * (BN / TN), LANES_M = tsm::warp_size / LANES_N;
constexpr int WARPS_N = BN / (LANES_N * TN);

struct Slice {
    float a[BK][BM + PAD];
    float b[BK][BN];
};

// The matrices from the corner of the block's tile on, and from the start of its `depths` of k.
struct Corner {
    const float *a, *b;
    int rows_left, cols_left, depths, n, k;
};

// A thread's share of moving whole slices of aligned matrices. Past the edge of c it repeats the
// last row or column, whose products are never stored, so the main loop has no guards.
class SliceMover {
  public:
    TSM_DEVICE SliceMover(const Corner &corner, int slices) : n(corner.n), slices_left(slices) {
#pragma unroll
        for (int i = 0; i < A_ROWS; i++)
            a[i] = corner.a + (size_t)min(a_row(i), corner.rows_left - 1) * corner.k + a_depth();
        b = corner.b + (size_t)b_depth(0) * n + min(b_col(), corner.cols_left - VEC);
    }

    // Starts on the next slice, or after the last on that one again, which is cheaper than a
    // branch. No thread may still be reading `slice`.
    TSM_DEVICE void fetch(Slice &slice) {
        const int advance = --slices_left > 0 ? BK : 0;
#pragma unroll
        for (int i = 0; i < A_ROWS; i++) {
#if ASYNC
#pragma unroll
            for (int depth = 0; depth < BK; depth += A_ACROSS)
                if (moves_a())
                    tsm::copy_async<1>(&slice.a[a_depth() + depth][a_row(i)], a[i] + depth);
#else
            held_a[i] = tsm::load<VEC>(a[i]);
#endif
            a[i] += advance;
        }
#pragma unroll
        for (int i = 0; i < B_ROWS; i++) {
            const float *from = b + (size_t)n * (i * BK / B_ROWS);
#if ASYNC
            tsm::copy_async<VEC, STREAM>(&slice.b[b_depth(i)][b_col()], from);
#else
            held_b[i] = tsm::load<VEC, STREAM>(from);
#endif
        }
        b += (long long)n * advance;
        if (ASYNC) tsm::commit_copies();
    }

    // Ends the thread's work on the oldest slice under way, of Pending + 1.
    template <int Pending> TSM_DEVICE void finish(Slice &slice) const {
#if ASYNC
        tsm::wait_for_copies<Pending>();
#else
        static_assert(Pending == 0, "registers hold one slice, so there are two stages");
#pragma unroll
        for (int i = 0; i < A_ROWS; i++)
#pragma unroll
            for (int j = 0; j < VEC; j++)
                if (moves_a()) slice.a[a_depth() + j][a_row(i)] = held_a[i][j];
#pragma unroll
        for (int i = 0; i < B_ROWS; i++) tsm::store(&slice.b[b_depth(i)][b_col()], held_b[i]);
#endif
    }

  private:
    // A copy can transpose only single floats. Eight lanes then read one sector of a row.
    static constexpr int A_ACROSS = ASYNC ? 8 : BK / VEC, A_MOVES = BM * A_ACROSS;
    static constexpr int A_ROWS = A_MOVES < THREADS ? 1 : A_MOVES / THREADS;
    static constexpr int B_ACROSS = BN / VEC, B_ROWS = BK * B_ACROSS / THREADS;
    static_assert(THREADS % A_ACROSS == 0 && A_ROWS * THREADS % A_MOVES == 0, "uneven shares");
    static_assert(THREADS % B_ACROSS == 0 && B_ROWS * THREADS == BK * B_ACROSS, "uneven shares");

    const float *a[A_ROWS], *b;
    int n, slices_left;
    tsm::pack<float, VEC> held_a[A_ROWS], held_b[B_ROWS];

    // A tile of few rows has too little of a to go round.
    TSM_DEVICE static bool moves_a() {
        return A_MOVES >= THREADS || threadIdx.x < A_MOVES;
    }
    TSM_DEVICE static int a_row(int i) {
        return threadIdx.x / A_ACROSS + i * (THREADS / A_ACROSS);
    }
    TSM_DEVICE static int a_depth() {
        return threadIdx.x % A_ACROSS * (ASYNC ? 1 : VEC);
    }
    TSM_DEVICE static int b_depth(int i) {
        return threadIdx.x / B_ACROSS + i * (THREADS / B_ACROSS);
    }
    TSM_DEVICE static int b_col() {
        return threadIdx.x % B_ACROSS * VEC;
    }
};

// What a thread multiplies at one step of k.
struct Operands {
    tsm::pack<float, 4> a[TM / 4], b[TN / 4];
};

// A thread's part of the tile.
struct Part {
    float sums[TM][TN] = {};

    TSM_DEVICE static int row(int i) {
        const unsigned warp = threadIdx.x / tsm::warp_size, lane = threadIdx.x % tsm::warp_size;
        return warp / WARPS_N * LANES_M * TM + (i / 4 * LANES_M + lane / LANES_N) * 4 + i % 4;
    }
    TSM_DEVICE static int col(int j) {
        const unsigned warp = threadIdx.x / tsm::warp_size, lane = threadIdx.x % tsm::warp_size;
        return warp % WARPS_N * LANES_N * TN + (j / 4 * LANES_N + lane % LANES_N) * 4 + j % 4;
    }

    TSM_DEVICE static Operands read(const Slice &slice, int depth) {
        Operands operands;
#pragma unroll
        for (int i = 0; i < TM; i += 4) operands.a[i / 4] = tsm::load<4>(&slice.a[depth][row(i)]);
#pragma unroll
        for (int j = 0; j < TN; j += 4) operands.b[j / 4] = tsm::load<4>(&slice.b[depth][col(j)]);
        return operands;
    }

    // ORDER 0 runs along rows and 1 along columns; 2 and 3 do so back and forth, so that every
    // multiply-add shares an operand with the one before.
    TSM_DEVICE void add(const Operands &operands) {
        constexpr int INNER = ORDER % 2 ? TM : TN;
#pragma unroll
        for (int at = 0; at < TM * TN; at++) {
            const int outer = at / INNER;
            const int inner = ORDER >= 2 && outer % 2 ? INNER - 1 - at % INNER : at % INNER;
            const int i = ORDER % 2 ? inner : outer, j = ORDER % 2 ? outer : inner;
            sums[i][j] += operands.a[i / 4][i % 4] * operands.b[j / 4][j % 4];
        }
    }
};

TSM_DEVICE void add_whole_slices(Part &part, Slice *ring, const Corner &corner, int slices) {
    SliceMover mover(corner, slices);
#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++) mover.fetch(ring[stage]);
    mover.finish<STAGES - 2>(ring[0]);
    mover.fetch(ring[STAGES - 1]);
    __syncthreads();

    unsigned stage = 0;
    Operands operands[2] = {Part::read(ring[0], 0)};
#pragma unroll 1
    for (; slices > 0; slices--) {
#pragma unroll
        for (int depth = 1; depth < BK; depth++) {
            operands[depth % 2] = Part::read(ring[stage], depth);
            part.add(operands[1 - depth % 2]);
        }
        // The last step's operands are in registers, so its multiply-adds hide the change of slice.
        const unsigned spent = stage;
        stage = stage == STAGES - 1 ? 0 : stage + 1;
        mover.finish<STAGES - 2>(ring[stage]);
        __syncthreads();
        operands[0] = Part::read(ring[stage], 0);
        mover.fetch(ring[spent]);
        part.add(operands[1]);
    }
    if (ASYNC) tsm::wait_for_copies<0>();
}

// For the end of k, and for matrices whose rows are not aligned.
TSM_DEVICE void add_any_slice(Part &part, Slice &slice, const Corner &corner, int start) {
    const int depths = min(BK, corner.depths - start);
    __syncthreads();
#pragma unroll 2
    for (int at = threadIdx.x; at < BM * BK; at += THREADS) {
        const int row = min(at / BK, corner.rows_left - 1), depth = min(at % BK, depths - 1);
        slice.a[at % BK][at / BK] = corner.a[(size_t)row * corner.k + start + depth];
    }
#pragma unroll 2
    for (int at = threadIdx.x; at < BK * BN; at += THREADS) {
        const int depth = min(at / BN, depths - 1), col = min(at % BN, corner.cols_left - 1);
        slice.b[at / BN][at % BN] = corner.b[(size_t)(start + depth) * corner.n + col];
    }
    __syncthreads();
#pragma unroll 1
    for (int depth = 0; depth < depths; depth++) part.add(Part::read(slice, depth));
}

// `to` is the tile's corner in rows that are `pitch` apart.
TSM_DEVICE void write_part(float *to, size_t pitch, const Part &part, const Corner &corner,
                           float alpha) {
    const bool aligned = tsm::is_aligned<VEC>(to, pitch);
#pragma unroll
    for (int i = 0; i < TM; i++) {
        const int cols_left = Part::row(i) < corner.rows_left ? corner.cols_left : 0;
        float *line = to + Part::row(i) * pitch;
#pragma unroll
        for (int j = 0; j < TN; j += VEC) {
            tsm::pack<float, VEC> values;
#pragma unroll
            for (int at = 0; at < VEC; at++) values[at] = alpha * part.sums[i][j + at];
            tsm::store_clipped(line + Part::col(j), values, cols_left - Part::col(j), aligned);
        }
    }
}

#if SPLIT_IN_CLUSTER
#define CLUSTER_DIMS __cluster_dims__(1, SPLIT, 1)
#else
#define CLUSTER_DIMS
#endif

// In the first of two launches, `c` is the scratch for partial sums.
TSM_KERNEL CLUSTER_DIMS gemm(float *__restrict__ c, const float *__restrict__ a,
                             const float *__restrict__ b, int m, int n, int k, float alpha) {
    extern __shared__ __align__(16) unsigned char memory[];
    Slice *ring = reinterpret_cast<Slice *>(memory);
    const tsm::tile_index tile = tsm::banded_tile<BAND>(tsm::block_by_die<DIES>(),
                                                        tsm::ceil_div(m, BM), tsm::ceil_div(n, BN));
    const int top = tile.down * BM, left = tile.across * BN;
    const Depths depths = depths_of_block<BK>(k);
    const Corner corner = {a + (size_t)top * k + depths.start,
                           b + (size_t)depths.start * n + left,
                           m - top,
                           n - left,
                           int(depths.end - depths.start),
                           n,
                           k};

    Part part;
    const bool aligned = (ASYNC || tsm::is_aligned<VEC>(a, k)) && tsm::is_aligned<VEC>(b, n);
    const int whole = aligned ? corner.depths / BK : 0;
    if (whole > 0) add_whole_slices(part, ring, corner, whole);
#pragma unroll 1
    for (int slice = whole; slice < tsm::ceil_div(corner.depths, BK); slice++)
        add_any_slice(part, ring[0], corner, slice * BK);

#if SPLIT_IN_CLUSTER
    auto &partial = *reinterpret_cast<PartialTile<BM, BN> *>(memory);
    __syncthreads();
    write_part(partial.sums[0], partial.PITCH, part, corner, alpha);
    partial.add_in_cluster<THREADS>(top, left, m, n, Output<float>{c, n});
#elif LAUNCHES == 2
    const size_t row = (size_t)blockIdx.y * m + top, pitch = partial_pitch(n);
    write_part(c + row * pitch + left, pitch, part, corner, alpha);
#else
    write_part(c + (size_t)top * n + left, n, part, corner, alpha);
#endif
}

#if LAUNCHES == 2
__global__ void gemm_finish(float *__restrict__ c, const float *__restrict__ partials, int m,
                            int n) {
    add_partials(partials, m, n, Output<float>{c, n});
}
#endif
