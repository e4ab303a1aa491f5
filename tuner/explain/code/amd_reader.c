#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/compiler/listing.h"
#include "tuner/explain/code/amd.h"
#include "tuner/explain/code/readers.h"

enum { DISPATCH_PACKET = TSM_MAX_PARAMETER_BYTES - 64 };

/* Where a machine instruction starts among the interpreter's. */
typedef struct entry_point {
    uint64_t address;
    size_t position;
} entry_point;

typedef struct amd_reader {
    const tsm_block_launch *block;
    tsm_kernel_code *code;
    entry_point *entries;
    size_t entry_count, entry_capacity;
    size_t argument_count, argument_bytes;
    uint64_t far_target; /* s_getpc, s_add and s_setpc make a long branch */
    bool awaits_distance;
} amd_reader;

static void set_scalar(const amd_reader *self, long number, uint8_t words, uint64_t value) {
    if (number < 0 || number > 100) return;
    const tsm_code_operand target = {TSM_OPERAND_SCALAR, words, .type = {64},
                                     .index = TSM_AMD_SCALARS + (uint32_t)number};
    tsm_code_add(self->code, (tsm_instruction){.type = {64},
                                               .is_scalar = true,
                                               .destination = target,
                                               .sources = {tsm_constant(value)}});
}

/* What the hardware puts in the registers before a kernel starts. Before gfx942, the first hold a
 * descriptor of the thread's scratch memory. The thread's indices share v0, ten bits each. */
static void add_prologue(const amd_reader *self, char *numbers) {
    const uint64_t parameters = TSM_SPACE_BASE(TSM_SPACE_PARAMETERS);
    const tsm_number_type word = {32};
    set_scalar(self, 0, 2, TSM_SPACE_BASE(TSM_SPACE_LOCAL));
    set_scalar(self, strtol(numbers, &numbers, 10), 2, parameters + DISPATCH_PACKET);
    set_scalar(self, strtol(numbers, &numbers, 10), 2, parameters);
    const tsm_code_operand indices = tsm_vector_register(TSM_AMD_VECTORS, word);
    for (uint32_t axis = 0; axis < 3; axis++) {
        set_scalar(self, strtol(numbers, &numbers, 10), 1, self->block->index[axis]);
        const tsm_code_operand index = tsm_vector_register(TSM_REGISTER_THREAD_X + axis, word);
        tsm_code_add(self->code, (tsm_instruction){TSM_OP_INSERT, word, .destination = indices,
                                                   .sources = {index, indices,
                                                               tsm_constant((uint64_t)10 * axis),
                                                               tsm_constant(10)}});
    }
}

static void read_argument(amd_reader *self, char *numbers) {
    const size_t offset = strtoul(numbers, &numbers, 10), size = strtoul(numbers, NULL, 10);
    self->argument_bytes = offset + size;
    if (self->argument_count == self->block->argument_count) return;
    const tsm_argument_bytes *given = &self->block->arguments[self->argument_count++];
    tsm_code_set_parameter(self->code, offset, given->data,
                           given->size < size ? given->size : size);
}

/* The runtime describes the launch after the kernel's own arguments, and in the dispatch packet. */
static void describe_launch(const amd_reader *self) {
    const tsm_launch *launch = &self->block->launch;
    const size_t hidden = (self->argument_bytes + 7) / 8 * 8;
    for (size_t axis = 0; axis < 3; axis++) {
        const uint32_t threads = launch->grid[axis] * launch->block[axis];
        tsm_code_set_parameter(self->code, hidden + 4 * axis, &launch->grid[axis], 4);
        tsm_code_set_parameter(self->code, hidden + 12 + 2 * axis, &launch->block[axis], 2);
        tsm_code_set_parameter(self->code, DISPATCH_PACKET + 4 + 2 * axis, &launch->block[axis], 2);
        tsm_code_set_parameter(self->code, DISPATCH_PACKET + 12 + 4 * axis, &threads, 4);
    }
}

/* The new text is never the longer. */
static void respell(char *name) {
    static const char *const changes[][2] = {{"_e32", ""},
                                             {"_e64", ""},
                                             {"_sdwa", ""},
                                             {"v_dual_", "v_"},
                                             {"_nc_", "_"},
                                             {"_and_not1", "_andn2"},
                                             {"_or_not1", "_orn2"},
                                             {"add_co_ci", "addc_co"},
                                             {"sub_co_ci", "subb_co"},
                                             {"subrev_co_ci", "subbrev_co"}};
    for (size_t i = 0; i < TSM_COUNT(changes); i++) {
        char *found = strstr(name, changes[i][0]);
        if (!found) continue;
        const char *rest = found + strlen(changes[i][0]);
        memmove(mempcpy(found, changes[i][1], strlen(changes[i][1])), rest, strlen(rest) + 1);
    }
}

