/* What the two halves of the reader of PTX share: ptx_reader.c splits the text and keeps the names,
 * and ptx_instructions.c says what each instruction does. */
#ifndef TSM_EXPLAIN_CODE_PTX_H
#define TSM_EXPLAIN_CODE_PTX_H

#include "tuner/explain/code/code.h"

enum { TSM_PTX_MAX_PARTS = 16, TSM_PTX_MAX_GROUPS = 16, TSM_PTX_MAX_OPERANDS = 300 };

/* Registers for an instruction's own use, each of two words. */
enum { TSM_PTX_SPARE = TSM_REGISTER_FIRST, TSM_PTX_FIRST_NAMED = TSM_PTX_SPARE + 6 };

/* What lies between two commas: an operand, {a, b}, a|b or [a+4]. Their types are not set. */
typedef struct tsm_ptx_group {
    const tsm_code_operand *items;
    size_t count;
    int64_t offset;
} tsm_ptx_group;

typedef struct tsm_ptx_statement {
    const char *mnemonic;
    const char *parts[TSM_PTX_MAX_PARTS]; /* the mnemonic's, between dots */
    size_t part_count;
    tsm_code_operand guard;
    tsm_ptx_group groups[TSM_PTX_MAX_GROUPS];
    size_t group_count;
    int machine_bytes; /* from TSM_LISTING_WIDTH, or -1 */
} tsm_ptx_statement;

/* For any statement but a branch. */
void tsm_ptx_translate(const tsm_ptx_statement *statement, tsm_kernel_code *code);

#endif
