// The product on Hopper. Blocks stay resident and take tile after tile, unless they split k. In
// each, one warpgroup only loads: it keeps a ring of slices full through the copy engine, and runs
// ahead into the next tile. Every other warpgroup multiplies 64 rows of the tile, and hands its
// results back to the copy engine through shared memory.
//
// The matrix units take 64 rows, but any multiple of 16 columns. With WARPS_M = 1 they compute the
// tile's transpose, so that a warpgroup has 64 of its columns and BM is the side that is free.
//
// Otherwise a tile may have fewer than 64 rows. The matrix units then read on into whatever follows
// them in shared memory, and those rows' results are dropped.
//
// The engine needs rows aligned to 16 bytes. For other matrices, threads do its copies.
#ifndef TILESMITH_PRODUCT_HOPPER_CUH
#define TILESMITH_PRODUCT_HOPPER_CUH

#include "../matrix/hopper_products.cuh"
#include "matrices.cuh"

#define TRANSPOSES (WARPS_M == 1)

constexpr int MULTIPLIERS = WARPS_M * WARPS_N, SUMS = (TRANSPOSES ? BM : BN) / 2;
constexpr int THREADS = WARPGROUP + MULTIPLIERS * tsm::warp_size, LINES = BK / LINE;
constexpr int ABREAST = CLUSTER * CLUSTER_N, OUTBOXES = MULTIPLIERS > 8 ? 1 : 2, OUT_COLS = 64;
static_assert(LINES * LINE == BK && PAD == 0, "a slice's row is swizzled lines of 128 bytes");
#if TRANSPOSES
static_assert(BN % GROUP_ROWS == 0 && WARPS_N * PIECE == BN, "a warp has 16 whole columns");
static_assert(sizeof(Element) == 2 && LAUNCHES == 1, "scales and scratch are not transposed");
#else
static_assert(WARPS_M == (BM + 63) / 64 * 4 && WARPS_N == 1, "a warp has 16 whole rows");
#endif
static_assert(CLUSTER == 1 || CLUSTER_N == 1, "a cluster shares one operand");

// The units add eight-bit products with about 14 bits of precision, so their sums are moved to true
// floats after each stretch of k. That doubles the accumulators.
constexpr bool PROMOTES = sizeof(Element) == 1, TRADES_REGISTERS = PROMOTES && BM > 64 && BN > 128;
constexpr unsigned STRETCH = 512;

#if CLUSTER * CLUSTER_N > 1 || SPLIT_IN_CLUSTER
#define PRODUCT_KERNEL                                                                             \
    HOPPER_KERNEL(THREADS) __cluster_dims__(ABREAST, SPLIT_IN_CLUSTER ? SPLIT : 1, 1)
#else
#define PRODUCT_KERNEL HOPPER_KERNEL(THREADS)
#endif

// The spec's `shared_bytes` must cover this and its alignment.
struct Shared {
    struct {
        Box<BM> a[LINES];
        Box<BN> b[LINES];
    } ring[STAGES];
    Box<PIECE, Result> outboxes[MULTIPLIERS][OUTBOXES];
    Barrier filled[STAGES], emptied[STAGES];
};

// The blocks that share slices have consecutive ranks in their cluster.
TSM_DEVICE unsigned place_abreast() {
    return blockIdx.x % ABREAST;
}

TSM_DEVICE unsigned first_rank_abreast() {
    return SPLIT_IN_CLUSTER ? blockIdx.y * ABREAST : 0;
}

// The engine is slow to make up rows that a matrix lacks. So a tile that would overhang an edge is
// moved back, and writes some of its neighbour's results again, with the same bits. It stays
// aligned to 16 bytes of c. Where k is short, those writes would cost more than the loads gain.
template <unsigned Side> TSM_DEVICE unsigned start_of_tile(unsigned tile, unsigned extent, int k) {
    return min(tile * Side, k > 512 ? max(tsm::ceil_div(extent, 8) * 8, Side) - Side : ~0u);
}

