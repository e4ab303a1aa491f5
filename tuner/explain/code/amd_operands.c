#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/explain/code/amd.h"

static tsm_code_operand read_constant(const char *text, tsm_number_type type) {
    uint64_t bits = strtoull(text, NULL, 0);
    if (strchr(text, '.') && type.bits == 64) {
        const double value = strtod(text, NULL);
        memcpy(&bits, &value, sizeof value);
    } else if (strchr(text, '.')) {
        const float value = strtof(text, NULL);
        memcpy(&bits, &value, sizeof value);
    } else if (type.is_float && type.bits == 64 && strchr(text, 'x')) {
        bits <<= 32;
    }
    return tsm_constant(bits);
}

/* v3, s[4:7] or a0. */
static bool read_numbered(const char *text, tsm_code_operand *operand) {
    static const struct {
        char letter;
        tsm_operand_kind kind;
        uint32_t first, count;
    } files[] = {{'s', TSM_OPERAND_SCALAR, TSM_AMD_SCALARS, 128},
                 {'v', TSM_OPERAND_VECTOR, TSM_AMD_VECTORS, 256},
                 {'a', TSM_OPERAND_VECTOR, TSM_AMD_ACCUMULATORS, 256}};
    for (size_t i = 0; i < TSM_COUNT(files); i++) {
        if (*text != files[i].letter || (text[1] != '[' && !isdigit((unsigned char)text[1])))
            continue;
        char *end;
        const unsigned long low = strtoul(text + 1 + (text[1] == '['), &end, 10);
        const unsigned long high = *end == ':' ? strtoul(end + 1, NULL, 10) : low;
        if (high < low || high >= files[i].count || high - low >= 32 || *end == '.') return false;
        *operand = (tsm_code_operand){files[i].kind, (uint8_t)(high - low + 1),
                                      .index = files[i].first + (uint32_t)low};
        return true;
    }
    return false;
}

static tsm_code_operand read_register(const char *text) {
    static const struct {
        const char *name;
        tsm_code_operand operand;
    } named[] = {
        {"vcc_lo", {TSM_OPERAND_SCALAR, 1, .index = TSM_AMD_VCC}},
        {"vcc_hi", {TSM_OPERAND_SCALAR, 1, .index = TSM_AMD_VCC + 1}},
        {"vcc", {TSM_OPERAND_SCALAR, 2, .index = TSM_AMD_VCC}},
        {"exec_lo", {TSM_OPERAND_SCALAR, 1, .index = TSM_AMD_EXEC}},
        {"exec_hi", {TSM_OPERAND_SCALAR, 1, .index = TSM_AMD_EXEC + 1}},
        {"exec", {TSM_OPERAND_SCALAR, 2, .index = TSM_AMD_EXEC}},
        {"m0", {TSM_OPERAND_SCALAR, 1, .index = TSM_AMD_M0}},
        {"scc", {TSM_OPERAND_SCALAR, 1, .index = TSM_AMD_SCC}},
        {"saved", {TSM_OPERAND_VECTOR, 1, .index = TSM_AMD_SAVED}},
        {"lane", {TSM_OPERAND_VECTOR, 1, .index = TSM_REGISTER_LANE}},
        {"src_shared_base", {TSM_OPERAND_CONSTANT, .constant = TSM_SPACE_BASE(TSM_SPACE_SHARED)}},
        {"src_private_base", {TSM_OPERAND_CONSTANT, .constant = TSM_SPACE_BASE(TSM_SPACE_LOCAL)}},
        {"off", {TSM_OPERAND_NONE}},
        {"null", {TSM_OPERAND_NONE}}};
    tsm_code_operand operand = {0};
    if (!*text || read_numbered(text, &operand)) return operand;
    for (size_t i = 0; i < TSM_COUNT(named); i++)
        if (tsm_starts_with(text, named[i].name)) return named[i].operand;
    return tsm_vector_register(TSM_REGISTER_NEVER_KNOWN, (tsm_number_type){32});
}

tsm_code_operand tsm_amd_operand(const char *text, tsm_number_type type) {
    const uint64_t sign = UINT64_C(1) << (type.bits - 1);
    const bool is_negated = *text == '-' && !isdigit((unsigned char)text[1]);
    text += is_negated;
    const bool is_absolute = *text == '|';
    text += is_absolute;
    if (tsm_starts_with(text, "sext(")) text += strlen("sext(");
    const bool is_number = *text == '-' || isdigit((unsigned char)*text);
    tsm_code_operand operand = is_number ? read_constant(text, type) : read_register(text);
    operand.type = type;
    operand.clear = is_absolute ? sign : 0;
    operand.flip = is_negated ? sign : 0;
    return operand;
}

int64_t tsm_amd_modifier(const tsm_amd_statement *statement, const char *name) {
    const char *found = strstr(statement->modifiers, name);
    return found ? strtoll(found + strlen(name), NULL, 0) : 0;
}

void tsm_amd_add(const tsm_amd_statement *statement, tsm_instruction instruction) {
    const char *name = statement->name;
    instruction.mnemonic = statement->mnemonic;
    instruction.is_scalar = tsm_starts_with(name, "s_") || tsm_starts_with(name, "v_readlane");
    if (!instruction.is_scalar && !tsm_starts_with(name, "v_writelane"))
        instruction.guard = (tsm_code_operand){
            TSM_OPERAND_LANE_BIT, (uint8_t)(statement->lanes / 32), .index = TSM_AMD_EXEC};
    tsm_code_add(statement->code, instruction);
}

void tsm_amd_set_data(const tsm_amd_statement *statement, const char *range,
                      tsm_instruction *instruction) {
    const tsm_code_operand whole = tsm_amd_operand(range, (tsm_number_type){32});
    tsm_code_operand words[32];
    for (uint32_t i = 0; i < whole.words; i++) {
        words[i] = whole;
        words[i].index += i;
        words[i].words = 1;
    }
    tsm_code_set_data(statement->code, instruction, words, whole.words);
}

void tsm_amd_add_unknown(const tsm_amd_statement *statement, tsm_code_feature feature) {
    tsm_instruction instruction = {.opcode = TSM_OP_UNKNOWN, .feature = feature};
    tsm_amd_set_data(statement, statement->operands[0], &instruction);
    tsm_amd_add(statement, instruction);
}
