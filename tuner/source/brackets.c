#include "tuner/source/brackets.h"

#include <stdlib.h>

#include "tuner/source/preprocess.h"

/* Open brackets are positions from 1, each linked to the one outside it, so that an #else can go
 * back to those that were open at its #if. */
typedef struct if_brackets {
    uint32_t start;  /* the innermost open bracket at the #if */
    uint32_t result; /* and the one to go on with after the #endif */
    uint32_t branch;
} if_brackets;

typedef struct bracket_matcher {
    tsm_program *program;
    bool trusts_guess; /* only likely branches may open or close brackets outside themselves */
    uint32_t *outer;   /* by position */
    uint32_t open, stray;
    TSM_LIST(if_brackets) ifs;
} bracket_matcher;

static uint32_t opener_of(uint32_t word) {
    if (word == ')') return '(';
    if (word == ']') return '[';
    return word == '}' ? '{' : 0;
}

static bool may_close(const bracket_matcher *self, uint32_t position) {
    const tsm_branch *branches = self->program->branches.items;
    if (!self->trusts_guess || branches[tsm_code_token(self->program, position)->branch].is_likely)
        return true;
    return self->open && !branches[tsm_code_token(self->program, self->open - 1)->branch].is_likely;
}

static void read_bracket(bracket_matcher *self, uint32_t position) {
    tsm_code *code = self->program->code.items;
    const uint32_t word = code[position].word, opener = opener_of(word);
    code[position].partner = position;
    if (word == '(' || word == '[' || word == '{') {
        self->outer[position] = self->open;
        self->open = position + 1;
    }
    if (!opener || !may_close(self, position)) return;
    if (!self->open || code[self->open - 1].word != opener) {
        if (!self->stray) self->stray = position + 1;
        return;
    }
    const uint32_t start = self->open - 1, earlier = code[start].partner;
    code[earlier].partner = earlier;
    code[start].partner = position;
    code[position].partner = start;
    self->open = self->outer[start];
}

/* The first arm's openers and the last arm's closers count, so that all arms lie between them. */
static void end_branch(bracket_matcher *self) {
    if_brackets *group = &self->ifs.items[self->ifs.count - 1];
    const tsm_branch *branch = &self->program->branches.items[group->branch];
    bool counts = branch->is_likely;
    if (!self->trusts_guess && self->open != group->start) {
        const uint32_t start = group->start - 1;
        const bool has_closed = group->start && self->program->code.items[start].partner != start;
        counts = group->result == group->start || has_closed;
    } else if (!self->trusts_guess) {
        counts = false;
    }
    if (counts) group->result = self->open;
    self->open = group->start;
}

static bool read_directive(bracket_matcher *self, const tsm_directive *directive) {
    if (directive->kind == TSM_DIRECTIVE_IF || directive->kind == TSM_DIRECTIVE_ONCE_IF)
        return TSM_APPEND(self->ifs, ((if_brackets){self->open, self->open, directive->branch}));
    const bool ends =
        directive->kind == TSM_DIRECTIVE_ENDIF || directive->kind == TSM_DIRECTIVE_ONCE_ENDIF;
    if (!self->ifs.count || (!ends && directive->kind != TSM_DIRECTIVE_ELSE)) return true;
    end_branch(self);
    self->ifs.items[self->ifs.count - 1].branch = directive->branch;
    if (ends) self->open = self->ifs.items[--self->ifs.count].result;
    return true;
}

static bool match_all(bracket_matcher *self) {
    const tsm_program *program = self->program;
    uint32_t position = 0;
    self->open = self->stray = 0;
    self->ifs.count = 0;
    for (size_t i = 0; i < program->directives.count; i++) {
        const tsm_directive *directive = &program->directives.items[i];
        while (position < directive->code) read_bracket(self, position++);
        if (!read_directive(self, directive)) return false;
    }
    while (position < program->code.count) read_bracket(self, position++);
    return true;
}

bool tsm_match_brackets(tsm_program *program) {
    bracket_matcher self = {program, .outer = calloc(program->code.count + 1, sizeof(uint32_t))};
    bool done = self.outer && match_all(&self);
    if (done && (self.open || self.stray)) {
        self.trusts_guess = true;
        done = match_all(&self);
    }
    if (done && self.stray)
        done = tsm_leave_unsliced(program, tsm_code_token(program, self.stray - 1),
                                  "a bracket on this line matches none before it");
    if (done && self.open)
        done = tsm_leave_unsliced(program, tsm_code_token(program, self.open - 1),
                                  "a bracket on this line is never closed");
    free(self.outer);
    free(self.ifs.items);
    return done;
}

uint32_t tsm_after_angles(const tsm_program *program, uint32_t position, uint32_t end,
                          uint32_t *searched) {
    if (position < *searched) return 0;
    for (size_t depth = 0; position < end; position = tsm_code_after(program, position)) {
        const uint32_t word = tsm_code_word(program, position);
        const bool is_block = word == '{' && tsm_code_word(program, position + 1) != '}';
        if (word == ';' || is_block || opener_of(word)) break;
        depth +=
            word == '<' && tsm_word_is(program, tsm_code_word(program, position - 1), TSM_IS_NAME);
        if (word == '>' && depth-- <= 1) return position + 1;
    }
    *searched = position;
    return 0;
}
