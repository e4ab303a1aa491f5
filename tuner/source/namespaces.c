#include "tuner/source/namespaces.h"

#include "tuner/source/declarations.h"

enum { MOST_NAMESAKES = 8 };

uint32_t tsm_namespace_word(const tsm_program *program, const tsm_declaration *space) {
    const uint32_t word = tsm_code_word(program, space->code.begin + 1);
    if (space->kind != TSM_DECLARES_NAMESPACE || space->parent ||
        tsm_code_word(program, space->code.begin) != TSM_WORD_NAMESPACE)
        return 0;
    const bool is_open = tsm_word_is(program, word, TSM_NAMES_OPEN_NAMESPACE | TSM_IS_LIBRARY);
    return tsm_is_identifier(program, word) && !is_open ? word : 0;
}

static bool is_closed(const tsm_program *program, const unsigned char *uses,
                      const tsm_declaration *space) {
    const uint32_t word = tsm_namespace_word(program, space);
    return word && !uses[word] && program->has_host_code;
}

bool tsm_is_out_of_sight(const tsm_program *program, const unsigned char *uses,
                         const tsm_declaration *declaration) {
    if (!declaration->parent || declaration->is_kernel) return false;
    while (declaration->parent) declaration = &program->declarations.items[declaration->parent - 1];
    return is_closed(program, uses, declaration);
}

/* The word's declaration, if it has just one. */
static const tsm_declaration *only_declaration(const tsm_program *program, uint32_t word) {
    uint32_t naming = tsm_word_at(program, word)->last_naming;
    const tsm_declaration *found = tsm_next_declaration(program, &naming);
    return naming ? NULL : found;
}

/* An alias in a closed namespace does not count, since it may stand for a type that the slice has.
 */
static bool starts_hidden_class(const tsm_program *program, const unsigned char *uses,
                                uint32_t position) {
    const uint32_t word = tsm_code_word(program, position);
    if (tsm_code_word(program, position + 1) != TSM_WORD_SCOPE ||
        tsm_code_word(program, position + 3) == TSM_WORD_SCOPE)
        return false;
    uint32_t naming = tsm_word_at(program, tsm_code_word(program, position + 2))->last_naming;
    for (int i = 0; i < MOST_NAMESAKES && naming; i++) {
        const tsm_declaration *class = tsm_next_declaration(program, &naming);
        if (class->kind != TSM_DECLARES_CLASS || !class->parent || class->is_template) continue;
        const tsm_declaration *space = &program->declarations.items[class->parent - 1];
        if (tsm_namespace_word(program, space) == word && is_closed(program, uses, space))
            return true;
    }
    return false;
}

bool tsm_names_hidden_class(const tsm_program *program, const unsigned char *uses,
                            uint32_t position) {
    const tsm_declaration *alias = only_declaration(program, tsm_code_word(program, position));
    if (!alias || alias->kind != TSM_DECLARES_ALIAS)
        return starts_hidden_class(program, uses, position);
    /* `using A = n::c;` and `typedef n::c A;` */
    const uint32_t length = alias->code.end - alias->code.begin;
    return (length == 7 && starts_hidden_class(program, uses, alias->code.begin + 3)) ||
           (length == 6 && starts_hidden_class(program, uses, alias->code.begin + 1));
}
