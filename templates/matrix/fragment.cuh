// One warp's product of two fragments, on each kind of matrix unit. A fragment is 16 rows of four
// packs, and a lane holds one pack of each of its rows.
//
// The instructions want particular depths in each lane. A sum does not care about their order so
// long as both fragments agree on it, so a lane simply takes neighbours, in one read.
#ifndef TILESMITH_MATRIX_FRAGMENT_CUH
#define TILESMITH_MATRIX_FRAGMENT_CUH

#include "layout.cuh"

constexpr int PIECE_DEPTH = 4 * PACK;

template <class Item> struct FragmentOf { tsm::pack<Item, 16 / sizeof(Item)> rows[LANE_ROWS]; };

using Fragment = FragmentOf<Element>;

// locate(row, depth) gives the address of a pack.
template <class Locate> TSM_DEVICE Fragment read_fragment(Locate locate) {
    Fragment fragment;
#pragma unroll
    for (int slot = 0; slot < LANE_ROWS; slot++)
        fragment.rows[slot] = tsm::load<PACK>(locate(lane_row(slot), quarter() * PACK));
    return fragment;
}

#if defined(TSM_HAS_AMPERE)

template <class Item>
constexpr bool is_native = sizeof(Item) == 2 ||
                           (tsm::is_same<Item, tsm::f8e4m3> && __CUDA_ARCH__ >= 890);

#define MMA(shape, type)                                                                           \
    asm("mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 "                            \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                          \
        : "+f"(four[0]), "+f"(four[1]), "+f"(four[2]), "+f"(four[3])                               \
        : "r"(left.rows[0][at]), "r"(left.rows[1][at]), "r"(left.rows[0][at + 1]),                 \
          "r"(left.rows[1][at + 1]), "r"(right.rows[half][at]), "r"(right.rows[half][at + 1]))

template <class Item>
TSM_DEVICE void accumulate_native(float *sums, FragmentOf<Item> a, FragmentOf<Item> b) {
    const auto left = tsm::bit_cast<FragmentOf<unsigned>>(a);
    const auto right = tsm::bit_cast<FragmentOf<unsigned>>(b);
#pragma unroll
    for (int step = 0; step < 4; step++) {
        const int half = step % 2, at = step / 2 * 2;
        float *four = sums + 4 * half;
        if constexpr (tsm::is_same<Item, tsm::half>)
            MMA("m16n8k16", "f16");
        else if constexpr (tsm::is_same<Item, tsm::bfloat16>)
            MMA("m16n8k16", "bf16");
        else
            MMA("m16n8k32", "e4m3");
    }
}

#elif defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)

#if defined(__gfx950__)
using NativeFloat8 = tsm::f8e4m3;
#elif defined(__gfx942__)
using NativeFloat8 = tsm::f8e4m3fnuz;
#else
using NativeFloat8 = void;
#endif

template <class Item>
constexpr bool is_native = sizeof(Item) == 2 || tsm::is_same<Item, NativeFloat8>;

template <class Item, int Count> using Vector = Item __attribute__((ext_vector_type(Count)));

// An instruction whose operands are Operands, as many times as a lane's pack takes.
#define MFMA(name, ...)                                                                            \
    using Operands = tsm::pack<__VA_ARGS__, 16 / sizeof(__VA_ARGS__)>;                             \
    _Pragma("unroll") for (int at = 0; at < int(16 / sizeof(__VA_ARGS__)); at++) four =            \
        __builtin_amdgcn_mfma_f32_##name(tsm::bit_cast<Operands>(b)[at],                           \
                                         tsm::bit_cast<Operands>(a)[at], four, 0, 0, 0)

// MFMA leaves a lane four results down a column. With the operands swapped they lie along a row,
// and go out in one store.
template <class Item>
TSM_DEVICE void accumulate_native(float *sums, FragmentOf<Item> a, FragmentOf<Item> b) {
    Vector<float, 4> four = {sums[0], sums[1], sums[2], sums[3]};
    if constexpr (sizeof(Item) == 1) {
        MFMA(16x16x32_fp8_fp8, long);
#ifdef __gfx950__
    } else if constexpr (tsm::is_same<Item, tsm::half>) {
        MFMA(16x16x32_f16, Vector<_Float16, 8>);
    } else {
        MFMA(16x16x32_bf16, Vector<__bf16, 8>);
#else
    } else if constexpr (tsm::is_same<Item, tsm::half>) {
        MFMA(16x16x16f16, Vector<_Float16, 4>);
    } else {
        MFMA(16x16x16bf16_1k, Vector<short, 4>);
#endif
    }
#pragma unroll
    for (int i = 0; i < RESULTS; i++) sums[i] = four[i];
}

#else // No matrix unit that is known here: lanes swap their packs in shared memory.

template <class Item> constexpr bool is_native = true;

using Results = tsm::pack<float, RESULTS>;

__device__ __attribute__((noinline)) Results multiply_plainly(Fragment a, Fragment b) {
    constexpr int MOST_WARPS = (TSM_BLOCK_THREADS > 0 ? TSM_BLOCK_THREADS : 512) / tsm::warp_size;
    __shared__ Pack of_warp[MOST_WARPS][2][4][PIECE];
    auto &left = of_warp[threadIdx.x / tsm::warp_size][0];
    auto &right = of_warp[threadIdx.x / tsm::warp_size][1];
    tsm::sync_warp();
    for (int slot = 0; slot < LANE_ROWS; slot++) {
        left[quarter()][lane_row(slot)] = a.rows[slot];
        right[quarter()][lane_row(slot)] = b.rows[slot];
    }
    tsm::sync_warp();
    Results products = {};
#pragma unroll 1
    for (int part = 0; part < 4; part++)
#pragma unroll
        for (int i = 0; i < RESULTS; i++) {
            const Pack x = left[part][result_row(i)], y = right[part][result_col(i)];
#pragma unroll
            for (int depth = 0; depth < PACK; depth++) products[i] += x[depth] * y[depth];
        }
    return products;
}

TSM_DEVICE void accumulate_native(float *sums, Fragment a, Fragment b) {
    const Results products = multiply_plainly(a, b);
#pragma unroll
    for (int i = 0; i < RESULTS; i++) sums[i] += products[i];
}

#endif

// Half of a fragment of eight-bit floats, all of which f16 holds exactly.
template <class Item>
TSM_DEVICE FragmentOf<tsm::half> widen(const FragmentOf<Item> &narrow, int first) {
    FragmentOf<tsm::half> wide;
#pragma unroll
    for (int at = 0; at < LANE_ROWS * 8; at++)
        wide.rows[at / 8][at % 8] = tsm::half(float(narrow.rows[at / 8][first + at % 8]));
    return wide;
}

// Adds a * transpose(b) to a piece of results.
template <class Item>
TSM_DEVICE void accumulate(float *sums, const FragmentOf<Item> &a, const FragmentOf<Item> &b) {
    if constexpr (is_native<Item>) {
        accumulate_native(sums, a, b);
    } else {
        accumulate_native(sums, widen(a, 0), widen(b, 0));
        accumulate_native(sums, widen(a, 8), widen(b, 8));
    }
}

#endif
