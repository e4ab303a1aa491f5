#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/map.h"
#include "tuner/compiler/listing.h"
#include "tuner/explain/code/ptx.h"
#include "tuner/explain/code/readers.h"

typedef struct label {
    tsm_hash name;
    size_t position;
} label;

typedef struct label_list {
    label *items;
    size_t count, capacity;
} label_list;

typedef struct ptx_reader {
    const tsm_block_launch *block;
    tsm_kernel_code *code;
    tsm_map registers, constants;
    label_list labels, branches;
    size_t argument_count, parameter_bytes, shared_bytes, local_bytes;
    bool in_kernel, found;
} ptx_reader;

static const char blanks[] = " \t";

/* Dynamic shared memory is put above any static, and a variable in global memory above any buffer.
 */
#define DYNAMIC_SHARED (256 << 10)
#define GLOBAL_VARIABLES (UINT64_C(1) << 55)

static tsm_hash key_of(const char *name, size_t length) {
    tsm_hash key = {0};
    tsm_hash_add(&key, name, length);
    return key;
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_$%.", text[length])))
        length++;
    return length;
}

static void define(ptx_reader *self, const char *name, uint64_t value) {
    self->code->failed |= !tsm_map_put(&self->constants, key_of(name, name_length(name)), value);
}

static void define_special_registers(ptx_reader *self) {
    const tsm_launch *launch = &self->block->launch;
    for (size_t axis = 0; axis < 3; axis++) {
        const uint32_t index = self->block->index[axis];
        const uint32_t cluster = launch->cluster[axis] ? launch->cluster[axis] : 1;
        const struct {
            const char *name;
            uint32_t value;
        } rows[] = {{"%ntid", launch->block[axis]},
                    {"%nctaid", launch->grid[axis]},
                    {"%ctaid", index},
                    {"%cluster_nctaid", cluster},
                    {"%cluster_ctaid", index % cluster},
                    {"%clusterid", index / cluster},
                    {"%nclusterid", launch->grid[axis] / cluster}};
        char name[32];
        for (size_t i = 0; i < TSM_COUNT(rows); i++) {
            snprintf(name, sizeof name, "%s.%c", rows[i].name, "xyz"[axis]);
            define(self, name, rows[i].value);
        }
        snprintf(name, sizeof name, "%%tid.%c", "xyz"[axis]);
        self->code->failed |= !tsm_map_put(&self->registers, key_of(name, strlen(name)),
                                           TSM_REGISTER_THREAD_X + axis);
    }
    define(self, "WARP_SZ", self->block->lanes);
    define(self, "%dynamic_smem_size", launch->shared_bytes);
    define(self, "%cluster_ctarank", 0);
    self->code->failed |= !tsm_map_put(&self->registers, key_of("%laneid", 7), TSM_REGISTER_LANE);
}

static tsm_code_operand read_number(const char *text) {
    const bool is_real = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    return tsm_constant(is_real ? strtoull(text + 2, NULL, 16) : strtoull(text, NULL, 0));
}

/* A name that is first met where it is read, such as %clock, stands for something unknown. */
static tsm_code_operand read_name(ptx_reader *self, const char *text, bool is_written) {
    const size_t length = name_length(text);
    const tsm_hash key = key_of(text, length);
    size_t value = TSM_REGISTER_NEVER_KNOWN;
    if (length == 1 && *text == '_') return (tsm_code_operand){0};
    if (tsm_map_get(&self->constants, key, &value)) return tsm_constant(value);
    const bool is_numbered = *text == '%' && strcspn(text, "0123456789") <= 3;
    if (!tsm_map_get(&self->registers, key, &value) && (is_written || is_numbered)) {
        value = self->code->register_count;
        self->code->register_count += 2;
        self->code->failed |= !tsm_map_put(&self->registers, key, value);
    }
    const bool is_wide = tsm_starts_with(text, "%rd");
    return tsm_vector_register((uint32_t)value, (tsm_number_type){is_wide ? 64 : 32});
}

