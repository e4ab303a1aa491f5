#include "tuner/source/slice_text.h"

#include <string.h>

tsm_status tsm_slice_hash(const tsm_slice *slice, tsm_hash *hash, tsm_error *error) {
    const tsm_program *program = slice->program;
    tsm_text text = {0};
    for (uint32_t i = 0; i < program->tokens.count; i++) {
        const tsm_token *token = &program->tokens.items[i];
        if (!slice->tokens[i] || !token->file) continue;
        const tsm_word *word = tsm_word_at(program, token->word);
        tsm_text_add_bytes(&text, word->text, word->length + 1);
        if (!(token->flags & TSM_TOKEN_IN_DIRECTIVE)) continue;
        /* A directive ends with its line, and `#define F(x)` is not `#define F (x)`. */
        if (i + 1 == program->tokens.count || token[1].flags & TSM_TOKEN_STARTS_LINE)
            tsm_text_add(&text, "\n");
        else if (i && token[-1].word == TSM_WORD_DEFINE &&
                 token[1].offset == token->offset + word->length)
            tsm_text_add(&text, "(");
    }
    tsm_hash_add(hash, tsm_text_string(&text), text.length);
    const tsm_status status = tsm_text_status(&text, error);
    tsm_text_free(&text);
    return status;
}

void tsm_slice_file_text(const tsm_slice *slice, uint32_t file, tsm_text *text) {
    const tsm_program *program = slice->program;
    const char *original = program->files.items[file].text;
    const size_t length = strlen(original);
    char *blanked = tsm_text_extend(text, length);
    if (!blanked) return;
    for (size_t i = 0; i < length; i++) blanked[i] = original[i] == '\n' ? '\n' : ' ';
    for (size_t i = 0; i < program->tokens.count; i++) {
        const tsm_token *token = &program->tokens.items[i];
        if (slice->tokens[i] && token->file == file)
            memcpy(blanked + token->offset, original + token->offset,
                   tsm_word_at(program, token->word)->length);
    }
}
