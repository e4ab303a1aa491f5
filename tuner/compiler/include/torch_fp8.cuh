// PyTorch's 8-bit floats. Arithmetic on them is in float, and a value that is too large does not
// saturate.
// clang-format off
#define TSM_TORCH_FP8(T, Format, digits, most)                                                     \
    namespace c10 {                                                                                \
    struct T {                                                                                     \
        unsigned char x;                                                                           \
        struct from_bits_t {};                                                                     \
        static TSM_CONSTEXPR from_bits_t from_bits() { return {}; }                                \
        T() = default;                                                                             \
        TSM_CONSTEXPR T(unsigned char bits, from_bits_t) : x(bits) {}                              \
        TSM_INLINE T(float value) : x(Format::narrow(value, false)) {}                             \
        TSM_INLINE operator float() const { return Format::widen(x); }                             \
    };                                                                                             \
    }                                                                                              \
    namespace at { using c10::T; }                                                                 \
    template <> struct std::numeric_limits<c10::T> : std::tsm_limits<c10::T, true, false, true, digits> { \
        static TSM_CONSTEXPR c10::T of(int bits) { return c10::T(bits, c10::T::from_bits()); }     \
        TSM_LIMIT(c10::T, min, of(1 << (digits - 1))) TSM_LIMIT(c10::T, max, of(most))             \
        TSM_LIMIT(c10::T, lowest, of(0x80 | most)) TSM_LIMIT(c10::T, denorm_min, of(1))            \
    };
TSM_TORCH_FP8(Float8_e4m3fn, tsm_e4m3, 4, 0x7e)
TSM_TORCH_FP8(Float8_e5m2, tsm_e5m2, 3, 0x7b)
TSM_TORCH_FP8(Float8_e4m3fnuz, tsm_e4m3_fnuz, 4, 0x7f)
TSM_TORCH_FP8(Float8_e5m2fnuz, tsm_e5m2_fnuz, 3, 0x7f)
// clang-format on
