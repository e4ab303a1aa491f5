#include "tuner/source/host_code.h"

#include <string.h>

#include "tuner/source/brackets.h"

enum { LONGEST_HEAD = 256, PASSES = 2 };

static uint32_t name_of(const tsm_program *program, const tsm_declaration *declaration) {
    return tsm_code_word(program, declaration->name);
}

static bool is_host_function(const tsm_declaration *declaration) {
    return declaration->kind == TSM_DECLARES_FUNCTION && !declaration->is_device;
}

static bool is_type(const tsm_declaration *declaration) {
    return declaration->kind == TSM_DECLARES_CLASS || declaration->kind == TSM_DECLARES_ALIAS;
}

/* The tokens are searched too, since a macro may be __device__ only where the guess is wrong. */
static bool is_for_device(const tsm_program *program, const tsm_declaration *declaration) {
    const bool is_function = declaration->kind == TSM_DECLARES_FUNCTION;
    const uint32_t end = declaration->body.begin ? declaration->body.begin : declaration->code.end;
    if (!is_function && declaration->kind != TSM_DECLARES_VARIABLE) return false;
    for (uint32_t i = declaration->code.begin; i < end; i = tsm_code_after(program, i))
        if (tsm_word_is(program, tsm_code_word(program, i), TSM_IS_DEVICE)) return true;
    const uint32_t name = program->code.items[declaration->name].tokens.begin;
    for (uint32_t i = name; i > declaration->tokens.begin && name - i < LONGEST_HEAD; i--) {
        const tsm_token *token = &program->tokens.items[i - 1];
        if (!(token->flags & TSM_TOKEN_IN_DIRECTIVE) &&
            tsm_word_is(program, token->word, TSM_IS_DEVICE))
            return true;
    }
    /* A deduction guide. */
    return is_function && !declaration->body.begin && !declaration->is_member &&
           tsm_word_is(program, name_of(program, declaration), TSM_NAMES_CLASS) &&
           !declaration->qualifier;
}

/* The library behind a header that is left out is taken to have its folder's name. */
static void note_missing_headers(tsm_program *program) {
    for (size_t i = 0; i < program->directives.count; i++) {
        const tsm_directive *directive = &program->directives.items[i];
        if (tsm_includes_torch(program, directive))
            program->has_torch = program->has_host_code = true;
        if (directive->kind != TSM_DIRECTIVE_MISSING_HEADER) continue;
        program->has_host_code = true;
        const char *name = tsm_word_at(program, directive->word)->text;
        const size_t length = strcspn(name, "/");
        const uint32_t folder = name[length] ? tsm_word_find(&program->words, name, length) : 0;
        if (folder && folder != TSM_WORD_THRUST && !tsm_word_is(program, folder, TSM_IS_LIBRARY))
            tsm_word_at(program, folder)->traits |= TSM_IS_ABSENT;
    }
}

/* Such as std::string and torch::Tensor. */
static bool starts_host_name(const tsm_program *program, uint32_t position) {
    if (tsm_code_word(program, position + 1) != TSM_WORD_SCOPE) return false;
    const uint32_t word = tsm_code_word(program, position);
    if (word == TSM_WORD_STD || word == TSM_WORD_THRUST)
        return tsm_word_is(program, tsm_code_word(program, position + 2), TSM_IS_HOST_STD);
    if (program->has_torch && tsm_starts_torch_type(program, position)) return false;
    return tsm_word_is(program, word, TSM_IS_ABSENT) && !tsm_word_at(program, word)->last_naming;
}

static bool names_host_code(const tsm_program *program, uint32_t position, bool in_host_function) {
    const uint32_t word = tsm_code_word(program, position);
    const uint32_t before = tsm_code_word(program, position - 1);
    const uint32_t next = tsm_code_word(program, position + 1);
    if (tsm_word_is(program, word, TSM_NAMES_SOUND_CODE) || before == '.' ||
        before == TSM_WORD_ARROW || tsm_code_token(program, position)->flags & TSM_TOKEN_SHADOWED)
        return false;
    if (tsm_word_is(program, word, TSM_NAMES_HOST_TYPE))
        return before != TSM_WORD_SCOPE && next != ',' && next != ')' && next != '=';
    return in_host_function && tsm_word_at(program, word)->last_naming && next == '(';
}

