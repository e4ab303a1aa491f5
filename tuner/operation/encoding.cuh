/* How numbers of any element type are held in bits. This is both C and device code, so that the
 * host and the runner's kernels cannot disagree. */
#ifndef TSM_OPERATION_ENCODING_CUH
#define TSM_OPERATION_ENCODING_CUH

#ifndef TSM_ENCODING_FUNCTION
#include <math.h>
#define TSM_ENCODING_FUNCTION static inline
#endif

typedef unsigned long long tsm_bits;

enum {
    TSM_UNSIGNED,
    TSM_SIGNED,
    TSM_BOOLEAN,
    TSM_IEEE,   /* the highest exponent is for infinities and NaN */
    TSM_FINITE, /* no infinities, and all ones is NaN */
    TSM_FNUZ    /* no infinities, a bias greater by one, and NaN in the place of minus zero */
};

struct tsm_encoding {
    int kind;
    int size;          /* bytes */
    int fraction_bits; /* 0 for an integer */
};

union tsm_wide_float {
    tsm_bits bits;
    double value;
};

union tsm_single_float {
    unsigned bits;
    float value;
};

TSM_ENCODING_FUNCTION tsm_bits tsm_sign_bit(struct tsm_encoding type) {
    return 1ull << (8 * type.size - 1);
}

/* The exponent of the smallest normal number. */
TSM_ENCODING_FUNCTION int tsm_least_exponent(struct tsm_encoding type) {
    return 2 - (1 << (8 * type.size - 2 - type.fraction_bits)) - (type.kind == TSM_FNUZ);
}

/* Of the largest finite value. */
TSM_ENCODING_FUNCTION tsm_bits tsm_highest_bits(struct tsm_encoding type) {
    const tsm_bits magnitude = tsm_sign_bit(type) - 1;
    switch (type.kind) {
    case TSM_BOOLEAN: return 1;
    case TSM_UNSIGNED: return 2 * magnitude + 1;
    case TSM_IEEE: return magnitude - (1ull << type.fraction_bits);
    case TSM_FINITE: return magnitude - 1;
    default: return magnitude;
    }
}

/* A NaN that arithmetic does not give, where the type has more than one. */
TSM_ENCODING_FUNCTION tsm_bits tsm_rare_nan_bits(struct tsm_encoding type) {
    return type.kind == TSM_FNUZ ? tsm_sign_bit(type) : 2 * tsm_sign_bit(type) - 1;
}

TSM_ENCODING_FUNCTION double tsm_decode_narrow(struct tsm_encoding type, tsm_bits bits) {
    const tsm_bits sign = tsm_sign_bit(type), rest = bits & (sign - 1);
    const tsm_bits highest = tsm_highest_bits(type), unit = 1ull << type.fraction_bits;
    const int exponent = (int)(rest >> type.fraction_bits);
    union tsm_wide_float magnitude = {0x7ff8000000000000ull};
    if (type.kind == TSM_FNUZ && bits == sign) return magnitude.value;
    if (type.kind == TSM_IEEE && rest == highest + 1) magnitude.bits = 0x7ff0000000000000ull;
    if (rest <= highest) {
        const int least = tsm_least_exponent(type) - type.fraction_bits;
        magnitude.bits = (tsm_bits)(1023 + least + (exponent ? exponent - 1 : 0)) << 52;
        magnitude.value *= (double)(exponent ? unit + (rest & (unit - 1)) : rest);
    }
    return bits & sign ? -magnitude.value : magnitude.value;
}

TSM_ENCODING_FUNCTION double tsm_decode_number(struct tsm_encoding type, tsm_bits bits) {
    const int unused = 64 - 8 * type.size;
    const union tsm_wide_float wide = {bits};
    const union tsm_single_float single = {(unsigned)bits};
    if (type.kind == TSM_SIGNED) return (double)((long long)(bits << unused) >> unused);
    if (!type.fraction_bits) return (double)bits;
    if (type.size == 8) return wide.value;
    return type.size == 4 ? single.value : tsm_decode_narrow(type, bits);
}

/* Rounds to nearest even. Past the range it gives an infinity, or else the largest value. */
TSM_ENCODING_FUNCTION tsm_bits tsm_encode_narrow(struct tsm_encoding type, double value) {
    union tsm_wide_float wide, scale;
    wide.value = value;
    const int least = tsm_least_exponent(type), own = (int)(wide.bits >> 52 & 2047) - 1023;
    const int exponent = own > least ? own : least;
    const tsm_bits limit = tsm_highest_bits(type) + (type.kind == TSM_IEEE);
    tsm_bits bits = limit;
    if (own < 1023) {
        scale.bits = (tsm_bits)(1023 + type.fraction_bits - exponent) << 52;
        bits = ((tsm_bits)(exponent - least) << type.fraction_bits) +
               (tsm_bits)rint(fabs(value) * scale.value);
    }
    if (bits > limit) bits = limit;
    if (type.kind == TSM_FNUZ && !bits) return 0;
    return wide.bits >> 63 ? bits | tsm_sign_bit(type) : bits;
}

/* `value` is no NaN, and for an integer type is whole and in range. */
TSM_ENCODING_FUNCTION tsm_bits tsm_encode_number(struct tsm_encoding type, double value) {
    union tsm_wide_float wide;
    union tsm_single_float single;
    if (!type.fraction_bits) return value < 0 ? (tsm_bits)(long long)value : (tsm_bits)value;
    if (type.size < 4) return tsm_encode_narrow(type, value);
    wide.value = value;
    single.value = (float)value;
    return type.size == 8 ? wide.bits : single.bits;
}

#endif