// Calls use(top, left) for each of the block's tiles. A cluster's blocks keep in step, so at an
// edge one of them may get a tile that is wholly outside c, or another's.
template <class Use> TSM_DEVICE void for_each_tile(const Matrices &matrices, Use use) {
    const unsigned down = tsm::ceil_div(matrices.m, BM * CLUSTER),
                   across = tsm::ceil_div(matrices.n, BN * CLUSTER_N);
    for (unsigned at = blockIdx.x / ABREAST; at < down * across; at += gridDim.x / ABREAST) {
        const tsm::tile_index tile = tsm::banded_tile<BAND / CLUSTER>(at, down, across);
        const unsigned row = tile.down * CLUSTER + place_abreast() % CLUSTER,
                       col = tile.across * CLUSTER_N + place_abreast() % CLUSTER_N;
        use(start_of_tile<BM>(row, matrices.m, matrices.k),
            start_of_tile<BN>(col, matrices.n, matrices.k));
        if (SPLIT_IN_CLUSTER) break;
    }
}

// Calls fill(stage, top, left, start) for each slice, once the cluster has emptied the stage.
template <class Fill>
TSM_DEVICE void for_each_slice(Shared &shared, const Matrices &matrices, Fill fill) {
    const Depths depths = depths_of_block<BK>(matrices.k);
    Cursor<STAGES> cursor;
    for_each_tile(matrices, [&](unsigned top, unsigned left) {
#pragma unroll 1
        for (unsigned start = depths.start; start < depths.end; start += BK, cursor.advance()) {
            shared.emptied[cursor.stage].wait(cursor.parity ^ 1);
            fill(cursor.stage, top, left, start);
        }
    });
}

// Each of Sharers blocks loads a share of the box for all of them.
template <int Sharers, bool Streaming, int Height>
TSM_DEVICE void load_shared_box(Box<Height> &box, const tsm::tensor_map *map, int col, unsigned row,
                                Barrier &landed) {
    const unsigned share = place_abreast() % Sharers * (Height / Sharers);
    load_box<(Sharers > 1), Streaming>(box.rows[share], map, col, row + share, landed,
                                       ((1 << Sharers) - 1) << first_rank_abreast());
}

TSM_DEVICE void load_by_engine(Shared &shared, const Matrices &matrices) {
    for_each_slice(shared, matrices, [&](int stage, unsigned top, unsigned left, unsigned start) {
        auto &slice = shared.ring[stage];
        Barrier &filled = shared.filled[stage];
        filled.arrive_expecting(sizeof slice);
#pragma unroll
        for (int line = 0; line < LINES; line++) {
            const int depth = start + line * LINE;
            load_shared_box<CLUSTER_N, false>(slice.a[line], matrices.a_map, depth, top, filled);
            load_shared_box<CLUSTER, STREAM>(slice.b[line], matrices.b_map, depth, left, filled);
        }
    });
}

template <int Height>
TSM_DEVICE void gather_box(Box<Height> &box, const Source &source, unsigned top, unsigned start) {
    constexpr int WIDTH = PROMOTES ? 4 : PACK; // those loaders have few registers
    constexpr int ACROSS = LINE / WIDTH, DOWN = WARPGROUP / ACROSS, IN_FLIGHT = PROMOTES ? 1 : 4;
    const int depth = threadIdx.x % ACROSS * WIDTH;
#pragma unroll IN_FLIGHT
    for (int first = 0; first < Height; first += DOWN) {
        const int row = first + threadIdx.x / ACROSS;
        tsm::store(box.at(row, depth), source.gather<WIDTH>(top + row, start + depth));
    }
}

TSM_DEVICE void load_by_threads(Shared &shared, const Matrices &matrices) {
    for_each_slice(shared, matrices, [&](int stage, unsigned top, unsigned left, unsigned start) {
#pragma unroll 1
        for (int line = 0; line < LINES; line++) {
            gather_box(shared.ring[stage].a[line], matrices.source_a(), top, start + line * LINE);
            gather_box(shared.ring[stage].b[line], matrices.source_b(), left, start + line * LINE);
        }
        publish_shared_writes();
        sync_threads_at<WARPGROUP>(1);
        if (threadIdx.x == 0) shared.filled[stage].arrive();
    });
}

