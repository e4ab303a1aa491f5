/* AMD's arithmetic, as formulas in the interpreter's instructions.
 *
 * A formula is instructions with "; " between: an opcode, with a comparison, a rounding or a type
 * after dots, and then the destination and the sources. The type is otherwise that which ends the
 * machine instruction's name. An operand is
 *
 *   0 to 5   that operand of the machine instruction      t, u   a spare register of 64 bits
 *   #N       a constant                                   c, e, v, l   scc, exec, vcc, the lane
 *
 * with ~ before it to invert it, m after it for each lane's bit of a mask, and :TYPE for its type.
 * Results are not cut to the type, so a spare register keeps a sum's carry. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/explain/code/amd.h"

#define SETS_SCC "; selp c #1 #0 0"
#define CARRY(to) "; mov 0 t; shr.u64 " to " t #32"
#define SAVES_EXEC(change) "mov t e; " change "; mov 0 t; selp c #1 #0 e"
#define FIRST_BIT(search) search "; selp 0 t #-1 1"

/* By name without the type, or with it where that changes the meaning. The first match counts. */
static const struct {
    const char *name, *formula;
} formulas[] = {
    {"s_mov", "mov 0 1"},
    {"s_movk", "mov 0 1:s16"},
    {"s_cmov", "selp 0 1 0 c"},
    {"s_cselect", "selp 0 1 2 c"},
    {"s_add", "add t 1 2" CARRY("c")},
    {"s_sub", "sub t 1 2; mov 0 t; bfe.u64 c t #32 #1"},
    {"s_addc", "add t 1 2; add.u64 t t c" CARRY("c")},
    {"s_subb", "sub t 1 2; sub.u64 t t c; mov 0 t; bfe.u64 c t #32 #1"},
    {"s_addk", "add 0 0 1:s16"},
    {"s_mulk", "mul 0 0 1:s16"},
    {"s_mul", "mul 0 1 2"},
    {"s_mul_hi", "mulhi 0 1 2"},
    {"s_min", "setp.lt t 1 2; min 0 1 2; mov c t"},
    {"s_max", "setp.gt t 1 2; max 0 1 2; mov c t"},
    {"s_abs", "abs 0 1" SETS_SCC},
    {"s_not", "not 0 1" SETS_SCC},
    {"s_and", "and 0 1 2" SETS_SCC},
    {"s_or", "or 0 1 2" SETS_SCC},
    {"s_xor", "xor 0 1 2" SETS_SCC},
    {"s_andn2", "and 0 1 ~2" SETS_SCC},
    {"s_orn2", "or 0 1 ~2" SETS_SCC},
    {"s_nand", "or 0 ~1 ~2" SETS_SCC},
    {"s_nor", "and 0 ~1 ~2" SETS_SCC},
    {"s_xnor", "xor 0 1 ~2" SETS_SCC},
    {"s_lshl_b64", "shl 0 1 2:u6" SETS_SCC},
    {"s_lshr_b64", "shr 0 1 2:u6" SETS_SCC},
    {"s_ashr_i64", "shr 0 1 2:u6" SETS_SCC},
    {"s_lshl", "shl 0 1 2:u5" SETS_SCC},
    {"s_lshr", "shr 0 1 2:u5" SETS_SCC},
    {"s_ashr", "shr 0 1 2:u5" SETS_SCC},
    {"s_lshl1_add", "mad 0 1 #2 2"},
    {"s_lshl2_add", "mad 0 1 #4 2"},
    {"s_lshl3_add", "mad 0 1 #8 2"},
    {"s_lshl4_add", "mad 0 1 #16 2"},
    {"s_bfe", "shr.u32 t 2 #16; bfe 0 1 2:u6 t:u7" SETS_SCC},
    {"s_bfm", "bfi 0 #-1 #0 2:u6 1:u6"},
    {"s_brev", "brev 0 1"},
    {"s_bcnt1_i32", "popc 0 1"},
    {"s_flbit_i32_b32", FIRST_BIT("clz t 1")},
    {"s_flbit_i32_b64", FIRST_BIT("clz t 1")},
    {"s_clz_i32", FIRST_BIT("clz t 1")},
    {"s_ff1_i32", FIRST_BIT("brev t 1; clz t t")},
    {"s_ctz_i32", FIRST_BIT("brev t 1; clz t t")},
    {"s_sext_i32", "mov 0:u32 1"},
    {"s_bitset0", "bfi 0 #0 0 1:u6 #1"},
    {"s_bitset1", "bfi 0 #1 0 1:u6 #1"},
    {"s_bitcmp0", "bfe c ~0 1:u6 #1"},
    {"s_bitcmp1", "bfe c 0 1:u6 #1"},
    {"s_pack_ll_b32", "bfi.u32 0 2 1 #16 #16"},
    {"s_and_saveexec", SAVES_EXEC("and e 1 e")},
    {"s_or_saveexec", SAVES_EXEC("or e 1 e")},
    {"s_xor_saveexec", SAVES_EXEC("xor e 1 e")},
    {"s_andn2_saveexec", SAVES_EXEC("and e 1 ~e")},
    {"s_orn2_saveexec", SAVES_EXEC("or e 1 ~e")},

    {"v_mov", "mov 0 1"},
    {"v_accvgpr_read", "mov 0 1"},
    {"v_accvgpr_write", "mov 0 1"},
    {"v_accvgpr_mov", "mov 0 1"},
    {"v_swap", "mov t 0; mov 0 1; mov 1 t"},
    {"v_cndmask", "selp 0 2 1 3m"},
    {"v_add", "add 0 1 2"},
    {"v_sub", "sub 0 1 2"},
    {"v_subrev", "sub 0 2 1"},
    {"v_add3", "add t 1 2; add 0 t 3"},
    {"v_add_co", "add t 2 3" CARRY("1m")},
    {"v_sub_co", "sub t 2 3" CARRY("1m")},
    {"v_subrev_co", "sub t 3 2" CARRY("1m")},
    {"v_addc_co", "add t 2 3; add.u64 t t 4m" CARRY("1m")},
    {"v_subb_co", "sub t 2 3; sub.u64 t t 4m" CARRY("1m")},
    {"v_subbrev_co", "sub t 3 2; sub.u64 t t 4m" CARRY("1m")},
    {"v_mul", "mul 0 1 2"},
    {"v_mul_lo", "mul 0 1 2"},
    {"v_mul_hi", "mulhi 0 1 2"},
    {"v_mul_u32", "mul 0 1 2"},
    {"v_mul_i32", "mul 0 1 2"},
    {"v_mul_hi_u32_u24", "mul t 1 2; shr.u64 0 t #32"},
    {"v_mul_hi_i32_i24", "mul t 1 2; shr.u64 0 t #32"},
    {"v_mad", "mad 0 1 2 3"},
    {"v_mad_legacy", "mad 0 1 2 3"},
    {"v_mad_u32", "mad 0:u32 1 2 3:u32"},
    {"v_mad_i32", "mad 0:u32 1 2 3:u32"},
    {"v_mad_u64", "mad 0 2 3 4:u64"},
    {"v_mad_i64", "mad 0 2 3 4:u64"},
    {"v_fma", "mad 0 1 2 3"},
    {"v_fmac", "mad 0 1 2 0"},
    {"v_mac", "mad 0 1 2 0"},
    {"v_fmamk", "mad 0 1 2 3"},
    {"v_fmaak", "mad 0 1 2 3"},
    {"v_madmk", "mad 0 1 2 3"},
    {"v_madak", "mad 0 1 2 3"},
    {"v_rcp", "rcp 0 1"},
    {"v_rcp_iflag", "rcp 0 1"},
    {"v_trunc", "cvt.rzi 0 1"},
    {"v_floor", "cvt.rmi 0 1"},
    {"v_ceil", "cvt.rpi 0 1"},
    {"v_rndne", "cvt.rni 0 1"},
    {"v_min", "min 0 1 2"},
    {"v_max", "max 0 1 2"},
    {"v_min3", "min t 1 2; min 0 t 3"},
    {"v_max3", "max t 1 2; max 0 t 3"},
    {"v_minmax", "min t 1 2; max 0 t 3"},
    {"v_maxmin", "max t 1 2; min 0 t 3"},
    {"v_med3", "min t 1 2; max u 1 2; min u u 3; max 0 t u"},
    {"v_not", "not 0 1"},
    {"v_and", "and 0 1 2"},
    {"v_or", "or 0 1 2"},
    {"v_xor", "xor 0 1 2"},
    {"v_xnor", "xor 0 1 ~2"},
    {"v_or3", "lop3 0 1 2 3 #0xfe"},
    {"v_xor3", "lop3 0 1 2 3 #0x96"},
    {"v_and_or", "lop3 0 1 2 3 #0xea"},
    {"v_bfi", "lop3 0 1 2 3 #0xca"},
    {"v_xad", "xor t 1 2; add 0 t 3"},
    {"v_lshlrev_b64", "shl 0 2 1:u6"},
    {"v_lshrrev_b64", "shr 0 2 1:u6"},
    {"v_ashrrev_i64", "shr 0 2 1:u6"},
    {"v_lshlrev", "shl 0 2 1:u5"},
    {"v_lshrrev", "shr 0 2 1:u5"},
    {"v_ashrrev", "shr 0 2 1:u5"},
    {"v_lshl_add", "shl t 1 2:u5; add 0 t 3"},
    {"v_lshl_or", "shl t 1 2:u5; or 0 t 3"},
    {"v_add_lshl", "add t 1 2; shl 0 t 3:u5"},
    {"v_alignbit", "bfi.u64 t 1:u32 2:u32 #32 #32; shr.u64 0 t 3:u5"},
    {"v_bfe", "bfe 0 1 2:u5 3:u5"},
    {"v_bfm", "bfi 0 #-1 #0 2:u5 1:u5"},
    {"v_bfrev", "brev 0 1"},
    {"v_bcnt_u32", "popc t 1; add 0 t 2"},
    {"v_ffbh_u32", FIRST_BIT("clz t 1")},
    {"v_clz_i32", FIRST_BIT("clz t 1")},
    {"v_ffbl", FIRST_BIT("brev t 1; clz t t")},
    {"v_ctz_i32", FIRST_BIT("brev t 1; clz t t")},
    {"v_mbcnt_lo_u32", "bfe t 1 #0 l; popc t t; add 0 t 2"},
    {"v_mbcnt_hi_u32", "shl.u64 t 1:u32 #32; bfe.u64 t t #0 l; popc.u64 t t; add 0 t 2"},
    {"v_readfirstlane", "first 0 1"},
    {"v_readlane", "shuffle 0 1 2"},
    {"v_writelane", "setp.eq t l 2; selp 0 1 0 t"}};

