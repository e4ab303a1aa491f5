// Attention on Hopper. Blocks stay resident and take tile after tile. In each, one thread keeps
// rings of keys and values full through the copy engine, and every other warpgroup has 64 queries.
//
// The exponentials take half as long as the products, so the two are overlapped twice over. A
// warpgroup works out one step's weights while the matrix units apply the previous step's, and with
// TURNS the warpgroups start their products in rotation.
#ifndef TILESMITH_ATTENTION_HOPPER_CUH
#define TILESMITH_ATTENTION_HOPPER_CUH

#include "../matrix/hopper_products.cuh"
#include "running_softmax.cuh"

constexpr int GROUPS = BM / GROUP_ROWS, THREADS = (GROUPS + 1) * WARPGROUP;
constexpr int LINES = head_size / LINE, OUTBOXES = BN > 128 ? 1 : LINES;
static_assert(WARPS * PIECE == BM && (GROUPS > 1 || !TURNS), "a warp has 16 queries");

#define ATTENTION_KERNEL HOPPER_KERNEL(THREADS)

// Stages of Height rows of one head, which the engine fills and all warps read.
template <int Height, int Stages> struct Ring {
    using Boxes = Box<Height>[Stages][LINES];
    using Barriers = Barrier[2][Stages];

    Boxes &boxes;
    Barriers &barriers; // filled, and emptied
    Cursor<Stages> cursor;

    TSM_DEVICE void init() {
        for (int stage = 0; stage < Stages; stage++)
            barriers[0][stage].init(1), barriers[1][stage].init(WARPS);
    }

    TSM_DEVICE void fill(const tsm::tensor_map *map, int row, int head) {
        Barrier &filled = barriers[0][cursor.stage];
        barriers[1][cursor.stage].wait(cursor.parity ^ 1);
        filled.arrive_expecting(sizeof boxes[0]);
#pragma unroll
        for (int line = 0; line < LINES; line++)
            load_stacked_box(&boxes[cursor.stage][line], map, line * LINE, row, head, filled);
        cursor.advance();
    }

    TSM_DEVICE void wait() {
        barriers[0][cursor.stage].wait(cursor.parity);
    }

    TSM_DEVICE unsigned long long describe(int row = 0) const {
        return describe_operand(boxes[cursor.stage][0].rows[row], sizeof(Box<Height>));
    }

    TSM_DEVICE void release() {
        if (lane() == 0) barriers[1][cursor.stage].arrive();
        cursor.advance();
    }
};

using QueryRing = Ring<BM, 1>;
using KeyRing = Ring<BN, STAGES>;

// The spec's `shared_bytes` must cover this and its alignment.
struct Shared {
    QueryRing::Boxes q;
    KeyRing::Boxes k, v;
    Box<PIECE> outboxes[WARPS][OUTBOXES];
    QueryRing::Barriers q_barriers;
    KeyRing::Barriers k_barriers, v_barriers;
};

struct Rings {
    QueryRing q;
    KeyRing k, v;
};

// Calls use(head, top) for each of the block's tiles. Causal tiles go in pairs from the two ends of
// a head, so that every turn is as long as any other.
template <class Use> TSM_DEVICE void for_each_tile(const Attention &problem, Use use) {
    const unsigned tiles = tsm::ceil_div(problem.q_length, BM);
    const unsigned turns = causal ? (tiles + 1) / 2 : tiles;
    unsigned at = blockIdx.x;
    bool is_second = false;
#pragma unroll 1
    while (at < problem.heads * turns) {
        const unsigned early = at % turns, late = tiles - 1 - early;
        use(at / turns, (is_second ? early : late) * BM);
        is_second = causal && !is_second && early < late;
        if (!is_second) at += gridDim.x;
    }
}

// Steps run from the last keys to the first, so those that need a mask come first. Values trail
// keys by a step, as their use does.
TSM_DEVICE void load(Rings rings, const Attention &problem) {
    for_each_tile(problem, [&](unsigned head, unsigned top) {
        const unsigned kv_head = head / problem.group;
        int first_key = (problem.steps_of(top) - 1) * BN;
        rings.k.fill(problem.k_map, first_key, kv_head);
        rings.q.fill(problem.q_map, top, head);
#pragma unroll 1
        for (; first_key > 0; first_key -= BN) {
            rings.k.fill(problem.k_map, first_key - BN, kv_head);
            rings.v.fill(problem.v_map, first_key, kv_head);
        }
        rings.v.fill(problem.v_map, 0, kv_head);
    });
}

// One warp's work on one tile.
struct TileWork {
    Rings &rings;
    const Attention &problem;
    int warp;
    unsigned top;
    RunningSoftmax softmax;
    float sums[head_size / 2], scores[BN / 2];
    tsm::pack<unsigned, 4> weights[BN / PIECE];