static tsm_amd_statement split_statement(const amd_reader *self, char *text) {
    tsm_amd_statement statement = {.lanes = self->block->lanes, .code = self->code};
    for (size_t i = 0; i < TSM_AMD_MAX_OPERANDS; i++) statement.operands[i] = "";
    const char *mnemonic = strsep(&text, " ");
    statement.mnemonic = tsm_arena_copy(&self->code->arena, mnemonic);
    self->code->failed |= !statement.mnemonic;
    tsm_copy_string(statement.name, sizeof statement.name, mnemonic);
    respell(statement.name);
    for (bool more = true; more && text && statement.operand_count < TSM_AMD_MAX_OPERANDS;) {
        const char *operand = strsep(&text, " ");
        more = strchr(operand, ',');
        statement.operands[statement.operand_count++] = operand;
    }
    statement.modifiers = text ? text : "";
    return statement;
}

/* Until the branches are resolved, a target is an address. */
static void add_branch(const tsm_amd_statement *statement, uint64_t target) {
    static const char *const conditions[][2] = {
        {"scc0", "setp.eq t c #0"},  {"scc1", "mov t c"},         {"vccz", "setp.eq t v #0"},
        {"vccnz", "setp.ne t v #0"}, {"execz", "setp.eq t e #0"}, {"execnz", "setp.ne t e #0"}};
    tsm_instruction branch = {.opcode = TSM_OP_BRANCH, .target = target};
    for (size_t i = 0; i < TSM_COUNT(conditions); i++) {
        if (!strstr(statement->name, conditions[i][0])) continue;
        tsm_amd_add_formula(statement, conditions[i][1], (tsm_number_type){64});
        branch.guard =
            (tsm_code_operand){TSM_OPERAND_SCALAR, 1, .type = {1}, .index = TSM_AMD_SPARE};
    }
    tsm_code_add(statement->code, branch);
}

static bool translate_control(amd_reader *self, const tsm_amd_statement *statement,
                              uint64_t address) {
    const char *name = statement->name;
    if (self->awaits_distance && strcmp(name, "s_add_u32") == 0) {
        self->far_target += (uint64_t)(int32_t)strtoll(statement->operands[2], NULL, 0);
        self->awaits_distance = false;
    }
    if (strcmp(name, "s_branch") == 0 || tsm_starts_with(name, "s_cbranch_")) {
        add_branch(statement,
                   address + 4 + (uint64_t)(4 * (int16_t)strtol(statement->operands[0], NULL, 0)));
    } else if (tsm_starts_with(name, "s_getpc")) {
        self->far_target = address + 4;
        self->awaits_distance = true;
        tsm_amd_add_formula(statement, "shl 0 #1 #55", (tsm_number_type){64});
    } else if (tsm_starts_with(name, "s_setpc")) {
        add_branch(statement, self->far_target);
    } else if (tsm_starts_with(name, "s_swappc")) {
        tsm_instruction call = {.opcode = TSM_OP_UNKNOWN, .feature = TSM_FEATURE_CALL};
        tsm_amd_set_data(statement, "v[0:31]", &call);
        tsm_code_add(self->code, call);
    } else if (strcmp(name, "s_barrier") == 0) {
        tsm_code_add(self->code, (tsm_instruction){.opcode = TSM_OP_BARRIER});
    } else if (strcmp(name, "s_endpgm") == 0 || strcmp(name, "s_trap") == 0) {
        tsm_code_add(self->code, (tsm_instruction){.opcode = TSM_OP_EXIT});
    } else {
        return false;
    }
    return true;
}

static void translate(amd_reader *self, const tsm_amd_statement *statement, uint64_t address) {
    const char *name = statement->name;
    if (translate_control(self, statement, address) || tsm_amd_translate_arithmetic(statement) ||
        tsm_amd_translate_memory(statement))
        return;
    const bool multiplies = strstr(name, "mfma") || strstr(name, "smfmac") || strstr(name, "wmma");
    /* Waits and the like have one operand at most, and change no register. */
    if (statement->operand_count > 1 || tsm_starts_with(name, "s_mem"))
        tsm_amd_add_unknown(statement, multiplies ? TSM_FEATURE_MATRIX : TSM_FEATURE_NONE);
}

