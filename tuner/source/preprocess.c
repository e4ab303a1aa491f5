#include "tuner/source/preprocess.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/source/condition.h"
#include "tuner/source/system_headers.h"

enum {
    MOST_MEANINGS = 256, /* of the macro that names a header */
    DEEPEST_RECURSION = 32
};

/* An #if that has not ended. */
typedef struct open_if {
    uint32_t branch;
    uint32_t context; /* its branch, or for a guard the nearest outer one that is none */
    bool has_likely, has_certain; /* among its arms so far */
} open_if;

typedef struct file_use {
    uint32_t context; /* from 1: where it was last included */
    uint32_t depth;   /* how many of its copies are being read */
    bool was_likely;
} file_use;

typedef struct preprocessor {
    tsm_program *program;
    tsm_file_finder *finder;
    tsm_expander expander;
    TSM_LIST(open_if) ifs; /* the first stands for the code outside of any */
    file_use *uses;        /* by file */
    size_t depth, include_count;
    tsm_error *error;
} preprocessor;

bool tsm_leave_unsliced(tsm_program *program, const tsm_token *place, const char *reason) {
    if (program->unsliced) return true;
    tsm_text text = {0};
    tsm_text_format(&text, "%s:%u: %s", tsm_token_path(program, place), place->line, reason);
    if (!text.failed) program->unsliced = tsm_arena_copy(&program->words.arena, text.data);
    tsm_text_free(&text);
    return program->unsliced;
}

static tsm_status leave_unsliced(preprocessor *self, tsm_stretch tokens, const char *reason) {
    if (tsm_leave_unsliced(self->program, &self->program->tokens.items[tokens.begin], reason))
        return TSM_OK;
    return tsm_fail_memory(self->error);
}

static open_if *innermost(const preprocessor *self) {
    return &self->ifs.items[self->ifs.count - 1];
}

static tsm_branch *current_branch(const preprocessor *self) {
    return &self->program->branches.items[innermost(self)->branch];
}

/* 0 past the end. */
static uint32_t word_in(const preprocessor *self, tsm_stretch tokens, uint32_t index) {
    if (tokens.begin + index >= tokens.end) return 0;
    return self->program->tokens.items[tokens.begin + index].word;
}

static tsm_status copy_tokens(preprocessor *self, uint32_t file, tsm_stretch range, uint16_t flags,
                              tsm_stretch *copy) {
    tsm_tokens *tokens = &self->program->tokens;
    const tsm_program_file *from = &self->program->files.items[file];
    const size_t end = tokens->count + range.end - range.begin;
    if (end > TSM_MAX_TOKENS)
        return tsm_fail(self->error, TSM_ERROR_INPUT,
                        "%s takes the source past the limit of %d tokens", from->path,
                        TSM_MAX_TOKENS);
    if (!TSM_RESERVE(tokens->items, tokens->capacity, end)) return tsm_fail_memory(self->error);
    *copy = (tsm_stretch){(uint32_t)tokens->count, (uint32_t)end};
    for (uint32_t i = range.begin; i < range.end; i++) {
        tsm_token *token = &tokens->items[tokens->count++];
        *token = from->tokens.items[i];
        token->branch = innermost(self)->branch;
        token->flags |= flags;
    }
    return TSM_OK;
}

static tsm_status add_directive(preprocessor *self, tsm_directive directive) {
    directive.code = (uint32_t)self->program->code.count;
    directive.branch = innermost(self)->branch;
    return TSM_APPEND(self->program->directives, directive) ? TSM_OK : tsm_fail_memory(self->error);
}

/* Starts an arm of the innermost #if. `is_certain` says that `holds` is no guess. */
static tsm_status start_branch(preprocessor *self, tsm_directive directive, bool holds,
                               bool is_certain) {
    tsm_program *program = self->program;
    open_if *open = innermost(self);
    const uint32_t index = (uint32_t)program->branches.count, parent = open[-1].branch;
    const tsm_branch outer = program->branches.items[parent];
    tsm_branch branch = {.parent = parent,
                         .first = index,
                         .opener = (uint32_t)program->directives.count,
                         .is_likely = outer.is_likely && holds && !open->has_likely,
                         .is_dead = outer.is_dead || open->has_certain || (is_certain && !holds)};
    if (open->branch) {
        branch.first = program->branches.items[open->branch].first;
        program->branches.items[open->branch].next = index;
    }
    if (!TSM_APPEND(program->branches, branch)) return tsm_fail_memory(self->error);
    open->branch = open->context = index;
    open->has_likely |= holds;
    open->has_certain |= holds && is_certain;
    return add_directive(self, directive);
}

