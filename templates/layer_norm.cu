// out = (x - mean) / sqrt(variance + epsilon) * gamma + beta over each row, computed in float.
// row.cuh has the parameters.
#include "row.cuh"

struct Moments {
    float count, mean, squares; // of the distances from the mean

    // Two passes, because the mean of the squares cancels badly where the mean is large.
    TSM_DEVICE static Moments of(const Span &span) {
        const float count = span.count_in_warp();
        const float sum = span.reduce(0.0f, tsm::plus(), [](float x) { return x; });
        const float mean = sum / fmaxf(count, 1.0f);
        const auto square = [=](float x) { return (x - mean) * (x - mean); };
        return {count, mean, span.reduce(0.0f, tsm::plus(), square)};
    }

    template <int Count> TSM_DEVICE static Moments of(const Parts<Moments, Count> &parts) {
        const float count =
            parts.reduce(0.0f, tsm::plus(), [](Moments part) { return part.count; });
        const auto sum = [](Moments part) { return part.count * part.mean; };
        const float mean = parts.reduce(0.0f, tsm::plus(), sum) / fmaxf(count, 1.0f);
        const auto squares = [=](Moments part) {
            return part.squares + part.count * (part.mean - mean) * (part.mean - mean);
        };
        return {count, mean, parts.reduce(0.0f, tsm::plus(), squares)};
    }

    TSM_DEVICE void normalize(Element *out, const Span &span, const Vector &gamma,
                              const Vector &beta, float epsilon) const {
        const float scale = rsqrtf(__fdividef(squares, count) + epsilon);
        const auto normalized = [&](float x, float gain, float bias) {
            return (x - mean) * scale * gain + bias;
        };
        span.write(out, normalized, gamma, beta);
    }
};

#if LAUNCHES == 1

TSM_KERNEL ROW_CLUSTER layer_norm(Element *__restrict__ out, const Element *__restrict__ in,
                                  const Element *__restrict__ gamma,
                                  const Element *__restrict__ beta, int rows, int cols,
                                  float epsilon) {
    const Span span(in, rows, cols);
    const Vector gains = span.vector(gamma, cols), biases = span.vector<1>(beta, cols);
    summarize_row<Moments>(span).normalize(out, span, gains, biases, epsilon);
}

#else

TSM_KERNEL layer_norm_parts(Moments *summaries, const Element *__restrict__ in, int rows,
                            int cols) {
    post_summary(summaries, Span(in, rows, cols, FIRST_PASS));
}

TSM_KERNEL layer_norm_finish(Element *__restrict__ out, const Element *__restrict__ in,
                             const Element *__restrict__ gamma, const Element *__restrict__ beta,
                             int rows, int cols, float epsilon, const Moments *summaries) {
    const Span span(in, rows, cols, SECOND_PASS);
    const Vector gains = span.vector(gamma, cols), biases = span.vector<1>(beta, cols);
    collect_summaries(summaries, span).normalize(out, span, gains, biases, epsilon);
}

#endif
