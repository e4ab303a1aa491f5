// The operands of c (m x n) = a (m x k) * transpose(b (n x k)), as both pipelines see them. The
// kernel's file defines Element for a and b, and Result for c.
#ifndef TILESMITH_PRODUCT_MATRICES_CUH
#define TILESMITH_PRODUCT_MATRICES_CUH

#include "../matrix/source.cuh"
#include "../split_k.cuh"

// What the product writes: c, or in the first of two launches the scratch for partial sums.
#if LAUNCHES == 2
using Written = float;
#else
using Written = Result;
#endif

struct Matrices {
    Written *c;
    const Element *a, *b;
    int m, n, k;
    const tsm::tensor_map *c_map, *a_map, *b_map;
    const float *a_scales, *b_scales; // of eight-bit operands alone

    TSM_DEVICE bool inputs_are_aligned() const {
        return tsm::is_aligned<PACK>(a, k) && tsm::is_aligned<PACK>(b, k);
    }
    TSM_DEVICE Source source_a() const {
        return {a, (unsigned)m, (unsigned)k};
    }
    TSM_DEVICE Source source_b() const {
        return {b, (unsigned)n, (unsigned)k};
    }

    // A row of pieces whose corner is at (top, left) in c, straight from the registers.
    template <int Count>
    TSM_DEVICE void write(const float (&sums)[Count], unsigned top, unsigned left) const {
        const size_t pitch = LAUNCHES == 2 ? partial_pitch(n) : n;
        const size_t rows_before = LAUNCHES == 2 ? (size_t)blockIdx.y * m : 0;
        const bool aligned = LAUNCHES == 2 || tsm::is_aligned<RUN>(c, pitch);
#pragma unroll
        for (int i = 0; i < Count; i += RUN) {
            const unsigned row = top + result_row(i), col = left + result_col(i);
            tsm::store_clipped(c + (rows_before + row) * pitch + col,
                               tsm::from_floats<Written>(take<RUN>(sums + i)),
                               row < (unsigned)m ? int(n - col) : 0, aligned);
        }
    }
};

// The scales of a row of pieces. The lanes share those of the columns, so that they take few
// registers and can be loaded long before they are needed.
template <int Count> class Scales {
  public:
    TSM_DEVICE Scales(const Matrices &matrices, unsigned top, unsigned left) {
        if constexpr (IS_SCALED) {
#pragma unroll
            for (int slot = 0; slot < LANE_ROWS; slot++)
                of_rows[slot] = matrices.a_scales[min(top + lane_row(slot), matrices.m - 1u)];
#pragma unroll
            for (int at = 0; at < HELD; at++) {
                const unsigned col = left + at * tsm::warp_size + lane();
                of_cols[at] = matrices.b_scales[min(col, matrices.n - 1u)];
            }
        }
    }

    TSM_DEVICE void apply(float (&sums)[Count]) const {
#pragma unroll
        for (int i = 0; i < Count; i++) {
            if (!IS_SCALED || slot_of(i) > 0) continue;
            const float of_col = tsm::shuffle(of_cols[i / 16], result_col(i % 16));
#pragma unroll
            for (int slot = 0; slot < LANE_ROWS; slot++)
                sums[i + slot * RUN] *= of_rows[slot] * of_col;
        }
    }

  private:
    static constexpr bool IS_SCALED = sizeof(Element) == 1;
    static constexpr int HELD = (Count + 15) / 16; // 16 results a lane span a column for each lane

    float of_rows[LANE_ROWS], of_cols[HELD];
};

#endif
