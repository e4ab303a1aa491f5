#include "tuner/source/names.h"

#include <string.h>

#include "tuner/source/declarations.h"

void tsm_add_word(const char *word, tsm_text *text) {
    if (text->length && tsm_is_name_character(text->data[text->length - 1]) &&
        tsm_is_name_character(*word))
        tsm_text_add(text, " ");
    tsm_text_add(text, word);
}

void tsm_code_format(const tsm_program *program, tsm_stretch code, tsm_text *text) {
    for (uint32_t i = code.begin; i < code.end; i++)
        tsm_add_word(tsm_word_at(program, tsm_code_word(program, i))->text, text);
}

void tsm_add_namespaces(const tsm_program *program, const tsm_declaration *declaration,
                        tsm_text *text) {
    if (!declaration->parent) return;
    const tsm_declaration *space = &program->declarations.items[declaration->parent - 1];
    tsm_add_namespaces(program, space, text);
    for (uint32_t i = space->code.begin; i < space->code.end; i++) {
        if (!tsm_is_identifier(program, tsm_code_word(program, i))) continue;
        tsm_add_word(tsm_word_at(program, tsm_code_word(program, i))->text, text);
        tsm_text_add(text, "::");
    }
}

const char *tsm_keep_text(tsm_arena *arena, tsm_text *text) {
    const char *kept = text->failed ? NULL : tsm_arena_copy(arena, tsm_text_string(text));
    tsm_text_free(text);
    return kept;
}

const tsm_declaration *tsm_likely_declaration(const tsm_program *program, uint32_t word) {
    uint32_t naming = tsm_word_at(program, word)->last_naming;
    const tsm_declaration *best = NULL;
    for (const tsm_declaration *found; (found = tsm_next_declaration(program, &naming));) {
        if (!found->is_usable || found->is_specialization ||
            !tsm_code_is_likely(program, found->name))
            continue;
        if (found->body.begin) return found;
        if (!best) best = found;
    }
    return best;
}

bool tsm_program_has_name(const tsm_program *program, const char *name) {
    const char *colon = strrchr(name, ':');
    if (colon) name = colon + 1;
    const uint32_t word = tsm_word_find(&program->words, name, strlen(name));
    for (uint32_t i = 0; word && i < program->code.count; i++)
        if (tsm_code_word(program, i) == word || tsm_code_token(program, i)->word == word)
            return true;
    return false;
}