    TSM_DEVICE void start_scores() {
        const auto q = rings.q.describe(warp / 4 * GROUP_ROWS), k = rings.k.describe();
        open_products();
#pragma unroll
        for (int depth = 0; depth < head_size; depth += STEP_DEPTH) {
            const int line = depth / LINE, pack = depth % LINE / PACK;
            start_product(scores, q + line * BM * 8 + pack, k + line * BN * 8 + pack, depth > 0);
        }
        commit_products();
    }

    TSM_DEVICE void start_sums() {
        const auto v = rings.v.describe();
        rings.v.wait();
        pin(sums);
        open_products();
#pragma unroll
        for (int j = 0; j < BN / PIECE; j++)
            start_chained_product(sums, weights[j], v + j * PIECE * 8);
        commit_products();
    }

    template <bool Masked> TSM_DEVICE void weigh(int first_key) {
        pin(scores);
        rings.k.release();
        if (Masked)
            RunningSoftmax::mask(
                scores, [&](int row) { return problem.keys_seen_by(top + row) - first_key; });
        softmax.weigh(scores, problem.scale);
        pin(scores);
    }

    TSM_DEVICE void round_weights() {
#pragma unroll
        for (int j = 0; j < BN / PIECE; j++)
            weights[j] = tsm::bit_cast<tsm::pack<unsigned, 4>>(
                tsm::from_floats<Element>(take<RESULTS>(scores + j * RESULTS)));
    }

    TSM_DEVICE void finish_sums() {
        wait_for_products<0>();
        pin(sums);
        rings.v.release();
    }

    template <bool Masked> TSM_DEVICE void step(int first_key) {
        rings.k.wait();
        if (TURNS) sync_threads_at<2 * WARPGROUP>(1 + warp / 4);
        start_scores();
        softmax.rescale(sums);
        start_sums();
        if (TURNS) arrive_at<2 * WARPGROUP>(1 + (warp / 4 + 1) % GROUPS);
        wait_for_products<1>();
        weigh<Masked>(first_key);
        finish_sums();
        round_weights();
    }

    TSM_DEVICE void run(unsigned tile_top) {
        int first_key = (problem.steps_of(tile_top) - 1) * BN;
        rings.q.wait(), rings.k.wait();
        start_scores();
#pragma unroll
        for (int i = 0; i < head_size / 2; i++) sums[i] = 0.0f;
        wait_for_products<0>();
        weigh<true>(first_key);
        round_weights();

        const int seen_by_all = problem.keys_seen_by(tile_top + warp / 4 * GROUP_ROWS);
#pragma unroll 1
        for (; causal && first_key > seen_by_all; first_key -= BN) step<true>(first_key - BN);
#pragma unroll 1
        for (; first_key > 0; first_key -= BN) step<false>(first_key - BN);

        rings.q.release();
        softmax.rescale(sums);
        start_sums();
        finish_sums();
        softmax.normalize(sums);
    }
};

TSM_DEVICE void compute(Rings rings, const Attention &problem, Shared &shared, int warp) {
    Outbox<Element, OUTBOXES> outbox = {shared.outboxes[warp]};
    if (TURNS && warp / 4 == GROUPS - 1) arrive_at<2 * WARPGROUP>(1);
    for_each_tile(problem, [&](unsigned head, unsigned tile_top) {
        TileWork work = {rings, problem, warp, tile_top + warp * PIECE};
        work.run(tile_top);
#pragma unroll
        for (int left = 0; left < head_size; left += LINE)
            outbox.send(work.sums + left / 2, LINE, [&](Box<PIECE> &box) {
                if (lane() == 0) store_stacked_box(&box, problem.out_map, left, work.top, head);
            });
    });
    if (TURNS && warp / 4 == 0) sync_threads_at<2 * WARPGROUP>(1); // the turn that nobody took
    outbox.wait_until_read();
}

TSM_DEVICE void attend(const Attention &problem, unsigned char *memory) {
    Shared &shared = align_for_boxes<Shared>(memory);
    Rings rings = {{shared.q, shared.q_barriers},
                   {shared.k, shared.k_barriers},
                   {shared.v, shared.v_barriers}};
    const int warp = warp_after_loaders();
    if (warp == -1 && is_elected()) {
        prefetch_map(problem.k_map), prefetch_map(problem.q_map), prefetch_map(problem.v_map);
        rings.q.init(), rings.k.init(), rings.v.init();
        publish_barriers();
    }
    __syncthreads();

    if (warp >= 0) {
        if constexpr (GROUPS > 1) grow_registers<GROUPS == 2 ? 240 : 160>();
        compute(rings, problem, shared, warp);
    } else {
        if constexpr (GROUPS > 1) shrink_registers<GROUPS == 2 ? 24 : 32>();
        if (warp == -1 && is_elected()) load(rings, problem);
    }
}

#endif
