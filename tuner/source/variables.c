#include "tuner/source/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/source/brackets.h"
#include "tuner/source/condition.h"
#include "tuner/source/declarations.h"
#include "tuner/source/names.h"

enum { DEEPEST_TYPE = 8, MOST_TYPES = 2048 };

typedef struct type_reader {
    const tsm_program *program;
    const tsm_found_kernel *kernel; /* whose template arguments count, or NULL */
    tsm_arena *arena;
    int depth, types_read;
    bool failed;
} type_reader;

/* The words of one type, such as `const unsigned long *`. */
typedef struct type_words {
    char name[96]; /* the last that is no modifier */
    int longs;
    bool is_unsigned, is_short, has_arguments;
} type_words;

/* What C and the vendors call a type, where a spec does not take that name itself. */
static const struct {
    const char *names, *type;
} known_types[] = {
    {"__half nv_half Half", "f16"},
    {"__half2 half2 nv_half2", "f16x2"},
    {"__nv_bfloat16 nv_bfloat16 __hip_bfloat16 hip_bfloat16 BFloat16", "bf16"},
    {"__nv_bfloat162 nv_bfloat162 __hip_bfloat162", "bf16x2"},
    {"__nv_fp8_e4m3 __hip_fp8_e4m3 Float8_e4m3fn", "f8e4m3"},
    {"__nv_fp8_e5m2 __hip_fp8_e5m2 Float8_e5m2", "f8e5m2"},
    {"__hip_fp8_e4m3_fnuz Float8_e4m3fnuz", "f8e4m3fnuz"},
    {"ptrdiff_t ssize_t intptr_t", "i64"},
    {"uintptr_t", "u64"},
    {"cuComplex cuFloatComplex hipComplex hipFloatComplex cufftComplex", "float2"},
    {"cuDoubleComplex hipDoubleComplex cufftDoubleComplex", "double2"},
    {"dim3", "uint3"},
    {"void", "u8"},
    {"CUtensorMap", "tensor_map"},
};

static const char *find_known_type(type_reader *self, const char *name) {
    for (size_t i = 0; i < TSM_COUNT(known_types); i++) {
        size_t length;
        for (const char *next = known_types[i].names; (next = tsm_next_name(next, &length));
             next += length)
            if (strncmp(next, name, length) == 0 && !name[length]) return known_types[i].type;
    }
    char stem[96];
    tsm_type type;
    const size_t length = strlen(name);
    tsm_copy_string(stem, sizeof stem, name);
    if (strstr(name, "int") && strcmp(name + length - 2, "_t") == 0) stem[length - 2] = '\0';
    if (tsm_type_parse_alias(stem, &type)) return tsm_type_facts_of(type)->name;
    if (length < 2 || !strchr("1234", name[length - 1])) return NULL;
    stem[length - 1] = '\0';
    if (!tsm_type_parse_alias(stem, &type)) return NULL;
    const char *vector = tsm_arena_copy(self->arena, name);
    self->failed |= !vector;
    return vector;
}

static const char *integer_type(const type_words *words) {
    static const tsm_type types[][2] = {
        {TSM_I8, TSM_U8}, {TSM_I16, TSM_U16}, {TSM_I32, TSM_U32}, {TSM_I64, TSM_U64}};
    int size = words->longs ? 3 : 2;
    if (words->is_short) size = 1;
    if (strcmp(words->name, "char") == 0) size = 0;
    return tsm_type_facts_of(types[size][words->is_unsigned])->name;
}

