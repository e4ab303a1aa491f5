// Attention for any device. A block has one tile of queries. While its warps work on the keys and
// values in shared memory, the next are on their way into registers.
#ifndef TILESMITH_ATTENTION_TILED_CUH
#define TILESMITH_ATTENTION_TILED_CUH

#include "queries.cuh"

#define ATTENTION_KERNEL TSM_KERNEL

constexpr int THREADS = WARPS * tsm::warp_size, PIECES = BM / WARPS / PIECE;
static_assert(PIECES * PIECE * WARPS == BM && STAGES <= 2, "uneven parts, or too many stages");

using WarpQueries = Queries<PIECES, BN>;

struct Stage {
    Panel<BN, head_size> keys, values;
};

TSM_DEVICE Source head_of(const Element *tensor, unsigned head, unsigned length) {
    return {tensor + (size_t)head * length * head_size, length, head_size};
}

TSM_DEVICE void add_stage(WarpQueries &queries, Stage &stage, const Attention &problem,
                          unsigned top, int first_key) {
    if (problem.keys_seen_by(top + PIECES * PIECE - 1) <= first_key) return;
    WarpQueries::Scores scores = {};
    queries.score(scores, [&](int key, int depth) { return stage.keys.fragment(key, depth); });
    if (problem.keys_seen_by(top) - first_key < BN) {
#pragma unroll
        for (int i = 0; i < PIECES; i++)
            RunningSoftmax::mask(scores[i], [&](int row) {
                return problem.keys_seen_by(top + i * PIECE + row) - first_key;
            });
    }
    queries.add(scores, problem.scale, stage.values);
}

TSM_DEVICE void attend(const Attention &problem, unsigned char *memory) {
    // A head's last tiles see the most keys, and start first.
    const unsigned block = tsm::block_by_die<DIES>(), tiles = tsm::ceil_div(problem.q_length, BM);
    const unsigned head = block / tiles, tile_top = (tiles - 1 - block % tiles) * BM;
    const unsigned top = tile_top + threadIdx.x / tsm::warp_size * PIECES * PIECE;

    WarpQueries queries(head_of(problem.q, head, problem.q_length), top);
    using StageMover = Mover<BN, head_size, THREADS>;
    StageMover k = {head_of(problem.k, head / problem.group, problem.kv_length), true, {}};
    StageMover v = {head_of(problem.v, head / problem.group, problem.kv_length), true, {}};
    k.fetch(0, 0, head_size), v.fetch(0, 0, head_size);
    const unsigned steps = problem.steps_of(tile_top);
#pragma unroll 1
    for (unsigned step = 0; step < steps; step++) {
        Stage &stage = reinterpret_cast<Stage *>(memory)[step % STAGES];
        k.deposit(stage.keys, step * BN, 0), v.deposit(stage.values, step * BN, 0);
        __syncthreads();
        k.fetch((step + 1) * BN, 0, head_size), v.fetch((step + 1) * BN, 0, head_size);
        add_stage(queries, stage, problem, top, step * BN);
        if (STAGES == 1) __syncthreads(); // a second stage saves this barrier
    }

    Element *out = problem.out + (size_t)head * problem.q_length * head_size;
#pragma unroll
    for (int i = 0; i < PIECES; i++) {
        queries.softmax[i].normalize(queries.sums[i]);
        queries.for_each_run(i, [&](int row, int col, const tsm::pack<float, RUN> &run) {
            const unsigned query = top + i * PIECE + row;
            if (query < (unsigned)problem.q_length)
                tsm::store(out + (size_t)query * head_size + col, tsm::from_floats<Element>(run));
        });
    }
}

#endif
