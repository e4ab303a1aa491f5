#include "tuner/source/draft.h"

#include <fnmatch.h>
#include <string.h>

#include "tuner/base/number.h"
#include "tuner/source/brackets.h"
#include "tuner/source/condition.h"
#include "tuner/source/declarations.h"
#include "tuner/source/names.h"
#include "tuner/source/parameters.h"

enum { MOST_CONSTANTS = 128, LONGEST_LAUNCH = 120 };

typedef struct drafter {
    const tsm_program *program;
    const tsm_slice *slice;
    tsm_arena *arena;
    tsm_draft *draft;
    tsm_draft_constant *constants;
} drafter;

static bool is_lane_count(const char *name) {
    return fnmatch("*@(warp?(_)size|wave|lane)*", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_likely_tunable(const char *name) {
    const int flags = FNM_EXTMATCH | FNM_CASEFOLD;
    return fnmatch("@(*@(block|tile|thread|unroll|items|vec|steps|stages|warps|chunk|per_|iter)*|"
                   "[btw][mnk]|tpb)",
                   name, flags) == 0 &&
           fnmatch("*@(log2|max|min_|halo|bytes)*", name, flags) != 0 && !is_lane_count(name);
}

static const tsm_draft_constant *find_constant(const drafter *self, const char *name) {
    for (size_t i = 0; i < self->draft->constant_count; i++)
        if (strcmp(self->constants[i].name, name) == 0) return &self->constants[i];
    return NULL;
}

static void add_constant(drafter *self, const char *name, tsm_constant_kind kind, int64_t value,
                         const tsm_token *place) {
    if (self->draft->constant_count == MOST_CONSTANTS || find_constant(self, name) ||
        self->program->files.items[place->file].is_library || !place->file)
        return;
    self->constants[self->draft->constant_count++] =
        (tsm_draft_constant){name,
                             kind,
                             value,
                             tsm_token_path(self->program, place),
                             (int)place->line,
                             value > 0 && is_likely_tunable(name)};
}

static void add_template_arguments(drafter *self) {
    const tsm_found_kernel *kernel = &self->draft->kernel;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const tsm_template_argument *argument = &kernel->arguments[i];
        char digits[24];
        int64_t value;
        tsm_copy_string(digits, sizeof digits, argument->value);
        if (strspn(digits, "0123456789")) digits[strcspn(digits, "uUlL")] = '\0';
        if (argument->name && !argument->is_type && tsm_parse_integer(digits, &value))
            add_constant(self, argument->name, TSM_CONSTANT_TEMPLATE_ARGUMENT, value,
                         tsm_code_token(self->program, kernel->declaration->name));
    }
}

/* A number, with or without brackets around it. */
static bool read_macro_value(const tsm_program *program, const tsm_directive *macro,
                             int64_t *value) {
    const uint32_t count = macro->tokens.end - macro->body;
    const tsm_token *body = &program->tokens.items[macro->body];
    if (macro->body != macro->tokens.begin + 3 || (count != 1 && (count != 3 || body->word != '(')))
        return false;
    const char *text = tsm_word_at(program, body[count / 2].word)->text;
    char digits[24];
    tsm_copy_string(digits, sizeof digits, text);
    digits[strcspn(digits, "uUlL")] = '\0';
    return !strchr(text, '.') && tsm_parse_integer(digits, value);
}

static void add_macros(drafter *self) {
    const tsm_program *program = self->program;
    for (size_t i = 0; i < program->directives.count; i++) {
        const tsm_directive *macro = &program->directives.items[i];
        int64_t value;
        if (macro->kind == TSM_DIRECTIVE_DEFINE && self->slice->tokens[macro->tokens.begin] &&
            program->branches.items[macro->branch].is_likely &&
            read_macro_value(program, macro, &value))
            add_constant(self, tsm_word_at(program, macro->word)->text, TSM_CONSTANT_MACRO, value,
                         &program->tokens.items[macro->tokens.begin]);
    }
}

/* One whose value comes from a macro follows that macro, and is no constant of its own. */
static void add_variables(drafter *self, const tsm_declaration *declaration) {
    const tsm_program *program = self->program;
    const uint32_t start = declaration->is_template ? declaration->name : declaration->code.begin;
    for (uint32_t i = start; i < declaration->code.end; i++) {
        const uint32_t word = tsm_code_word(program, i);
        if (!tsm_is_identifier(program, word) || !tsm_code_is_literal(program, i) ||
            !tsm_code_is_likely(program, i) ||
            !self->slice->tokens[program->code.items[i].tokens.begin])
            continue;
        const tsm_stretch code = tsm_initializer_at(program, i, declaration->code.end, false);
        int64_t value;
        if (code.end == code.begin + 1 && tsm_code_is_literal(program, code.begin) &&
            tsm_evaluate_code(program, code, &value) &&
            tsm_declares_constant(program, i, declaration->code.begin))
            add_constant(self, tsm_word_at(program, word)->text, TSM_CONSTANT_VARIABLE, value,
                         tsm_code_token(program, i));
    }
}

static bool spells(const tsm_program *program, uint32_t position, const char *text) {
    return strcmp(tsm_word_at(program, tsm_code_word(program, position))->text, text) == 0;
}

static void note_geometry(drafter *self, tsm_stretch code) {
    const tsm_program *program = self->program;
    tsm_draft *draft = self->draft;
    for (uint32_t i = code.begin; i < code.end; i++) {
        const uint32_t word = tsm_code_word(program, i), axis = tsm_code_word(program, i + 2);
        draft->reads_block_size |=
            spells(program, i, "blockDim") || spells(program, i, "meta_group_size");
        draft->has_dynamic_shared_memory |=
            word == TSM_WORD_EXTERN && (tsm_code_word(program, i + 1) == TSM_WORD_SHARED ||
                                        tsm_code_word(program, i - 1) == TSM_WORD_SHARED);
        const bool is_index = spells(program, i, "threadIdx") || spells(program, i, "blockIdx");
        if (is_index && (axis == 'y' || axis == 'z') && (int)(axis - 'x') >= draft->dimensions)
            draft->dimensions = (int)(axis - 'x') + 1;
    }
}

/* A variable that the host must fill: one in device memory that the source gives no value. */
static bool is_symbol(const tsm_program *program, const tsm_declaration *declaration) {
    if (declaration->kind != TSM_DECLARES_VARIABLE || !declaration->is_device ||
        !tsm_code_is_likely(program, declaration->name))
        return false;
    for (uint32_t i = declaration->code.begin; i < declaration->code.end; i++)
        if (tsm_code_word(program, i) == '=' || tsm_code_word(program, i) == '{' ||
            tsm_code_word(program, i) == TSM_WORD_SHARED)
            return false;
    return true;
}

static bool read_slice(drafter *self) {
    const tsm_program *program = self->program;
    tsm_draft_variables symbols = {
        tsm_arena_array(self->arena, TSM_MAX_ARGUMENTS, sizeof *symbols.items)};
    if (!symbols.items) return false;
    add_template_arguments(self);
    add_macros(self);
    for (size_t i = 0; i < program->declarations.count; i++) {
        const tsm_declaration *declaration = &program->declarations.items[i];
        if (declaration->is_member || !self->slice->declarations[i]) continue;
        add_variables(self, declaration);
        note_geometry(self, declaration->code);
        if (is_symbol(program, declaration) &&
            !tsm_describe_variables(program, declaration, self->arena, &symbols))
            return false;
    }
    self->draft->symbols = symbols.items;
    self->draft->symbol_count = symbols.count;
    return true;
}

/* The source's own tokens for this code, where macros still have their names. */
static tsm_stretch tokens_of(const tsm_program *program, tsm_stretch code) {
    return (tsm_stretch){program->code.items[code.begin].tokens.begin,
                         program->code.items[code.end - 1].tokens.end};
}

static void add_tokens(const tsm_program *program, tsm_stretch tokens, tsm_text *text) {
    for (uint32_t i = tokens.begin; i < tokens.end && text->length < LONGEST_LAUNCH; i++) {
        const uint32_t word = program->tokens.items[i].word;
        if (tsm_word_is(program, word, TSM_IS_STRING)) continue;
        tsm_add_word(tsm_word_at(program, word)->text, text);
        if (word == ',') tsm_text_add(text, " ");
    }
}

/* Follows a local variable to what it starts as, and takes off any dim3(...). */
static tsm_stretch find_block(const tsm_program *program, const tsm_declaration *launcher,
                              tsm_stretch code) {
    for (uint32_t i = code.begin; code.end == code.begin + 1 && i-- > launcher->code.begin;) {
        const uint32_t opener = tsm_code_word(program, i + 1);
        if (tsm_code_word(program, i) != tsm_code_word(program, code.begin) ||
            !tsm_is_identifier(program, tsm_code_word(program, i)))
            continue;
        tsm_stretch value = tsm_initializer_at(program, i, launcher->code.end, false);
        if (spells(program, i - 1, "dim3") && (opener == '(' || opener == '{'))
            value = (tsm_stretch){i + 2, tsm_code_after(program, i + 1) - 1};
        if (value.begin < value.end) code = value;
    }
    if (spells(program, code.begin, "dim3") &&
        tsm_code_after(program, code.begin + 1) == code.end && code.end > code.begin + 3)
        return (tsm_stretch){code.begin + 2, code.end - 1};
    return code;
}

static bool is_made_of_constants(const drafter *self, tsm_stretch tokens) {
    for (uint32_t i = tokens.begin; i < tokens.end; i++) {
        const tsm_word *word = tsm_word_at(self->program, self->program->tokens.items[i].word);
        const bool is_plain = !word->text[strspn(word->text, "0123456789+-*/(),")];
        if (!is_plain && (!find_constant(self, word->text) || is_lane_count(word->text)))
            return false;
    }
    return tokens.end - tokens.begin < LONGEST_LAUNCH / 4;
}

/* `position` is the launch's "<<<". */
static bool read_launch(drafter *self, const tsm_declaration *launcher, uint32_t position) {
    const tsm_program *program = self->program;
    tsm_draft *draft = self->draft;
    uint32_t end = position + 1;
    while (end < launcher->code.end &&
           !(tsm_code_word(program, end) == '>' && tsm_code_word(program, end + 2) == '>' &&
             tsm_code_word(program, end + 3) == '('))
        end = tsm_code_after(program, end);
    if (end >= launcher->code.end || end == position + 1) return true;
    tsm_text text = {0};
    if (tsm_code_is_literal(program, position))
        add_tokens(program, tokens_of(program, (tsm_stretch){position + 1, end}), &text);
    else
        tsm_text_add(&text, "...");
    draft->launch_text = tsm_keep_text(self->arena, &text);
    draft->launch_path = tsm_token_path(program, tsm_code_token(program, position));
    draft->launch_line = (int)tsm_code_token(program, position)->line;
    tsm_list_reader reader = {program, {position + 1, end}};
    tsm_list_item grid, block;
    if (!tsm_next_list_item(&reader, &grid) || !tsm_next_list_item(&reader, &block) ||
        block.code.begin == block.code.end)
        return draft->launch_text;
    const tsm_stretch tokens = tokens_of(program, find_block(program, launcher, block.code));
    if (!is_made_of_constants(self, tokens)) return draft->launch_text;
    add_tokens(program, tokens, &text);
    draft->block = tsm_keep_text(self->arena, &text);
    return draft->launch_text && draft->block;
}

static bool find_launch(drafter *self) {
    const tsm_program *program = self->program;
    const uint32_t name = tsm_code_word(program, self->draft->kernel.declaration->name);
    for (size_t i = 0; i < program->declarations.count; i++) {
        const tsm_declaration *launcher = &program->declarations.items[i];
        uint32_t searched = 0;
        for (uint32_t at = launcher->body.begin; !launcher->is_member && at < launcher->body.end;
             at++) {
            if (tsm_code_word(program, at) != name || !tsm_code_is_likely(program, at)) continue;
            uint32_t next = at + 1;
            if (tsm_code_word(program, next) == '<')
                next = tsm_after_angles(program, next, launcher->body.end, &searched);
            if (next && tsm_code_word(program, next) == TSM_WORD_LAUNCH)
                return read_launch(self, launcher, next);
        }
    }
    return true;
}

static tsm_status choose_kernel(const tsm_program *program, const char *wanted, tsm_arena *arena,
                                tsm_found_kernel *kernel, tsm_error *error) {
    tsm_found_kernels kernels;
    TSM_TRY(tsm_find_kernels(program, wanted, arena, &kernels, error));
    *kernel = kernels.items[0];
    if (kernels.count == 1) return TSM_OK;
    tsm_text names = {0};
    for (size_t i = 0; i < kernels.count; i++)
        tsm_text_format(&names, "%s%s", i ? ", " : "", kernels.items[i].name);
    tsm_error_set(error, TSM_ERROR_INPUT, "%s has %zu kernels, so name one with --kernel: %s",
                  program->files.items[program->source_file].path, kernels.count,
                  tsm_text_string(&names));
    tsm_text_free(&names);
    return TSM_ERROR_INPUT;
}

tsm_status tsm_draft_kernel(const tsm_program *program, const char *kernel, tsm_arena *arena,
                            tsm_draft *draft, tsm_error *error) {
    *draft = (tsm_draft){.dimensions = 1};
    TSM_TRY(choose_kernel(program, kernel, arena, &draft->kernel, error));
    tsm_draft_variables arguments;
    if (!tsm_describe_parameters(program, &draft->kernel, arena, &arguments))
        return tsm_fail_memory(error);
    if (arguments.count > TSM_MAX_ARGUMENTS)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s has more than the limit of %d arguments",
                        draft->kernel.name, TSM_MAX_ARGUMENTS);
    draft->arguments = arguments.items;
    draft->argument_count = arguments.count;
    tsm_slice slice;
    drafter self = {program, &slice, arena, draft,
                    tsm_arena_array(arena, MOST_CONSTANTS, sizeof *self.constants)};
    draft->constants = self.constants;
    const tsm_slice_request request = {.kernels = {&draft->kernel.instance, 1}};
    tsm_status status = tsm_slice_make(program, &request, &slice, error);
    if (status == TSM_OK && (!self.constants || !read_slice(&self) || !find_launch(&self)))
        status = tsm_fail_memory(error);
    if (status == TSM_OK) {
        tsm_add_kernel_switches(program, draft->kernel.declaration, arena, &draft->kernel_switches);
        tsm_add_amd_switches(&slice, arena, &draft->amd_switches);
    }
    tsm_slice_free(&slice);
    return status;
}