/* Sub-word addressing reads or writes a BYTE_N or a WORD_N of a register. */
static void select_part(const tsm_amd_statement *statement, const char *selector,
                        tsm_code_operand *operand) {
    const char *part = strstr(statement->modifiers, selector);
    if (!part || *(part += strlen(selector)) == 'D') return;
    operand->type.bits = *part == 'B' ? 8 : 16;
    operand->shift = (uint8_t)((part[strlen("BYTE_")] - '0') % 4 * operand->type.bits % 32);
}

static tsm_code_operand machine_operand(const tsm_amd_statement *statement, size_t number,
                                        tsm_number_type type) {
    const char *text = statement->operands[number];
    const size_t first_source = strstr(statement->name, "_co_") ? 2 : 1;
    tsm_code_operand operand = tsm_amd_operand(text, type);
    if (operand.words > 2) operand.words = 2;
    if (number == 0) select_part(statement, "dst_sel:", &operand);
    if (number == first_source) select_part(statement, "src0_sel:", &operand);
    if (number == first_source + 1) select_part(statement, "src1_sel:", &operand);
    if (operand.type.bits != type.bits) operand.type.is_signed = tsm_starts_with(text, "sext");
    return operand;
}

static tsm_code_operand read_operand(const tsm_amd_statement *statement, const char *token,
                                     tsm_number_type type) {
    const bool is_inverted = *token == '~', is_wide = statement->lanes == 64;
    const char *own_type = strchr(token += is_inverted, ':');
    const char *vcc = is_wide ? "vcc" : "vcc_lo";
    if (own_type) tsm_number_type_parse(own_type + 1, &type);
    tsm_code_operand operand;
    switch (*token) {
    case '#': return tsm_constant(strtoull(token + 1, NULL, 0));
    case 'c': return tsm_amd_operand("scc", (tsm_number_type){1});
    case 'l': return tsm_amd_operand("lane", type);
    case 'e': operand = tsm_amd_operand(is_wide ? "exec" : "exec_lo", type); break;
    case 'v': operand = tsm_amd_operand(vcc, type); break;
    case 't':
    case 'u':
        operand = tsm_vector_register(TSM_AMD_SPARE + 2 * (*token == 'u'), type);
        operand.words = 2;
        if (tsm_starts_with(statement->name, "s_")) operand.kind = TSM_OPERAND_SCALAR;
        break;
    default:
        operand = machine_operand(statement, (size_t)(*token - '0'), type);
        if (token[1] == 'm' && !*statement->operands[*token - '0'])
            operand = tsm_amd_operand(vcc, type);
    }
    if (token[1] == 'm' && operand.kind == TSM_OPERAND_SCALAR) operand.kind = TSM_OPERAND_LANE_BIT;
    if (is_inverted) operand.flip = UINT64_MAX;
    return operand;
}

