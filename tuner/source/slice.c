#include "tuner/source/slice.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/source/declarations.h"
#include "tuner/source/files.h"
#include "tuner/source/namespaces.h"
#include "tuner/source/parameters.h"

enum { MOST_ROUNDS = 32, LONGEST_PASTED_NAME = 96 };

/* How kept code has a word. Any use reaches the word's macros. */
enum {
    USE_OTHER = 1,  /* as a function's own parameter, say */
    USE_MEMBER = 2, /* after "." */
    USE_NAME = 4,
    USE_CALL = 8,
    USE_ROOT = 16 /* in a kernel's name */
};

typedef struct slicer {
    const tsm_program *program;
    const tsm_slice_request *request;
    tsm_slice *slice;
    TSM_LIST(uint32_t) words;        /* whose use has grown */
    TSM_LIST(uint32_t) declarations; /* kept, and still to be read */
    TSM_LIST(uint32_t) waiting;      /* declarations that are named, but in a closed namespace */
    uint32_t last_kept;              /* declaration, other than a namespace */
    bool has_pasting, has_all_names, has_grown, failed;
} slicer;

static void use_word(slicer *self, uint32_t word, unsigned use) {
    unsigned char *uses = &self->slice->uses[word];
    if ((*uses | use) == *uses) return;
    *uses |= use;
    const tsm_word *facts = tsm_word_at(self->program, word);
    if (facts->last_macro || facts->last_naming || facts->parameter)
        self->failed |= !TSM_APPEND(self->words, word);
}

static void use_text(slicer *self, const char *text, unsigned use) {
    size_t length;
    for (; (text = tsm_next_name(text, &length)); text += length)
        use_word(self, tsm_word_find(&self->program->words, text, length), use);
}

static unsigned use_at(const tsm_program *program, uint32_t index) {
    const tsm_token *token = &program->tokens.items[index];
    const uint32_t before = index ? token[-1].word : 0;
    const uint32_t next = index + 1 < program->tokens.count ? token[1].word : 0;
    if (before == '.' || before == TSM_WORD_ARROW) return USE_MEMBER;
    if (token->flags & TSM_TOKEN_SHADOWED) return USE_OTHER;
    return next == '(' || next == '<' || next == TSM_WORD_LAUNCH ? USE_NAME | USE_CALL : USE_NAME;
}

static void keep_token(slicer *self, uint32_t index, unsigned more_use) {
    const tsm_token *token = &self->program->tokens.items[index];
    self->slice->tokens[index] = true;
    self->has_pasting |= token->word == TSM_WORD_PASTE && token[-1].word != ',';
    use_word(self, token->word, use_at(self->program, index) | more_use);
}

/* The "#" and the word after it are no names. */
static void keep_line(slicer *self, tsm_stretch tokens) {
    for (uint32_t i = tokens.begin; i < tokens.end; i++) {
        if (i < tokens.begin + 2)
            self->slice->tokens[i] = true;
        else
            keep_token(self, i, 0);
    }
}

/* Keeps the lines of its #if, and of every #if around that. */
static void keep_branch(slicer *self, uint32_t branch) {
    const tsm_program *program = self->program;
    const tsm_branch *branches = program->branches.items;
    for (; branch && !self->slice->branches[branch]; branch = branches[branch].parent) {
        const uint32_t first = branches[branch].first;
        const tsm_directive *directives = program->directives.items;
        for (uint32_t arm = first; arm; arm = branches[arm].next) {
            self->slice->branches[arm] = true;
            if (directives[branches[arm].opener].kind != TSM_DIRECTIVE_ONCE_IF)
                keep_line(self, directives[branches[arm].opener].tokens);
        }
        keep_line(self, directives[branches[first].closer].tokens);
    }
}

static void keep_verbatim(slicer *self, const tsm_directive *directive) {
    for (uint32_t i = directive->tokens.begin; i < directive->tokens.end; i++)
        self->slice->tokens[i] = true;
    keep_branch(self, directive->branch);
}