static tsm_status open_if_group(preprocessor *self) {
    return TSM_APPEND(self->ifs, (open_if){0}) ? TSM_OK : tsm_fail_memory(self->error);
}

static tsm_status close_if_group(preprocessor *self, tsm_directive directive) {
    tsm_program *program = self->program;
    program->branches.items[current_branch(self)->first].closer =
        (uint32_t)program->directives.count;
    TSM_TRY(add_directive(self, directive));
    self->ifs.count--;
    return TSM_OK;
}

static void mark_as_guard(preprocessor *self) {
    current_branch(self)->is_guard = true;
    innermost(self)->context = innermost(self)[-1].context;
}

static tsm_status read_condition(preprocessor *self, tsm_directive_kind kind, tsm_stretch tokens) {
    const uint32_t name = word_in(self, tokens, 1), first = word_in(self, tokens, 2);
    bool holds = true, is_certain = false;
    if (name == TSM_WORD_IF || name == TSM_WORD_ELIF) {
        holds = tsm_guess_condition(&self->expander, (tsm_stretch){tokens.begin + 2, tokens.end});
        is_certain = (first == '0' || first == '1') && !word_in(self, tokens, 3);
    } else if (name != TSM_WORD_ELSE) {
        const bool wanted = name == TSM_WORD_IFDEF || name == TSM_WORD_ELIFDEF;
        holds = tsm_guess_defined(&self->expander, first) == wanted;
    }
    return start_branch(self, (tsm_directive){kind, tokens}, holds, is_certain);
}

/* Whether no other file has defined this one's guard, and none has undefined it. */
static bool is_guarded(const preprocessor *self, uint32_t file) {
    const tsm_program *program = self->program;
    const uint32_t guard = program->files.items[file].guard;
    if (!guard || tsm_word_at(program, guard)->parameter) return false;
    const uint32_t last = tsm_word_at(program, guard)->last_macro;
    if (!last) return true;
    const tsm_directive *directive = &program->directives.items[last - 1];
    return directive->kind == TSM_DIRECTIVE_DEFINE &&
           program->tokens.items[directive->tokens.begin].file == file;
}

static uint32_t find_macro_body(const tsm_program *program, tsm_stretch tokens) {
    const tsm_token *name = &program->tokens.items[tokens.begin + 2];
    uint32_t body = tokens.begin + 3;
    if (body == tokens.end || name[1].word != '(' ||
        name[1].offset != name->offset + tsm_word_at(program, name->word)->length)
        return body;
    while (body < tokens.end && program->tokens.items[body].word != ')') body++;
    return body + (body < tokens.end);
}

/* One macro may define a kernel and the host function that launches it. */
static void leave_out_launchers(tsm_program *program, tsm_stretch body) {
    tsm_token *tokens = program->tokens.items;
    bool has_kernel = false, has_launch = false, is_device = false;
    size_t depth = 0;
    for (uint32_t i = body.begin; i < body.end; i++)
        has_kernel |= tokens[i].word == TSM_WORD_GLOBAL;
    for (uint32_t i = body.begin, start = i; has_kernel && i < body.end; i++) {
        const uint32_t word = tokens[i].word;
        has_launch |= word == TSM_WORD_LAUNCH || tsm_word_is(program, word, TSM_IS_HOST_CALL);
        is_device |= !depth && tsm_word_is(program, word, TSM_IS_DEVICE);
        depth += word == '{';
        depth -= depth && word == '}';
        if (depth || (word != '}' && word != ';')) continue;
        for (; start <= i; start++)
            if (has_launch && !is_device && word == '}') tokens[start].flags |= TSM_TOKEN_LEFT_OUT;
        has_launch = is_device = false;
    }
}

