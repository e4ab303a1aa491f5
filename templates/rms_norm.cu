// out = x / sqrt(mean(x * x) + epsilon) * gamma over each row, computed in float. row.cuh has the
// parameters.
#include "row.cuh"

struct Squares {
    float total;

    template <class Share> TSM_DEVICE static Squares of_warp(const Share &span) {
        return {span.reduce(0.0f, tsm::plus(), [](float x) { return x * x; })};
    }

    template <int Count> TSM_DEVICE static Squares of(const Parts<Squares, Count> &parts) {
        return {parts.reduce(0.0f, tsm::plus(), [](Squares part) { return part.total; })};
    }

    TSM_DEVICE auto rewriter(int cols, float epsilon) const {
        const float scale = rsqrtf(__fdividef(total, cols) + epsilon);
        return [=](float x, float gain) { return x * scale * gain; };
    }
};

#if LAUNCHES == 1

TSM_KERNEL ROW_CLUSTER rms_norm(Element *__restrict__ out, const Element *__restrict__ in,
                                const Element *__restrict__ gamma, int rows, int cols,
                                float epsilon) {
    rewrite_rows<Squares>(out, in, rows, cols, epsilon, gamma);
}

#else

TSM_KERNEL rms_norm_parts(Squares *summaries, const Element *__restrict__ in, int rows, int cols) {
    summarize_parts(summaries, in, rows, cols);
}

TSM_KERNEL rms_norm_finish(Element *__restrict__ out, const Element *__restrict__ in,
                           const Element *__restrict__ gamma, int rows, int cols, float epsilon,
                           const Squares *summaries) {
    rewrite_parts(summaries, out, in, rows, cols, epsilon, gamma);
}

#endif
