#include "tuner/explain/code/arithmetic.h"

#include <math.h>
#include <string.h>

static double to_real(uint64_t bits, tsm_number_type type) {
    if (!type.is_float) return type.is_signed ? (double)(int64_t)bits : (double)bits;
    if (type.bits == 64) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    const uint32_t word = (uint32_t)bits;
    float narrow;
    memcpy(&narrow, &word, sizeof narrow);
    return narrow;
}

/* An integer saturates, as on both vendors' GPUs. */
static uint64_t from_real(double value, tsm_number_type type) {
    if (type.is_float && type.bits == 64) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    if (type.is_float) {
        const float narrow = (float)value;
        uint32_t word;
        memcpy(&word, &narrow, sizeof word);
        return word;
    }
    const uint64_t largest = tsm_low_bits(type.bits - type.is_signed);
    if (isnan(value)) return 0;
    if (value >= (double)largest) return largest;
    if (value >= 0) return (uint64_t)value;
    if (!type.is_signed) return 0;
    return value <= -(double)largest - 1 ? ~largest : (uint64_t)(int64_t)value;
}

static uint64_t convert(const tsm_instruction *instruction, uint64_t value) {
    if (!instruction->type.is_float && !instruction->result_type.is_float)
        return tsm_extend(value, instruction->result_type);
    double real = to_real(value, instruction->type);
    switch (instruction->mode) {
    case TSM_ROUND_NEAREST: real = nearbyint(real); break;
    case TSM_ROUND_TO_ZERO: real = trunc(real); break;
    case TSM_ROUND_DOWN: real = floor(real); break;
    case TSM_ROUND_UP: real = ceil(real); break;
    default: break;
    }
    return from_real(real, instruction->result_type);
}

static unsigned order_of(uint64_t a, uint64_t b, tsm_number_type type) {
    if (type.is_float) {
        const double x = to_real(a, type), y = to_real(b, type);
        if (isunordered(x, y)) return TSM_IS_UNORDERED;
        if (x == y) return TSM_IS_EQUAL;
        return x < y ? TSM_IS_LESS : TSM_IS_GREATER;
    }
    if (a == b) return TSM_IS_EQUAL;
    const bool is_less = type.is_signed ? (int64_t)a < (int64_t)b : a < b;
    return is_less ? TSM_IS_LESS : TSM_IS_GREATER;
}

static double compute_real(tsm_opcode opcode, double a, double b, double c) {
    switch (opcode) {
    case TSM_OP_ADD: return a + b;
    case TSM_OP_SUBTRACT: return a - b;
    case TSM_OP_MULTIPLY: return a * b;
    case TSM_OP_MULTIPLY_ADD: return a * b + c;
    case TSM_OP_DIVIDE: return a / b;
    case TSM_OP_RECIPROCAL: return 1 / a;
    case TSM_OP_NEGATE: return -a;
    case TSM_OP_ABSOLUTE: return fabs(a);
    case TSM_OP_MINIMUM: return fmin(a, b);
    default: return fmax(a, b);
    }
}

static uint64_t multiply_high(uint64_t a, uint64_t b, tsm_number_type type) {
    if (type.is_signed) return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> type.bits);
    return (uint64_t)((unsigned __int128)a * b >> type.bits);
}

static uint64_t divide(uint64_t a, uint64_t b, bool is_signed) {
    if (!b) return UINT64_MAX;
    if (!is_signed) return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_left(uint64_t value, uint64_t by) {
    return by < 64 ? value << by : 0;
}

static uint64_t shift_right(uint64_t value, uint64_t by, bool is_signed) {
    if (is_signed) return (uint64_t)((int64_t)value >> (by < 64 ? by : 63));
    return by < 64 ? value >> by : 0;
}

static uint64_t extract(uint64_t value, uint64_t first, uint64_t bits, bool is_signed) {
    if (!bits) return 0;
    const tsm_number_type field = {bits < 64 ? (uint8_t)bits : 64, is_signed};
    return tsm_extend(shift_right(value, first, is_signed), field);
}

static uint64_t insert(uint64_t field, uint64_t value, uint64_t first, uint64_t bits) {
    const uint64_t mask = shift_left(tsm_low_bits(bits & 0xff), first & 0xff);
    return (value & ~mask) | (shift_left(field, first & 0xff) & mask);
}

static uint64_t permute(uint64_t low, uint64_t high, uint64_t selector) {
    const uint64_t bytes = high << 32 | (uint32_t)low;
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint64_t byte = bytes >> (selector & 7) * 8 & 0xff;
        if (selector & 8) byte = (byte >> 7) * 0xff;
        result |= byte << i * 8;
    }
    return result;
}

