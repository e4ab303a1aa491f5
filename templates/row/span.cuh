// A thread's share of a row, at any width and alignment. row.cuh has the parameters.
#ifndef TILESMITH_ROW_SPAN_CUH
#define TILESMITH_ROW_SPAN_CUH

#include "share.cuh"

struct Vector {
    const Element *start;
    Pack held[ITEMS];

    TSM_DEVICE Pack aligned_pack(unsigned at, int item) const {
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

    TSM_DEVICE Span(const Element *matrix, int rows, int cols, Pass pass, int turn = 0)
        : row(pass == SECOND_PASS ? rows - 1 - blockIdx.x : first_row() + turn),
          part(pass == SECOND_PASS ? SPLIT - 1 - blockIdx.y : blockIdx.y), length(cols) {
        if (SPLIT > 1) {
            const unsigned share = tsm::ceil_div(cols, SPLIT * 64) * 64u;
            first_col = min(part * share, length);
            length = min(share, length - first_col);
        }
        if ((LANES > 0 || ROWS > 1) && row >= (unsigned)rows) length = 0;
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
        if (has_edge(thread_in_span())) held_edge = start[edge(thread_in_span())];
    }

    // A vector with an element for each column, for write().
    TSM_DEVICE Vector vector(const Element *whole) const {
        Vector vector = {whole + first_col};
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
    const Element *start;
    size_t offset;
    unsigned first_col = 0, head, body;
    Pack held[ITEMS];
    Element held_edge;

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
        if (has_edge(thread_in_span())) use(held_edge, edge(thread_in_span()));
        if (SPAN_THREADS >= 2 * VEC) return;
#pragma unroll 1
        for (unsigned ordinal = thread_in_span() + SPAN_THREADS; has_edge(ordinal);
             ordinal += SPAN_THREADS)
            use(start[edge(ordinal)], edge(ordinal));
    }
};

#endif