static void read_groups(ptx_reader *self, char *text, tsm_code_operand *operands,
                        tsm_ptx_statement *statement) {
    tsm_ptx_group *group = statement->groups;
    *group = (tsm_ptx_group){operands};
    int depth = 0;
    for (size_t count = 0; *text && count < TSM_PTX_MAX_OPERANDS;) {
        const size_t length = name_length(text + (*text == '-')) + (*text == '-');
        if (*text == '+') {
            group->offset = strtoll(text + 1, &text, 0);
        } else if (length) {
            const bool is_number = isdigit((unsigned char)*text) || *text == '-';
            operands[count] =
                is_number ? read_number(text) : read_name(self, text, group == statement->groups);
            operands[count++].flip = text[-1] == '!';
            group->count++;
            statement->group_count = (size_t)(group - statement->groups) + 1;
            text += length;
        } else {
            depth += (strchr("{[(", *text) != NULL) - (strchr("}])", *text) != NULL);
            if (*text++ != ',' || depth) continue;
            if (group == &statement->groups[TSM_PTX_MAX_GROUPS - 1]) return;
            *++group = (tsm_ptx_group){operands + count};
        }
    }
}

static void add_label(ptx_reader *self, label_list *list, const char *name) {
    if (!TSM_RESERVE(list->items, list->capacity, list->count + 1)) {
        self->code->failed = true;
        return;
    }
    list->items[list->count++] = (label){key_of(name, name_length(name)), self->code->count};
}

static void read_instruction(ptx_reader *self, char *text, int machine_bytes) {
    tsm_code_operand operands[TSM_PTX_MAX_OPERANDS];
    tsm_ptx_statement statement = {.machine_bytes = machine_bytes};
    if (*text == '@') {
        const bool is_negated = text[1] == '!';
        statement.guard = read_name(self, text + 1 + is_negated, false);
        statement.guard.type.bits = 1;
        statement.guard.flip = is_negated;
        text += strcspn(text, blanks);
        text += strspn(text, blanks);
    }
    char *rest = text + strcspn(text, blanks);
    if (*rest) *rest++ = '\0';
    statement.mnemonic = tsm_arena_copy(&self->code->arena, text);
    self->code->failed |= !statement.mnemonic;
    while (text && statement.part_count < TSM_PTX_MAX_PARTS)
        statement.parts[statement.part_count++] = strsep(&text, ".");
    if (strcmp(statement.parts[0], "bra") == 0) {
        add_label(self, &self->branches, rest + strspn(rest, blanks));
        tsm_code_add(self->code,
                     (tsm_instruction){.opcode = TSM_OP_BRANCH, .guard = statement.guard});
    } else if (statement.mnemonic) {
        read_groups(self, rest, operands, &statement);
        tsm_ptx_translate(&statement, self->code);
    }
}

/* .SPACE [.align N] .TYPE NAME[COUNT]. Returns its offset, after `used` bytes of its space. */
static size_t place_variable(ptx_reader *self, const char *text, size_t *used) {
    size_t size = 1, alignment = 0;
    const bool is_pointer = strstr(text, ".ptr");
    while (*(text += strspn(text, blanks)) == '.') {
        char *end = (char *)text + strcspn(text, blanks);
        if (tsm_starts_with(text, ".align"))
            alignment = strtoul(end, &end, 10);
        else if (isdigit((unsigned char)text[2]))
            size = strtoul(text + 2, NULL, 10) / 8;
        text = end;
    }
    if (is_pointer || !alignment) alignment = size ? size : 1;
    const char *after = text + name_length(text);
    if (*after == '[') size *= strtoul(after + 1, NULL, 10);
    const size_t offset = (*used + alignment - 1) / alignment * alignment;
    *used = offset + size;
    define(self, text, offset);
    return offset;
}

