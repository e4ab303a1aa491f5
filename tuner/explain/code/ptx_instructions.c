#include <stdlib.h>
#include <string.h>

#include "tuner/explain/code/ptx.h"

static const tsm_number_type predicate = {1}, word = {32}, signed_word = {32, true}, wide = {64};

typedef struct translation {
    const tsm_ptx_statement *statement;
    tsm_kernel_code *code;
    tsm_number_type types[2]; /* as they come in the mnemonic */
    size_t type_count;
} translation;

/* A part such as shared::cta counts as shared. */
static bool has(const translation *self, const char *name) {
    for (size_t i = 1; i < self->statement->part_count; i++) {
        const char *part = self->statement->parts[i];
        if (tsm_starts_with(part, name) && strchr(":", part[strlen(name)])) return true;
    }
    return false;
}

static tsm_code_operand typed(tsm_code_operand operand, tsm_number_type type) {
    operand.type = type;
    const bool is_named = operand.kind == TSM_OPERAND_VECTOR && operand.index >= TSM_PTX_SPARE;
    if (is_named && type.bits > 32) operand.words = 2;
    return operand;
}

static tsm_code_operand item(const translation *self, size_t group, size_t position,
                             tsm_number_type type) {
    const tsm_ptx_statement *statement = self->statement;
    if (group >= statement->group_count || position >= statement->groups[group].count)
        return (tsm_code_operand){0};
    return typed(statement->groups[group].items[position], type);
}

static tsm_code_operand operand(const translation *self, size_t group, tsm_number_type type) {
    return item(self, group, 0, type);
}

/* A result fills its register, extended if the register is wider than its type. */
static tsm_code_operand as_result(tsm_code_operand target) {
    target.type.bits = target.type.bits == 1 ? 1 : 64;
    return target;
}

static tsm_code_operand spare(uint32_t number, tsm_number_type type) {
    return tsm_vector_register(TSM_PTX_SPARE + 2 * number, type);
}

static void add(const translation *self, tsm_instruction instruction) {
    if (!instruction.guard.kind) instruction.guard = self->statement->guard;
    instruction.mnemonic = self->statement->mnemonic;
    instruction.destination = as_result(instruction.destination);
    tsm_code_add(self->code, instruction);
}

#define ADD(self, code, own_type, target, ...)                                                     \
    add(self, (tsm_instruction){code, own_type, .destination = (target), .sources = {__VA_ARGS__}})

static void add_comparison(const translation *self, uint8_t bits, tsm_code_operand target,
                           tsm_code_operand a, tsm_code_operand b) {
    add(self, (tsm_instruction){TSM_OP_COMPARE, a.type, .mode = bits, .destination = target,
                                .sources = {a, b}});
}

static void set_data(const translation *self, size_t group, tsm_number_type type,
                     tsm_instruction *instruction) {
    tsm_code_operand data[TSM_PTX_MAX_OPERANDS];
    const size_t count =
        group < self->statement->group_count ? self->statement->groups[group].count : 0;
    for (size_t i = 0; i < count; i++) {
        data[i] = item(self, group, i, type);
        if (instruction->opcode != TSM_OP_STORE) data[i] = as_result(data[i]);
    }
    tsm_code_set_data(self->code, instruction, data, count);
}

static void add_unknown(const translation *self, tsm_code_feature feature, bool has_result) {
    tsm_instruction instruction = {.opcode = TSM_OP_UNKNOWN, .feature = feature};
    if (has_result) set_data(self, 0, word, &instruction);
    add(self, instruction);
}

static tsm_memory_space space_of(const translation *self) {
    if (has(self, "global")) return TSM_SPACE_GLOBAL;
    if (has(self, "shared")) return TSM_SPACE_SHARED;
    if (has(self, "local")) return TSM_SPACE_LOCAL;
    return has(self, "param") ? TSM_SPACE_PARAMETERS : TSM_SPACE_GENERIC;
}

