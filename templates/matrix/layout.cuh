// Where a warp keeps a 16 x 16 piece of results. At 32 lanes this is the layout of NVIDIA's mma and
// wgmma, and at 64 that of AMD's MFMA. A lane has RESULTS of them, in LANE_ROWS rows and in runs of
// RUN along a row. Pieces that lie side by side continue the numbering.
//
// Every header in this folder expects the operands' type as `Element`.
#ifndef TILESMITH_MATRIX_LAYOUT_CUH
#define TILESMITH_MATRIX_LAYOUT_CUH

#include <tilesmith.cuh>

constexpr int PIECE = 16, RESULTS = PIECE * PIECE / tsm::warp_size;
constexpr int LANE_ROWS = tsm::warp_size == 32 ? 2 : 1, RUN = 4 / LANE_ROWS;
constexpr int PACK = 16 / sizeof(Element);

using Pack = tsm::pack<Element, PACK>;

TSM_DEVICE int lane() {
    return threadIdx.x % tsm::warp_size;
}

// Four lanes share each row. This is the lane's place among them.
TSM_DEVICE int quarter() {
    return tsm::warp_size == 32 ? lane() % 4 : lane() / PIECE;
}

TSM_DEVICE int lane_row(int slot) {
    return tsm::warp_size == 32 ? lane() / 4 + slot * 8 : lane() % PIECE;
}

// Which of the lane's rows its i-th result is in.
TSM_DEVICE constexpr int slot_of(int i) {
    return i / RUN % LANE_ROWS;
}

TSM_DEVICE int result_row(int i) {
    return lane_row(slot_of(i));
}

TSM_DEVICE int result_col(int i) {
    return i / 4 * (4 * RUN) + quarter() * RUN + i % RUN;
}

// Over the four lanes that share a row.
template <class Combine> TSM_DEVICE float row_reduce(float value, Combine combine) {
    constexpr int APART = tsm::warp_size == 32 ? 1 : PIECE;
    value = combine(value, tsm::shuffle_xor(value, APART));
    return combine(value, tsm::shuffle_xor(value, 2 * APART));
}

template <int Count> TSM_DEVICE tsm::pack<float, Count> take(const float *results) {
    tsm::pack<float, Count> taken;
#pragma unroll
    for (int i = 0; i < Count; i++) taken[i] = results[i];
    return taken;
}

#endif