static tsm_status read_macro(preprocessor *self, tsm_directive_kind kind, tsm_stretch tokens) {
    tsm_program *program = self->program;
    const uint32_t word = word_in(self, tokens, 2);
    if (!tsm_word_is(program, word, TSM_IS_NAME)) return TSM_OK;
    const tsm_directive directive = {kind, tokens, .word = word,
                                     .earlier = tsm_word_at(program, word)->last_macro,
                                     .body = find_macro_body(program, tokens)};
    TSM_TRY(add_directive(self, directive));
    tsm_word_at(program, word)->last_macro = (uint32_t)program->directives.count;
    leave_out_launchers(program, (tsm_stretch){directive.body, tokens.end});
    tsm_macro *macro = tsm_macro_of(&self->expander, word);
    if (!macro) return tsm_fail_memory(self->error);
    /* A header for builds without a GPU defines __device__ away. */
    if (tsm_word_is(program, word, TSM_IS_KEYWORD)) return TSM_OK;
    const bool defines = kind == TSM_DIRECTIVE_DEFINE, is_likely = current_branch(self)->is_likely;
    if (is_likely) macro->is_defined = defines;
    if (is_likely || !macro->definition)
        macro->definition = defines ? (uint32_t)program->directives.count : 0;
    for (uint32_t i = directive.body; i < tokens.end; i++)
        if (tsm_word_is(program, program->tokens.items[i].word, TSM_IS_DEVICE))
            tsm_word_at(program, word)->traits |= TSM_IS_DEVICE;
    return TSM_OK;
}

static tsm_status read_file(preprocessor *self, uint32_t file);

/* Whether every compiler that gets here has been through this branch. */
static bool is_open(const preprocessor *self, uint32_t branch) {
    size_t low = 0, high = self->ifs.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (self->ifs.items[middle].branch <= branch)
            low = middle;
        else
            high = middle;
    }
    return self->ifs.items[low].branch == branch;
}

static tsm_status include_file(preprocessor *self, uint32_t file, tsm_directive directive) {
    const bool is_once = self->program->files.items[file].is_once;
    file_use *use = &self->uses[file];
    const bool was_read = use->context && is_open(self, use->context - 1);
    if (was_read && (is_once || is_guarded(self, file))) return TSM_OK;
    if (use->depth && (self->program->unsliced || use->depth > DEEPEST_RECURSION))
        return leave_unsliced(self, directive.tokens, "this header includes itself without end");
    if (use->depth > 1 && !current_branch(self)->is_likely) {
        directive.kind = TSM_DIRECTIVE_CIRCLE;
        return add_directive(self, directive);
    }
    if (!is_once) return read_file(self, file);
    directive.kind = TSM_DIRECTIVE_ONCE_IF;
    directive.word = file;
    TSM_TRY(open_if_group(self));
    TSM_TRY(start_branch(self, directive, !use->was_likely, false));
    mark_as_guard(self);
    TSM_TRY(read_file(self, file));
    const uint32_t end = (uint32_t)self->program->tokens.count;
    return close_if_group(self,
                          (tsm_directive){TSM_DIRECTIVE_ONCE_ENDIF, {end, end}, .word = file});
}

/* `text` is the header's name with its quotes or brackets. */
static tsm_status include_named(preprocessor *self, tsm_stretch tokens, const char *text) {
    tsm_program *program = self->program;
    const tsm_token place = program->tokens.items[tokens.begin];
    const size_t length = *text == '"' || *text == '<' ? strcspn(text + 1, "\">\n") : 0;
    if (!length || length >= PATH_MAX) return TSM_OK;
    tsm_directive directive = {TSM_DIRECTIVE_MISSING_HEADER, tokens, .is_quoted = *text == '"',
                               .word = tsm_word_add(&program->words, text + 1, length)};
    if (!directive.word) return tsm_fail_memory(self->error);
    if (++self->include_count > TSM_MAX_INCLUDES || self->depth > TSM_MAX_INCLUDE_DEPTH)
        return tsm_fail(self->error, TSM_ERROR_INPUT,
                        "%s:%u: past the limit of %d #include lines, nested %d deep",
                        tsm_token_path(program, &place), place.line, TSM_MAX_INCLUDES,
                        TSM_MAX_INCLUDE_DEPTH);
    const char *name = tsm_word_at(program, directive.word)->text;
    uint32_t file;
    const tsm_status status =
        tsm_add_header(self->finder, place.file, name, directive.is_quoted, &file, self->error);
    if (status != TSM_OK) {
        tsm_error_prefix(self->error, "%s:%u: ", tsm_token_path(program, &place), place.line);
        return status;
    }
    if (file) return include_file(self, file, directive);
    if (tsm_system_header_find(name)) directive.kind = TSM_DIRECTIVE_SYSTEM_HEADER;
    return add_directive(self, directive);
}

