#include "tuner/source/parameters.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/source/brackets.h"

enum {
    MOST_PARAMETERS = TSM_MAX_PARAMETERS + TSM_MAX_DIMENSIONS,
    LONGEST_STATEMENT = 1024, /* tokens searched on either side of a name */
    TUNED_PASSES = 3
};

/* How the source uses a parameter's name. A library is a header included with <...>. */
typedef struct name_use {
    bool has_words;
    bool is_users;     /* the user's own files declare or define it */
    bool is_used_bare; /* they have it with no "::" in front */
    bool is_librarys;  /* a library declares it, and keeps its own meaning */
} name_use;

typedef struct edit_planner {
    tsm_program *program;
    name_use uses[MOST_PARAMETERS];
    bool failed;
} edit_planner;

/* A place where the source declares a parameter's name. */
typedef struct binding {
    const tsm_declaration *declaration;
    uint32_t position, parameter;
    tsm_stretch value; /* the code that the parameter's value replaces; empty for a variable */
} binding;

bool tsm_has_word_values(const tsm_parameter *parameter) {
    for (size_t i = 0; i < parameter->count; i++)
        if (parameter->values[i].word) return true;
    return false;
}

static bool in_library(const tsm_program *program, const tsm_token *token) {
    return program->files.items[token->file].is_library;
}

tsm_stretch tsm_initializer_at(const tsm_program *program, uint32_t position, uint32_t end,
                               bool among_template_parameters) {
    const uint32_t opener = tsm_code_word(program, position + 1), begin = position + 2;
    if (opener == '{' || opener == '(') {
        const uint32_t next = tsm_code_after(program, position + 1);
        const bool is_value =
            next > begin && next < end &&
            (tsm_code_word(program, next) == ';' || tsm_code_word(program, next) == ',');
        const bool may_be_function =
            opener == '(' && !tsm_word_is(program, tsm_code_word(program, begin), TSM_IS_NUMBER);
        return is_value && !may_be_function ? (tsm_stretch){begin, next - 1} : (tsm_stretch){0};
    }
    if (opener != '=') return (tsm_stretch){0};
    if (end > begin + LONGEST_STATEMENT) end = begin + LONGEST_STATEMENT;
    uint32_t searched = 0;
    for (position = begin; position < end;) {
        const uint32_t word = tsm_code_word(program, position);
        if (word == ',' || word == ';' || word == ')' || word == '}' ||
            (word == '>' && among_template_parameters))
            return (tsm_stretch){begin, position};
        uint32_t next = 0;
        if (word == '<' && tsm_is_identifier(program, tsm_code_word(program, position - 1)))
            next = tsm_after_angles(program, position, end, &searched);
        position = next ? next : tsm_code_after(program, position);
    }
    return (tsm_stretch){0};
}

/* The first position of the statement, or of the list in brackets, that has this one. */
static uint32_t statement_start(const tsm_program *program, uint32_t position, uint32_t start) {
    for (int steps = 0; position > start && steps < LONGEST_STATEMENT; steps++) {
        const tsm_code *before = &program->code.items[position - 1];
        if (before->word == ';' || before->partner >= position) break;
        if (before->word == '}' && tsm_code_word(program, position) != ',') break;
        position = before->partner;
    }
    return position;
}

static bool is_enumeration_brace(const tsm_program *program, uint32_t brace, uint32_t start) {
    if (tsm_code_word(program, brace) != '{') return false;
    for (uint32_t i = statement_start(program, brace, start); i < brace; i++)
        if (tsm_code_word(program, i) == TSM_WORD_ENUM) return true;
    return false;
}

bool tsm_declares_constant(const tsm_program *program, uint32_t position, uint32_t start) {
    const uint32_t first = statement_start(program, position, start);
    const uint32_t before = tsm_code_word(program, position - 1);
    if (first > start && is_enumeration_brace(program, first - 1, start))
        return before == '{' || before == ',';
    if (before == TSM_WORD_USING) return true;
    const bool follows_type = tsm_word_is(program, before, TSM_IS_NAME) || before == '>';
    if (!follows_type && before != ',') return false;
    bool is_constant = false;
    for (uint32_t i = first; i < position; i = tsm_code_after(program, i)) {
        const uint32_t word = tsm_code_word(program, i);
        is_constant |= word == TSM_WORD_CONST || word == TSM_WORD_CONSTEXPR;
        if (word == '=' && follows_type) is_constant = false;
    }
    return is_constant;
}

/* Whether a number in this place would be no C++, since a name is declared here. */
static bool needs_a_name(const tsm_program *program, uint32_t position) {
    const uint32_t before = tsm_code_word(program, position - 1);
    if (before == '.' || before == TSM_WORD_ARROW || before == TSM_WORD_SCOPE) return false;
    if (tsm_code_word(program, position + 1) == '=') return true;
    if (before == '*' || before == '&')
        return tsm_word_is(program, tsm_code_word(program, position - 2), TSM_IS_TYPE);
    if (tsm_word_is(program, before, TSM_IS_TYPE | TSM_IS_QUALIFIER)) return true;
    const tsm_word *word = tsm_word_at(program, before);
    return tsm_is_identifier(program, before) && !word->parameter && !word->last_macro;
}