/* `follows_names` also counts what the program's other declarations need. */
static uint32_t find_host_word(const tsm_program *program, const tsm_declaration *declaration,
                               bool follows_names) {
    const bool is_host = is_host_function(declaration);
    const bool is_class = declaration->kind == TSM_DECLARES_CLASS;
    const uint32_t branch = tsm_code_token(program, declaration->name)->branch;
    uint32_t end = declaration->code.end;
    if (declaration->body.begin && !is_host && (!is_class || follows_names))
        end = declaration->body.begin;
    for (uint32_t i = declaration->code.begin; i < end; i++) {
        const tsm_code *code = &program->code.items[i];
        const bool is_elsewhere = tsm_code_token(program, i)->branch != branch;
        if (!is_host && (is_elsewhere || (is_class && code->is_local))) continue;
        const bool is_call = code->word == TSM_WORD_LAUNCH || code->word == TSM_WORD_MAIN ||
                             tsm_word_is(program, code->word, TSM_IS_HOST_CALL);
        if (starts_host_name(program, i) || (is_host && is_call)) return i + 1;
        if (follows_names && i != declaration->name && names_host_code(program, i, is_host))
            return i + 1;
    }
    return 0;
}

/* Works out again what each name stands for. A function that is only declared is of no use. */
static void describe_names(tsm_program *program) {
    for (size_t i = 0; i < program->namings.count; i++)
        tsm_word_at(program, program->namings.items[i].word)->traits &= ~TSM_NAMES_SOUND_CODE;
    for (size_t i = 0; i < program->namings.count; i++) {
        const tsm_declared_word *naming = &program->namings.items[i];
        const tsm_declaration *declaration = &program->declarations.items[naming->declaration];
        uint32_t *traits = &tsm_word_at(program, naming->word)->traits;
        const bool is_defined = !is_host_function(declaration) || declaration->body.begin;
        if (!declaration->host_word && is_defined) *traits |= TSM_NAMES_SOUND_CODE;
        if (declaration->host_word && is_type(declaration)) *traits |= TSM_NAMES_HOST_TYPE;
        if (declaration->is_device) *traits |= TSM_NAMES_DEVICE_CODE;
    }
}

static void note_classes_and_templates(tsm_program *program) {
    for (size_t i = 0; i < program->declarations.count; i++) {
        const tsm_declaration *declaration = &program->declarations.items[i];
        if (declaration->is_member || declaration->is_specialization ||
            !tsm_is_identifier(program, name_of(program, declaration)))
            continue;
        uint32_t *traits = &tsm_word_at(program, name_of(program, declaration))->traits;
        if (declaration->kind == TSM_DECLARES_CLASS && declaration->name < declaration->body.begin)
            *traits |= TSM_NAMES_CLASS;
        if (declaration->is_template) *traits |= TSM_NAMES_TEMPLATE;
    }
}

static bool has_word(const tsm_program *program, tsm_stretch code, uint32_t word) {
    for (uint32_t i = code.begin; i < code.end; i = tsm_code_after(program, i))
        if (tsm_code_word(program, i) == word) return true;
    return false;
}

static bool is_usable_method(const tsm_program *program, const tsm_declaration *method) {
    const uint32_t name = name_of(program, method);
    if (method->host_word) return false;
    if (method->is_device || has_word(program, method->code, TSM_WORD_VIRTUAL) ||
        has_word(program, method->code, TSM_WORD_DEFAULT) ||
        has_word(program, method->code, TSM_WORD_DELETE))
        return true;
    return !method->is_operator && !tsm_word_is(program, name, TSM_NAMES_CLASS) &&
           tsm_word_is(program, name, TSM_IS_IN_DEVICE_CODE);
}

static bool is_usable(const tsm_program *program, const tsm_declaration *declaration) {
    const uint32_t name = name_of(program, declaration);
    if (declaration->kind == TSM_DECLARES_INSTANCE) return false;
    if (!program->has_host_code) return true;
    if (declaration->is_member)
        return declaration->kind != TSM_DECLARES_FUNCTION || is_usable_method(program, declaration);
    /* One under `#ifndef __CUDACC__` stands in for a built-in function. */
    if (is_host_function(declaration))
        return !declaration->host_word && !declaration->is_operator &&
               tsm_code_is_likely(program, declaration->name) &&
               !tsm_word_is(program, declaration->qualifier, TSM_NAMES_CLASS) &&
               !tsm_word_is(program, name, TSM_NAMES_DEVICE_CODE) &&
               tsm_word_is(program, name, TSM_NAMES_SOUND_CODE);
    /* Where it has no other overload, the compiler's own complaint is the clearest. */
    if (declaration->host_word)
        return declaration->is_device && !declaration->is_operator &&
               !declaration->is_specialization && !tsm_word_is(program, name, TSM_NAMES_SOUND_CODE);
    if (declaration->kind == TSM_DECLARES_VARIABLE)
        return declaration->is_device || declaration->is_constant ||
               tsm_word_is(program, declaration->qualifier, TSM_NAMES_CLASS);
    return declaration->kind != TSM_DECLARES_OTHER;
}