static void add_step(const tsm_amd_statement *statement, char *step, tsm_number_type type) {
    tsm_instruction instruction = {.type = type};
    char *mnemonic = strsep(&step, " ");
    tsm_opcode_parse(strsep(&mnemonic, "."), &instruction.opcode);
    bool has_result_type = false;
    for (const char *part; (part = strsep(&mnemonic, "."));) {
        if (tsm_comparison_parse(part, &instruction.mode) ||
            tsm_rounding_parse(part, &instruction.mode))
            continue;
        has_result_type = instruction.opcode == TSM_OP_CONVERT;
        tsm_number_type_parse(part, has_result_type ? &instruction.result_type : &instruction.type);
    }
    if (!has_result_type) instruction.result_type = instruction.type;
    const char *target = strsep(&step, " ");
    const bool is_half = instruction.result_type.bits == 16 && *target == '0';
    instruction.destination = read_operand(statement, target, (tsm_number_type){is_half ? 16 : 64});
    for (size_t i = 0; step && i < TSM_MAX_SOURCES; i++) {
        instruction.sources[i] = read_operand(statement, strsep(&step, " "), instruction.type);
        if (!instruction.sources[i].kind) instruction.sources[i] = tsm_constant(0);
    }
    tsm_amd_add(statement, instruction);
}

