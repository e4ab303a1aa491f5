// A thread's share of an aligned row that exactly fills what its threads hold. Unlike a Span, it
// has nothing to test.
#ifndef TILESMITH_ROW_FULL_SPAN_CUH
#define TILESMITH_ROW_FULL_SPAN_CUH

#include "share.cuh"

constexpr int FULL_WIDTH = SPAN_THREADS * ITEMS * VEC;

struct FullVector {
    const Element *start;
    Pack held[ITEMS];

    TSM_DEVICE explicit FullVector(const Element *whole) : start(whole) {
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            if (EARLY) held[item] = tsm::load_early<VEC>(start + in_body(item));
    }

    TSM_DEVICE Floats floats(int item) const {
        return tsm::to_floats(EARLY ? held[item] : tsm::load<VEC>(start + in_body(item)));
    }
};

// Its members do what Span's do.
struct FullSpan {
    Pack held[ITEMS];

    TSM_DEVICE void load(const Element *row) {
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            held[item] = tsm::load<VEC, STREAM>(row + in_body(item));
    }

    template <class Map, class Combine>
    TSM_DEVICE float reduce(float identity, Combine combine, Map map) const {
        float result = identity;
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            const Floats values = tsm::to_floats(held[item]);
#pragma unroll
            for (int i = 0; i < VEC; i++) result = combine(result, map(values[i]));
        }
        return tsm::warp_reduce<SPAN_LANES>(result, combine);
    }

    template <class Map, class... Vectors>
    TSM_DEVICE void write(Element *row, Map map, const Vectors &...vectors) const {
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            tsm::store(row + in_body(item),
                       apply(map, tsm::to_floats(held[item]), vectors.floats(item)...));
    }
};

#endif
