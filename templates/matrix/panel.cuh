// Part of an operand in shared memory, and how a block's threads bring it there.
//
//   PAD      elements added to each row, against bank conflicts
//   SWIZZLE  1 permutes each row's packs to the same end, which takes no room
#ifndef TILESMITH_MATRIX_PANEL_CUH
#define TILESMITH_MATRIX_PANEL_CUH

#include "fragment.cuh"
#include "source.cuh"

template <int Height, int Depth> struct alignas(16) Panel {
    Element rows[Height][Depth + PAD];

    // Under the swizzle, the eight packs that either vendor serves together fill all the banks.
    TSM_DEVICE Element *at(unsigned row, unsigned depth) {
        const unsigned key = row / 2 % 4 + (Depth > 4 * PACK ? row % 2 * 4 : 0);
        return &rows[row][SWIZZLE ? depth ^ key * PACK : depth];
    }

    TSM_DEVICE Fragment fragment(int top, int first) {
        return read_fragment([&](int row, int depth) { return at(top + row, first + depth); });
    }
};

// A thread's share of filling a panel. Aligned packs wait in registers between the two calls.
template <int Height, int Depth, int Threads> struct Mover {
    static constexpr int ACROSS = Depth / PACK, DOWN = Threads / ACROSS;
    static constexpr int MOVES = (Height + DOWN - 1) / DOWN;
    static_assert(DOWN * ACROSS == Threads, "threads must cover whole rows");

    Source source;
    bool aligned;
    Pack held[MOVES];

    TSM_DEVICE static unsigned row(int move) {
        return threadIdx.x / ACROSS + move * DOWN;
    }
    TSM_DEVICE static unsigned depth() {
        return threadIdx.x % ACROSS * PACK;
    }
    TSM_DEVICE static bool makes(int move) {
        return (move + 1) * DOWN <= Height || row(move) < Height;
    }

    // Depths from `end` on are zero.
    TSM_DEVICE void fetch(unsigned top, unsigned start, unsigned end) {
        if (!aligned) return;
#pragma unroll
        for (int move = 0; move < MOVES; move++) {
            held[move] = {};
            if (makes(move) && start + depth() < end)
                held[move] = tsm::load<PACK>(source.at(top + row(move), start + depth()));
        }
    }

    TSM_DEVICE void deposit(Panel<Height, Depth> &panel, unsigned top, unsigned start) const {
        if (aligned) {
#pragma unroll
            for (int move = 0; move < MOVES; move++)
                if (makes(move)) tsm::store(panel.at(row(move), depth()), held[move]);
        } else {
#pragma unroll 1
            for (int move = 0; move < MOVES; move++)
                if (makes(move))
                    tsm::store(panel.at(row(move), depth()),
                               source.gather(top + row(move), start + depth()));
        }
    }
};

#endif