static void read_directive(ptx_reader *self, const char *text) {
    const tsm_block_launch *block = self->block;
    const char *entry = strstr(text, ".entry ");
    if (entry) {
        entry += strlen(".entry ");
        self->in_kernel =
            name_length(entry) == strlen(block->kernel) && tsm_starts_with(entry, block->kernel);
        self->found |= self->in_kernel;
    } else if (tsm_starts_with(text, ".param")) {
        /* Those after the first instruction belong to calls. */
        if (!self->in_kernel || self->code->count || self->argument_count == block->argument_count)
            return;
        const size_t offset = place_variable(self, text, &self->parameter_bytes);
        const tsm_argument_bytes *argument = &block->arguments[self->argument_count++];
        tsm_code_set_parameter(self->code, offset, argument->data, argument->size);
    } else if (strstr(text, ".shared ")) {
        size_t dynamic = DYNAMIC_SHARED;
        place_variable(self, text, strstr(text, "[]") ? &dynamic : &self->shared_bytes);
    } else if (tsm_starts_with(text, ".local ")) {
        place_variable(self, text, &self->local_bytes);
    } else if (strstr(text, ".global ")) {
        place_variable(self, text, &(size_t){GLOBAL_VARIABLES});
    }
}

/* Inline assembly may put several statements, labels and scopes on a line. A call takes several
 * lines, of which those after the first start with no mnemonic that is known. */
static void read_line(ptx_reader *self, char *line) {
    const char *width = strstr(line, TSM_LISTING_WIDTH);
    const int machine_bytes = width ? (int)strtol(width + strlen(TSM_LISTING_WIDTH), NULL, 10) : -1;
    if (self->in_kernel && strstr(line, TSM_LISTING_SPILL))
        tsm_code_add(self->code,
                     (tsm_instruction){.opcode = TSM_OP_UNKNOWN, .feature = TSM_FEATURE_SPILL});
    char *comment = strstr(line, "//");
    if (comment) *comment = '\0';
    for (char *text; (text = strsep(&line, ";"));) {
        text += strspn(text, " \t{}");
        const size_t length = name_length(text);
        if (self->in_kernel && text[length] == ':' && text[length + 1] != ':') {
            add_label(self, &self->labels, text);
            text += length + 1;
            text += strspn(text, " \t{}");
        }
        if (*text == '.')
            read_directive(self, text);
        else if (self->in_kernel && (*text == '@' || islower((unsigned char)*text)))
            read_instruction(self, text, machine_bytes);
    }
}

/* Each copy of some inline assembly has the same labels, so the nearest is meant. */
static void resolve_branches(const ptx_reader *self) {
    for (size_t i = 0; i < self->branches.count; i++) {
        const label *branch = &self->branches.items[i];
        size_t *target = &self->code->instructions[branch->position].target;
        *target = self->code->count - 1;
        long nearest = LONG_MAX;
        for (size_t j = 0; j < self->labels.count; j++) {
            const label *candidate = &self->labels.items[j];
            const long distance = labs((long)candidate->position - (long)branch->position);
            if (!tsm_hash_equal(candidate->name, branch->name) || distance >= nearest) continue;
            nearest = distance;
            *target = candidate->position;
        }
    }
}

tsm_status tsm_code_read_ptx(const char *listing, const tsm_block_launch *block,
                             tsm_kernel_code *code, tsm_error *error) {
    ptx_reader self = {.block = block, .code = code};
    char *rest = tsm_arena_copy(&code->arena, listing);
    if (!rest) return tsm_fail_memory(error);
    code->register_count = TSM_PTX_FIRST_NAMED;
    define_special_registers(&self);
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (self.found && (strstr(line, ".entry ") || strstr(line, ".func "))) break;
        if (!tsm_starts_with(line, TSM_LISTING_PLACE))
            read_line(&self, line);
        else if (self.in_kernel)
            tsm_code_move_to(code, block, line + strlen(TSM_LISTING_PLACE));
    }
    tsm_code_add(code, (tsm_instruction){.opcode = TSM_OP_EXIT});
    if (!code->failed) resolve_branches(&self);
    tsm_map_free(&self.registers);
    tsm_map_free(&self.constants);
    free(self.labels.items);
    free(self.branches.items);
    if (code->failed) return tsm_fail_memory(error);
    if (!self.found)
        return tsm_fail(error, TSM_ERROR_INTERNAL, "the listing has no kernel %s", block->kernel);
    return TSM_OK;
}