static void read_type_word(const type_reader *self, const char *text, size_t length,
                           type_words *words, tsm_draft_variable *variable) {
    char name[sizeof words->name];
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const uint32_t word = tsm_word_find(&self->program->words, text, length);
    if (word == TSM_WORD_CONST)
        variable->is_const |= !variable->pointers;
    else if (strcmp(name, "unsigned") == 0)
        words->is_unsigned = true;
    else if (strcmp(name, "short") == 0)
        words->is_short = true;
    else if (strcmp(name, "long") == 0)
        words->longs++;
    else if (tsm_word_is(self->program, word, TSM_IS_TYPE) && strcmp(name, "signed") != 0)
        memcpy(words->name, name, sizeof name);
    else if (!tsm_word_is(self->program, word, TSM_IS_KEYWORD))
        memcpy(words->name, name, sizeof name);
}

static void read_type(type_reader *self, const char *text, tsm_draft_variable *variable);
static void read_declaration(type_reader *self, const tsm_declaration *declaration,
                             tsm_draft_variables *variables);

/* The code as text, without the name at `name` and without attributes. */
static const char *type_text(type_reader *self, tsm_stretch code, uint32_t name) {
    const tsm_program *program = self->program;
    tsm_text text = {0};
    for (uint32_t i = code.begin; i < code.end;) {
        const uint32_t word = tsm_code_word(program, i);
        const bool is_attribute = tsm_word_is(program, word, TSM_IS_ATTRIBUTE);
        const bool is_skipped = is_attribute || word == '[' || word == '{';
        if (i != name && !is_skipped && word != ';' && word != '=')
            tsm_add_word(tsm_word_at(program, word)->text, &text);
        i = is_skipped ? tsm_code_after(program, i + is_attribute) : i + 1;
    }
    const char *kept = tsm_keep_text(self->arena, &text);
    self->failed |= !kept;
    return kept ? kept : "";
}

static bool has_base_or_is_union(const tsm_program *program, const tsm_declaration *class) {
    for (uint32_t i = class->code.begin; i < class->body.begin; i++)
        if (tsm_code_word(program, i) == ':' || tsm_code_word(program, i) == TSM_WORD_UNION)
            return true;
    return false;
}

static void read_class(type_reader *self, const tsm_declaration *class,
                       tsm_draft_variable *variable) {
    const tsm_program *program = self->program;
    const uint32_t start = class->code.begin;
    if (tsm_code_word(program, start + (tsm_code_word(program, start) == TSM_WORD_TYPEDEF)) ==
        TSM_WORD_ENUM) {
        variable->type = "i32";
        return;
    }
    if (has_base_or_is_union(program, class)) return;
    tsm_draft_variables fields = {
        tsm_arena_array(self->arena, TSM_MAX_ARGUMENTS, sizeof *fields.items)};
    self->failed |= !fields.items;
    const size_t number = (size_t)(class - program->declarations.items) + 1;
    for (size_t i = number; i < program->declarations.count && !self->failed; i++) {
        const tsm_declaration *member = &program->declarations.items[i];
        if (!member->is_member) break;
        if (member->parent != number || !tsm_code_is_likely(program, member->name)) continue;
        if (member->kind == TSM_DECLARES_VARIABLE &&
            tsm_code_word(program, member->code.begin) != TSM_WORD_STATIC)
            read_declaration(self, member, &fields);
    }
    variable->fields = fields.items;
    variable->field_count = fields.count;
}

static void read_named_type(type_reader *self, const type_words *words,
                            tsm_draft_variable *variable) {
    const tsm_program *program = self->program;
    const tsm_found_kernel *kernel = self->kernel;
    for (size_t i = 0; kernel && i < kernel->argument_count; i++) {
        if (!kernel->arguments[i].name || strcmp(kernel->arguments[i].name, words->name) != 0)
            continue;
        self->kernel = NULL;
        read_type(self, kernel->arguments[i].value, variable);
        self->kernel = kernel;
        return;
    }
    const tsm_declaration *declaration = tsm_likely_declaration(
        program, tsm_word_find(&program->words, words->name, strlen(words->name)));
    if (declaration && declaration->kind == TSM_DECLARES_ALIAS)
        read_type(self, type_text(self, declaration->code, declaration->name), variable);
    else if (declaration && declaration->body.begin && declaration->kind == TSM_DECLARES_CLASS)
        read_class(self, declaration, variable);
    else if (!words->has_arguments)
        variable->type = find_known_type(self, words->name);
}

