// out = x / sqrt(mean(x * x) + epsilon) * gamma over each row, computed in float. row.cuh has the
// parameters.
#include "row.cuh"

struct Squares {
    float total;

    TSM_DEVICE static Squares of(const Span &span) {
        return {span.reduce(0.0f, tsm::plus(), [](float x) { return x * x; })};
    }

    template <int Count> TSM_DEVICE static Squares of(const Parts<Squares, Count> &parts) {
        return {parts.reduce(0.0f, tsm::plus(), [](Squares part) { return part.total; })};
    }

    TSM_DEVICE void normalize(Element *out, const Span &span, const Vector &gamma, int cols,
                              float epsilon) const {
        const float scale = rsqrtf(__fdividef(total, cols) + epsilon);
        const auto normalized = [=](float x, float gain) { return x * scale * gain; };
        span.write(out, normalized, gamma);
    }
};

#if LAUNCHES == 1

TSM_KERNEL ROW_CLUSTER rms_norm(Element *__restrict__ out, const Element *__restrict__ in,
                                const Element *__restrict__ gamma, int rows, int cols,
                                float epsilon) {
    const Span span(in, rows, cols);
    const Vector gains = span.vector(gamma, cols);
    summarize_row<Squares>(span).normalize(out, span, gains, cols, epsilon);
}

#else

TSM_KERNEL rms_norm_parts(Squares *summaries, const Element *__restrict__ in, int rows, int cols) {
    post_summary(summaries, Span(in, rows, cols, FIRST_PASS));
}

TSM_KERNEL rms_norm_finish(Element *__restrict__ out, const Element *__restrict__ in,
                           const Element *__restrict__ gamma, int rows, int cols, float epsilon,
                           const Squares *summaries) {
    const Span span(in, rows, cols, SECOND_PASS);
    const Vector gains = span.vector(gamma, cols);
    collect_summaries(summaries, span).normalize(out, span, gains, cols, epsilon);
}

#endif
