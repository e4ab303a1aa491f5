// CUDA's vector types, which are plain structs, for a source that does not compile with HIP's: one
// that defines its own operators, or writes `float4 zero = {0}`. They convert to HIP's.
// clang-format off
#define TSM_PLAIN_VECTOR(name, T, count, parameters, ...)                                          \
    struct alignas(count == 3 ? sizeof(T) : count * sizeof(T) < 16 ? count * sizeof(T) : 16)       \
    tsm_##name##count {                                                                            \
        T __VA_ARGS__;                                                                             \
        TSM_INLINE operator name##count() const { return make_##name##count(__VA_ARGS__); }        \
    };                                                                                             \
    TSM_CONSTEXPR tsm_##name##count tsm_make_##name##count parameters { return {__VA_ARGS__}; }
#define TSM_PLAIN_VECTORS(name, T)                                                                 \
    TSM_PLAIN_VECTOR(name, T, 2, (T x, T y), x, y)                                                 \
    TSM_PLAIN_VECTOR(name, T, 3, (T x, T y, T z), x, y, z)                                         \
    TSM_PLAIN_VECTOR(name, T, 4, (T x, T y, T z, T w), x, y, z, w)
TSM_PLAIN_VECTORS(char, signed char) TSM_PLAIN_VECTORS(uchar, unsigned char)
TSM_PLAIN_VECTORS(short, short) TSM_PLAIN_VECTORS(ushort, unsigned short)
TSM_PLAIN_VECTORS(int, int) TSM_PLAIN_VECTORS(uint, unsigned)
TSM_PLAIN_VECTORS(float, float) TSM_PLAIN_VECTORS(double, double)

TSM_INLINE tsm_float2 tsm_half22float2(__half2 pair) { return {pair.x, pair.y}; }
#define __half22float2 tsm_half22float2
// clang-format on