static void keep_macro(slicer *self, const tsm_directive *directive, unsigned use) {
    const tsm_program *program = self->program;
    const uint32_t start = directive->tokens.begin;
    const bool is_alias = directive->body == start + 3;
    for (uint32_t i = start; i < directive->body; i++) self->slice->tokens[i] = true;
    for (uint32_t i = directive->body; i < directive->tokens.end; i++)
        if (!(program->tokens.items[i].flags & TSM_TOKEN_LEFT_OUT))
            keep_token(self, i, use & (is_alias ? USE_ROOT | USE_CALL : USE_ROOT));
    keep_branch(self, directive->branch);
}

static void keep_declaration(slicer *self, size_t index) {
    if (self->slice->declarations[index]) return;
    self->slice->declarations[index] = self->has_grown = true;
    self->failed |= !TSM_APPEND(self->declarations, (uint32_t)index);
}

static void keep_code(slicer *self, const tsm_declaration *declaration) {
    const tsm_program *program = self->program;
    const tsm_code *code = program->code.items;
    uint32_t next = declaration->tokens.begin;
    /* Several declarations may come from one use of a macro. */
    if (next == code[declaration->code.begin].tokens.begin && self->slice->tokens[next])
        next = code[declaration->code.begin].tokens.end;
    while (next < declaration->tokens.end) {
        const tsm_token *token = &program->tokens.items[next];
        const bool is_directive = token->flags & TSM_TOKEN_IN_DIRECTIVE;
        const uint32_t end = is_directive ? tsm_line_end(&program->tokens, next) : next + 1;
        const bool is_inner_pragma = is_directive && end > next + 2 &&
                                     token[1].word == TSM_WORD_PRAGMA &&
                                     next > code[declaration->code.begin].tokens.begin;
        if (!(token->flags & TSM_TOKEN_LEFT_OUT) && (!is_directive || is_inner_pragma)) {
            if (is_directive)
                keep_line(self, (tsm_stretch){next, end});
            else
                keep_token(self, next, 0);
            keep_branch(self, token->branch);
        }
        next = end;
    }
}

/* Declarations that share a macro's use are kept together. */
static void keep_neighbours(slicer *self, size_t index) {
    const tsm_declaration *all = self->program->declarations.items;
    size_t before = index, after = index + 1;
    while (before > 0 && all[before - 1].is_member) before--;
    while (after < self->program->declarations.count && all[after].is_member) after++;
    if (before > 0 && all[before - 1].tokens.end > all[index].tokens.begin)
        keep_declaration(self, before - 1);
    if (after < self->program->declarations.count &&
        all[after].tokens.begin < all[index].tokens.end)
        keep_declaration(self, after);
}

static bool is_reached(const slicer *self, uint32_t word) {
    return self->slice->uses[word] & USE_NAME;
}

static void read_declaration(slicer *self, uint32_t index) {
    const tsm_declaration *declaration = &self->program->declarations.items[index];
    const uint32_t space = tsm_namespace_word(self->program, declaration);
    if (space) use_word(self, space, USE_NAME);
    keep_code(self, declaration);
    keep_neighbours(self, index);
    if (declaration->parent) keep_declaration(self, declaration->parent - 1);
    if (declaration->next_part) keep_declaration(self, declaration->next_part - 1);
    if (declaration->kind > TSM_DECLARES_ASSERTION && index > self->last_kept)
        self->last_kept = index;
}

static bool is_method(const tsm_program *program, const tsm_declaration *declaration) {
    return tsm_word_is(program, declaration->qualifier, TSM_NAMES_CLASS);
}

static bool is_wanted_by_name(const slicer *self, const tsm_declaration *declaration,
                              unsigned use) {
    const tsm_program *program = self->program;
    if (!declaration->is_usable || is_method(program, declaration)) return false;
    if (declaration->is_kernel) return use & (USE_ROOT | USE_CALL);
    if (declaration->is_specialization) return false;
    const bool is_hosts = declaration->kind == TSM_DECLARES_FUNCTION && !declaration->is_device;
    return use & (is_hosts && program->has_host_code ? USE_CALL : USE_NAME);
}

