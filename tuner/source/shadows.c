#include "tuner/source/shadows.h"

#include <stdlib.h>

#include "tuner/source/declarations.h"

/* By word: the tokens in which it is a parameter of the declaration in hand. */
typedef tsm_stretch scope_of_word;

/* A parameter that is declared in only one arm of an #if hides nothing in the others. */
static void add_parameters(const tsm_program *program, const tsm_declaration *declaration,
                           tsm_stretch list, scope_of_word *scopes) {
    const uint32_t branch = tsm_code_token(program, declaration->code.end - 1)->branch;
    tsm_list_reader reader = {program, list};
    for (tsm_list_item item; tsm_next_list_item(&reader, &item);) {
        if (!item.name || !tsm_code_is_literal(program, item.name - 1) ||
            tsm_code_token(program, item.name - 1)->branch != branch)
            continue;
        const tsm_code *name = &program->code.items[item.name - 1];
        scopes[name->word] = (tsm_stretch){name->tokens.begin, declaration->tokens.end};
    }
}

static void mark_declaration(tsm_program *program, const tsm_declaration *declaration,
                             scope_of_word *scopes) {
    add_parameters(program, declaration, declaration->template_parameters, scopes);
    if (declaration->kind == TSM_DECLARES_FUNCTION && declaration->body.begin)
        add_parameters(program, declaration, declaration->parameters, scopes);
    tsm_token *tokens = program->tokens.items;
    const uint32_t first = program->code.items[declaration->code.begin].tokens.end;
    for (uint32_t i = first; i < declaration->tokens.end; i++) {
        const scope_of_word scope = scopes[tokens[i].word];
        if (scope.begin <= i && i < scope.end && tokens[i - 1].word != TSM_WORD_SCOPE)
            tokens[i].flags |= TSM_TOKEN_SHADOWED;
    }
}

bool tsm_mark_shadows(tsm_program *program) {
    scope_of_word *scopes = calloc(program->words.all.count, sizeof *scopes);
    if (!scopes) return false;
    for (size_t i = 0; i < program->declarations.count; i++) {
        const tsm_declaration *declaration = &program->declarations.items[i];
        if (tsm_code_is_literal(program, declaration->code.end - 1))
            mark_declaration(program, declaration, scopes);
    }
    free(scopes);
    return true;
}