static tsm_instruction access_to(const translation *self, tsm_opcode opcode, size_t group,
                                 tsm_memory_space space, size_t bytes) {
    const bool is_wide = space == TSM_SPACE_GLOBAL || space == TSM_SPACE_GENERIC;
    return (tsm_instruction){.opcode = opcode,
                             .sources = {operand(self, group, is_wide ? wide : word)},
                             .space = space,
                             .offset = self->statement->groups[group].offset,
                             .access_bytes = space == TSM_SPACE_PARAMETERS ? 0 : (uint8_t)bytes,
                             .element_bytes = (uint8_t)bytes};
}

static void translate_access(const translation *self, tsm_opcode opcode) {
    const size_t data_group = opcode == TSM_OP_STORE, size = self->types[0].bits / 8;
    if (has(self, "const") || !size || (opcode == TSM_OP_STORE && has(self, "param"))) {
        add_unknown(self, size ? TSM_FEATURE_NONE : TSM_FEATURE_OTHER_ACCESS,
                    opcode == TSM_OP_LOAD);
        return;
    }
    tsm_instruction access = access_to(self, opcode, 1 - data_group, space_of(self), size);
    access.type = self->types[0];
    set_data(self, data_group, access.type, &access);
    access.access_bytes = (uint8_t)(access.access_bytes * access.data_count);
    if (self->statement->machine_bytes >= 0)
        access.access_bytes = (uint8_t)self->statement->machine_bytes;
    add(self, access);
}

static void translate_load(const translation *self) {
    translate_access(self, TSM_OP_LOAD);
}

static void translate_store(const translation *self) {
    translate_access(self, TSM_OP_STORE);
}

static void translate_atomic(const translation *self) {
    const bool has_result = self->statement->parts[0][0] == 'a';
    add(self, access_to(self, TSM_OP_STORE, has_result, space_of(self),
                        self->types[0].bits == 64 ? 8 : 4));
    add_unknown(self, TSM_FEATURE_NONE, has_result);
}

/* Each eight lanes give the addresses of one matrix's rows. */
static void translate_matrix_access(const translation *self) {
    const bool is_load = self->statement->parts[0][0] == 'l';
    uint64_t rows = 8;
    if (has(self, "x2")) rows = 16;
    if (has(self, "x4")) rows = 32;
    tsm_instruction access =
        access_to(self, is_load ? TSM_OP_LOAD : TSM_OP_STORE, is_load, space_of(self), 16);
    access.is_matrix_access = true;
    access.element_bytes = 8;
    access.guard = spare(0, predicate);
    add_comparison(self, TSM_IS_LESS, access.guard, tsm_vector_register(TSM_REGISTER_LANE, word),
                   tsm_constant(rows));
    add(self, access);
    add_unknown(self, TSM_FEATURE_NONE, is_load);
}

/* cp.async [shared], [global], bytes[, bytes that are read] */
static void translate_copy(const translation *self) {
    const tsm_ptx_statement *statement = self->statement;
    if (has(self, "bulk") || statement->group_count < 3) {
        add_unknown(self, statement->group_count >= 2 ? TSM_FEATURE_BULK_COPY : TSM_FEATURE_NONE,
                    false);
        return;
    }
    const size_t bytes = operand(self, 2, word).constant;
    tsm_instruction read = access_to(self, TSM_OP_LOAD, 1, TSM_SPACE_GLOBAL, bytes);
    tsm_instruction written = access_to(self, TSM_OP_STORE, 0, TSM_SPACE_SHARED, bytes);
    written.element_bytes = bytes < 8 ? 4 : 8;
    read.is_copy = written.is_copy = true;
    const bool has_size = statement->group_count > (has(self, "L2::cache_hint") ? 4u : 3u);
    if (has_size && !statement->guard.kind) read.guard = operand(self, 3, word);
    add(self, read);
    add(self, written);
}

static void translate_address_conversion(const translation *self) {
    const tsm_memory_space space = space_of(self);
    const uint64_t base = space == TSM_SPACE_GENERIC ? 0 : TSM_SPACE_BASE(space);
    ADD(self, has(self, "to") ? TSM_OP_SUBTRACT : TSM_OP_ADD, wide,
        operand(self, 0, self->types[0]), operand(self, 1, self->types[0]), tsm_constant(base));
}