/* `varying` gets a macro in the name that has several meanings, or 0. */
static tsm_status include_expanded(preprocessor *self, tsm_stretch tokens, uint32_t *varying) {
    tsm_code_list code = {0};
    tsm_text name = {0};
    self->expander.varying = 0;
    tsm_expand(&self->expander, (tsm_stretch){tokens.begin + 2, tokens.end}, &code);
    *varying = self->expander.varying;
    for (size_t i = 0; i < code.count && name.length < PATH_MAX; i++)
        tsm_text_add(&name, tsm_word_at(self->program, code.items[i].word)->text);
    tsm_status status = tsm_text_status(&name, self->error);
    if (status == TSM_OK) status = include_named(self, tokens, tsm_text_string(&name));
    free(code.items);
    tsm_text_free(&name);
    return status;
}

static tsm_status include_with_meaning(preprocessor *self, tsm_stretch tokens, uint32_t word,
                                       tsm_macro meaning) {
    tsm_macro *macro = tsm_macro_of(&self->expander, word);
    if (!macro) return tsm_fail_memory(self->error);
    const tsm_macro before = *macro;
    uint32_t ignored;
    *macro = meaning;
    const tsm_status status = include_expanded(self, tokens, &ignored);
    self->expander.macros.items[word] = before;
    return status;
}

/* Where a header's name varies, the compilers must find it themselves. Each header that it may be
 * is still read, for the result's key. */
static tsm_status include_by_macro(preprocessor *self, tsm_stretch tokens) {
    tsm_program *program = self->program;
    uint32_t word;
    TSM_TRY(include_expanded(self, tokens, &word));
    if (!word) return TSM_OK;
    TSM_TRY(leave_unsliced(self, tokens, "the name of this header depends on the configuration"));
    const uint32_t parameter = tsm_word_at(program, word)->parameter;
    const size_t count = parameter ? program->parameters.items[parameter - 1].count : 0;
    for (size_t i = 0; i < count && i < MOST_MEANINGS; i++) {
        tsm_text text = {0};
        tsm_value_format(program->parameters.items[parameter - 1].values[i], &text);
        const uint32_t value = tsm_word_add(&program->words, tsm_text_string(&text), text.length);
        tsm_text_free(&text);
        TSM_TRY(include_with_meaning(self, tokens, word, (tsm_macro){.stand_in = value}));
    }
    uint32_t next = tsm_word_at(program, word)->last_macro;
    for (int i = 0; next && i < MOST_MEANINGS; i++) {
        TSM_TRY(include_with_meaning(self, tokens, word, (tsm_macro){.definition = next}));
        next = program->directives.items[next - 1].earlier;
    }
    return TSM_OK;
}

static tsm_status read_include(preprocessor *self, tsm_stretch tokens) {
    if (!word_in(self, tokens, 2)) return TSM_OK;
    const tsm_token *first = &self->program->tokens.items[tokens.begin + 2];
    if (tsm_word_is(self->program, first->word, TSM_IS_NAME)) return include_by_macro(self, tokens);
    return include_named(self, tokens,
                         self->program->files.items[first->file].text + first->offset);
}