/* Of a pair that is issued together, the second reads what was there before the first. */
static void translate_pair(amd_reader *self, char *first_text, char *second_text,
                           uint64_t address) {
    const tsm_amd_statement first = split_statement(self, first_text);
    tsm_amd_statement second = split_statement(self, second_text);
    for (size_t i = 1; i < second.operand_count; i++) {
        const size_t length = strcspn(first.operands[0], ",");
        if (strcspn(second.operands[i], ",") != length ||
            strncmp(second.operands[i], first.operands[0], length) != 0)
            continue;
        second.operands[i] = "saved";
        tsm_amd_statement saving = first;
        saving.operands[1] = "saved";
        tsm_amd_add_formula(&saving, "mov 1 0", (tsm_number_type){32});
    }
    translate(self, &first, address);
    translate(self, &second, address);
}

static void read_instruction(amd_reader *self, char *line) {
    char *text, *comment = strstr(line, " //"), *second = strstr(line, " :: ");
    if (comment) *comment = '\0';
    const uint64_t address = strtoull(line, &text, 16);
    if (!tsm_starts_with(text, ": ")) return;
    if (!TSM_RESERVE(self->entries, self->entry_capacity, self->entry_count + 1)) {
        self->code->failed = true;
        return;
    }
    self->entries[self->entry_count++] = (entry_point){address, self->code->count};
    if (second) {
        *second = '\0';
        translate_pair(self, text + 2, second + strlen(" :: "), address);
    } else {
        const tsm_amd_statement statement = split_statement(self, text + 2);
        translate(self, &statement, address);
    }
}

static int compare_entries(const void *a, const void *b) {
    const uint64_t x = ((const entry_point *)a)->address, y = ((const entry_point *)b)->address;
    return (x > y) - (x < y);
}

static void resolve_branches(const amd_reader *self) {
    for (size_t i = 0; self->entries && i < self->code->count; i++) {
        tsm_instruction *branch = &self->code->instructions[i];
        if (branch->opcode != TSM_OP_BRANCH) continue;
        const entry_point *entry = bsearch(&(entry_point){branch->target}, self->entries,
                                           self->entry_count, sizeof *entry, compare_entries);
        branch->target = entry ? entry->position : self->code->count - 1;
    }
}

/* The rest of the line that starts the kernel, or NULL. */
static char *find_kernel(char **rest, const char *name) {
    for (char *line; (line = strsep(rest, "\n"));) {
        if (!tsm_starts_with(line, TSM_LISTING_KERNEL)) continue;
        line += strlen(TSM_LISTING_KERNEL);
        if (strcmp(strsep(&line, " "), name) == 0) return line;
    }
    return NULL;
}

tsm_status tsm_code_read_amd(const char *listing, const tsm_block_launch *block,
                             tsm_kernel_code *code, tsm_error *error) {
    amd_reader self = {.block = block, .code = code};
    char *rest = tsm_arena_copy(&code->arena, listing);
    if (!rest) return tsm_fail_memory(error);
    char *entry = find_kernel(&rest, block->kernel);
    if (!entry)
        return tsm_fail(error, TSM_ERROR_INTERNAL, "the listing has no kernel %s", block->kernel);
    code->register_count = TSM_AMD_REGISTERS;
    code->mask_register = TSM_AMD_EXEC;
    add_prologue(&self, entry);
    for (char *line; (line = strsep(&rest, "\n")) && !tsm_starts_with(line, TSM_LISTING_KERNEL);) {
        if (tsm_starts_with(line, TSM_LISTING_PLACE))
            tsm_code_move_to(code, block, line + strlen(TSM_LISTING_PLACE));
        else if (tsm_starts_with(line, TSM_LISTING_ARGUMENT))
            read_argument(&self, line + strlen(TSM_LISTING_ARGUMENT));
        else
            read_instruction(&self, line);
    }
    describe_launch(&self);
    tsm_code_add(code, (tsm_instruction){.opcode = TSM_OP_EXIT});
    if (!code->failed) resolve_branches(&self);
    free(self.entries);
    return code->failed ? tsm_fail_memory(error) : TSM_OK;
}