/* It also packs and unpacks vectors, and takes a variable's address with an offset. */
static void translate_move(const translation *self) {
    const tsm_number_type type = self->types[0];
    const size_t targets = self->statement->groups[0].count,
                 parts = self->statement->groups[1].count;
    if (targets == 1 && parts == 1) {
        ADD(self, TSM_OP_ADD, wide, operand(self, 0, type), operand(self, 1, type),
            tsm_constant((uint64_t)self->statement->groups[1].offset));
        return;
    }
    const size_t count = targets > parts ? targets : parts;
    if (!count || count > type.bits) return;
    const tsm_number_type part = {(uint8_t)(type.bits / count)};
    for (size_t i = 0; i < count; i++) {
        const tsm_code_operand whole = operand(self, targets > 1, type),
                               first = tsm_constant(i * part.bits);
        if (targets > 1)
            ADD(self, TSM_OP_EXTRACT, wide, item(self, 0, i, part), whole, first,
                tsm_constant(part.bits));
        else
            ADD(self, TSM_OP_INSERT, wide, whole, item(self, 1, i, part),
                i ? whole : tsm_constant(0), first, tsm_constant(part.bits));
    }
}

static void translate_conversion(const translation *self) {
    if (self->type_count < 2 || has(self, "sat") || has(self, "pack")) {
        add_unknown(self, TSM_FEATURE_NONE, true);
        return;
    }
    tsm_instruction instruction = {TSM_OP_CONVERT, self->types[1], self->types[0],
                                   .destination = operand(self, 0, self->types[0]),
                                   .sources = {operand(self, 1, self->types[1])}};
    tsm_rounding_parse(self->statement->parts[1], &instruction.mode);
    add(self, instruction);
}

/* setp.COMPARISON[.LOGIC].TYPE p[|q], a, b[, c] */
static void translate_comparison(const translation *self) {
    uint8_t bits = 0;
    tsm_opcode logic = TSM_OP_MOVE;
    tsm_comparison_parse(self->statement->parts[1], &bits);
    if (self->statement->part_count > 2) tsm_opcode_parse(self->statement->parts[2], &logic);
    const bool is_plain = logic == TSM_OP_MOVE && self->statement->groups[0].count == 1;
    tsm_code_operand result = is_plain ? operand(self, 0, predicate) : spare(0, predicate);
    add_comparison(self, bits, result, operand(self, 1, self->types[0]),
                   operand(self, 2, self->types[0]));
    for (size_t i = 0; !is_plain && i < self->statement->groups[0].count; i++, result.flip = 1)
        ADD(self, logic, predicate, item(self, 0, i, predicate), result,
            operand(self, 3, predicate));
}

/* shfl.sync.MODE d[|p], a, b, c: c holds a mask of segments above a limit. */
static void translate_shuffle(const translation *self) {
    const tsm_code_operand lane = tsm_vector_register(TSM_REGISTER_LANE, word);
    const tsm_code_operand by = operand(self, 2, (tsm_number_type){5}),
                           limit = operand(self, 3, (tsm_number_type){5});
    const tsm_code_operand from = spare(0, signed_word), bound = spare(1, signed_word),
                           is_valid = spare(2, predicate);
    const tsm_code_operand first_else_second = tsm_constant(0xe4);
    tsm_code_operand segment = limit;
    segment.shift = 8;
    ADD(self, TSM_OP_LOOK_UP_BITS, word, bound, lane, limit, segment, first_else_second);
    if (has(self, "idx"))
        ADD(self, TSM_OP_LOOK_UP_BITS, word, from, lane, by, segment, first_else_second);
    else if (has(self, "bfly"))
        ADD(self, TSM_OP_XOR, word, from, lane, by);
    else
        ADD(self, has(self, "up") ? TSM_OP_SUBTRACT : TSM_OP_ADD, word, from, lane, by);
    add_comparison(self, TSM_IS_EQUAL | (has(self, "up") ? TSM_IS_GREATER : TSM_IS_LESS), is_valid,
                   from, bound);
    ADD(self, TSM_OP_SELECT, word, from, from, lane, is_valid);
    ADD(self, TSM_OP_SHUFFLE, word, operand(self, 0, word), operand(self, 1, word), from);
    ADD(self, TSM_OP_MOVE, predicate, item(self, 0, 1, predicate), is_valid);
}

