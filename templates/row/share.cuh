// Which rows a thread works on, and which packs of each. row.cuh has the parameters.
#ifndef TILESMITH_ROW_SHARE_CUH
#define TILESMITH_ROW_SHARE_CUH

#include <tilesmith.cuh>

#ifndef EARLY // softmax has no vectors
#define EARLY 0
#endif

using Element = tsm::dtype;
using Pack = tsm::pack<Element, VEC>;
using Floats = tsm::pack<float, VEC>;

constexpr int SPAN_THREADS = LANES > 0 ? LANES : BLOCK;
constexpr int SPAN_LANES = LANES > 0 ? LANES : tsm::warp_size; // within a warp
constexpr int SPAN_WARPS = SPAN_THREADS / SPAN_LANES;
constexpr int SPAN_ROWS = ROWS > 0 ? ROWS : 1, BLOCK_ROWS = BLOCK / SPAN_THREADS * SPAN_ROWS;
static_assert(LANES <= tsm::warp_size && (LANES == 0 || SPLIT == 1), "lanes are of one warp");
static_assert(BLOCK % tsm::warp_size == 0, "a block is whole warps");

TSM_DEVICE unsigned thread_in_span() {
    return LANES > 0 ? threadIdx.x % SPAN_THREADS : threadIdx.x;
}

TSM_DEVICE unsigned first_row() {
    const unsigned in_block = LANES > 0 ? threadIdx.x / SPAN_THREADS : 0;
    return blockIdx.x * BLOCK_ROWS + in_block * SPAN_ROWS;
}

// The place of the thread's pack among the aligned elements of its span.
TSM_DEVICE unsigned in_body(int item) {
    return (item * SPAN_THREADS + thread_in_span()) * VEC;
}

template <class Map, class... Others>
TSM_DEVICE Pack apply(Map map, Floats values, const Others &...others) {
#pragma unroll
    for (int i = 0; i < VEC; i++) values[i] = map(values[i], others[i]...);
    return tsm::from_floats<Element>(values);
}

#endif
