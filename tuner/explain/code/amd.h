/* What the parts of the reader of AMD's code share: amd_reader.c splits the text, amd_operands.c
 * reads registers and constants, and amd_arithmetic.c and amd_memory.c say what instructions do. */
#ifndef TSM_EXPLAIN_CODE_AMD_H
#define TSM_EXPLAIN_CODE_AMD_H

#include "tuner/explain/code/code.h"

/* Where the machine's registers lie among the interpreter's. Each spare has two words. */
enum {
    TSM_AMD_SPARE = TSM_REGISTER_FIRST,
    TSM_AMD_SAVED = TSM_AMD_SPARE + 4,
    TSM_AMD_SCC = TSM_AMD_SAVED + 1,
    TSM_AMD_SCALARS = TSM_AMD_SCC + 1,
    TSM_AMD_VCC = TSM_AMD_SCALARS + 106,
    TSM_AMD_M0 = TSM_AMD_SCALARS + 124,
    TSM_AMD_EXEC = TSM_AMD_SCALARS + 126,
    TSM_AMD_VECTORS = TSM_AMD_SCALARS + 128,
    TSM_AMD_ACCUMULATORS = TSM_AMD_VECTORS + 256,
    TSM_AMD_REGISTERS = TSM_AMD_ACCUMULATORS + 256
};

enum { TSM_AMD_MAX_OPERANDS = 6 };

typedef struct tsm_amd_statement {
    const char *mnemonic;
    char name[64]; /* as gfx9 spells it, without an encoding's suffix */
    const char *operands[TSM_AMD_MAX_OPERANDS]; /* "" past the last */
    size_t operand_count;
    const char *modifiers; /* all that follows them */
    unsigned lanes;
    tsm_kernel_code *code;
} tsm_amd_statement;

/* Of no kind for `off`, `null` and "". A range of registers has as many words. */
tsm_code_operand tsm_amd_operand(const char *text, tsm_number_type type);

/* The number after a modifier such as "offset:", or 0. */
int64_t tsm_amd_modifier(const tsm_amd_statement *statement, const char *name);

/* Adds it for the active lanes, or once for the warp if the statement is scalar. */
void tsm_amd_add(const tsm_amd_statement *statement, tsm_instruction instruction);

/* Gives the instruction each word of a range of registers as its data. */
void tsm_amd_set_data(const tsm_amd_statement *statement, const char *range,
                      tsm_instruction *instruction);

/* Makes the first operand unknown. */
void tsm_amd_add_unknown(const tsm_amd_statement *statement, tsm_code_feature feature);

/* Adds a formula's instructions; amd_arithmetic.c describes how one is written. */
void tsm_amd_add_formula(const tsm_amd_statement *statement, const char *formula,
                         tsm_number_type type);

/* Each is false for a statement that is not of its kind. */
bool tsm_amd_translate_arithmetic(const tsm_amd_statement *statement);
bool tsm_amd_translate_memory(const tsm_amd_statement *statement);

#endif
