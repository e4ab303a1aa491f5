// The product for any device. A block computes one tile. While its warps multiply the slice in
// shared memory, the next is on its way into registers.
#ifndef TILESMITH_PRODUCT_TILED_CUH
#define TILESMITH_PRODUCT_TILED_CUH

#include "../matrix/panel.cuh"
#include "matrices.cuh"

#define PRODUCT_KERNEL TSM_KERNEL

constexpr int THREADS = WARPS_M * WARPS_N * tsm::warp_size;
constexpr int PIECES_M = BM / WARPS_M / PIECE, PIECES_N = BN / WARPS_N / PIECE;
static_assert(PIECES_M * PIECE * WARPS_M == BM && PIECES_N * PIECE * WARPS_N == BN, "uneven parts");
static_assert(STAGES <= 2, "more stages need WGMMA");
static_assert(CLUSTER * CLUSTER_N == 1 && !SPLIT_IN_CLUSTER, "clusters need WGMMA");

struct Slice {
    Panel<BM, BK> a;
    Panel<BN, BK> b;
};

// A warp's part of the tile.
struct Part {
    float sums[PIECES_M][PIECES_N * RESULTS] = {};

    TSM_DEVICE static int row(int i) {
        return (threadIdx.x / tsm::warp_size / WARPS_N * PIECES_M + i) * PIECE;
    }
    TSM_DEVICE static int col(int j) {
        return (threadIdx.x / tsm::warp_size % WARPS_N * PIECES_N + j) * PIECE;
    }

    TSM_DEVICE void add(Slice &slice) {
#pragma unroll
        for (int depth = 0; depth < BK; depth += PIECE_DEPTH) {
            Fragment b[PIECES_N];
#pragma unroll
            for (int j = 0; j < PIECES_N; j++) b[j] = slice.b.fragment(col(j), depth);
#pragma unroll
            for (int i = 0; i < PIECES_M; i++) {
                const Fragment a = slice.a.fragment(row(i), depth);
#pragma unroll
                for (int j = 0; j < PIECES_N; j++) accumulate(sums[i] + j * RESULTS, a, b[j]);
            }
        }
    }
};

TSM_DEVICE void multiply(const Matrices &matrices, unsigned char *memory) {
    const tsm::tile_index tile = tsm::banded_tile<BAND>(
        tsm::block_by_die<DIES>(), tsm::ceil_div(matrices.m, BM), tsm::ceil_div(matrices.n, BN));
    const unsigned top = tile.down * BM, left = tile.across * BN;
    const Depths depths = depths_of_block<BK>(matrices.k);

    Mover<BM, BK, THREADS> a = {matrices.source_a(), matrices.inputs_are_aligned(), {}};
    Mover<BN, BK, THREADS> b = {matrices.source_b(), matrices.inputs_are_aligned(), {}};
    Part part;
    a.fetch(top, depths.start, depths.end), b.fetch(left, depths.start, depths.end);
#pragma unroll 1
    for (unsigned start = depths.start; start < depths.end; start += BK) {
        Slice &slice = reinterpret_cast<Slice *>(memory)[start / BK % STAGES];
        a.deposit(slice.a, top, start), b.deposit(slice.b, left, start);
        __syncthreads();
        a.fetch(top, start + BK, depths.end), b.fetch(left, start + BK, depths.end);
        part.add(slice);
        if (STAGES == 1) __syncthreads(); // a second stage saves this barrier
    }
#pragma unroll
    for (int i = 0; i < PIECES_M; i++) {
        Scales<PIECES_N * RESULTS>(matrices, top + Part::row(i), left + Part::col(0))
            .apply(part.sums[i]);
        matrices.write(part.sums[i], top + Part::row(i), left + Part::col(0));
    }
}

#endif
