// A matrix product with too few tiles to fill the device shares each tile's k among several blocks.
// Their partial sums are added in a fixed order, so the result is the same on every run.
//
//   SPLIT     blocks that share a tile; they lie along the grid's y
//   LAUNCHES  1 makes them a cluster, which adds up in shared memory. 2 runs on any device: they
//             write to scratch, and a second launch adds up.
#ifndef TILESMITH_SPLIT_K_CUH
#define TILESMITH_SPLIT_K_CUH

#include <tilesmith.cuh>

#define SPLIT_IN_CLUSTER (SPLIT > 1 && LAUNCHES == 1)

using Four = tsm::pack<float, 4>;

TSM_DEVICE void add_to(Four &sums, const Four &more) {
#pragma unroll
    for (int i = 0; i < 4; i++) sums[i] += more[i];
}

struct Depths {
    unsigned start, end;
};

// The block's share of k. It starts at a multiple of Slice, and may be empty.
template <int Slice> TSM_DEVICE Depths depths_of_block(int k) {
    if (SPLIT == 1) return {0, (unsigned)k};
    const unsigned slices = tsm::ceil_div(k, Slice), each = slices / SPLIT, spare = slices % SPLIT;
    const auto start_of = [=](unsigned part) {
        return min((part * each + min(part, spare)) * Slice, (unsigned)k);
    };
    return {start_of(blockIdx.y), start_of(blockIdx.y + 1)};
}

// The scratch holds SPLIT matrices of m rows, each row padded to whole packs of four.
TSM_DEVICE size_t partial_pitch(int n) {
    return (size_t)tsm::ceil_div(n, 4) * 4;
}

template <class Result> struct Output {
    Result *c;
    int n;

    TSM_DEVICE void write(unsigned row, unsigned col, const Four &sums) const {
        tsm::store_clipped(c + (size_t)row * n + col, tsm::from_floats<Result>(sums), n - col,
                           tsm::is_aligned<4>(c, n));
    }
};

// The second launch. A thread has a pack of four, which neighbours share where parts are many.
template <class Result>
TSM_DEVICE void add_partials(const float *partials, int m, int n, Output<Result> output) {
    constexpr int SHARERS = SPLIT >= 32 ? 8 : 1;
    static_assert(SPLIT % SHARERS == 0, "lanes must share the parts evenly");
    const unsigned across = tsm::ceil_div(n, 4), packs = m * across;
    const unsigned at = tsm::thread_in_grid() / SHARERS, first = threadIdx.x % SHARERS;
    const float *mine = partials + 4 * ((size_t)first * packs + min(at, packs - 1));
    Four sums = {};
#pragma unroll 16
    for (int part = 0; part < SPLIT; part += SHARERS)
        add_to(sums, tsm::load<4>(mine + (size_t)part * packs * 4));
#pragma unroll
    for (int i = 0; i < 4; i++) sums[i] = tsm::warp_reduce<SHARERS>(sums[i], tsm::plus());
    if (at < packs && first == 0) output.write(at / across, at % across * 4, sums);
}

#if SPLIT_IN_CLUSTER

// A block's sums in its shared memory.
template <int Height, int Width> struct PartialTile {
    static constexpr int PITCH = Width + 8;

    float sums[Height][PITCH];

    // Every thread of the cluster calls this once `sums` is written. Each block adds up and writes
    // a share of the tile at (top, left). Abreast is the cluster's size along x.
    template <int Threads, int Abreast = 1, class Result>
    TSM_DEVICE void add_in_cluster(unsigned top, unsigned left, unsigned m, unsigned n,
                                   Output<Result> output) {
        constexpr int ACROSS = Width / 4;
        tsm::sync_cluster();
#pragma unroll 2
        for (int at = blockIdx.y * Threads + threadIdx.x; at < Height * ACROSS;
             at += SPLIT * Threads) {
            const int row = at / ACROSS, col = at % ACROSS * 4;
            if (top + row >= m || left + col >= n) continue;
            Four total = {};
#pragma unroll
            for (int part = 0; part < SPLIT; part++) {
                const unsigned rank = part * Abreast + blockIdx.x % Abreast;
                add_to(total, tsm::load<4>(tsm::in_block(&sums[row][col], rank)));
            }
            output.write(top + row, left + col, total);
        }
        tsm::arrive_in_cluster();
        tsm::wait_for_cluster();
    }
};

#endif

#endif