static uint64_t look_up_bits(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static uint64_t leading_zeros(uint64_t value, unsigned bits) {
    value &= tsm_low_bits(bits);
    return value ? (unsigned)__builtin_clzll(value) - (64 - bits) : bits;
}

static uint64_t reverse_bits(uint64_t value, unsigned bits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < bits; i++) result = result << 1 | (value >> i & 1);
    return result;
}

/* The choice of opcode stays outside the loop over lanes, which is most of the time taken. */
#define EACH_LANE(result)                                                                          \
    for (unsigned i = 0; i < lanes; i++) results[i] = (result);                                    \
    return

void tsm_compute(const tsm_instruction *instruction, tsm_lane_values *sources, unsigned lanes,
                 uint64_t *results) {
    const tsm_opcode opcode = instruction->opcode;
    const tsm_number_type type = instruction->type;
    const uint64_t *a = sources[0], *b = sources[1], *c = sources[2], *d = sources[3];
    if (type.is_float && opcode >= TSM_OP_ADD && opcode <= TSM_OP_MAXIMUM) {
        EACH_LANE(from_real(
            compute_real(opcode, to_real(a[i], type), to_real(b[i], type), to_real(c[i], type)),
            type));
    }
    switch (opcode) {
    case TSM_OP_ADD: EACH_LANE(a[i] + b[i]);
    case TSM_OP_SUBTRACT: EACH_LANE(a[i] - b[i]);
    case TSM_OP_MULTIPLY: EACH_LANE(a[i] * b[i]);
    case TSM_OP_MULTIPLY_HIGH: EACH_LANE(multiply_high(a[i], b[i], type));
    case TSM_OP_MULTIPLY_ADD: EACH_LANE(a[i] * b[i] + c[i]);
    case TSM_OP_DIVIDE: EACH_LANE(divide(a[i], b[i], type.is_signed));
    case TSM_OP_REMAINDER: EACH_LANE(a[i] - b[i] * divide(a[i], b[i], type.is_signed));
    case TSM_OP_NEGATE: EACH_LANE(-a[i]);
    case TSM_OP_ABSOLUTE: EACH_LANE((int64_t)a[i] < 0 ? -a[i] : a[i]);
    case TSM_OP_MINIMUM: EACH_LANE(order_of(a[i], b[i], type) == TSM_IS_LESS ? a[i] : b[i]);
    case TSM_OP_MAXIMUM: EACH_LANE(order_of(a[i], b[i], type) == TSM_IS_LESS ? b[i] : a[i]);
    case TSM_OP_AND: EACH_LANE(a[i] & b[i]);
    case TSM_OP_OR: EACH_LANE(a[i] | b[i]);
    case TSM_OP_XOR: EACH_LANE(a[i] ^ b[i]);
    case TSM_OP_NOT: EACH_LANE(~a[i]);
    case TSM_OP_LOOK_UP_BITS: EACH_LANE(look_up_bits(a[i], b[i], c[i], d[i]));
    case TSM_OP_SHIFT_LEFT: EACH_LANE(shift_left(a[i], b[i]));
    case TSM_OP_SHIFT_RIGHT: EACH_LANE(shift_right(a[i], b[i], type.is_signed));
    case TSM_OP_EXTRACT: EACH_LANE(extract(a[i], b[i] & 0xff, c[i] & 0xff, type.is_signed));
    case TSM_OP_INSERT: EACH_LANE(insert(a[i], b[i], c[i], d[i]));
    case TSM_OP_PERMUTE: EACH_LANE(permute(a[i], b[i], c[i]));
    case TSM_OP_COUNT_ONES:
        EACH_LANE((unsigned)__builtin_popcountll(a[i] & tsm_low_bits(type.bits)));
    case TSM_OP_LEADING_ZEROS: EACH_LANE(leading_zeros(a[i], type.bits));
    case TSM_OP_REVERSE_BITS: EACH_LANE(reverse_bits(a[i], type.bits));
    case TSM_OP_CONVERT: EACH_LANE(convert(instruction, a[i]));
    case TSM_OP_COMPARE: EACH_LANE((order_of(a[i], b[i], type) & instruction->mode) != 0);
    case TSM_OP_SELECT: EACH_LANE(c[i] ? a[i] : b[i]);
    default: EACH_LANE(a[i]);
    }
}