void tsm_amd_add_formula(const tsm_amd_statement *statement, const char *formula,
                         tsm_number_type type) {
    char copy[128], *rest = copy;
    tsm_copy_string(copy, sizeof copy, formula);
    for (char *step; (step = strsep(&rest, ";"));) add_step(statement, step + (*step == ' '), type);
}

/* `stem` is the like of v_cmp_ngt. AMD's "not greater" is PTX's "less, equal or unordered". */
static bool write_comparison(const tsm_amd_statement *statement, const char *stem,
                             tsm_number_type type, char formula[64]) {
    static const char *const spellings[][2] = {{"lg", "ne"},   {"o", "num"},   {"u", "nan"},
                                               {"nge", "ltu"}, {"ngt", "leu"}, {"nlg", "equ"},
                                               {"nlt", "geu"}, {"nle", "gtu"}};
    const char *test = strrchr(stem, '_') + 1, *operands = "0m 1 2";
    for (size_t i = 0; i < TSM_COUNT(spellings); i++)
        if (strcmp(test, spellings[i][0]) == 0) test = spellings[i][1];
    if (tsm_starts_with(stem, "s_cmpk_"))
        operands = type.is_signed ? "c 0 1:s16" : "c 0 1:u16";
    else if (tsm_starts_with(stem, "s_cmp_"))
        operands = "c 0 1";
    else if (tsm_starts_with(stem, "v_cmpx_"))
        operands = statement->operand_count == 2 ? "em 0 1" : "em 1 2";
    else if (!tsm_starts_with(stem, "v_cmp_"))
        return false;
    snprintf(formula, 64, "setp.%s %s", test, operands);
    return tsm_comparison_parse(test, &(uint8_t){0});
}