static bool is_among(tsm_stretch range, uint32_t position) {
    return range.begin <= position && position < range.end;
}

/* A parameter of words may stand for a type or a name, so less counts as declaring it. */
static bool find_binding(const edit_planner *self, binding *found) {
    const tsm_program *program = self->program;
    const tsm_declaration *declaration = found->declaration;
    const uint32_t position = found->position, before = tsm_code_word(program, position - 1);
    const uint32_t next = tsm_code_word(program, position + 1);
    const bool is_type_parameter = (before == TSM_WORD_TYPENAME || before == TSM_WORD_CLASS) &&
                                   (next == ',' || next == '>' || next == '=');
    const bool in_template = is_among(declaration->template_parameters, position);
    const bool is_constant = tsm_declares_constant(program, position, declaration->code.begin);
    if (is_constant || in_template)
        found->value = tsm_initializer_at(program, position, declaration->code.end, in_template);
    const uint32_t first = statement_start(program, position, declaration->code.begin);
    if (next == ';' && tsm_code_word(program, first) == TSM_WORD_TYPEDEF)
        found->value = (tsm_stretch){first + 1, position};
    if (found->value.begin < found->value.end || is_type_parameter) return true;
    const bool ends_declarator = next == ',' || next == '>' || next == '=';
    if (self->uses[found->parameter].has_words)
        return in_template && ends_declarator && tsm_word_is(program, before, TSM_IS_TYPE);
    const bool is_enumerator = first > declaration->code.begin &&
                               is_enumeration_brace(program, first - 1, declaration->code.begin);
    return (is_enumerator && is_constant) || needs_a_name(program, position);
}

static void add_edit(edit_planner *self, tsm_edit edit) {
    self->failed |= !TSM_APPEND(self->program->edits, edit);
}

static void replace_tokens(edit_planner *self, tsm_stretch tokens, uint32_t anchor,
                           uint32_t parameter) {
    tsm_program *program = self->program;
    const char *suffix = "";
    if (tokens.end == tokens.begin + 1) {
        const char *text = tsm_word_at(program, program->tokens.items[tokens.begin].word)->text;
        const char *rest = text + strspn(text, "0123456789");
        if (rest > text && !rest[strspn(rest, "uUlL")]) suffix = rest;
    }
    for (uint32_t i = tokens.begin; i < tokens.end; i++)
        program->tokens.items[i].flags |= TSM_TOKEN_LEFT_OUT;
    add_edit(self, (tsm_edit){TSM_EDIT_VALUE, tokens.begin, anchor, parameter, suffix});
}

static void hide(edit_planner *self, const binding *found, bool for_good) {
    const tsm_program *program = self->program;
    const tsm_code *code = program->code.items;
    const tsm_declaration *declaration = found->declaration;
    const uint32_t anchor = code[found->position].tokens.begin;
    uint32_t start = code[declaration->code.begin].tokens.begin;
    if (program->tokens.items[start].branch != program->tokens.items[anchor].branch) start = anchor;
    add_edit(self, (tsm_edit){for_good ? TSM_EDIT_HIDE_FOR_GOOD : TSM_EDIT_HIDE, start, anchor,
                              found->parameter});
    if (!for_good)
        add_edit(self,
                 (tsm_edit){TSM_EDIT_SHOW, declaration->tokens.end, anchor, found->parameter});
}

static bool can_replace(const tsm_program *program, const binding *found) {
    return found->value.begin < found->value.end && tsm_code_is_literal(program, found->position) &&
           tsm_code_is_literal(program, found->value.begin - 1) &&
           tsm_code_is_literal(program, found->value.end);
}

static void plan_binding(edit_planner *self, const binding *found) {
    tsm_program *program = self->program;
    const tsm_code *code = program->code.items;
    name_use *use = &self->uses[found->parameter];
    const bool is_local = code[found->position].is_local;
    const bool is_global =
        !is_local && !found->declaration->parent && found->declaration->kind != TSM_DECLARES_CLASS;
    const bool is_protected = in_library(program, tsm_code_token(program, found->position)) &&
                              (use->is_users || (use->is_used_bare && !is_global));
    use->is_librarys |= is_protected && !is_local;
    hide(self, found, !is_local && !is_protected);
    if (is_protected || !can_replace(program, found)) return;
    const tsm_stretch tokens = {code[found->value.begin - 1].tokens.end,
                                code[found->value.end].tokens.begin};
    replace_tokens(self, tokens, code[found->position].tokens.begin, found->parameter);
}

/* With `surveys`, it only notes how the user's own files use the names. */
static void plan_declaration(edit_planner *self, const tsm_declaration *declaration, bool surveys) {
    const tsm_program *program = self->program;
    for (uint32_t i = declaration->code.begin; i < declaration->code.end; i++) {
        const uint32_t parameter = tsm_word_at(program, tsm_code_word(program, i))->parameter;
        if (!parameter) continue;
        const bool is_users = !in_library(program, tsm_code_token(program, i));
        name_use *use = &self->uses[parameter - 1];
        binding found = {declaration, i, parameter - 1};
        const bool is_bound = find_binding(self, &found);
        if (surveys) {
            use->is_users |= is_users && is_bound;
            use->is_used_bare |= is_users && tsm_code_word(program, i - 1) != TSM_WORD_SCOPE;
        } else if (is_bound) {
            plan_binding(self, &found);
        } else if (!is_users && use->is_librarys) {
            hide(self, &found, false);
        }
    }
}