static void translate_vote(const translation *self) {
    tsm_code_operand vote = operand(self, 1, predicate);
    if (has(self, "ballot")) {
        ADD(self, TSM_OP_BALLOT, word, operand(self, 0, word), vote);
        return;
    }
    vote.flip ^= !has(self, "any");
    ADD(self, TSM_OP_BALLOT, word, spare(0, word), vote);
    add_comparison(self, has(self, "any") ? TSM_IS_GREATER : TSM_IS_EQUAL,
                   operand(self, 0, predicate), spare(0, word), tsm_constant(0));
}

static void translate_active_mask(const translation *self) {
    ADD(self, TSM_OP_BALLOT, word, operand(self, 0, word), tsm_constant(1));
}

static void translate_election(const translation *self) {
    const tsm_code_operand lane = tsm_vector_register(TSM_REGISTER_LANE, word);
    ADD(self, TSM_OP_FIRST_LANE, word, spare(0, word), lane);
    ADD(self, TSM_OP_MOVE, word, operand(self, 0, word), spare(0, word));
    add_comparison(self, TSM_IS_EQUAL, item(self, 0, 1, predicate), spare(0, word), lane);
}

/* shf.DIRECTION.MODE d, low, high, by */
static void translate_funnel_shift(const translation *self) {
    const tsm_code_operand both = spare(0, wide),
                           by = operand(self, 3, (tsm_number_type){has(self, "wrap") ? 5 : 6});
    ADD(self, TSM_OP_INSERT, wide, both, operand(self, 2, word), operand(self, 1, word),
        tsm_constant(32), tsm_constant(32));
    if (has(self, "l")) ADD(self, TSM_OP_SHIFT_LEFT, wide, both, both, by);
    ADD(self, TSM_OP_SHIFT_RIGHT, wide, operand(self, 0, word), both,
        has(self, "l") ? tsm_constant(32) : by);
}

/* The highest bit that is set, counted from the bottom or from the top; -1 if there is none. */
static void translate_highest_bit(const translation *self) {
    const tsm_number_type type = self->types[0];
    const tsm_code_operand value = operand(self, 1, type), found = spare(0, word);
    if (type.is_signed) {
        add_unknown(self, TSM_FEATURE_NONE, true);
        return;
    }
    ADD(self, TSM_OP_LEADING_ZEROS, type, found, value);
    if (!has(self, "shiftamt"))
        ADD(self, TSM_OP_SUBTRACT, word, found, tsm_constant(type.bits - 1u), found);
    ADD(self, TSM_OP_SELECT, word, operand(self, 0, word), found, tsm_constant(UINT32_MAX), value);
}

static void translate_barrier(const translation *self) {
    if (has(self, "red")) add_unknown(self, TSM_FEATURE_NONE, true);
    if (!has(self, "warp")) add(self, (tsm_instruction){.opcode = TSM_OP_BARRIER});
}

/* A wait is taken to succeed, once the other warps have had a turn. */
static void translate_memory_barrier(const translation *self) {
    if (!strstr(self->statement->mnemonic, "_wait")) return;
    add(self, (tsm_instruction){.opcode = TSM_OP_BARRIER});
    ADD(self, TSM_OP_MOVE, predicate, operand(self, 0, predicate), tsm_constant(1));
}

static void translate_exit(const translation *self) {
    add(self, (tsm_instruction){.opcode = TSM_OP_EXIT});
}

static void translate_matrix(const translation *self) {
    const bool multiplies =
        has(self, "mma") || has(self, "mma_async") || self->statement->parts[0][0] == 'm';
    if (multiplies)
        add_unknown(self, TSM_FEATURE_MATRIX, !has(self, "cta_group"));
    else if (has(self, "load") || has(self, "store"))
        add_unknown(self, TSM_FEATURE_OTHER_ACCESS, has(self, "load"));
    else if (has(self, "ld"))
        add_unknown(self, TSM_FEATURE_NONE, true);
}

static void translate_call(const translation *self) {
    add_unknown(self, TSM_FEATURE_CALL, false);
}

static void translate_texture(const translation *self) {
    add_unknown(self, TSM_FEATURE_OTHER_ACCESS, true);
}

