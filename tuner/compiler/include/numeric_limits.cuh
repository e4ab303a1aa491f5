// <limits> and <bit>.
// clang-format off
namespace std {

template <class T, bool Known, bool Whole, bool Signed, int Digits> struct tsm_limits {
    static constexpr bool is_specialized = Known, is_bounded = Known, is_signed = Signed;
    static constexpr bool is_integer = Whole, is_exact = Whole, is_iec559 = Known && !Whole;
    static constexpr bool has_infinity = is_iec559, has_quiet_NaN = is_iec559;
    static constexpr bool has_signaling_NaN = is_iec559, is_modulo = Whole && !Signed;
    static constexpr int radix = 2, digits = Digits, digits10 = (Digits - !Whole) * 301 / 1000;
};

// A type that has no limits gets no functions. The standard's zeros would hide a wrong result.
template <class T> struct numeric_limits : tsm_limits<T, false, false, false, 0> {};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <class T> struct numeric_limits<const volatile T> : numeric_limits<T> {};

#define TSM_LIMIT(T, name, value) static TSM_CONSTEXPR T name() noexcept { return value; }
#define TSM_WHOLE_LIMITS(T, least, most, bits)                                                     \
    template <> struct numeric_limits<T> : tsm_limits<T, true, true, (least < 0), bits> {          \
        TSM_LIMIT(T, min, least) TSM_LIMIT(T, lowest, least) TSM_LIMIT(T, max, most)               \
        TSM_LIMIT(T, epsilon, 0) TSM_LIMIT(T, infinity, 0) TSM_LIMIT(T, quiet_NaN, 0)              \
    };
#define TSM_REAL_LIMITS(T, prefix, decimals)                                                       \
    template <> struct numeric_limits<T> : tsm_limits<T, true, false, true, prefix##_MANT_DIG> {   \
        static constexpr int min_exponent = prefix##_MIN_EXP, max_exponent = prefix##_MAX_EXP;     \
        static constexpr int max_digits10 = decimals;                                              \
        TSM_LIMIT(T, min, prefix##_MIN) TSM_LIMIT(T, max, prefix##_MAX)                            \
        TSM_LIMIT(T, lowest, -prefix##_MAX) TSM_LIMIT(T, epsilon, prefix##_EPSILON)                \
        TSM_LIMIT(T, denorm_min, prefix##_TRUE_MIN) TSM_LIMIT(T, round_error, 0.5)                 \
        TSM_LIMIT(T, infinity, INFINITY) TSM_LIMIT(T, quiet_NaN, NAN)                              \
        TSM_LIMIT(T, signaling_NaN, NAN)                                                           \
    };
TSM_WHOLE_LIMITS(bool, 0, 1, 1) TSM_WHOLE_LIMITS(char, CHAR_MIN, CHAR_MAX, 7)
TSM_WHOLE_LIMITS(signed char, SCHAR_MIN, SCHAR_MAX, 7)
TSM_WHOLE_LIMITS(unsigned char, 0, UCHAR_MAX, 8)
TSM_WHOLE_LIMITS(short, SHRT_MIN, SHRT_MAX, 15) TSM_WHOLE_LIMITS(unsigned short, 0, USHRT_MAX, 16)
TSM_WHOLE_LIMITS(int, INT_MIN, INT_MAX, 31) TSM_WHOLE_LIMITS(unsigned, 0, UINT_MAX, 32)
TSM_WHOLE_LIMITS(long, LONG_MIN, LONG_MAX, 63) TSM_WHOLE_LIMITS(unsigned long, 0, ULONG_MAX, 64)
TSM_WHOLE_LIMITS(long long, LLONG_MIN, LLONG_MAX, 63)
TSM_WHOLE_LIMITS(unsigned long long, 0, ULLONG_MAX, 64)
TSM_REAL_LIMITS(float, FLT, 9) TSM_REAL_LIMITS(double, DBL, 17)

enum class byte : unsigned char {};

template <class To, class From> TSM_CONSTEXPR To bit_cast(const From &from) {
    return __builtin_bit_cast(To, from);
}
template <class T> TSM_CONSTEXPR int popcount(T bits) { return __builtin_popcountll(bits); }
template <class T> TSM_CONSTEXPR int bit_width(T bits) {
    return bits ? 64 - __builtin_clzll(bits) : 0;
}
template <class T> TSM_CONSTEXPR int countl_zero(T bits) {
    return 8 * sizeof(T) - std::bit_width(bits);
}
template <class T> TSM_CONSTEXPR int countr_zero(T bits) {
    return bits ? __builtin_ctzll(bits) : 8 * sizeof(T);
}
template <class T> TSM_CONSTEXPR bool has_single_bit(T bits) { return bits && !(bits & (bits - 1)); }
template <class T> TSM_CONSTEXPR T bit_floor(T bits) {
    return bits ? T(1) << (std::bit_width(bits) - 1) : 0;
}
template <class T> TSM_CONSTEXPR T bit_ceil(T bits) {
    return bits > 1 ? T(1) << std::bit_width(T(bits - 1)) : 1;
}

} // namespace std
// clang-format on
