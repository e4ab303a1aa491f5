// One step of decoding: each sequence's one query a head attends to its lengths[sequence] cached
// keys, in f16 or bf16 on the matrix units. q and out are [batch][heads][head_size], and the caches
// are [pages][page_size][kv_heads][head_size]; all start at multiples of 16 bytes. Key i of a
// sequence is in page page_table[sequence][i / page_size]. Entries past its length are never read,
// and a length of 0 gives zeros. `scale` is positive.
//
// A block has up to 16 of the query heads that share a head of the cache. Each warp takes 32 keys
// at a time by itself: keys go straight to registers, and values through shared memory.
//
//   WARPS   warps in a block
//   SPLIT   blocks that share a sequence's keys, whatever its length; a second launch joins them
//   STREAM  1 tells the caches that keys and values are read only once
//
// matrix/panel.cuh has PAD and SWIZZLE. dtype, head_size and page_size come from the shape.
#include <tilesmith.cuh>

using Element = tsm::dtype;

#include "attention/queries.cuh"

using Four = tsm::pack<float, 4>;
using Values = Panel<STEP_KEYS, head_size>;
using WarpQueries = Queries<1, STEP_KEYS>;

constexpr int FOURS = head_size / 4;

// One query's attention to some of the keys, with weights relative to `peak`.
struct Partial {
    Four sums[FOURS];
    float peak, total;
};

// Four columns of several partials, joined.
struct Joined {
    Four sums = {};
    float peak = tsm::lowest_float, total = 0.0f;

    template <int Count, class PartialAt> TSM_DEVICE void add(PartialAt partial_at, int four) {
#pragma unroll 16
        for (int at = 0; at < Count; at++) peak = fmaxf(peak, partial_at(at).peak);
#pragma unroll 16
        for (int at = 0; at < Count; at++) {
            const Partial &partial = partial_at(at);
            const float weight = tsm::fast_exp2(partial.peak - peak);
            const Four more = tsm::load<4>(partial.sums[four].items);
            total += weight * partial.total;
#pragma unroll
            for (int i = 0; i < 4; i++) sums[i] += weight * more[i];
        }
    }

    TSM_DEVICE void write(Element *out, size_t query, int four) {
#pragma unroll
        for (int i = 0; i < 4; i++) sums[i] /= fmaxf(total, 0.5f);
        tsm::store(out + query * head_size + four * 4, tsm::from_floats<Element>(sums));
    }

    TSM_DEVICE void write(Partial *scratch, size_t query, int four) const {
        Partial &partial = scratch[query * SPLIT + blockIdx.y];
        partial.sums[four] = sums;
        if (four == 0) partial.peak = peak, partial.total = total;
    }
};

// The spec's `shared_bytes` has one of these for each warp.
union WarpMemory {
    Values values;
    Partial partials[PIECE];
};

// One head of one sequence. A slot is a key's place in the whole cache.
struct Cache {
    const Element *keys, *values;
    const int *pages;
    unsigned length, pitch;

    // Past the sequence's end it repeats the last key, which the mask hides.
    TSM_DEVICE unsigned slot_of_lane(unsigned first_key) const {
        const unsigned key = min(first_key + lane() % STEP_KEYS, length - 1);
        return (unsigned)pages[key / page_size] * page_size + key % page_size;
    }

    TSM_DEVICE size_t offset(unsigned slots, int key) const {
        return (size_t)tsm::shuffle(slots, key) * pitch;
    }

    TSM_DEVICE void start_copy(Values &to, unsigned slots) const {
        constexpr int ACROSS = head_size / PACK, DOWN = tsm::warp_size / ACROSS;
#pragma unroll
        for (int first = 0; first < STEP_KEYS; first += DOWN) {
            const int key = first + lane() / ACROSS, depth = lane() % ACROSS * PACK;
            tsm::copy_async<PACK, STREAM>(to.at(key, depth), values + offset(slots, key) + depth);
        }
        tsm::commit_copies();
    }
};

