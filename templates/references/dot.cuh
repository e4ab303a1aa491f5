// The dot product of two rows of 16-bit or 8-bit floats, in double precision.
#include <tilesmith.cuh>

using Element = tsm::dtype;

// Float holds the product of two such elements exactly.
template <int Width> __device__ double dot_in_packs(const Element *x, const Element *y, int k) {
    double sum = 0.0;
    for (long long at = 0; at < k; at += Width) {
        const auto xs = tsm::load<Width>(x + at), ys = tsm::load<Width>(y + at);
        for (int i = 0; i < Width; i++) sum += float(xs[i]) * float(ys[i]);
    }
    return sum;
}

// Neighbouring threads read different rows, so single elements would take seconds at 8192^3.
__device__ double dot(const Element *x, const Element *y, int k) {
    if (tsm::is_aligned<8>(x, k) && tsm::is_aligned<8>(y)) return dot_in_packs<8>(x, y, k);
    return dot_in_packs<1>(x, y, k);
}