static void translate_nothing(const translation *self) {
    (void)self;
}

/* The type of the source at `position`, of an instruction whose own type is `type`. */
static tsm_number_type source_type(tsm_opcode opcode, size_t position, tsm_number_type type,
                                   bool is_widening) {
    switch (opcode) {
    case TSM_OP_SHIFT_LEFT:
    case TSM_OP_SHIFT_RIGHT:
    case TSM_OP_EXTRACT: return position > 0 ? word : type;
    case TSM_OP_INSERT: return position > 1 ? word : type;
    case TSM_OP_SELECT: return position == 2 ? predicate : type;
    default: break;
    }
    if (is_widening && position == 2) type.bits *= 2;
    return type;
}

static void translate_arithmetic(const translation *self, tsm_opcode opcode) {
    const tsm_number_type type = self->types[0];
    const bool is_widening = has(self, "wide") && type.bits <= 32;
    const bool counts = opcode == TSM_OP_COUNT_ONES || opcode == TSM_OP_LEADING_ZEROS;
    if (opcode == TSM_OP_MULTIPLY && has(self, "hi")) opcode = TSM_OP_MULTIPLY_HIGH;
    if ((opcode == TSM_OP_MULTIPLY_ADD && has(self, "hi")) || has(self, "cc") || has(self, "sat")) {
        add_unknown(self, TSM_FEATURE_NONE, true);
        return;
    }
    tsm_instruction instruction = {opcode, type};
    instruction.destination =
        operand(self, 0, counts ? word : source_type(TSM_OP_MOVE, 2, type, is_widening));
    for (size_t i = 0; i < TSM_MAX_SOURCES; i++)
        instruction.sources[i] = operand(self, i + 1, source_type(opcode, i, type, is_widening));
    add(self, instruction);
}

static const struct {
    const char *name;
    void (*translate)(const translation *self);
    bool computes; /* so it cannot be followed for a type such as f16 */
} special[] = {{"ld", translate_load},
               {"ldu", translate_load},
               {"st", translate_store},
               {"atom", translate_atomic},
               {"red", translate_atomic},
               {"ldmatrix", translate_matrix_access},
               {"stmatrix", translate_matrix_access},
               {"cp", translate_copy},
               {"cvta", translate_address_conversion, true},
               {"mov", translate_move, true},
               {"cvt", translate_conversion, true},
               {"setp", translate_comparison, true},
               {"shfl", translate_shuffle},
               {"vote", translate_vote},
               {"activemask", translate_active_mask},
               {"elect", translate_election},
               {"bfind", translate_highest_bit, true},
               {"shf", translate_funnel_shift},
               {"bar", translate_barrier},
               {"barrier", translate_barrier},
               {"mbarrier", translate_memory_barrier},
               {"ret", translate_exit},
               {"exit", translate_exit},
               {"trap", translate_exit},
               {"mma", translate_matrix},
               {"wmma", translate_matrix},
               {"wgmma", translate_matrix},
               {"tcgen05", translate_matrix},
               {"call", translate_call},
               {"tex", translate_texture},
               {"prefetch", translate_nothing},
               {"nanosleep", translate_nothing},
               {"fence", translate_nothing}};

void tsm_ptx_translate(const tsm_ptx_statement *statement, tsm_kernel_code *code) {
    translation self = {statement, code};
    bool can_compute = true;
    for (size_t i = 1; i < statement->part_count && self.type_count < 2; i++) {
        tsm_number_type *type = &self.types[self.type_count];
        if (!tsm_number_type_parse(statement->parts[i], type)) continue;
        can_compute &= !type->is_float || type->bits >= 32;
        self.type_count++;
    }
    can_compute &= self.type_count > 0;
    for (size_t i = 0; i < TSM_COUNT(special); i++) {
        if (strcmp(special[i].name, statement->parts[0]) != 0) continue;
        if (special[i].computes && !can_compute) break;
        special[i].translate(&self);
        return;
    }
    tsm_opcode opcode;
    if (can_compute && tsm_opcode_parse(statement->parts[0], &opcode))
        translate_arithmetic(&self, opcode);
    else
        add_unknown(&self, TSM_FEATURE_NONE, true);
}