/* PyTorch's PackedTensorAccessor32<T, N> is a pointer, and then N sizes and N strides. */
static void read_accessor(type_reader *self, const char *text, const char *index_type,
                          tsm_draft_variable *variable) {
    enum { FIELDS = 3, MOST_AXES = 16 };
    const char *element = strchrnul(text, '<'), *comma = strchr(element, ',');
    const long axes = comma ? strtol(comma + 1, NULL, 10) : 0;
    if (axes < 1 || axes > MOST_AXES) return;
    tsm_draft_variable *fields = tsm_arena_array(self->arena, FIELDS, sizeof *fields);
    element = tsm_arena_text(self->arena, element + 1, (size_t)(comma - element - 1));
    self->failed |= !fields || !element;
    if (self->failed) return;
    fields[0] = (tsm_draft_variable){"data", element, .pointers = 1, .is_read = true};
    read_type(self, element, &fields[0]);
    fields[0].is_written = !variable->is_const;
    fields[1] = (tsm_draft_variable){"sizes", index_type, index_type, .length = axes};
    fields[2] = (tsm_draft_variable){"strides", index_type, index_type, .length = axes};
    variable->fields = fields;
    variable->field_count = FIELDS;
}

static void read_type(type_reader *self, const char *text, tsm_draft_variable *variable) {
    if (self->depth == DEEPEST_TYPE || ++self->types_read > MOST_TYPES || strchr(text, '(')) return;
    type_words words = {0};
    const char *const whole = text;
    const int outer_pointers = variable->pointers;
    variable->pointers = 0;
    for (int angles = 0; *text; text++) {
        size_t length = 0;
        angles += (*text == '<') - (*text == '>');
        words.has_arguments |= angles > 0;
        variable->pointers += !angles && (*text == '*' || *text == '&');
        if (angles || !tsm_is_name_character(*text)) continue;
        tsm_next_name(text, &length);
        read_type_word(self, text, length, &words, variable);
        text += length - 1;
    }
    variable->pointers += outer_pointers;
    self->depth++;
    if (!*words.name || strcmp(words.name, "int") == 0 || strcmp(words.name, "char") == 0)
        variable->type = integer_type(&words);
    else if (strcmp(words.name, "PackedTensorAccessor32") == 0)
        read_accessor(self, whole, "i32", variable);
    else if (strcmp(words.name, "PackedTensorAccessor64") == 0)
        read_accessor(self, whole, "i64", variable);
    else
        read_named_type(self, &words, variable);
    self->depth--;
}

/* The product of the sizes in brackets that follow a name. */
static int64_t array_length(const tsm_program *program, uint32_t name) {
    int64_t length = 0, size;
    for (uint32_t i = name + 1; tsm_code_word(program, i) == '['; i = tsm_code_after(program, i)) {
        const tsm_stretch inside = {i + 1, tsm_code_after(program, i) - 1};
        if (!tsm_evaluate_code(program, inside, &size) || size <= 0 ||
            __builtin_mul_overflow(length ? length : 1, size, &length))
            return -1;
    }
    return length;
}

