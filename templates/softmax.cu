// The softmax of each row, computed in float. row.cuh has the parameters.
#include "row.cuh"

struct Weights {
    float peak, total;

    template <class Share> TSM_DEVICE static Weights of_warp(const Share &span) {
        const float peak =
            span.reduce(tsm::lowest_float, tsm::maximum(), [](float x) { return x; });
        const auto weight = [=](float x) { return tsm::fast_exp(x - peak); };
        return {peak, span.reduce(0.0f, tsm::plus(), weight)};
    }

    template <int Count> TSM_DEVICE static Weights of(const Parts<Weights, Count> &parts) {
        const float peak =
            parts.reduce(tsm::lowest_float, tsm::maximum(), [](Weights part) { return part.peak; });
        const auto weight = [=](Weights part) {
            return part.total * tsm::fast_exp(part.peak - peak);
        };
        return {peak, parts.reduce(0.0f, tsm::plus(), weight)};
    }

    TSM_DEVICE auto rewriter(int, float) const {
        const float shift = peak, scale = 1.0f / total;
        return [=](float x) { return tsm::fast_exp(x - shift) * scale; };
    }
};

#if LAUNCHES == 1

TSM_KERNEL ROW_CLUSTER softmax(Element *__restrict__ out, const Element *__restrict__ in, int rows,
                               int cols) {
    rewrite_rows<Weights>(out, in, rows, cols, 0.0f);
}

#else

TSM_KERNEL softmax_parts(Weights *summaries, const Element *__restrict__ in, int rows, int cols) {
    summarize_parts(summaries, in, rows, cols);
}

TSM_KERNEL softmax_finish(Element *__restrict__ out, const Element *__restrict__ in, int rows,
                          int cols, const Weights *summaries) {
    rewrite_parts(summaries, out, in, rows, cols, 0.0f);
}

#endif
