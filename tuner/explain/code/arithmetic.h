/* What an instruction computes in one lane. Values are bit patterns, extended to 64 bits. */
#ifndef TSM_EXPLAIN_CODE_ARITHMETIC_H
#define TSM_EXPLAIN_CODE_ARITHMETIC_H

#include "tuner/explain/code/code.h"

enum { TSM_MAX_LANES = 64 };

typedef uint64_t tsm_lane_values[TSM_MAX_LANES];

/* The low `count` bits, for a count from 0 to 64. */
static inline uint64_t tsm_low_bits(unsigned count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t tsm_extend(uint64_t value, tsm_number_type type) {
    const uint64_t sign = (uint64_t)type.is_signed << (type.bits - 1);
    return ((value & tsm_low_bits(type.bits)) ^ sign) - sign;
}

/* For the opcodes up to TSM_OP_SELECT. */
void tsm_compute(const tsm_instruction *instruction, tsm_lane_values *sources, unsigned lanes,
                 uint64_t *results);

#endif
