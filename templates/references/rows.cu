// Softmax and the norms in double precision, one thread a row.
#include <tilesmith.cuh>

using Element = tsm::dtype;

constexpr int WIDE = 16 / sizeof(Element);

// Sets out[col] = map(in[col], col), or only calls that where there is no `out`.
template <int Width, class Map>
__device__ void map_in_packs(Element *out, const Element *in, int cols, Map map) {
    for (long long col = 0; col < cols; col += Width) {
        auto values = tsm::load<Width>(in + col);
        for (int i = 0; i < Width; i++) values[i] = Element(map(values[i], col + i));
        if (out) tsm::store(out + col, values);
    }
}

// Neighbouring threads read different rows, so single elements are several times slower.
template <class Map> __device__ void map_row(Element *out, const Element *in, int cols, Map map) {
    if (tsm::is_aligned<WIDE>(in, cols) && tsm::is_aligned<WIDE>(out))
        map_in_packs<WIDE>(out, in, cols, map);
    else
        map_in_packs<1>(out, in, cols, map);
}

template <class Term> __device__ double sum_of(const Element *in, int cols, Term term) {
    double sum = 0.0;
    map_row(nullptr, in, cols, [&](double x, int) { return sum += term(x); });
    return sum;
}

__global__ void softmax_reference(Element *out, const Element *in, int rows, int cols) {
    const long long row = tsm::thread_in_grid();
    if (row >= rows) return;
    in += row * cols, out += row * cols;
    float peak = in[0];
    map_row(nullptr, in, cols, [&](float x, int) { return peak = fmaxf(peak, x); });
    const double share = 1.0 / sum_of(in, cols, [&](double x) { return exp(x - peak); });
    map_row(out, in, cols, [&](double x, int) { return exp(x - peak) * share; });
}

__global__ void layer_norm_reference(Element *out, const Element *in, const Element *gamma,
                                     const Element *beta, int rows, int cols, float epsilon) {
    const long long row = tsm::thread_in_grid();
    if (row >= rows) return;
    in += row * cols, out += row * cols;
    const double mean = sum_of(in, cols, [](double x) { return x; }) / cols;
    const double squares = sum_of(in, cols, [&](double x) { return (x - mean) * (x - mean); });
    const double scale = 1.0 / sqrt(squares / cols + epsilon);
    map_row(out, in, cols,
            [&](double x, int col) { return (x - mean) * scale * gamma[col] + beta[col]; });
}

__global__ void rms_norm_reference(Element *out, const Element *in, const Element *gamma, int rows,
                                   int cols, float epsilon) {
    const long long row = tsm::thread_in_grid();
    if (row >= rows) return;
    in += row * cols, out += row * cols;
    const double squares = sum_of(in, cols, [](double x) { return x * x; });
    const double scale = 1.0 / sqrt(squares / cols + epsilon);
    map_row(out, in, cols, [&](double x, int col) { return x * scale * gamma[col]; });
}
