#include "tuner/source/render.h"

#include <string.h>

enum { MOST_BLANK_LINES = 4, WIDEST_INDENT = 120 };

typedef struct renderer {
    const tsm_program *program;
    const tsm_slice *slice;
    const tsm_settings *values;
    tsm_text *text;
    const tsm_token *last; /* the latest token written; NULL where the compiler needs a #line */
    uint32_t line;         /* on which it ends */
    size_t next_edit, next_directive;
} renderer;

static void add_define(const char *name, tsm_value value, tsm_text *text) {
    tsm_text_format(text, "#define %s ", name);
    tsm_value_format(value, text);
    tsm_text_add(text, "\n");
}

static void add_repeated(tsm_text *text, char letter, size_t count) {
    char *room = tsm_text_extend(text, count);
    if (room) memset(room, letter, count);
}

/* What follows is no line of the source. */
static void start_own_line(renderer *self) {
    const tsm_text *text = self->text;
    if (text->length && text->data[text->length - 1] != '\n') tsm_text_add(self->text, "\n");
    self->last = NULL;
}

static void add_line_directive(renderer *self, const tsm_token *token) {
    start_own_line(self);
    tsm_text_format(self->text, "#line %u \"", token->line);
    for (const char *next = tsm_token_path(self->program, token); *next; next++) {
        if (*next == '"' || *next == '\\') tsm_text_add(self->text, "\\");
        tsm_text_add_bytes(self->text, *next == '\n' ? "?" : next, 1);
    }
    tsm_text_add(self->text, "\"\n");
}

static void add_indent(renderer *self, const tsm_token *token) {
    const char *start = self->program->files.items[token->file].text + token->offset;
    size_t width = 0;
    while (width < token->offset && width < WIDEST_INDENT && *(start - width - 1) != '\n') width++;
    add_repeated(self->text, ' ', width);
}

/* Moves to the token's line and column. */
static void move_to(renderer *self, const tsm_token *token) {
    const tsm_token *last = self->last;
    const bool is_later = last && last->file == token->file && last->offset < token->offset;
    const bool continues_directive =
        (token->flags & (TSM_TOKEN_IN_DIRECTIVE | TSM_TOKEN_STARTS_LINE)) == TSM_TOKEN_IN_DIRECTIVE;
    if (is_later && token->line == self->line) {
        const size_t gap =
            token->offset - last->offset - tsm_word_at(self->program, last->word)->length;
        add_repeated(self->text, ' ', gap < WIDEST_INDENT ? gap : 1);
        return;
    }
    const bool must_follow = is_later && (token == last + 1 || continues_directive);
    if (must_follow || (is_later && token->line - self->line <= MOST_BLANK_LINES)) {
        for (uint32_t line = self->line; line < token->line; line++)
            tsm_text_add(self->text, continues_directive ? " \\\n" : "\n");
    } else {
        add_line_directive(self, token);
    }
    add_indent(self, token);
}

static void add_token(renderer *self, const tsm_token *token) {
    const tsm_word *word = tsm_word_at(self->program, token->word);
    move_to(self, token);
    tsm_text_add_bytes(self->text, word->text, word->length);
    if (token->flags & TSM_TOKEN_AS_CONSTEXPR) tsm_text_add(self->text, "expr");
    self->last = token;
    self->line = token->line;
    for (size_t i = 0; word->traits & TSM_IS_STRING && i < word->length; i++)
        self->line += word->text[i] == '\n';
}

/* TSM_DECLARED_NAME says that the source's own declaration of NAME was compiled. */
static void add_edit(renderer *self, const tsm_edit *edit) {
    const char *name = self->program->parameters.items[edit->parameter].name;
    const tsm_value *value = tsm_settings_find(self->values, name);
    if (!self->slice->tokens[edit->anchor] || !value || !tsm_slice_reads(self->slice, name)) return;
    if (edit->kind == TSM_EDIT_VALUE) {
        const bool is_natural = !value->word && !value->is_real && value->number >= 0;
        tsm_text_add(self->text, " ");
        tsm_value_format(*value, self->text);
        tsm_text_format(self->text, "%s ", is_natural ? edit->suffix : "");
        return;
    }
    start_own_line(self);
    tsm_text_format(self->text, "#undef %s\n", name);
    if (edit->kind == TSM_EDIT_HIDE_FOR_GOOD)
        tsm_text_format(self->text, "#define TSM_DECLARED_%s\n", name);
    if (edit->kind != TSM_EDIT_SHOW) return;
    tsm_text_format(self->text, "#ifndef TSM_DECLARED_%s\n", name);
    add_define(name, *value, self->text);
    tsm_text_add(self->text, "#endif\n");
}

