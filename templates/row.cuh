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
//   EARLY     loads a norm's vectors together with its row: 1 into registers, and 2 into shared
//             memory, for all the rows of a block. With 0 they wait behind other warps' rows.
//   dtype     the element type, a word of the shape
//
// A kernel's Summary is a few floats, made by Summary::of from a warp's share of a Span, or from
// Parts, which are other summaries.
#ifndef TILESMITH_ROW_CUH
#define TILESMITH_ROW_CUH

#include <tilesmith.cuh>

using Element = tsm::dtype;

constexpr int SPAN_THREADS = LANES > 0 ? LANES : BLOCK;
constexpr int SPAN_LANES = LANES > 0 ? LANES : tsm::warp_size; // within a warp
static_assert(LANES <= tsm::warp_size && (LANES == 0 || SPLIT == 1), "lanes are of one warp");

using Pack = tsm::pack<Element, VEC>;

#ifndef EARLY // softmax has no vectors
#define EARLY 0
#endif

struct Vector {
    const Element *start;
    Pack held[ITEMS];
    const Element *shared;

    TSM_DEVICE Pack aligned_pack(unsigned at, int item) const {
        if (EARLY == 2 && item < ITEMS)
            return tsm::load<VEC>(shared +
                                  (item * SPAN_THREADS + threadIdx.x % SPAN_THREADS) * VEC);
        return EARLY && item < ITEMS ? held[item] : tsm::load<VEC>(start + at);
    }
};

// The second of two launches goes through the matrix backwards, and so starts with what the first
// has left in the cache.
enum Pass { ONLY_PASS, FIRST_PASS, SECOND_PASS };

// The part of a row that this thread shares, which may be empty. Its body is the packs that are
// aligned in memory, and its edges are the few elements before and after those.
class Span {
  public:
    unsigned row, part, length;