static void leave_out(tsm_program *program, const tsm_declaration *member) {
    const tsm_code *code = program->code.items;
    const bool shares_a_macro = code[member->code.begin - 1].tokens.end > member->tokens.begin ||
                                (member->code.end < program->code.count &&
                                 code[member->code.end].tokens.begin < member->tokens.end);
    for (uint32_t i = member->tokens.begin; !shares_a_macro && i < member->tokens.end; i++) {
        /* A macro that is defined in there may serve others. A #pragma goes by its first token. */
        tsm_token *token = &program->tokens.items[i];
        if (!(token->flags & TSM_TOKEN_IN_DIRECTIVE) || token->flags & TSM_TOKEN_STARTS_LINE)
            token->flags |= TSM_TOKEN_LEFT_OUT;
    }
}

/* nvcc lets device code use a const float that is worked out from others. NVRTC wants constexpr. */
static void promote_constant(tsm_program *program, const tsm_declaration *variable) {
    const uint32_t first = variable->code.begin;
    const uint32_t keyword = first + (tsm_code_word(program, first) == TSM_WORD_STATIC);
    const uint32_t type = tsm_code_word(program, keyword + 1);
    bool is_plain = variable->is_constant && !variable->is_member &&
                    tsm_code_word(program, variable->name + 1) == '=';
    for (uint32_t i = variable->name + 2; is_plain && i < variable->code.end; i++) {
        const uint32_t word = tsm_code_word(program, i);
        is_plain = !tsm_word_is(program, word, TSM_NAMES_RUN_TIME_VALUE) && word != ',' &&
                   !(tsm_is_identifier(program, word) && tsm_code_word(program, i + 1) == '(');
    }
    if (!is_plain && !variable->is_member)
        tsm_word_at(program, name_of(program, variable))->traits |= TSM_NAMES_RUN_TIME_VALUE;
    const bool is_number =
        type == TSM_WORD_FLOAT || type == TSM_WORD_DOUBLE ||
        (strcmp(tsm_word_at(program, type)->text, "auto") == 0 &&
         tsm_word_is(program, tsm_code_word(program, variable->code.end - 2), TSM_IS_NUMBER));
    if (is_plain && is_number && variable->name == keyword + 2 &&
        tsm_code_is_literal(program, keyword) && tsm_code_word(program, keyword) == TSM_WORD_CONST)
        program->tokens.items[program->code.items[keyword].tokens.begin].flags |=
            TSM_TOKEN_AS_CONSTEXPR;
}

static void note_device_words(tsm_program *program, tsm_stretch code) {
    for (uint32_t i = code.begin; i < code.end; i++)
        tsm_word_at(program, tsm_code_word(program, i))->traits |= TSM_IS_IN_DEVICE_CODE;
}

static void note_open_namespaces(tsm_program *program, tsm_stretch directive) {
    for (uint32_t i = directive.begin; i < directive.end; i++)
        tsm_word_at(program, tsm_code_word(program, i))->traits |= TSM_NAMES_OPEN_NAMESPACE;
}

void tsm_find_host_code(tsm_program *program) {
    tsm_declaration *const all = program->declarations.items;
    const size_t count = program->declarations.count;
    note_missing_headers(program);
    note_classes_and_templates(program);
    for (size_t i = 0; i < count; i++) {
        all[i].is_device = is_for_device(program, &all[i]);
        all[i].host_word = find_host_word(program, &all[i], false);
        program->has_host_code |= all[i].host_word && is_host_function(&all[i]);
        if (all[i].is_device) note_device_words(program, all[i].body);
        if (all[i].kind == TSM_DECLARES_USING_NAMESPACE) note_open_namespaces(program, all[i].code);
    }
    describe_names(program);
    for (int pass = 0; pass < PASSES && program->has_host_code; pass++) {
        for (size_t i = 0; i < count; i++)
            if (!all[i].host_word) all[i].host_word = find_host_word(program, &all[i], true);
        describe_names(program);
    }
    for (size_t i = 0; i < count; i++) {
        all[i].is_usable = is_usable(program, &all[i]);
        if (all[i].is_member && !all[i].is_usable) leave_out(program, &all[i]);
        if (all[i].kind == TSM_DECLARES_VARIABLE) promote_constant(program, &all[i]);
    }
}