// One of the warps that multiply.
struct Multiplier {
    using Sums = float[SUMS];

    Shared &shared;
    const Matrices &matrices;
    int warp;
    Outbox<Result, OUTBOXES> outbox;
    Cursor<STAGES> cursor;

    TSM_DEVICE void release(unsigned stage) {
        if (lane() >= ABREAST) return;
        if (ABREAST == 1)
            shared.emptied[stage].arrive();
        else
            shared.emptied[stage].arrive_in(first_rank_abreast() + lane());
    }

    // Sets sums to the product over some depths. A slice is released only once the next is under
    // way, so the matrix units never drain.
    TSM_DEVICE void multiply_slices(Sums &sums, unsigned first, unsigned end) {
        unsigned previous = 0, start = first;
#pragma unroll 1
        do {
            auto &slice = shared.ring[cursor.stage];
            const int own = warp / 4 * GROUP_ROWS;
            const auto a = describe_operand(slice.a[0].rows[TRANSPOSES ? 0 : own]);
            const auto b = describe_operand(slice.b[0].rows[TRANSPOSES ? own : 0]);
            shared.filled[cursor.stage].wait(cursor.parity);
            open_products();
#pragma unroll
            for (int depth = 0; depth < BK; depth += STEP_DEPTH) {
                const int line = depth / LINE, pack = depth % LINE / PACK;
                const auto of_a = a + line * BM * 8 + pack, of_b = b + line * BN * 8 + pack;
                start_product(sums, TRANSPOSES ? of_b : of_a, TRANSPOSES ? of_a : of_b,
                              depth > 0 || start > first);
            }
            commit_products();
            wait_for_products<1>();
            if (start > first) release(previous);
            previous = cursor.stage;
            cursor.advance();
        } while ((start += BK) < end);
        wait_for_products<0>();
        pin(sums);
        release(previous);
    }

    TSM_DEVICE void compute_tile(Sums &sums) {
        const Depths depths = depths_of_block<BK>(matrices.k);
        if (PROMOTES || SPLIT > 1) {
#pragma unroll
            for (int i = 0; i < SUMS; i++) sums[i] = 0.0f;
        }
        if constexpr (PROMOTES) {
            Sums rough;
#pragma unroll 1
            for (unsigned start = depths.start; start < depths.end; start += STRETCH) {
                multiply_slices(rough, start, min(start + STRETCH, depths.end));
#pragma unroll
                for (int i = 0; i < SUMS; i++) sums[i] += rough[i];
            }
        } else if (SPLIT == 1 || depths.start < depths.end) {
            multiply_slices(sums, depths.start, depths.end);
        }
    }

#if SPLIT_IN_CLUSTER
    // The partial sums take the ring's place, once no warp is reading that.
    TSM_DEVICE void write(const Sums &sums, unsigned, unsigned) {
        auto &partial = reinterpret_cast<PartialTile<BM, BN> &>(shared.ring);
        static_assert(sizeof partial <= sizeof shared.ring, "the ring is too small");
        sync_threads_at<THREADS - WARPGROUP>(2);
        if constexpr (TRANSPOSES) {
#pragma unroll
            for (int i = 0; i < SUMS; i++)
                partial.sums[result_col(i)][warp * PIECE + result_row(i)] = sums[i];
        } else if (warp * PIECE < BM) {
#pragma unroll
            for (int i = 0; i < SUMS; i += RUN)
                tsm::store(&partial.sums[warp * PIECE + result_row(i)][result_col(i)],
                           take<RUN>(sums + i));
        }
    }
#elif LAUNCHES == 2
    TSM_DEVICE void write(const Sums &sums, unsigned top, unsigned left) {
        if (warp * PIECE < BM) matrices.write(sums, top, left);
    }
#else
    // For a narrow box, or a c that the engine cannot address.
    template <int Width>
    TSM_DEVICE void copy_out(Box<PIECE, Result> &box, int cols, unsigned top, unsigned left) {
#pragma unroll 4
        for (int at = lane() * Width; at < PIECE * cols; at += tsm::warp_size * Width) {
            const unsigned row = top + at / cols, col = left + at % cols;
            const auto results = tsm::load<Width>(box.at(at / cols, at % cols));
            if (row < (unsigned)matrices.m && col < (unsigned)matrices.n)
                tsm::store(matrices.c + (size_t)row * matrices.n + col, results);
        }
    }

