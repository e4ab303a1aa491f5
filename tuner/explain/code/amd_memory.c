/* AMD's loads, stores and atomics. */
#include <stdlib.h>
#include <string.h>

#include "tuner/explain/code/amd.h"

static const tsm_number_type word = {32}, wide = {64};

/* What one lane moves, from the end of a name: dwordx4, b128, ushort, i8, f64 and the like. */
static uint8_t bytes_of(const char *name) {
    const char *several = strstr(name, "dwordx");
    if (several) return (uint8_t)(4 * strtol(several + strlen("dwordx"), NULL, 10));
    if (strstr(name, "byte")) return 1;
    if (strstr(name, "short")) return 2;
    if (strstr(name, "_x2")) return 8;
    if (strstr(name, "_pk_")) return 4;
    for (const char *part = name; (part = strchr(part, '_'));) {
        part++;
        if (*part && strchr("buif", *part) && part[1] >= '1' && part[1] <= '9')
            return (uint8_t)(strtol(part + 1, NULL, 10) / 8);
    }
    return 4;
}

static bool is_load(const char *name) {
    return strstr(name, "_load") || strstr(name, "_read");
}

static bool is_store(const char *name) {
    return strstr(name, "_store") || strstr(name, "_write");
}

/* The access's address is in the first spare register. `data` is "" for what is not followed. */
static tsm_instruction access_of(const tsm_amd_statement *statement, tsm_memory_space space,
                                 int64_t offset, const char *data) {
    const char *name = statement->name;
    const uint8_t bytes = bytes_of(name);
    tsm_instruction access = {.opcode = is_load(name) ? TSM_OP_LOAD : TSM_OP_STORE,
                              .sources = {tsm_vector_register(TSM_AMD_SPARE, wide)},
                              .space = space,
                              .offset = offset,
                              .access_bytes = bytes,
                              .element_bytes = bytes < 4 ? bytes : 4};
    access.type.is_signed = strstr(name, "_sbyte") || strstr(name, "_sshort") ||
                            strstr(name, "_i8") || strstr(name, "_i16");
    tsm_amd_set_data(statement, data, &access);
    return access;
}

/* Data that lands in half a register, is transposed, or is an atomic's result, is not followed. */
static void add_access(const tsm_amd_statement *statement, tsm_memory_space space,
                       const char *stored) {
    const char *name = statement->name;
    const bool is_followed =
        !strstr(name, "_d16") && !strstr(name, "_tr") && (is_load(name) || is_store(name));
    const char *data = is_load(name) ? statement->operands[0] : stored;
    tsm_amd_add(statement, access_of(statement, space, tsm_amd_modifier(statement, "offset:"),
                                     is_followed ? data : ""));
    if (!is_followed && is_load(name)) tsm_amd_add_unknown(statement, TSM_FEATURE_NONE);
}

/* The two halves of ds_read2 and ds_write2 go through the banks one after the other. */
static void add_shared_pair(const tsm_amd_statement *statement) {
    const char *name = statement->name;
    const int64_t unit =
        (int64_t)bytes_of(name) * (strstr(name, "st64") || strstr(name, "stride64") ? 64 : 1);
    for (size_t i = 0; i < 2; i++) {
        const int64_t offset = unit * tsm_amd_modifier(statement, i ? "offset1:" : "offset0:");
        tsm_instruction access = access_of(statement, TSM_SPACE_SHARED, offset,
                                           statement->operands[is_load(name) ? 0 : 1 + i]);
        if (is_load(name) && access.data_count) {
            access.data_count /= 2;
            access.data += i * access.data_count;
        }
        tsm_amd_add(statement, access);
    }
}

static void translate_shared(const tsm_amd_statement *statement) {
    const char *name = statement->name;
    const bool returns = strstr(name, "_rtn");
    if (strstr(name, "swizzle") || strstr(name, "permute") || strstr(name, "addtid") ||
        statement->operand_count < 2) {
        tsm_amd_add_unknown(statement, TSM_FEATURE_NONE);
        return;
    }
    tsm_amd_add_formula(statement, is_load(name) || returns ? "mov t 1" : "mov t 0", word);
    if (strstr(name, "read2") || strstr(name, "write2") || strstr(name, "_2addr"))
        add_shared_pair(statement);
    else
        add_access(statement, TSM_SPACE_SHARED, statement->operands[1]);
    if (returns) tsm_amd_add_unknown(statement, TSM_FEATURE_NONE);
}

/* [result,] address[, data], base: where the base is not `off`, the address is an offset from it.
 * A flat instruction has no base. */
static void translate_addressed(const tsm_amd_statement *statement, tsm_memory_space space) {
    static const char *const sums[] = {"add t 0 2", "add t 1 2", "add t 1 3", "add t 0 1"};
    const char *name = statement->name;
    const size_t count = statement->operand_count + (space == TSM_SPACE_GENERIC);
    if (strstr(name, "_lds")) {
        tsm_amd_add_formula(statement, sums[3], wide);
        tsm_amd_add(statement,
                    access_of(statement, space, tsm_amd_modifier(statement, "offset:"), ""));
        return;
    }
    const bool returns = count == 4;
    tsm_amd_add_formula(statement, sums[returns ? 2 : is_load(name)], wide);
    add_access(statement, space, statement->operands[1]);
    if (returns) tsm_amd_add_unknown(statement, TSM_FEATURE_NONE);
}

/* data, offset, descriptor, scalar offset. A descriptor starts with its base. */
static void translate_buffer(const tsm_amd_statement *statement) {
    if (statement->operand_count != 4 || strstr(statement->modifiers, "idxen")) {
        const tsm_code_feature feature =
            statement->operand_count ? TSM_FEATURE_OTHER_ACCESS : TSM_FEATURE_NONE;
        if (statement->operand_count == 4 && is_load(statement->name))
            tsm_amd_add_unknown(statement, feature);
        else
            tsm_amd_add(statement, (tsm_instruction){.opcode = TSM_OP_UNKNOWN, .feature = feature});
        return;
    }
    tsm_amd_add_formula(statement, "add t 1:u32 2; add t t 3:u32", wide);
    add_access(statement, TSM_SPACE_GENERIC, statement->operands[0]);
}

/* These go through a cache of their own, and are not counted. */
static void translate_scalar_load(const tsm_amd_statement *statement) {
    tsm_amd_add_formula(statement, "add t 1 2:s32", wide);
    tsm_instruction access =
        access_of(statement, TSM_SPACE_GENERIC, tsm_amd_modifier(statement, "offset:"),
                  statement->operands[0]);
    access.access_bytes = 0;
    tsm_amd_add(statement, access);
}

bool tsm_amd_translate_memory(const tsm_amd_statement *statement) {
    const char *name = statement->name;
    if (tsm_starts_with(name, "ds_"))
        translate_shared(statement);
    else if (tsm_starts_with(name, "global_") && statement->operand_count)
        translate_addressed(statement, TSM_SPACE_GLOBAL);
    else if (tsm_starts_with(name, "scratch_"))
        translate_addressed(statement, TSM_SPACE_LOCAL);
    else if (tsm_starts_with(name, "flat_"))
        translate_addressed(statement, TSM_SPACE_GENERIC);
    else if (tsm_starts_with(name, "buffer_"))
        translate_buffer(statement);
    else if (tsm_starts_with(name, "s_load_"))
        translate_scalar_load(statement);
    else
        return false;
    return true;
}