    TSM_DEVICE Span(const Element *matrix, int rows, int cols, Pass pass = ONLY_PASS)
        : row(pass == SECOND_PASS ? rows - 1 - blockIdx.x : blockIdx.x),
          part(pass == SECOND_PASS ? SPLIT - 1 - blockIdx.y : blockIdx.y), length(cols) {
        if (SPLIT > 1) {
            const unsigned share = tsm::ceil_div(cols, SPLIT * 64) * 64u;
            first_col = min(part * share, length);
            length = min(share, length - first_col);
        }
        if (LANES > 0) {
            row = row * (BLOCK / SPAN_THREADS) + threadIdx.x / SPAN_THREADS;
            if (row >= (unsigned)rows) length = 0;
        }
        offset = (size_t)row * cols + first_col;
        start = matrix + offset;
        head = min(unsigned(0 - (size_t)start / sizeof(Element)) % VEC, length);
        body = (length - head) / VEC * VEC;
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            const Element *pack = start + head + in_body(item);
            if (in_body(item) < body)
                held[item] =
                    pass == FIRST_PASS ? tsm::load<VEC>(pack) : tsm::load<VEC, STREAM>(pack);
        }
        if (has_edge(thread())) held_edge = start[edge(thread())];
    }

    // A vector with an element for each column, for write(). Each of a kernel's vectors has its own
    // Ordinal, and so its own shared memory.
    template <int Ordinal = 0> TSM_DEVICE Vector vector(const Element *whole, int cols) const {
        Vector vector = {whole + first_col};
#if EARLY == 2
        constexpr unsigned ROOM = ITEMS * SPAN_THREADS * VEC, HALF = VEC / 2;
        __shared__ __align__(16) Element shared[ROOM];
        const unsigned first = unsigned(0 - (size_t)whole / sizeof(Element)) % VEC;
#pragma unroll
        for (unsigned step = 0; step < ROOM; step += BLOCK * HALF) {
            const unsigned at = step + threadIdx.x * HALF;
            if (at < ROOM && first + at + HALF <= (unsigned)cols)
                tsm::copy_async<HALF>(shared + at, whole + first + at);
        }
        tsm::commit_copies();
        vector.shared = shared;
        return vector;
#endif
        if (!EARLY || !tsm::is_aligned<VEC>(vector.start + head)) return vector;
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            if (in_body(item) < body)
                vector.held[item] = tsm::load<VEC>(vector.start + head + in_body(item));
        return vector;
    }

    // The elements that the span's threads in this warp have between them.
    TSM_DEVICE unsigned count_in_warp() const {
        if (LANES > 0) return length;
        const auto share = [](unsigned total, unsigned each) {
            const unsigned width = tsm::warp_size * each, rest = total % (BLOCK * each);
            const unsigned before = threadIdx.x / tsm::warp_size * width;
            return total / (BLOCK * each) * width + min(rest - min(before, rest), width);
        };
        return share(body, VEC) + share(length - body, 1);
    }

    // The reduction of map(x) over those, in each of the threads. No warp waits for another, so one
    // works while the next one's loads arrive.
    template <class Map, class Combine>
    TSM_DEVICE float reduce(float identity, Combine combine, Map map) const {
        float result = identity;
        for_each_pack([&](Floats values, unsigned, int) {
#pragma unroll
            for (int i = 0; i < VEC; i++) result = combine(result, map(values[i]));
        });
        for_each_edge([&](float value, unsigned) { result = combine(result, map(value)); });
        return tsm::warp_reduce<SPAN_LANES>(result, combine);
    }

    // Sets matrix[row][col] = map(x, vectors[col]...) over the span.
    template <class Map, class... Vectors>
    TSM_DEVICE void write(Element *matrix, Map map, const Vectors &...vectors) const {
        if (EARLY == 2) tsm::wait_for_copies<0>(), __syncthreads();
        Element *out = matrix + offset;
        const bool out_is_aligned = tsm::is_aligned<VEC>(out + head);
        if ((out_is_aligned && ... && tsm::is_aligned<VEC>(vectors.start + head))) {
            for_each_pack([&](Floats values, unsigned at, int item) {
                const Pack results =
                    apply(map, values, tsm::to_floats(vectors.aligned_pack(at, item))...);
                tsm::store<(STREAM && SPLIT > 1)>(out + at, results);
            });
        } else {
            for_each_pack([&](Floats values, unsigned at, int) {
                const Pack results = apply(
                    map, values, tsm::to_floats(tsm::load_unaligned<VEC>(vectors.start + at))...);
                tsm::store_clipped(out + at, results, VEC, out_is_aligned);
            });
        }
        for_each_edge(
            [&](float value, unsigned at) { out[at] = Element(map(value, vectors.start[at]...)); });
    }

  private:
    using Floats = tsm::pack<float, VEC>;

    const Element *start;
    size_t offset;
    unsigned first_col = 0, head, body;
    Pack held[ITEMS];
    Element held_edge;

    TSM_DEVICE static unsigned thread() {
        return LANES > 0 ? threadIdx.x % SPAN_THREADS : threadIdx.x;
    }
    TSM_DEVICE static unsigned in_body(int item) {
        return (item * SPAN_THREADS + thread()) * VEC;
    }
    TSM_DEVICE bool has_edge(unsigned ordinal) const {
        return VEC > 1 && ordinal < length - body;
    }
    TSM_DEVICE unsigned edge(unsigned ordinal) const {
        return ordinal < head ? ordinal : ordinal + body;
    }

    // Calls use(values, place in the span, item); the item is ITEMS for a pack that is not held.
    template <class Use> TSM_DEVICE void for_each_pack(Use use) const {
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            if (in_body(item) < body) use(tsm::to_floats(held[item]), head + in_body(item), item);
#pragma unroll 1
        for (unsigned at = in_body(ITEMS); at < body; at += SPAN_THREADS * VEC)
            use(tsm::to_floats(tsm::load<VEC>(start + head + at)), head + at, ITEMS);
    }

    template <class Use> TSM_DEVICE void for_each_edge(Use use) const {
        if (has_edge(thread())) use(held_edge, edge(thread()));
        if (SPAN_THREADS >= 2 * VEC) return;
#pragma unroll 1
        for (unsigned ordinal = thread() + SPAN_THREADS; has_edge(ordinal); ordinal += SPAN_THREADS)
            use(start[edge(ordinal)], edge(ordinal));
    }

    template <class Map, class... Others>
    TSM_DEVICE static Pack apply(Map map, Floats values, const Others &...others) {
#pragma unroll
        for (int i = 0; i < VEC; i++) values[i] = map(values[i], others[i]...);
        return tsm::from_floats<Element>(values);
    }
};

// The summaries of a block's warps, or of a row's spans. Each warp goes through them for itself.
template <class Summary, int Count> struct Parts {
    const Summary *summaries;

    template <class Map, class Combine>
    TSM_DEVICE float reduce(float identity, Combine combine, Map map) const {
        constexpr int READERS = Count < tsm::warp_size ? Count : tsm::warp_size;
        float result = identity;
#pragma unroll
        for (int first = 0; first < Count; first += READERS)
            result = combine(result, map(summaries[first + threadIdx.x % READERS]));
        return tsm::warp_reduce<READERS>(result, combine);
    }
};

template <class Summary> TSM_DEVICE Summary summarize_span(const Span &span) {
    constexpr int WARPS = SPAN_THREADS / SPAN_LANES;
    const Summary summary = Summary::of(span);
    if constexpr (WARPS == 1) {
        return summary;
    } else {
        __shared__ Summary of_warp[WARPS];
        if (threadIdx.x % tsm::warp_size == 0) of_warp[threadIdx.x / tsm::warp_size] = summary;
        __syncthreads();
        return Summary::of(Parts<Summary, WARPS>{of_warp});
    }
}

#if LAUNCHES == 2

template <class Summary> TSM_DEVICE void post_summary(Summary *scratch, const Span &span) {
    const Summary summary = summarize_span<Summary>(span);
    if (threadIdx.x == 0) scratch[(size_t)span.row * SPLIT + span.part] = summary;
}

template <class Summary>
TSM_DEVICE Summary collect_summaries(const Summary *scratch, const Span &span) {
    return Summary::of(Parts<Summary, SPLIT>{scratch + (size_t)span.row * SPLIT});
}

#elif SPLIT > 1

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

#endif