    TSM_DEVICE void ship(Box<PIECE, Result> &box, int cols, unsigned top, unsigned left) {
        if (!tsm::is_aligned<8>(matrices.c, matrices.n))
            copy_out<1>(box, cols, top, left);
        else if (cols < OUT_COLS)
            copy_out<8>(box, cols, top, left);
        else if (lane() == 0 && left < (unsigned)matrices.n)
            store_box(&box, matrices.c_map, left, top);
    }

    TSM_DEVICE void write(const Sums &sums, unsigned top, unsigned left) {
        if constexpr (TRANSPOSES) {
#pragma unroll
            for (int first = 0; first < BM; first += GROUP_ROWS) {
                const int rows = BM - first < GROUP_ROWS ? BM - first : GROUP_ROWS;
                outbox.send_transposed(sums + first / 2, rows, warp, [&](Box<PIECE, Result> &box) {
                    const unsigned row = top + first + warp % 4 * PIECE;
                    if (row < (unsigned)matrices.m)
                        ship(box, OUT_COLS, row, left + warp / 4 * OUT_COLS);
                });
            }
        } else if (warp * PIECE < BM && top < (unsigned)matrices.m) {
#pragma unroll
            for (int first = 0; first < BN; first += OUT_COLS) {
                const int cols = BN - first < OUT_COLS ? BN - first : OUT_COLS;
                outbox.send(sums + first / 2, cols,
                            [&](Box<PIECE, Result> &box) { ship(box, cols, top, left + first); });
            }
        }
    }
#endif

    TSM_DEVICE void run() {
        for_each_tile(matrices, [&](unsigned tile_top, unsigned left) {
            const unsigned top = tile_top + (TRANSPOSES ? 0 : warp * PIECE);
            const Scales<SUMS> scales(matrices, top, left);
            Sums sums;
            compute_tile(sums);
            scales.apply(sums);
            write(sums, top, left);
        });
        outbox.wait_until_read();
    }
};

// Every thread ends here. A block's barriers must outlast the other blocks' arrivals at them.
TSM_DEVICE void finish(Shared &shared, const Matrices &matrices) {
    __syncwarp();
#if SPLIT_IN_CLUSTER
    auto &partial = reinterpret_cast<PartialTile<BM, BN> &>(shared.ring);
    for_each_tile(matrices, [&](unsigned top, unsigned left) {
        partial.add_in_cluster<THREADS, ABREAST>(top, left, matrices.m, matrices.n,
                                                 Output<Result>{matrices.c, matrices.n});
    });
#else
    if (ABREAST > 1) tsm::sync_cluster();
#endif
}

TSM_DEVICE void multiply(const Matrices &matrices, unsigned char *memory) {
    Shared &shared = align_for_boxes<Shared>(memory);
    const int warp = warp_after_loaders();
    if (warp == 0 && lane() == 0 && matrices.inputs_are_aligned())
        prefetch_map(matrices.b_map), prefetch_map(matrices.a_map), prefetch_map(matrices.c_map);
    if (warp == -1 && is_elected()) {
#pragma unroll
        for (int stage = 0; stage < STAGES; stage++)
            shared.filled[stage].init(1), shared.emptied[stage].init(MULTIPLIERS * ABREAST);
        publish_barriers();
    }
    __syncthreads();
    if (ABREAST > 1) tsm::arrive_in_cluster(), tsm::wait_for_cluster();

    if (warp >= 0) {
        if constexpr (TRADES_REGISTERS) grow_registers<232>();
        Multiplier{shared, matrices, warp, {shared.outboxes[warp]}}.run();
    } else {
        if constexpr (TRADES_REGISTERS) shrink_registers<40>();
        if (!matrices.inputs_are_aligned())
            load_by_threads(shared, matrices);
        else if (warp == -1 && is_elected())
            load_by_engine(shared, matrices);
    }
    finish(shared, matrices);
}

#endif
