// CUDA's functions on the bytes and halves of a word, for AMD and the cpu device. They are
// templates, so that a source's own replacement wins.
// clang-format off
template <class Field, class Combine>
TSM_INLINE unsigned tsm_each_field(unsigned a, unsigned b, Combine combine) {
    constexpr int bits = 8 * sizeof(Field);
    unsigned result = 0;
    for (int at = 0; at < 32; at += bits)
        result |= (combine((Field)(a >> at), (Field)(b >> at)) & ((1u << bits) - 1)) << at;
    return result;
}

template <class Field> TSM_INLINE int tsm_saturate_field(int value) {
    constexpr int count = 1 << 8 * sizeof(Field), least = Field(-1) < 0 ? -count / 2 : 0;
    return value < least ? least : value >= least + count ? least + count - 1 : value;
}

#define TSM_SIMD_OF(name, Field, result)                                                           \
    template <class F = Field> TSM_INLINE unsigned name(unsigned first, unsigned second = 0) {     \
        return tsm_each_field<F>(first, second, [](int a, int b) { return result; });              \
    }
#define TSM_SIMD(name, sign, result)                                                               \
    TSM_SIMD_OF(name##4, sign char, result) TSM_SIMD_OF(name##2, sign short, result)
#define TSM_SIMD_BOTH(name, result) TSM_SIMD(name##s, signed, result) TSM_SIMD(name##u, unsigned, result)
#define TSM_SIMD_ORDER(name, sign) TSM_SIMD_BOTH(__vcmp##name, -(a sign b)) TSM_SIMD_BOTH(__vset##name, +(a sign b))

TSM_SIMD(__vadd, signed, a + b) TSM_SIMD(__vsub, signed, a - b) TSM_SIMD(__vneg, signed, -a)
TSM_SIMD(__vabs, signed, a < 0 ? -a : a)
TSM_SIMD(__vabsss, signed, tsm_saturate_field<F>(a < 0 ? -a : a))
TSM_SIMD(__vnegss, signed, tsm_saturate_field<F>(-a))
TSM_SIMD(__vaddss, signed, tsm_saturate_field<F>(a + b))
TSM_SIMD(__vaddus, unsigned, tsm_saturate_field<F>(a + b))
TSM_SIMD(__vsubss, signed, tsm_saturate_field<F>(a - b))
TSM_SIMD(__vsubus, unsigned, tsm_saturate_field<F>(a - b))
TSM_SIMD(__vavgu, unsigned, (a + b + 1) / 2) TSM_SIMD(__vhaddu, unsigned, (a + b) / 2)
TSM_SIMD_BOTH(__vmax, a < b ? b : a) TSM_SIMD_BOTH(__vmin, a < b ? a : b)
TSM_SIMD_BOTH(__vabsdiff, a < b ? b - a : a - b)
TSM_SIMD(__vcmpeq, signed, -(a == b)) TSM_SIMD(__vcmpne, signed, -(a != b))
TSM_SIMD(__vseteq, signed, +(a == b)) TSM_SIMD(__vsetne, signed, +(a != b))
TSM_SIMD_ORDER(lt, <) TSM_SIMD_ORDER(le, <=) TSM_SIMD_ORDER(gt, >) TSM_SIMD_ORDER(ge, >=)

#define TSM_SIMD_DISTANCE(ending, bits)                                                            \
    template <class = void> TSM_INLINE unsigned __vsad##ending(unsigned a, unsigned b) {           \
        unsigned sum = 0;                                                                          \
        for (unsigned left = __vabsdiff##ending(a, b); left; left >>= bits) sum += left % (1 << bits); \
        return sum;                                                                                \
    }
TSM_SIMD_DISTANCE(s4, 8) TSM_SIMD_DISTANCE(u4, 8) TSM_SIMD_DISTANCE(s2, 16) TSM_SIMD_DISTANCE(u2, 16)

template <class T> TSM_INLINE T __dp2a_lo(T halves, T bytes, decltype(+T()) sum) {
    const auto field = [](T word, int at, int bits) {
        return (T)((unsigned)word << (32 - at - bits)) >> (32 - bits);
    };
    return sum + field(halves, 0, 16) * field(bytes, 0, 8) + field(halves, 16, 16) * field(bytes, 8, 8);
}
template <class T> TSM_INLINE T __dp2a_hi(T halves, T bytes, decltype(+T()) sum) {
    return __dp2a_lo<T>(halves, bytes >> 16, sum);
}
// clang-format on
