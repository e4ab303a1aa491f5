// Softmax and the norms summarise each row of a matrix, and then rewrite it. A row belongs to a few
// lanes, to a block, or in parts to several blocks. The start of each part is loaded once and held
// in registers, and what is left of a longer one is read again on each pass.
//
//   BLOCK     threads in a block
//   LANES     lanes that share a row, so that a block takes several; 0 gives it the whole block
//   SPLIT     blocks that share a row; they lie along the grid's y
//   LAUNCHES  1 makes those a cluster, which swaps summaries in shared memory. 2 runs on any
//             device: one launch writes summaries to scratch, and the next reads the row again.
//   VEC       elements in one access
//   ITEMS     accesses that a thread holds
//   STREAM    1 tells the caches that what is held will not be read again
//   ROWS      rows that the same threads take. Above 0 it adds a short path, which holds them
//             all at once, for aligned rows that exactly fill what is held.
//   EARLY     1 loads a norm's vectors together with its row. With 0 they take no registers until
//             they are used, and wait behind other warps' rows.
//   dtype     the element type, a word of the shape
//
// A kernel's Summary is a few floats, made from a warp's share of a span (of_warp), or from Parts,
// which are other summaries (of). A row's summary gives the function that rewrites its elements.
#ifndef TILESMITH_ROW_CUH
#define TILESMITH_ROW_CUH

#include "row/full_span.cuh"
#include "row/span.cuh"

// The summaries of a block's warps, or of a row's spans. Each warp goes through them for itself.
template <class Summary, int Count> struct Parts {
    const Summary *summaries;

    template <class Map, class Combine>
    TSM_DEVICE float reduce(float identity, Combine combine, Map map) const {
        // A few are read sooner than shuffled.
        constexpr int READERS = Count <= 4 ? 1 : Count <= 8 ? 8 : Count <= 16 ? 16 : 32;
        float result = identity;
#pragma unroll
        for (unsigned first = 0; first < Count; first += READERS) {
            const unsigned at = first + threadIdx.x % READERS;
            if (at < Count) result = combine(result, map(summaries[at]));
        }
        return tsm::warp_reduce<READERS>(result, combine);
    }
};

// Makes a warp's summaries of some spans into those of all the spans' threads.
template <class Summary, int Count> TSM_DEVICE void join_warps(Summary (&summaries)[Count]) {
    if constexpr (SPAN_WARPS > 1) {
        __shared__ Summary of_warp[Count][SPAN_WARPS];
#pragma unroll
        for (int at = 0; at < Count; at++)
            if (threadIdx.x % tsm::warp_size == 0)
                of_warp[at][threadIdx.x / tsm::warp_size] = summaries[at];
        __syncthreads();
#pragma unroll
        for (int at = 0; at < Count; at++)
            summaries[at] = Summary::of(Parts<Summary, SPAN_WARPS>{of_warp[at]});
    }
}

template <class Summary> TSM_DEVICE Summary summarize_span(const Span &span) {
    Summary summaries[] = {Summary::of_warp(span)};
    join_warps(summaries);
    return summaries[0];
}

#if LAUNCHES == 2

template <class Summary>
TSM_DEVICE void summarize_parts(Summary *scratch, const Element *in, int rows, int cols) {
    const Span span(in, rows, cols, FIRST_PASS);
    const Summary summary = summarize_span<Summary>(span);
    if (threadIdx.x == 0) scratch[(size_t)span.row * SPLIT + span.part] = summary;
}

template <class Summary, class... Vectors>
TSM_DEVICE void rewrite_parts(const Summary *scratch, Element *out, const Element *in, int rows,
                              int cols, float epsilon, const Vectors *...vectors) {
    const Span span(in, rows, cols, SECOND_PASS);
    [&](const auto &...loaded) {
        const Parts<Summary, SPLIT> parts = {scratch + (size_t)span.row * SPLIT};
        span.write(out, Summary::of(parts).rewriter(cols, epsilon), loaded...);
    }(span.vector(vectors)...);
}

#else

#if SPLIT > 1
#define ROW_CLUSTER __cluster_dims__(1, SPLIT, 1)

template <class Summary> TSM_DEVICE Summary summarize_row(const Span &span) {
    __shared__ tsm::cluster_values<Summary, SPLIT> summaries;
    summaries.open();
    summaries.share(summarize_span<Summary>(span), blockIdx.y);
    return Summary::of(Parts<Summary, SPLIT>{summaries.of_rank});
}
#else
#define ROW_CLUSTER

template <class Summary> TSM_DEVICE Summary summarize_row(const Span &span) {
    return summarize_span<Summary>(span);
}
#endif

// False, with nothing written, if a summary that MayBeRough is so.
template <class Summary, bool MayBeRough, class... Vectors>
TSM_DEVICE bool rewrite_full_rows(Element *out, const Element *in, float epsilon,
                                  const Vectors *...vectors) {
    const size_t offset = (size_t)first_row() * FULL_WIDTH;
    FullSpan spans[SPAN_ROWS];
#pragma unroll
    for (int turn = 0; turn < SPAN_ROWS; turn++) spans[turn].load(in + offset + turn * FULL_WIDTH);
    return [&](const auto &...loaded) {
        Summary summaries[SPAN_ROWS];
#pragma unroll
        for (int turn = 0; turn < SPAN_ROWS; turn++)
            summaries[turn] = Summary::of_warp(spans[turn]);
        join_warps(summaries);
        if constexpr (MayBeRough) {
            bool is_rough = false;
#pragma unroll
            for (const Summary &summary : summaries) is_rough |= summary.is_rough(FULL_WIDTH);
            if (LANES > 0 ? tsm::ballot(is_rough) : is_rough) return false;
        }
#pragma unroll
        for (int turn = 0; turn < SPAN_ROWS; turn++)
            spans[turn].write(out + offset + turn * FULL_WIDTH,
                              summaries[turn].rewriter(FULL_WIDTH, epsilon), loaded...);
        return true;
    }(FullVector(vectors)...);
}

// The short path tries Quick, a summary that is cheaper and can tell where it is too rough.
template <class Summary, class Quick = Summary, class... Vectors>
TSM_DEVICE void rewrite_rows(Element *out, const Element *in, int rows, int cols, float epsilon,
                             const Vectors *...vectors) {
    if constexpr (ROWS > 0) {
        const size_t addresses = (((size_t)out | (size_t)in) | ... | (size_t)vectors);
        const bool has_all_rows = blockIdx.x < (unsigned)rows / BLOCK_ROWS;
        if (cols == FULL_WIDTH && has_all_rows && addresses % sizeof(Pack) == 0 &&
            rewrite_full_rows<Quick, !tsm::is_same<Quick, Summary>>(out, in, epsilon, vectors...))
            return;
    }
#pragma unroll 1
    for (int turn = 0; turn < SPAN_ROWS; turn++) {
        if (turn > 0 && SPAN_WARPS > 1) __syncthreads(); // the warps' summaries are written again
        const Span span(in, rows, cols, ONLY_PASS, turn);
        [&](const auto &...loaded) {
            span.write(out, summarize_row<Summary>(span).rewriter(cols, epsilon), loaded...);
        }(span.vector(vectors)...);
    }
}

#endif

#endif