/* With no values given, a parameter of words may name anything that the program has. */
static void use_value(slicer *self, uint32_t parameter, unsigned use) {
    const tsm_program *program = self->program;
    const tsm_parameter *values = &program->parameters.items[parameter];
    if (self->request->values) {
        const tsm_value *value = tsm_settings_find(self->request->values, values->name);
        if (value && value->word) use_text(self, value->word, use | USE_NAME | USE_CALL);
        return;
    }
    if (!tsm_has_word_values(values)) return;
    bool may_name = parameter >= program->first_shape_value;
    for (size_t i = 0; i < values->count; i++) {
        size_t length;
        const char *text = values->values[i].word;
        for (; text && (text = tsm_next_name(text, &length)); text += length) {
            const tsm_word *word =
                tsm_word_at(program, tsm_word_find(&program->words, text, length));
            may_name |= word->last_macro || word->last_naming;
        }
        if (values->values[i].word && use & USE_ROOT) use_text(self, values->values[i].word, use);
    }
    self->has_all_names |= may_name;
}

static void read_word(slicer *self, uint32_t word) {
    const tsm_program *program = self->program;
    const tsm_word *facts = tsm_word_at(program, word);
    const unsigned use = self->slice->uses[word];
    const bool is_read = use & ~USE_OTHER;
    if (facts->parameter && is_read) use_value(self, facts->parameter - 1, use & USE_ROOT);
    for (uint32_t next = facts->last_macro; next && (is_read || !facts->parameter);) {
        const tsm_directive *directive = &program->directives.items[next - 1];
        keep_macro(self, directive, use);
        next = directive->earlier;
    }
    uint32_t naming = facts->last_naming;
    for (const tsm_declaration *found; (found = tsm_next_declaration(program, &naming));) {
        const uint32_t index = (uint32_t)(found - program->declarations.items);
        if (!is_wanted_by_name(self, found, use)) continue;
        if (tsm_is_out_of_sight(self->program, self->slice->uses, found))
            self->failed |= !TSM_APPEND(self->waiting, index);
        else
            keep_declaration(self, index);
    }
}

static void follow_names(slicer *self) {
    while (!self->failed && (self->words.count || self->declarations.count)) {
        if (self->declarations.count)
            read_declaration(self, self->declarations.items[--self->declarations.count]);
        else
            read_word(self, self->words.items[--self->words.count]);
    }
}

/* Whether the slice has every class that this code names, or with `every_name` all that it names.
 */
static bool has_names_of(const slicer *self, tsm_stretch code, bool every_name) {
    const tsm_program *program = self->program;
    for (uint32_t i = code.begin; i < code.end; i++) {
        const uint32_t word = tsm_code_word(program, i);
        if (tsm_starts_torch_type(program, i) && !is_reached(self, tsm_code_word(program, i + 2)))
            return false;
        if (tsm_names_hidden_class(self->program, self->slice->uses, i)) return false;
        const bool counts = every_name ? tsm_word_at(program, word)->last_naming != 0
                                       : tsm_word_is(program, word, TSM_NAMES_CLASS);
        if (counts && !is_reached(self, word) && tsm_code_word(program, i - 1) != TSM_WORD_SCOPE &&
            !(tsm_code_token(program, i)->flags & TSM_TOKEN_SHADOWED))
            return false;
    }
    return true;
}

static bool is_wanted_namespace(const slicer *self, size_t index) {
    const tsm_program *program = self->program;
    const tsm_declaration *directive = &program->declarations.items[index];
    if (!program->has_host_code) return true;
    const uint32_t last = tsm_code_word(program, directive->code.end - 2);
    uint32_t naming = tsm_word_at(program, last)->last_naming;
    const tsm_declaration *space = tsm_next_declaration(program, &naming);
    if (space && space->kind == TSM_DECLARES_NAMESPACE) return is_reached(self, last);
    /* AMD has no such namespace, and the file's other kernels may do without it. */
    if (last == TSM_WORD_NVCUDA) return is_reached(self, TSM_WORD_WMMA);
    const uint32_t first = tsm_code_word(program, directive->code.begin + 2);
    const bool is_library = tsm_word_is(program, last, TSM_IS_LIBRARY) ||
                            (first != TSM_WORD_STD && tsm_word_is(program, first, TSM_IS_LIBRARY));
    return (space || is_library) && index < self->last_kept;
}