/* One under `#ifndef NAME` is a fallback, and one under `#if NAME == 0` works the value out. */
static bool tests_own_name(const tsm_program *program, const tsm_directive *definition) {
    if (!definition->branch) return false;
    const tsm_branch *branch = &program->branches.items[definition->branch];
    const tsm_stretch condition =
        program->directives.items[program->branches.items[branch->first].opener].tokens;
    for (uint32_t i = condition.begin; i < condition.end && i < condition.begin + LONGEST_STATEMENT;
         i++)
        if (program->tokens.items[i].word == definition->word) return true;
    return false;
}

static void plan_macros(edit_planner *self) {
    const tsm_program *program = self->program;
    for (size_t i = 0; i < program->directives.count; i++) {
        const tsm_directive *directive = &program->directives.items[i];
        const uint32_t start = directive->tokens.begin;
        if (directive->kind != TSM_DIRECTIVE_DEFINE || start < program->first_own_token) continue;
        const uint32_t parameter = tsm_word_at(program, directive->word)->parameter;
        if (!parameter || directive->body != start + 3) continue;
        self->uses[parameter - 1].is_users |= !in_library(program, &program->tokens.items[start]);
        if (tests_own_name(program, directive)) continue;
        add_edit(self, (tsm_edit){TSM_EDIT_HIDE, start, start + 2, parameter - 1});
        replace_tokens(self, (tsm_stretch){directive->body, directive->tokens.end}, start + 2,
                       parameter - 1);
    }
}

static bool is_tuned(const tsm_program *program, tsm_stretch tokens) {
    for (uint32_t i = tokens.begin; i < tokens.end; i++)
        if (tsm_word_is(program, program->tokens.items[i].word, TSM_NAMES_TUNED)) return true;
    return false;
}

static bool has_tuned_code(const tsm_program *program, tsm_stretch code) {
    for (uint32_t i = code.begin; i < code.end; i++)
        if (tsm_word_is(program, tsm_code_word(program, i), TSM_NAMES_TUNED) ||
            tsm_word_is(program, tsm_code_token(program, i)->word, TSM_NAMES_TUNED))
            return true;
    return false;
}

/* A static_assert or an #error that depends on a parameter rules configurations out. */
static void mark_tuned(tsm_program *program) {
    for (size_t i = 0; i < program->directives.count; i++) {
        const tsm_directive *directive = &program->directives.items[i];
        tsm_branch *branches = program->branches.items, *branch = &branches[directive->branch];
        if (directive->kind == TSM_DIRECTIVE_IF || directive->kind == TSM_DIRECTIVE_ELSE ||
            directive->kind == TSM_DIRECTIVE_ONCE_IF) {
            branch->is_tuned |=
                branches[branch->parent].is_tuned || is_tuned(program, directive->tokens);
            if (branch->next) branches[branch->next].is_tuned |= branch->is_tuned;
        } else if (directive->kind == TSM_DIRECTIVE_DEFINE &&
                   (branch->is_tuned || is_tuned(program, directive->tokens))) {
            tsm_word_at(program, directive->word)->traits |= TSM_NAMES_TUNED;
        }
    }
    for (size_t i = 0; i < program->declarations.count; i++) {
        tsm_declaration *declaration = &program->declarations.items[i];
        const uint32_t name = tsm_code_word(program, declaration->name);
        if (declaration->is_member || !declaration->is_usable || declaration->is_tuned) continue;
        declaration->is_tuned = has_tuned_code(program, declaration->code);
        if (declaration->is_tuned && tsm_is_identifier(program, name))
            tsm_word_at(program, name)->traits |= TSM_NAMES_TUNED;
    }
}

/* A value ends the line of its #define, and so comes before what starts the next line. */
static int compare_edits(const void *left, const void *right) {
    const tsm_edit *a = left, *b = right;
    if (a->token != b->token) return a->token < b->token ? -1 : 1;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return (int)a->parameter - (int)b->parameter;
}

bool tsm_plan_edits(tsm_program *program) {
    edit_planner self = {program};
    if (!program->parameters.count) return true;
    for (size_t i = 0; i < program->parameters.count; i++)
        self.uses[i].has_words = tsm_has_word_values(&program->parameters.items[i]);
    plan_macros(&self);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < program->declarations.count; i++) {
            const tsm_declaration *declaration = &program->declarations.items[i];
            if (!declaration->is_member && declaration->is_usable)
                plan_declaration(&self, declaration, pass == 0);
        }
    for (int pass = 0; pass < TUNED_PASSES; pass++) mark_tuned(program);
    if (program->edits.count)
        qsort(program->edits.items, program->edits.count, sizeof(tsm_edit), compare_edits);
    return !self.failed;
}