/* The lines that stand for an #include. */
static void add_include(renderer *self, const tsm_directive *directive) {
    const tsm_program *program = self->program;
    if (directive->branch && !self->slice->branches[directive->branch]) return;
    if (directive->kind == TSM_DIRECTIVE_SYSTEM_HEADER) {
        add_line_directive(self, &program->tokens.items[directive->tokens.begin]);
        tsm_text_format(self->text, "#include <%s>\n", tsm_word_at(program, directive->word)->text);
    } else if (directive->kind == TSM_DIRECTIVE_CIRCLE) {
        add_line_directive(self, &program->tokens.items[directive->tokens.begin]);
        tsm_text_add(self->text, "#error a header that has no guard includes itself too often\n");
    } else if (directive->kind == TSM_DIRECTIVE_ONCE_IF &&
               program->files.items[directive->word].copies > 1) {
        start_own_line(self);
        tsm_text_format(self->text, "#ifndef TSM_ONCE_%u\n#define TSM_ONCE_%u\n", directive->word,
                        directive->word);
    } else if (directive->kind == TSM_DIRECTIVE_ONCE_ENDIF &&
               program->files.items[directive->word].copies > 1) {
        start_own_line(self);
        tsm_text_add(self->text, "#endif\n");
    }
}

/* Writes what goes in front of the token at this position. */
static void add_insertions(renderer *self, uint32_t position) {
    const tsm_program *program = self->program;
    for (; self->next_edit < program->edits.count; self->next_edit++) {
        const tsm_edit *edit = &program->edits.items[self->next_edit];
        if (edit->token > position) break;
        if (edit->anchor >= program->first_own_token) add_edit(self, edit);
    }
    for (; self->next_directive < program->directives.count; self->next_directive++) {
        const tsm_directive *directive = &program->directives.items[self->next_directive];
        const bool ends_branch =
            directive->kind == TSM_DIRECTIVE_ELSE || directive->kind == TSM_DIRECTIVE_ENDIF;
        if ((ends_branch ? directive->tokens.end : directive->tokens.begin) > position) break;
        if (directive->tokens.end <= program->first_own_token) continue;
        /* A #line in a branch that the compiler skips does not count. */
        if (ends_branch && self->slice->branches[directive->branch]) start_own_line(self);
        add_include(self, directive);
    }
}

/* The compilers read a kernel's name after the text, where a parameter in it needs its macro. */
static void define_for_name(renderer *self, const char *kernel) {
    size_t length;
    for (const char *next = kernel; (next = tsm_next_name(next, &length)); next += length) {
        const tsm_word *word =
            tsm_word_at(self->program, tsm_word_find(&self->program->words, next, length));
        const tsm_value *value = tsm_settings_find(self->values, word->text);
        if (!word->parameter || !value || (next > kernel && next[-1] == ':')) continue;
        tsm_text_format(self->text, "#undef %s\n", word->text);
        add_define(word->text, *value, self->text);
    }
}

static void add_slice(renderer *self, tsm_strings kernels) {
    const tsm_program *program = self->program;
    for (uint32_t i = program->first_own_token; i < program->tokens.count; i++) {
        add_insertions(self, i);
        if (self->slice->tokens[i]) add_token(self, &program->tokens.items[i]);
    }
    add_insertions(self, (uint32_t)program->tokens.count);
    start_own_line(self);
    for (size_t i = 0; i < kernels.count; i++) define_for_name(self, kernels.items[i]);
}

tsm_status tsm_render(const tsm_program *program, const tsm_slice_request *request,
                      tsm_text *defines, tsm_text *text, tsm_error *error) {
    tsm_slice slice;
    const tsm_status status = tsm_slice_make(program, request, &slice, error);
    for (size_t i = 0; status == TSM_OK && i < request->values->count; i++) {
        const tsm_setting *setting = &request->values->items[i];
        if (tsm_slice_reads(&slice, setting->name))
            add_define(setting->name, setting->value, defines);
    }
    if (status == TSM_OK && program->unsliced)
        tsm_text_format(text, "%s\n", program->files.items[program->source_file].text);
    else if (status == TSM_OK)
        add_slice(&(renderer){program, &slice, request->values, text}, request->kernels);
    tsm_slice_free(&slice);
    TSM_TRY(status);
    TSM_TRY(tsm_text_status(defines, error));
    return tsm_text_status(text, error);
}