/* Operators, specializations and the like are used without being named. */
static bool is_wanted_unnamed(const slicer *self, size_t index) {
    const tsm_program *program = self->program;
    const tsm_declaration *found = &program->declarations.items[index];
    const uint32_t name = tsm_code_word(program, found->name);
    if (tsm_is_out_of_sight(self->program, self->slice->uses, found)) return false;
    if (found->kind == TSM_DECLARES_USING_NAMESPACE) return is_wanted_namespace(self, index);
    if (found->kind == TSM_DECLARES_OTHER) return true;
    if (found->kind == TSM_DECLARES_ASSERTION)
        return !program->has_host_code || found->is_tuned ||
               (index < self->last_kept && has_names_of(self, found->code, true));
    if (is_method(program, found)) return is_reached(self, found->qualifier);
    if (found->is_specialization && !found->is_kernel) {
        const bool is_librarys = !tsm_word_is(program, name, TSM_NAMES_TEMPLATE) &&
                                 !tsm_word_is(program, name, TSM_IS_HOST_STD);
        return (is_reached(self, name) || is_librarys) &&
               has_names_of(self, found->template_arguments, false);
    }
    const bool is_hook = found->is_device && tsm_word_is(program, name, TSM_IS_HOOK);
    return (found->is_operator || is_hook) && has_names_of(self, found->parameters, false);
}

static bool is_value_word(const slicer *self, const char *text, size_t length) {
    const tsm_settings *values = self->request->values;
    for (size_t i = 0; values && i < values->count; i++) {
        const char *word = values->items[i].value.word;
        if (word && strncmp(word, text, length) == 0 && !word[length]) return true;
    }
    return false;
}

/* Whether ## could make this name from numbers and words that the slice has. */
static bool may_be_pasted(const slicer *self, const tsm_word *word) {
    bool starts_piece[LONGEST_PASTED_NAME + 1] = {true};
    if (word->length > LONGEST_PASTED_NAME) return false;
    for (size_t start = 0; start < word->length; start++) {
        if (!starts_piece[start]) continue;
        const char *piece = word->text + start;
        starts_piece[start + 1] |= isdigit((unsigned char)*piece) != 0;
        for (size_t length = 1; start + length <= word->length && length < word->length; length++)
            if (self->slice->uses[tsm_word_find(&self->program->words, piece, length)] ||
                is_value_word(self, piece, length))
                starts_piece[start + length] = true;
    }
    return starts_piece[word->length];
}

static bool reads_words(const slicer *self) {
    const tsm_parameters *parameters = &self->program->parameters;
    for (size_t i = 0; i < parameters->count; i++)
        if (tsm_slice_reads(self->slice, parameters->items[i].name) &&
            tsm_has_word_values(&parameters->items[i]))
            return true;
    return false;
}

static void use_hidden_names(slicer *self) {
    const tsm_program *program = self->program;
    if (self->has_pasting && !self->request->values && reads_words(self))
        self->has_all_names = true;
    self->slice->uses[0] = 0;
    for (uint32_t i = 1; i < program->words.all.count; i++) {
        const tsm_word *word = tsm_word_at(program, i);
        const bool is_declared = word->last_macro || word->last_naming;
        if (is_reached(self, i) || (!is_declared && !word->parameter)) continue;
        if ((self->has_all_names && !word->parameter) ||
            (self->has_pasting && may_be_pasted(self, word))) {
            use_word(self, i, USE_NAME);
            self->has_grown = true;
        }
    }
}

static bool is_include_guard(const tsm_program *program, const tsm_directive *directive) {
    return program->files.items[program->tokens.items[directive->tokens.begin].file].guard ==
           directive->word;
}

static void keep_outer_directive(slicer *self, const tsm_directive *directive) {
    const tsm_program *program = self->program;
    const tsm_branch *branch = &program->branches.items[directive->branch];
    if (directive->tokens.begin < program->first_own_token) return;
    if (directive->kind == TSM_DIRECTIVE_SYSTEM_HEADER && self->request->values) {
        keep_branch(self, directive->branch);
    } else if (directive->kind == TSM_DIRECTIVE_ERROR) {
        const bool is_beside_kept = !branch->is_guard && self->slice->branches[directive->branch];
        if (!program->has_host_code || branch->is_tuned || is_beside_kept)
            keep_verbatim(self, directive);
    } else if (directive->kind == TSM_DIRECTIVE_DEFINE) {
        if (tsm_word_is(program, directive->word, TSM_IS_STEERING) &&
            !is_include_guard(program, directive))
            use_word(self, directive->word, USE_NAME);
    } else if (directive->is_outer && directive->tokens.end > directive->tokens.begin + 2 &&
               !tsm_word_is(program, program->tokens.items[directive->tokens.begin + 2].word,
                            TSM_IS_HOST_PRAGMA)) {
        keep_line(self, directive->tokens);
        keep_branch(self, directive->branch);
    }
}

