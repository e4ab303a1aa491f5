// The softmax of each row, computed in float. row.cuh has the parameters.
#include "row.cuh"

struct Weights {
    float peak, total;

    TSM_DEVICE static Weights of(const Span &span) {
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

    TSM_DEVICE void normalize(Element *out, const Span &span) const {
        const float scale = 1.0f / total;
        span.write(out, [&](float x) { return tsm::fast_exp(x - peak) * scale; });
    }
};

#if LAUNCHES == 1

TSM_KERNEL ROW_CLUSTER softmax(Element *__restrict__ out, const Element *__restrict__ in, int rows,
                               int cols) {
    const Span span(in, rows, cols);
    summarize_row<Weights>(span).normalize(out, span);
}

#else

TSM_KERNEL softmax_parts(Weights *summaries, const Element *__restrict__ in, int rows, int cols) {
    post_summary(summaries, Span(in, rows, cols, FIRST_PASS));
}

TSM_KERNEL softmax_finish(Element *__restrict__ out, const Element *__restrict__ in, int rows,
                          int cols, const Weights *summaries) {
    const Span span(in, rows, cols, SECOND_PASS);
    collect_summaries(summaries, span).normalize(out, span);
}

#endif
