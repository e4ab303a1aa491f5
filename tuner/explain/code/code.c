#include "tuner/explain/code/code.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"

void tsm_code_free(tsm_kernel_code *code) {
    tsm_arena_free(&code->arena);
    free(code->instructions);
    free(code->places);
}

static uint32_t find_place(tsm_kernel_code *code, const char *file, int line) {
    for (size_t i = code->place_count; i-- > 0;)
        if (code->places[i].line == line && strcmp(code->places[i].file, file) == 0)
            return (uint32_t)i;
    const char *copy = tsm_arena_copy(&code->arena, file);
    if (!copy || !TSM_RESERVE(code->places, code->place_capacity, code->place_count + 1)) {
        code->failed = true;
        return 0;
    }
    code->places[code->place_count] = (tsm_code_place){copy, line};
    return (uint32_t)code->place_count++;
}

const tsm_code_place *tsm_code_place_among(const tsm_kernel_code *code, const char *frames) {
    for (size_t length; (length = strcspn(frames, "\t\n")); frames += length + 1) {
        const char *colon = memrchr(frames, ':', length);
        const long line = colon ? strtol(colon + 1, NULL, 10) : 0;
        for (size_t i = 0; line && i < code->place_count; i++) {
            const tsm_code_place *place = &code->places[i];
            if (place->line == line && frames + strlen(place->file) == colon &&
                tsm_starts_with(frames, place->file))
                return place;
        }
        if (frames[length] != '\t') break;
    }
    return NULL;
}

void tsm_code_add(tsm_kernel_code *code, tsm_instruction instruction) {
    if (!code->place_count) find_place(code, "", 0);
    if (!TSM_RESERVE(code->instructions, code->capacity, code->count + 1)) {
        code->failed = true;
        return;
    }
    instruction.place = code->current_place;
    code->instructions[code->count++] = instruction;
}

void tsm_code_set_data(tsm_kernel_code *code, tsm_instruction *instruction,
                       const tsm_code_operand *data, size_t count) {
    if (!count) return;
    tsm_code_operand *copy = tsm_arena_array(&code->arena, count, sizeof *copy);
    if (!copy) {
        code->failed = true;
        return;
    }
    instruction->data = memcpy(copy, data, count * sizeof *copy);
    instruction->data_count = count;
}

/* Code of no line, which a compiler makes by merging, stays with the line before it. */
void tsm_code_move_to(tsm_kernel_code *code, const tsm_block_launch *block, char *frames) {
    bool has_moved = false;
    const bool is_first = !code->start.line;
    for (char *frame; (is_first || !has_moved) && (frame = strsep(&frames, "\t"));) {
        char *colon = strrchr(frame, ':');
        if (!colon) continue;
        *colon = '\0';
        const int line = (int)strtol(colon + 1, NULL, 10);
        if (line <= 0 || !block->is_own_file(block->user, frame)) continue;
        const uint32_t place = find_place(code, frame, line);
        if (!has_moved) code->current_place = place;
        if (is_first && !code->failed) code->start = code->places[place];
        has_moved = true;
    }
}

void tsm_code_set_parameter(tsm_kernel_code *code, size_t offset, const void *bytes, size_t size) {
    if (offset <= sizeof code->parameters && size <= sizeof code->parameters - offset)
        memcpy(code->parameters + offset, bytes, size);
}

typedef struct spelling {
    const char *name;
    uint8_t value;
} spelling;

static bool look_up(const spelling *table, size_t count, const char *name, uint8_t *value) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(table[i].name, name) != 0) continue;
        *value = table[i].value;
        return true;
    }
    return false;
}

