// The softmax of 16 rows of scores that arrive some keys at a time, in a warp's layout of results.
// Weights are powers of two relative to each row's `peak`. That moves only when a score passes it
// by SLACK, so that after the first few keys the sums seldom have to be rescaled.
#ifndef TILESMITH_ATTENTION_RUNNING_SOFTMAX_CUH
#define TILESMITH_ATTENTION_RUNNING_SOFTMAX_CUH

#include "../matrix/layout.cuh"

class RunningSoftmax {
  public:
    float peak[LANE_ROWS];

    TSM_DEVICE RunningSoftmax() {
#pragma unroll
        for (int slot = 0; slot < LANE_ROWS; slot++)
            peak[slot] = tsm::lowest_float, lane_total[slot] = 0.0f;
    }

    // Hides each row's scores from column visible(row) on.
    template <int Count, class Visible>
    TSM_DEVICE static void mask(float (&scores)[Count], Visible visible) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            if (result_col(i) >= visible(result_row(i))) scores[i] = -tsm::infinity();
    }

    // Turns scores into weights, in place. `scale` is positive and includes log2(e).
    template <int Count> TSM_DEVICE void weigh(float (&scores)[Count], float scale) {
        float highest[LANE_ROWS];
#pragma unroll
        for (int i = 0; i < Count; i++) {
            float &mine = highest[slot_of(i)];
            mine = i == slot_of(i) * RUN ? scores[i] : fmaxf(mine, scores[i]);
        }
#pragma unroll
        for (int slot = 0; slot < LANE_ROWS; slot++) {
            const float found = row_reduce(highest[slot], tsm::maximum()) * scale;
            const float next = found > peak[slot] + SLACK ? found : peak[slot];
            fade[slot] = tsm::fast_exp2(peak[slot] - next);
            lane_total[slot] *= fade[slot];
            peak[slot] = next;
        }
#pragma unroll
        for (int i = 0; i < Count; i++) {
            scores[i] = tsm::fast_exp2(scores[i] * scale - peak[slot_of(i)]);
            lane_total[slot_of(i)] += scores[i];
        }
    }

    // Brings sums of earlier weights to the peaks of the latest weigh().
    template <int Count> TSM_DEVICE void rescale(float (&sums)[Count]) const {
        if (!tsm::ballot(fade[0] != 1.0f || fade[LANE_ROWS - 1] != 1.0f)) return;
#pragma unroll
        for (int i = 0; i < Count; i++) sums[i] *= fade[slot_of(i)];
    }

    TSM_DEVICE float total(int slot) const {
        return row_reduce(lane_total[slot], tsm::plus());
    }

    // A row that saw no key stays zero.
    template <int Count> TSM_DEVICE void normalize(float (&sums)[Count]) const {
        float inverse[LANE_ROWS];
#pragma unroll
        for (int slot = 0; slot < LANE_ROWS; slot++)
            inverse[slot] = __fdividef(1.0f, fmaxf(total(slot), 0.5f));
#pragma unroll
        for (int i = 0; i < Count; i++) sums[i] *= inverse[slot_of(i)];
    }

  private:
    static constexpr float SLACK = 8.0f; // weights reach 256, which f16 holds

    float lane_total[LANE_ROWS], fade[LANE_ROWS];
};

#endif
