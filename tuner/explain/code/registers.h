/* One warp's registers. Each lane of each is known or not. */
#ifndef TSM_EXPLAIN_CODE_REGISTERS_H
#define TSM_EXPLAIN_CODE_REGISTERS_H

#include "tuner/explain/code/arithmetic.h"

/* Takes the number of each lane in a mask in turn. */
#define TSM_FOR_LANES(lane, mask)                                                                  \
    for (uint64_t left_##lane = (mask), lane;                                                      \
         left_##lane && ((lane) = (uint64_t)__builtin_ctzll(left_##lane), true);                   \
         left_##lane &= left_##lane - 1)

/* A scalar register keeps its value in lane 0, and is unknown in all lanes or none. */
typedef struct tsm_registers {
    unsigned lanes;
    size_t count;
    uint32_t *values;  /* `lanes` for each register */
    uint64_t *unknown; /* a mask of lanes for each */
} tsm_registers;

/* They start as known zeros. False when memory runs out; free them either way. */
bool tsm_registers_create(tsm_registers *registers, size_t count, unsigned lanes);
void tsm_registers_free(tsm_registers *registers);

static inline uint64_t tsm_operand_unknown(const tsm_registers *registers,
                                           const tsm_code_operand *operand) {
    if (!operand->words) return 0;
    uint64_t unknown = registers->unknown[operand->index];
    const bool is_wide =
        operand->kind == TSM_OPERAND_LANE_BIT || operand->shift + operand->type.bits > 32;
    if (operand->words > 1 && is_wide) unknown |= registers->unknown[operand->index + 1];
    return unknown;
}

/* Reads the first `lanes` lanes. An operand of no kind reads as zero. */
void tsm_operand_read(const tsm_registers *registers, const tsm_code_operand *operand,
                      unsigned lanes, uint64_t *values);

/* The lanes in which it is not zero. */
uint64_t tsm_operand_truth(const tsm_registers *registers, const tsm_code_operand *operand);

/* Writes the `active` lanes. `values` may be NULL if all of those are `unknown`. A scalar takes
 * the first active lane's value. The bit of an unknown lane is set, and that of an idle one clear.
 */
void tsm_operand_write(tsm_registers *registers, const tsm_code_operand *operand, uint64_t active,
                       const uint64_t *values, uint64_t unknown);

#endif
