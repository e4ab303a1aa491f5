// CUDA's arithmetic on floats with directed rounding, for AMD and the cpu device. Each works in
// double and then steps to the float on the right side. They are templates, so that a source's own
// replacement wins.
// clang-format off

// The exact result is `value` and a little more, whose sign is that of `rest`. `Way` is -1 for down,
// 1 for up and 0 for towards zero.
template <int Way> TSM_INLINE float tsm_round_directed(double value, double rest = 0) {
    const float nearest = (float)value;
    const bool is_finite = value - value == 0;
    const double excess = value == nearest ? rest : value - nearest;
    const int way = Way ? Way : value < 0 ? 1 : -1;
    return is_finite && excess * way > 0 ? nextafterf(nearest, way * __builtin_inff()) : nearest;
}

// A sum that cancels is -0 when rounded down, which the mirror image gives.
template <int Way> TSM_INLINE float tsm_sum_directed(double a, double b) {
    if (Way < 0) return -tsm_sum_directed<1>(-a, -b);
    const double sum = a + b, b_part = sum - a;
    return tsm_round_directed<Way>(sum, (a - (sum - b_part)) + (b - b_part));
}

// A product is exact in double. A quotient or a root comes out as a float only if it is one.
#define TSM_DIRECTED(mode, way)                                                                    \
    template <int W = way> TSM_INLINE float __fadd##mode(float a, float b) { return tsm_sum_directed<W>(a, b); } \
    template <int W = way> TSM_INLINE float __fsub##mode(float a, float b) { return tsm_sum_directed<W>(a, -b); } \
    template <int W = way> TSM_INLINE float __fmaf##mode(float a, float b, float c) { return tsm_sum_directed<W>((double)a * b, c); } \
    template <int W = way> TSM_INLINE float __fmul##mode(float a, float b) { return tsm_round_directed<W>((double)a * b); } \
    template <int W = way> TSM_INLINE float __fdiv##mode(float a, float b) { return tsm_round_directed<W>((double)a / b); } \
    template <int W = way> TSM_INLINE float __frcp##mode(float a) { return tsm_round_directed<W>(1.0 / a); } \
    template <int W = way> TSM_INLINE float __fsqrt##mode(float a) { return tsm_round_directed<W>(sqrt((double)a)); }
TSM_DIRECTED(_rd, -1) TSM_DIRECTED(_ru, 1) TSM_DIRECTED(_rz, 0)
    // clang-format on
