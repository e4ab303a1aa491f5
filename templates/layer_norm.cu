// out = (x - mean) / sqrt(variance + epsilon) * gamma + beta over each row, computed in float.
// row.cuh has the parameters.
#include "row.cuh"

struct Sums {
    float total, squares;

    TSM_DEVICE static Sums of_warp(const FullSpan &span) {
        return {span.reduce(0.0f, tsm::plus(), [](float x) { return x; }),
                span.reduce(0.0f, tsm::plus(), [](float x) { return x * x; })};
    }

    template <int Count> TSM_DEVICE static Sums of(const Parts<Sums, Count> &parts) {
        return {parts.reduce(0.0f, tsm::plus(), [](Sums part) { return part.total; }),
                parts.reduce(0.0f, tsm::plus(), [](Sums part) { return part.squares; })};
    }

    // The variance would lose more than three bits to cancellation, or something overflowed.
    TSM_DEVICE bool is_rough(int cols) const {
        return !(total * (total * (1.0f / cols)) - 0.875f * squares <= 0);
    }

    TSM_DEVICE auto rewriter(int cols, float epsilon) const {
        const float mean = total * (1.0f / cols);
        const float scale = rsqrtf(squares * (1.0f / cols) - mean * mean + epsilon);
        const float shift = -mean * scale;
        return [=](float x, float gain, float bias) { return fmaf(x, scale, shift) * gain + bias; };
    }
};

struct Moments {
    float count, mean, squares; // of the distances from the mean

    // Two passes, because the mean of the squares cancels badly where the mean is large.
    TSM_DEVICE static Moments of_warp(const Span &span) {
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

    // It subtracts before it scales, unlike Sums', so that a constant row gives exactly beta.
    TSM_DEVICE auto rewriter(int cols, float epsilon) const {
        const float middle = mean, scale = rsqrtf(__fdividef(squares, cols) + epsilon);
        return [=](float x, float gain, float bias) { return (x - middle) * scale * gain + bias; };
    }
};

#if LAUNCHES == 1

TSM_KERNEL ROW_CLUSTER layer_norm(Element *__restrict__ out, const Element *__restrict__ in,
                                  const Element *__restrict__ gamma,
                                  const Element *__restrict__ beta, int rows, int cols,
                                  float epsilon) {
    rewrite_rows<Moments, Sums>(out, in, rows, cols, epsilon, gamma, beta);
}

#else

TSM_KERNEL layer_norm_parts(Moments *summaries, const Element *__restrict__ in, int rows,
                            int cols) {
    summarize_parts(summaries, in, rows, cols);
}

TSM_KERNEL layer_norm_finish(Element *__restrict__ out, const Element *__restrict__ in,
                             const Element *__restrict__ gamma, const Element *__restrict__ beta,
                             int rows, int cols, float epsilon, const Moments *summaries) {
    rewrite_parts(summaries, out, in, rows, cols, epsilon, gamma, beta);
}

#endif
