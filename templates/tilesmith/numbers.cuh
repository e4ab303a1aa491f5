// Part of <tilesmith.cuh>: the spec's element types, with 16-bit floats as storage that converts to
// and from float, rounding to nearest even. A shape word names a type as `tsm::dtype`.
#ifndef TILESMITH_NUMBERS_CUH
#define TILESMITH_NUMBERS_CUH

namespace tsm {

struct half {
    unsigned short encoding;

    half() = default;

    TSM_DEVICE explicit half(float number) {
#if defined(TSM_TARGET_CUDA)
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(encoding) : "f"(number));
#elif defined(TSM_TARGET_HIP)
        encoding = bit_cast<unsigned short>((_Float16)number);
#else
        const unsigned magnitude = bit_cast<unsigned>(number) & 0x7fffffff;
        if (magnitude > 0x7f800000) // NaN
            encoding = 0x7e00;
        else if (magnitude >= 0x47800000) // 65536 and up
            encoding = 0x7c00;
        else if (magnitude < 0x38800000) // subnormal: floats near 0.5 have the same spacing
            encoding = bit_cast<unsigned>(bit_cast<float>(magnitude) + 0.5f) - 0x3f000000;
        else
            encoding = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
        encoding |= bit_cast<unsigned>(number) >> 16 & 0x8000;
#endif
    }

    TSM_DEVICE operator float() const {
#if defined(TSM_TARGET_CUDA)
        float number;
        asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(encoding));
        return number;
#elif defined(TSM_TARGET_HIP)
        return bit_cast<_Float16>(encoding);
#else
        const unsigned shifted = (encoding & 0x8000u) << 16 | (encoding & 0x7fffu) << 13;
        if ((encoding & 0x7c00) == 0x7c00) return bit_cast<float>(shifted | 0x7f800000);
        return bit_cast<float>(shifted) * 0x1p112f; // the difference of the exponents' biases
#endif
    }
};

struct bfloat16 {
    unsigned short encoding;

    bfloat16() = default;

    TSM_DEVICE explicit bfloat16(float number) {
#ifdef TSM_HAS_AMPERE
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(encoding) : "f"(number));
#else
        const unsigned whole = bit_cast<unsigned>(number);
        encoding = number != number ? 0x7fff : (whole + 0x7fff + (whole >> 16 & 1)) >> 16;
#endif
    }

    TSM_DEVICE operator float() const {
        return bit_cast<float>((unsigned)encoding << 16);
    }
};

// Eight-bit floats, which only widen. The OCP forms have a negative zero, and e5m2 has infinities.
// AMD's FNUZ forms have neither: their bias is one more, and 0x80 is their only NaN.
template <int FractionBits, bool Fnuz> struct float8 {
    unsigned char encoding;

    TSM_DEVICE operator float() const {
        constexpr int bias = (1 << (6 - FractionBits)) - 1 + Fnuz;
        const unsigned sign = (encoding & 0x80u) << 24, magnitude = encoding & 0x7fu;
        if (Fnuz ? encoding == 0x80 : magnitude > (FractionBits == 2 ? 0x7c : 0x7e))
            return bit_cast<float>(0x7fc00000);
        if (!Fnuz && FractionBits == 2 && magnitude == 0x7c)
            return bit_cast<float>(sign | 0x7f800000);
        return bit_cast<float>(sign | magnitude << (23 - FractionBits)) *
               bit_cast<float>((254 - bias) << 23);
    }
};

using f8e4m3 = float8<3, false>;
using f8e5m2 = float8<2, false>;
using f8e4m3fnuz = float8<3, true>;
using f8e5m2fnuz = float8<2, true>;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f16 = half;
using bf16 = bfloat16;
using f32 = float;
using f64 = double;

template <class First, class Second> constexpr bool is_same = false;
template <class Both> constexpr bool is_same<Both, Both> = true;

template <class Element, int Count>
TSM_DEVICE pack<float, Count> to_floats(const pack<Element, Count> &elements) {
    pack<float, Count> numbers;
    if constexpr (is_same<Element, bfloat16> && Count > 1) {
        // One instruction an element, where unpacking each to 16 bits first would take two.
        const auto pairs = bit_cast<pack<unsigned, Count / 2>>(elements);
#pragma unroll
        for (int at = 0; at < Count; at++)
            numbers[at] =
                bit_cast<float>(at % 2 ? pairs[at / 2] & 0xffff0000 : pairs[at / 2] << 16);
    } else {
#pragma unroll
        for (int at = 0; at < Count; at++) numbers[at] = float(elements[at]);
    }
    return numbers;
}

template <class Element, int Count>
TSM_DEVICE pack<Element, Count> from_floats(const pack<float, Count> &numbers) {
#ifdef TSM_HAS_AMPERE
    if constexpr ((is_same<Element, half> || is_same<Element, bfloat16>)&&Count > 1) {
        pack<unsigned, Count / 2> pairs;
#pragma unroll
        for (int at = 0; at < Count / 2; at++) {
            const float lower = numbers[2 * at], upper = numbers[2 * at + 1];
            if constexpr (is_same<Element, half>)
                asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pairs[at]) : "f"(upper), "f"(lower));
            else
                asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs[at]) : "f"(upper), "f"(lower));
        }
        return bit_cast<pack<Element, Count>>(pairs);
    } else
#endif
    {
        pack<Element, Count> elements;
#pragma unroll
        for (int at = 0; at < Count; at++) elements[at] = Element(numbers[at]);
        return elements;
    }
}

TSM_DEVICE float infinity() {
    return bit_cast<float>(0x7f800000);
}

// The most negative finite float. As a running maximum's start, it keeps -inf - -inf from arising.
constexpr float lowest_float = -3.40282347e38f;

constexpr float log2_of_e = 1.44269504f;

// The hardware's exponential. Results too small for a normal float may be 0.
TSM_DEVICE float fast_exp2(float exponent) {
#if defined(TSM_TARGET_CUDA)
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
    return exponent;
#elif defined(TSM_TARGET_HIP)
    return __builtin_amdgcn_exp2f(exponent);
#else
    return exp2f(exponent);
#endif
}

TSM_DEVICE float fast_exp(float exponent) {
    return fast_exp2(exponent * log2_of_e);
}

} // namespace tsm

#endif
