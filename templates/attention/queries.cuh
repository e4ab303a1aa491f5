// A warp's attention for Pieces x 16 queries, on any device. Scores never leave the registers: two
// pieces of weights make a fragment as they lie, and the values are read to match.
#ifndef TILESMITH_ATTENTION_QUERIES_CUH
#define TILESMITH_ATTENTION_QUERIES_CUH

#include "../matrix/panel.cuh"
#include "running_softmax.cuh"

constexpr int DEPTH_STEPS = head_size / PIECE_DEPTH, STEP_KEYS = 2 * PIECE;
static_assert(head_size % 64 == 0, "values are read 64 columns at a time");

TSM_DEVICE Fragment weights_fragment(const float *two_pieces) {
    Fragment fragment;
#pragma unroll
    for (int slot = 0; slot < LANE_ROWS; slot++) {
        tsm::pack<float, PACK> row;
#pragma unroll
        for (int at = 0; at < PACK; at++)
            row[at] = two_pieces[at / RUN * 4 + slot * RUN + at % RUN];
        fragment.rows[slot] = tsm::from_floats<Element>(row);
    }
    return fragment;
}

// The key that the element `at` of a lane's pack stands for in such a fragment.
TSM_DEVICE int key_in_fragment(int at) {
    return result_col(at / RUN * 4 + at % RUN);
}

// 32 keys' values in 64 columns, transposed into four fragments. At 32 lanes each fragment has 16
// neighbouring columns. At 64 each has every fourth, so that a lane reads four columns at once.
template <class Values>
TSM_DEVICE void read_values(Fragment (&fragments)[4], Values &values, int top, int left) {
#if TSM_WARP_SIZE == 64
#pragma unroll
    for (int at = 0; at < PACK; at++) {
        const auto four =
            tsm::load<4>(values.at(top + key_in_fragment(at), left + lane_row(0) * 4));
#pragma unroll
        for (int j = 0; j < 4; j++) fragments[j].rows[0][at] = four[j];
    }
#else
#pragma unroll
    for (int at = 0; at < 8; at++) {
        Pack &pack = fragments[at / 2].rows[at % 2];
#ifdef TSM_HAS_AMPERE
        tsm::pack<unsigned, 4> words;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(tsm::shared_address(values.at(top + lane(), left + at * 8)))
                     : "memory");
        pack = tsm::bit_cast<Pack>(words);
#else
#pragma unroll
        for (int i = 0; i < PACK; i++)
            pack[i] = *values.at(top + key_in_fragment(i), left + at * 8 + lane_row(0));
#endif
    }
#endif
}

template <int Pieces, int Keys> struct Queries {
    using Scores = float[Pieces][Keys / PIECE * RESULTS];

    Fragment fragments[Pieces][DEPTH_STEPS];
    RunningSoftmax softmax[Pieces];
    float sums[Pieces][head_size / PIECE * RESULTS] = {};

    TSM_DEVICE Queries(const Source &q, unsigned top) {
#pragma unroll
        for (int at = 0; at < Pieces * DEPTH_STEPS; at++) {
            const int i = at / DEPTH_STEPS, step = at % DEPTH_STEPS;
            fragments[i][step] = read_fragment([&](int row, int depth) {
                return q.at(top + i * PIECE + row, step * PIECE_DEPTH + depth);
            });
        }
    }

    // read_keys(first_key, first_depth) gives a fragment.
    template <class ReadKeys> TSM_DEVICE void score(Scores &scores, ReadKeys read_keys) const {
#pragma unroll
        for (int at = 0; at < Keys / PIECE * DEPTH_STEPS; at++) {
            const int j = at % (Keys / PIECE), step = at / (Keys / PIECE);
            const Fragment keys = read_keys(j * PIECE, step * PIECE_DEPTH);
#pragma unroll
            for (int i = 0; i < Pieces; i++)
                accumulate(scores[i] + j * RESULTS, fragments[i][step], keys);
        }
    }

    TSM_DEVICE void add(Scores &scores, float scale, Panel<Keys, head_size> &values) {
#pragma unroll
        for (int i = 0; i < Pieces; i++) {
            softmax[i].weigh(scores[i], scale);
            softmax[i].rescale(sums[i]);
        }
#pragma unroll
        for (int key = 0; key < Keys; key += STEP_KEYS) {
            Fragment weights[Pieces];
#pragma unroll
            for (int i = 0; i < Pieces; i++)
                weights[i] = weights_fragment(scores[i] + key / PIECE * RESULTS);
#pragma unroll
            for (int left = 0; left < head_size; left += 64) {
                Fragment columns[4];
                read_values(columns, values, key, left);
#pragma unroll
                for (int at = 0; at < Pieces * 4; at++)
                    accumulate(sums[at / 4] + (left / PIECE + at % 4) * RESULTS, weights[at / 4],
                               columns[at % 4]);
            }
        }
    }

    // Calls use(row, col, run) for each run of RUN sums along a row of a piece.
    template <class Use> TSM_DEVICE void for_each_run(int piece, Use use) const {
#pragma unroll
        for (int first = 0; first < head_size / PIECE * RESULTS; first += RUN) {
            if constexpr (tsm::warp_size == 32) {
                use(result_row(first), result_col(first), take<RUN>(sums[piece] + first));
            } else {
                const int group = first / 16, i = first % 16 / 4;
                tsm::pack<float, RUN> run;
#pragma unroll
                for (int j = 0; j < RUN; j++) run[j] = sums[piece][group * 16 + j * 4 + i];
                use(result_row(i), group * 64 + result_col(i) * 4, run);
            }
        }
    }
};

#endif