bool tsm_opcode_parse(const char *name, tsm_opcode *opcode) {
    static const spelling table[] = {{"mov", TSM_OP_MOVE},
                                     {"add", TSM_OP_ADD},
                                     {"sub", TSM_OP_SUBTRACT},
                                     {"mul", TSM_OP_MULTIPLY},
                                     {"mulhi", TSM_OP_MULTIPLY_HIGH},
                                     {"mad", TSM_OP_MULTIPLY_ADD},
                                     {"fma", TSM_OP_MULTIPLY_ADD},
                                     {"div", TSM_OP_DIVIDE},
                                     {"rem", TSM_OP_REMAINDER},
                                     {"rcp", TSM_OP_RECIPROCAL},
                                     {"neg", TSM_OP_NEGATE},
                                     {"abs", TSM_OP_ABSOLUTE},
                                     {"min", TSM_OP_MINIMUM},
                                     {"max", TSM_OP_MAXIMUM},
                                     {"and", TSM_OP_AND},
                                     {"or", TSM_OP_OR},
                                     {"xor", TSM_OP_XOR},
                                     {"not", TSM_OP_NOT},
                                     {"lop3", TSM_OP_LOOK_UP_BITS},
                                     {"shl", TSM_OP_SHIFT_LEFT},
                                     {"shr", TSM_OP_SHIFT_RIGHT},
                                     {"bfe", TSM_OP_EXTRACT},
                                     {"bfi", TSM_OP_INSERT},
                                     {"prmt", TSM_OP_PERMUTE},
                                     {"popc", TSM_OP_COUNT_ONES},
                                     {"clz", TSM_OP_LEADING_ZEROS},
                                     {"brev", TSM_OP_REVERSE_BITS},
                                     {"cvt", TSM_OP_CONVERT},
                                     {"setp", TSM_OP_COMPARE},
                                     {"selp", TSM_OP_SELECT},
                                     {"shuffle", TSM_OP_SHUFFLE},
                                     {"first", TSM_OP_FIRST_LANE},
                                     {"ballot", TSM_OP_BALLOT}};
    uint8_t found;
    if (!look_up(table, TSM_COUNT(table), name, &found)) return false;
    *opcode = (tsm_opcode)found;
    return true;
}

bool tsm_number_type_parse(const char *name, tsm_number_type *type) {
    if (strcmp(name, "pred") == 0) name = "u1";
    if (!*name || !strchr("busif", *name)) return false;
    char *end;
    const long bits = strtol(name + 1, &end, 10);
    if (*end || bits < 1 || bits > 64) return false;
    *type = (tsm_number_type){(uint8_t)bits, *name == 's' || *name == 'i', *name == 'f'};
    return true;
}

bool tsm_comparison_parse(const char *name, uint8_t *bits) {
    enum { L = TSM_IS_LESS, E = TSM_IS_EQUAL, G = TSM_IS_GREATER, U = TSM_IS_UNORDERED };
    static const spelling table[] = {
        {"lt", L},      {"le", L | E},      {"eq", E},      {"ne", L | G},      {"ge", G | E},
        {"gt", G},      {"lo", L},          {"ls", L | E},  {"hs", G | E},      {"hi", G},
        {"ltu", L | U}, {"leu", L | E | U}, {"equ", E | U}, {"neu", L | G | U}, {"geu", G | E | U},
        {"gtu", G | U}, {"num", L | E | G}, {"nan", U}};
    return look_up(table, TSM_COUNT(table), name, bits);
}

bool tsm_rounding_parse(const char *name, uint8_t *rounding) {
    static const spelling table[] = {{"rni", TSM_ROUND_NEAREST},
                                     {"rzi", TSM_ROUND_TO_ZERO},
                                     {"rmi", TSM_ROUND_DOWN},
                                     {"rpi", TSM_ROUND_UP}};
    return look_up(table, TSM_COUNT(table), name, rounding);
}

tsm_code_operand tsm_constant(uint64_t value) {
    return (tsm_code_operand){.kind = TSM_OPERAND_CONSTANT, .type = {64}, .constant = value};
}

tsm_code_operand tsm_vector_register(uint32_t index, tsm_number_type type) {
    return (tsm_code_operand){
        .kind = TSM_OPERAND_VECTOR, .words = type.bits > 32 ? 2 : 1, .type = type, .index = index};
}