static bool can_compute(tsm_number_type type) {
    return !type.is_float || type.bits >= 32;
}

static const char *formula_of(const tsm_amd_statement *statement, const char *stem,
                              tsm_number_type type, char written[64]) {
    const char *modifiers = statement->modifiers;
    const bool is_clamped = strstr(modifiers, "clamp");
    tsm_number_type result;
    if (is_clamped && strcmp(statement->name, "v_sub_u32") == 0) return "max t 1 2; sub 0 t 2";
    if (strcmp(stem, "v_pk_mov") == 0) {
        snprintf(written, 64, "shr.u64 t 1 #%d; shr.u64 u 2 #%d; bfi.u64 0 u t #32 #32",
                 strstr(modifiers, "op_sel:[1") ? 32 : 0, strstr(modifiers, ",1]") ? 32 : 0);
        return written;
    }
    if (is_clamped || strstr(modifiers, "op_sel") || strstr(modifiers, "mul:") ||
        strstr(modifiers, "div:") ||
        (strstr(modifiers, "PRESERVE") && !strstr(modifiers, "dst_sel:DWORD")) ||
        !can_compute(type))
        return NULL;
    if (strcmp(stem, "ds_bpermute") == 0) {
        snprintf(written, 64, "add t 1 #%d; shr t t #2; shuffle 0 2 t",
                 (int)tsm_amd_modifier(statement, "offset:"));
        return written;
    }
    if (strcmp(stem, "v_bitop3") == 0) {
        snprintf(written, 64, "lop3 0 1 2 3 #%d", (int)tsm_amd_modifier(statement, "bitop3:"));
        return written;
    }
    if (tsm_starts_with(stem, "v_cvt_") &&
        tsm_number_type_parse(stem + strlen("v_cvt_"), &result)) {
        snprintf(written, 64, "cvt.%s 0 1", stem + strlen("v_cvt_"));
        return can_compute(result) ? written : NULL;
    }
    if (strstr(stem, "_cmp"))
        return write_comparison(statement, stem, type, written) ? written : NULL;
    for (size_t i = 0; i < TSM_COUNT(formulas); i++)
        if (strcmp(formulas[i].name, statement->name) == 0 || strcmp(formulas[i].name, stem) == 0)
            return formulas[i].formula;
    return NULL;
}

bool tsm_amd_translate_arithmetic(const tsm_amd_statement *statement) {
    char stem[sizeof statement->name], written[64];
    memcpy(stem, statement->name, sizeof stem);
    if (tsm_starts_with(stem, "v_cvt_f32_ubyte")) {
        snprintf(written, sizeof written, "bfe t 1 #%d #8; cvt.f32 0 t",
                 8 * (stem[strlen(stem) - 1] - '0'));
        tsm_amd_add_formula(statement, written, (tsm_number_type){32});
        return true;
    }
    char *last = strrchr(stem, '_');
    tsm_number_type type;
    if (!last || !tsm_number_type_parse(last + 1, &type)) return false;
    *last = '\0';
    const char *formula = formula_of(statement, stem, type, written);
    if (formula) tsm_amd_add_formula(statement, formula, type);
    return formula;
}