TSM_DEVICE void add_keys(WarpQueries &queries, const Cache &cache, Values &values, float scale) {
    constexpr unsigned STRIDE = SPLIT * WARPS * STEP_KEYS;
    unsigned first_key = (blockIdx.y * WARPS + threadIdx.x / tsm::warp_size) * STEP_KEYS;
    if (first_key >= cache.length) return;
    unsigned slots = cache.slot_of_lane(first_key);
#pragma unroll 1
    for (; first_key < cache.length; first_key += STRIDE) {
        Fragment keys[2][DEPTH_STEPS];
#pragma unroll
        for (int at = 0; at < 2 * LANE_ROWS; at++) {
            const int j = at / LANE_ROWS, slot = at % LANE_ROWS;
            const Element *key = cache.keys + cache.offset(slots, j * PIECE + lane_row(slot));
#pragma unroll
            for (int step = 0; step < DEPTH_STEPS; step++)
                keys[j][step].rows[slot] =
                    tsm::load<PACK, STREAM>(key + step * PIECE_DEPTH + quarter() * PACK);
        }
        cache.start_copy(values, slots);
        slots = cache.slot_of_lane(first_key + STRIDE);

        WarpQueries::Scores scores = {};
        queries.score(scores,
                      [&](int key, int depth) { return keys[key / PIECE][depth / PIECE_DEPTH]; });
        RunningSoftmax::mask(scores[0], [&](int) { return int(cache.length - first_key); });
        tsm::wait_for_copies<0>();
        tsm::sync_warp();
        queries.add(scores, scale, values);
        tsm::sync_warp();
    }
}

TSM_DEVICE void post_partials(Partial (&partials)[PIECE], const WarpQueries &queries) {
    queries.for_each_run(0, [&](int row, int col, const tsm::pack<float, RUN> &run) {
        tsm::store(&partials[row].sums[col / 4][col % 4], run);
    });
#pragma unroll
    for (int slot = 0; slot < LANE_ROWS; slot++) {
        const float total = queries.softmax[0].total(slot);
        Partial &partial = partials[lane_row(slot)];
        if (quarter() == 0) partial.peak = queries.softmax[0].peak[slot], partial.total = total;
    }
}

#if SPLIT > 1
using Written = Partial;
#else
using Written = Element;
#endif

TSM_KERNEL paged_attention(Written *__restrict__ out, const Element *__restrict__ q,
                           const Element *__restrict__ k_cache, const Element *__restrict__ v_cache,
                           const int *__restrict__ page_table, const int *__restrict__ lengths,
                           int batch, int heads, int kv_heads, int table_width, float scale) {
    extern __shared__ __align__(16) unsigned char memory[];
    WarpMemory *of_warp = reinterpret_cast<WarpMemory *>(memory);
    WarpMemory &mine = of_warp[threadIdx.x / tsm::warp_size];

    const unsigned group = heads / kv_heads, pieces = tsm::ceil_div(group, PIECE);
    const unsigned sequence = blockIdx.x / pieces / kv_heads,
                   kv_head = blockIdx.x / pieces % kv_heads;
    const unsigned top = blockIdx.x % pieces * PIECE, rows = min(group - top, (unsigned)PIECE);
    const size_t first_query = (size_t)sequence * heads + kv_head * group + top;
    const Cache cache = {k_cache + kv_head * head_size, v_cache + kv_head * head_size,
                         page_table + (size_t)sequence * table_width, (unsigned)lengths[sequence],
                         (unsigned)kv_heads * head_size};

    WarpQueries queries({q + first_query * head_size, rows, head_size}, 0);
    add_keys(queries, cache, mine.values, scale * tsm::log2_of_e);
    post_partials(mine.partials, queries);
    __syncthreads();
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < rows * FOURS; at += WARPS * tsm::warp_size) {
        Joined joined;
        joined.add<WARPS>(
            [&](int warp) -> const Partial & { return of_warp[warp].partials[at / FOURS]; },
            at % FOURS);
        joined.write(out, first_query + at / FOURS, at % FOURS);
    }
}

#if SPLIT > 1
__global__ void paged_attention_finish(Element *__restrict__ out,
                                       const Partial *__restrict__ partials, int batch, int heads) {
    const long long query = tsm::thread_in_grid() / FOURS;
    if (query >= (long long)batch * heads) return;
    Joined joined;
    joined.add<SPLIT>([&](int part) -> const Partial & { return partials[query * SPLIT + part]; },
                      threadIdx.x % FOURS);
    joined.write(out, query, threadIdx.x % FOURS);
}
#endif