/* In `float *a, b;` the type of b is the start of a's. */
static void read_declaration(type_reader *self, const tsm_declaration *declaration,
                             tsm_draft_variables *variables) {
    const tsm_program *program = self->program;
    tsm_list_reader reader = {program, {declaration->code.begin, declaration->code.end - 1}};
    const char *base = NULL;
    tsm_list_item item;
    while (variables->count < TSM_MAX_ARGUMENTS && tsm_next_list_item(&reader, &item)) {
        uint32_t name = base ? item.code.begin : declaration->name;
        while (name < item.code.end && !tsm_is_identifier(program, tsm_code_word(program, name)))
            name++;
        tsm_text text = {0};
        if (base) tsm_text_add_bytes(&text, base, strcspn(base, "*"));
        tsm_text_add(&text, type_text(self, (tsm_stretch){item.code.begin, name}, name));
        tsm_draft_variable *variable = &variables->items[variables->count++];
        *variable = (tsm_draft_variable){tsm_word_at(program, tsm_code_word(program, name))->text,
                                         tsm_keep_text(self->arena, &text),
                                         .length = array_length(program, name), .is_read = true,
                                         .is_written = true};
        self->failed |= !variable->declared;
        if (self->failed) return;
        if (!base) base = variable->declared;
        read_type(self, variable->declared, variable);
        variable->is_written = !variable->is_const;
    }
}

bool tsm_describe_variables(const tsm_program *program, const tsm_declaration *declaration,
                            tsm_arena *arena, tsm_draft_variables *variables) {
    type_reader self = {program, NULL, arena};
    read_declaration(&self, declaration, variables);
    return !self.failed;
}

/* Notes what one use of a pointer's name does to the elements. */
static void note_access(const tsm_program *program, uint32_t position,
                        tsm_draft_variable *variable) {
    const uint32_t before = tsm_code_word(program, position - 1);
    uint32_t next = position + 1;
    if (before == '.' || before == TSM_WORD_ARROW) return;
    if (tsm_code_word(program, next) == TSM_WORD_ADD_TO && before != '*') return;
    const bool is_indexed = tsm_code_word(program, next) == '[' && before != '&';
    while (tsm_code_word(program, next) == '[' || tsm_code_word(program, next) == '.')
        next = tsm_code_word(program, next) == '.' ? next + 2 : tsm_code_after(program, next);
    const uint32_t operation = tsm_code_word(program, next);
    const bool updates = (operation >= TSM_WORD_INCREMENT && operation <= TSM_WORD_XOR_WITH) ||
                         before == TSM_WORD_INCREMENT || before == TSM_WORD_DECREMENT;
    variable->is_written |= !is_indexed || operation == '=' || updates;
    variable->is_read |= !is_indexed || operation != '=';
}

static void find_accesses(const tsm_program *program, tsm_stretch body, uint32_t name,
                          tsm_draft_variable *variable) {
    for (uint32_t i = body.begin; i < body.end; i++)
        if (tsm_code_word(program, i) == name) note_access(program, i, variable);
    variable->is_written &= !variable->is_const;
}

bool tsm_describe_parameters(const tsm_program *program, const tsm_found_kernel *kernel,
                             tsm_arena *arena, tsm_draft_variables *parameters) {
    type_reader self = {program, kernel, arena};
    *parameters = (tsm_draft_variables){
        tsm_arena_array(arena, TSM_MAX_ARGUMENTS + 1, sizeof *parameters->items)};
    if (!parameters->items) return false;
    tsm_list_reader reader = {program, kernel->declaration->parameters};
    tsm_list_item item;
    while (parameters->count <= TSM_MAX_ARGUMENTS && tsm_next_list_item(&reader, &item)) {
        const uint32_t name = item.name ? tsm_code_word(program, item.name - 1) : 0;
        tsm_draft_variable variable = {tsm_word_at(program, name)->text,
                                       type_text(&self, item.code, item.name - 1)};
        if (strcmp(variable.declared, "void") == 0) continue;
        if (!name) {
            tsm_text text = {0};
            tsm_text_format(&text, "argument_%zu", parameters->count + 1);
            variable.name = tsm_keep_text(arena, &text);
            self.failed |= !variable.name;
        }
        read_type(&self, variable.declared, &variable);
        variable.pointers += name && tsm_code_word(program, item.name) == '[';
        if (name) find_accesses(program, kernel->declaration->body, name, &variable);
        parameters->items[parameters->count++] = variable;
    }
    return !self.failed;
}