/* `outer` is the number of #if lines that were open where the file began. */
static tsm_status read_directive(preprocessor *self, tsm_stretch tokens, size_t outer) {
    const uint32_t name = word_in(self, tokens, 1);
    const uint32_t file = self->program->tokens.items[tokens.begin].file;
    if (name >= TSM_WORD_IF && name <= TSM_WORD_IFNDEF) {
        TSM_TRY(open_if_group(self));
        TSM_TRY(read_condition(self, TSM_DIRECTIVE_IF, tokens));
        if (self->ifs.count == outer + 1 && is_guarded(self, file)) mark_as_guard(self);
        return TSM_OK;
    }
    if (name >= TSM_WORD_ELIF && name <= TSM_WORD_ENDIF) {
        if (self->ifs.count == outer) return leave_unsliced(self, tokens, "this line has no #if");
        if (name != TSM_WORD_ENDIF) return read_condition(self, TSM_DIRECTIVE_ELSE, tokens);
        return close_if_group(self, (tsm_directive){TSM_DIRECTIVE_ENDIF, tokens});
    }
    if (current_branch(self)->is_dead) return TSM_OK;
    switch (name) {
    case TSM_WORD_DEFINE: return read_macro(self, TSM_DIRECTIVE_DEFINE, tokens);
    case TSM_WORD_UNDEF: return read_macro(self, TSM_DIRECTIVE_UNDEF, tokens);
    case TSM_WORD_INCLUDE: return read_include(self, tokens);
    case TSM_WORD_INCLUDE_NEXT:
        return leave_unsliced(self, tokens, "#include_next is not followed");
    case TSM_WORD_ERROR: return add_directive(self, (tsm_directive){TSM_DIRECTIVE_ERROR, tokens});
    case TSM_WORD_PRAGMA:
        if (word_in(self, tokens, 2) == TSM_WORD_ONCE) return TSM_OK;
        return add_directive(self, (tsm_directive){TSM_DIRECTIVE_PRAGMA, tokens});
    default: return TSM_OK;
    }
}

/* Reads one directive, or the code up to the next one. */
static tsm_status read_stretch(preprocessor *self, uint32_t file, uint32_t *position,
                               size_t outer) {
    const tsm_tokens *tokens = &self->program->files.items[file].tokens;
    const bool is_directive = tsm_starts_directive(&tokens->items[*position]);
    tsm_stretch range = {*position, tsm_line_end(tokens, *position)}, copy;
    while (!is_directive && range.end < tokens->count &&
           !tsm_starts_directive(&tokens->items[range.end]))
        range.end++;
    *position = range.end;
    TSM_TRY(copy_tokens(self, file, range, is_directive ? TSM_TOKEN_IN_DIRECTIVE : 0, &copy));
    if (is_directive) return read_directive(self, copy, outer);
    if (current_branch(self)->is_dead)
        self->program->tokens.count = copy.begin;
    else
        tsm_expand(&self->expander, copy, &self->program->code);
    return TSM_OK;
}

static tsm_status read_file(preprocessor *self, uint32_t file) {
    tsm_program *program = self->program;
    const size_t outer = self->ifs.count;
    file_use *use = &self->uses[file];
    use->context = innermost(self)->context + 1;
    use->was_likely |= current_branch(self)->is_likely;
    program->files.items[file].copies++;
    use->depth++;
    self->depth++;
    for (uint32_t next = 0; next < program->files.items[file].tokens.count;)
        TSM_TRY(read_stretch(self, file, &next, outer));
    self->depth--;
    use->depth--;
    if (self->expander.failed) return tsm_fail_memory(self->error);
    if (self->ifs.count == outer) return TSM_OK;
    const tsm_stretch open = program->directives.items[current_branch(self)->opener].tokens;
    self->ifs.count = outer;
    return leave_unsliced(self, open, "this line has no #endif");
}

tsm_status tsm_preprocess(tsm_file_finder *finder, tsm_error *error) {
    tsm_program *program = finder->program;
    preprocessor self = {program, finder, {program}, .error = error};
    self.uses = calloc(TSM_MAX_HEADERS + 2, sizeof *self.uses);
    const bool is_ready = self.uses && TSM_APPEND(self.ifs, (open_if){0}) &&
                          TSM_APPEND(program->branches, (tsm_branch){.is_likely = true});
    tsm_status status = is_ready ? read_file(&self, 0) : tsm_fail_memory(error);
    program->first_own_token = (uint32_t)program->tokens.count;
    if (status == TSM_OK) status = read_file(&self, program->source_file);
    free(self.uses);
    free(self.ifs.items);
    free(self.expander.macros.items);
    return status;
}