/* What is kept may make more wanted. Past the last round all is, which bounds the time. */
static void add_unnamed(slicer *self) {
    const tsm_program *program = self->program;
    self->has_grown = true;
    for (int round = 1; round <= MOST_ROUNDS && self->has_grown; round++) {
        self->has_grown = false;
        self->has_all_names |= round == MOST_ROUNDS;
        if (self->has_pasting || self->has_all_names) use_hidden_names(self);
        for (size_t i = 0; i < program->directives.count; i++)
            keep_outer_directive(self, &program->directives.items[i]);
        follow_names(self);
        for (size_t i = 0; i < program->declarations.count; i++) {
            const tsm_declaration *found = &program->declarations.items[i];
            if (found->is_member || !found->is_usable || self->slice->declarations[i]) continue;
            if (is_wanted_unnamed(self, i)) keep_declaration(self, i);
        }
        for (size_t i = 0; i < self->waiting.count; i++)
            if (!tsm_is_out_of_sight(self->program, self->slice->uses,
                                     &program->declarations.items[self->waiting.items[i]]))
                keep_declaration(self, self->waiting.items[i]);
        follow_names(self);
    }
}

static void use_roots(slicer *self) {
    const tsm_program *program = self->program;
    const tsm_slice_request *request = self->request;
    for (size_t i = 0; i < request->kernels.count; i++)
        use_text(self, request->kernels.items[i], USE_NAME | USE_CALL | USE_ROOT);
    for (size_t i = 0; i < request->symbols.count; i++)
        use_text(self, request->symbols.items[i], USE_NAME);
    for (size_t i = 0; i < program->parameters.count; i++) {
        const char *name = program->parameters.items[i].name;
        if (tsm_word_is(program, tsm_word_find(&program->words, name, strlen(name)),
                        TSM_IS_STEERING))
            use_text(self, name, USE_NAME);
    }
    /* The compilers get a forced header whole. */
    for (uint32_t i = 0; i < program->first_own_token; i++)
        if (program->tokens.items[i].file) keep_token(self, i, 0);
}

/* The size is never 0. */
static void *allocate(size_t count, int byte) {
    void *items = malloc(count + 1);
    return items ? memset(items, byte, count + 1) : NULL;
}

tsm_status tsm_slice_make(const tsm_program *program, const tsm_slice_request *request,
                          tsm_slice *slice, tsm_error *error) {
    const bool is_whole = program->unsliced;
    *slice = (tsm_slice){program, allocate(program->tokens.count, is_whole),
                         allocate(program->declarations.count, is_whole),
                         allocate(program->branches.count, is_whole),
                         allocate(program->words.all.count, is_whole ? USE_NAME : 0)};
    if (!slice->tokens || !slice->declarations || !slice->branches || !slice->uses)
        return tsm_fail_memory(error);
    if (is_whole) return TSM_OK;
    slicer self = {program, request, slice};
    use_roots(&self);
    follow_names(&self);
    add_unnamed(&self);
    for (size_t i = 0; i < program->edits.count; i++) {
        const tsm_edit *edit = &program->edits.items[i];
        if (edit->kind == TSM_EDIT_VALUE && slice->tokens[edit->anchor])
            slice->uses[program->tokens.items[edit->anchor].word] |= USE_NAME;
    }
    slice->uses[0] = 0;
    free(self.words.items);
    free(self.declarations.items);
    free(self.waiting.items);
    return self.failed ? tsm_fail_memory(error) : TSM_OK;
}

void tsm_slice_free(tsm_slice *slice) {
    free(slice->tokens);
    free(slice->declarations);
    free(slice->branches);
    free(slice->uses);
    *slice = (tsm_slice){0};
}

bool tsm_slice_reads(const tsm_slice *slice, const char *name) {
    return slice->uses[tsm_word_find(&slice->program->words, name, strlen(name))] & ~USE_OTHER;
}
