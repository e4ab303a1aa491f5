#include "tuner/explain/code/registers.h"

#include <stdlib.h>

bool tsm_registers_create(tsm_registers *registers, size_t count, unsigned lanes) {
    *registers = (tsm_registers){lanes, count, calloc(count * lanes, sizeof(uint32_t)),
                                 calloc(count, sizeof(uint64_t))};
    return registers->values && registers->unknown;
}

void tsm_registers_free(tsm_registers *registers) {
    free(registers->values);
    free(registers->unknown);
    *registers = (tsm_registers){0};
}

static uint32_t *row_of(const tsm_registers *registers, size_t index) {
    return registers->values + index * registers->lanes;
}

static uint64_t scalar_of(const tsm_registers *registers, const tsm_code_operand *operand) {
    if (operand->kind <= TSM_OPERAND_CONSTANT) return operand->constant;
    const uint32_t *row = row_of(registers, operand->index);
    return operand->words > 1 ? (uint64_t)row[registers->lanes] << 32 | row[0] : row[0];
}

static uint64_t shaped(const tsm_code_operand *operand, uint64_t raw) {
    return (tsm_extend(raw >> operand->shift, operand->type) & ~operand->clear) ^ operand->flip;
}

void tsm_operand_read(const tsm_registers *registers, const tsm_code_operand *operand,
                      unsigned lanes, uint64_t *values) {
    const tsm_code_operand own = *operand; /* which the stores below cannot change */
    if (own.kind == TSM_OPERAND_VECTOR) {
        const uint32_t *low = row_of(registers, own.index), *high = low + registers->lanes;
        if (own.words > 1)
            for (unsigned i = 0; i < lanes; i++)
                values[i] = shaped(&own, (uint64_t)high[i] << 32 | low[i]);
        else
            for (unsigned i = 0; i < lanes; i++) values[i] = shaped(&own, low[i]);
    } else if (own.kind == TSM_OPERAND_LANE_BIT) {
        const uint64_t bits = scalar_of(registers, &own);
        for (unsigned i = 0; i < lanes; i++) values[i] = bits >> i & 1;
    } else {
        const uint64_t value = own.kind ? shaped(&own, scalar_of(registers, &own)) : 0;
        for (unsigned i = 0; i < lanes; i++) values[i] = value;
    }
}

uint64_t tsm_operand_truth(const tsm_registers *registers, const tsm_code_operand *operand) {
    if (operand->kind == TSM_OPERAND_LANE_BIT) return scalar_of(registers, operand);
    tsm_lane_values values;
    tsm_operand_read(registers, operand, registers->lanes, values);
    uint64_t truth = 0;
    for (unsigned i = 0; i < registers->lanes; i++) truth |= (uint64_t)(values[i] != 0) << i;
    return truth;
}

static void write_scalar(tsm_registers *registers, const tsm_code_operand *operand, uint64_t value,
                         bool is_unknown) {
    for (unsigned i = 0; i < operand->words; i++, value >>= 32) {
        *row_of(registers, operand->index + i) = (uint32_t)value;
        registers->unknown[operand->index + i] = is_unknown ? UINT64_MAX : 0;
    }
}

void tsm_operand_write(tsm_registers *registers, const tsm_code_operand *operand, uint64_t active,
                       const uint64_t *values, uint64_t unknown) {
    unknown &= active;
    if (operand->kind == TSM_OPERAND_LANE_BIT) {
        uint64_t bits = unknown;
        TSM_FOR_LANES(lane, values ? active : 0) bits |= (values[lane] & 1) << lane;
        write_scalar(registers, operand, bits, unknown);
    } else if (operand->kind == TSM_OPERAND_SCALAR && active) {
        write_scalar(registers, operand, values ? values[__builtin_ctzll(active)] : 0, unknown);
    } else if (operand->kind == TSM_OPERAND_VECTOR) {
        const uint64_t kept = tsm_low_bits(operand->type.bits);
        const unsigned shift = operand->shift;
        for (unsigned i = 0; i < operand->words; i++) {
            uint32_t *row = row_of(registers, operand->index + i);
            uint64_t *mask = &registers->unknown[operand->index + i];
            *mask = (*mask & ~active) | unknown;
            TSM_FOR_LANES(lane, values ? active & ~unknown : 0)
            row[lane] = (uint32_t)((values[lane] & kept) << shift >> 32 * i);
        }
    }
}
