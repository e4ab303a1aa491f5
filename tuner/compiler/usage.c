#include "tuner/compiler/usage.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/status.h"

bool tsm_macro_steers_headers(const char *name) {
    static const char *const starts[] = {"NDEBUG",      "__CUDA_",    "__NV_",   "CUDA_NO_",
                                         "_CG_",        "_CCCL_",     "CCCL_",   "CUB_",
                                         "CUTE_",       "CUTLASS_",   "THRUST_", "__HIP_",
                                         "_LIBCUDACXX", "LIBCUDACXX", "HIP_",    "QUALIFIERS"};
    for (size_t i = 0; i < TSM_COUNT(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

static const char *text_of(const tsm_usage *usage, const tsm_token *token) {
    if (token->word <= TSM_WORD_LAST_CHARACTER) return "";
    return usage->words.all.items[token->word].text;
}

/* `hash` is the # of an #include, and has at least two tokens after it. */
static bool read_include(const char *text, const tsm_token *hash, tsm_usage *usage) {
    const char *opening = text + hash[2].offset;
    const size_t length = strcspn(opening + 1, "\">\n");
    const char *name = tsm_arena_text(&usage->words.arena, opening + 1, length);
    if (!name) return false;
    const bool is_name = strchr("<\"", *opening) && opening[1 + length] > '\n';
    const tsm_system_header *header = is_name ? tsm_system_header_find(name) : NULL;
    usage->includes_others |= !header;
    const tsm_usage_place place = {hash->offset, hash[2].offset + length + 2, header, name};
    return !header || TSM_APPEND(usage->places, place);
}

static bool read_macro(const char *text, const tsm_token *token, tsm_usage *usage) {
    /* A name of one letter has no entry among the words. */
    const char *name = text_of(usage, token);
    if (!*name) name = tsm_arena_text(&usage->words.arena, text + token->offset, 1);
    if (!name) return false;
    usage->steers_headers |= tsm_macro_steers_headers(name);
    return TSM_APPEND(usage->macros, name);
}

static bool is_annotation(const tsm_usage *usage, const tsm_token *token) {
    return !strcmp(text_of(usage, token), "__device__") ||
           !strcmp(text_of(usage, token), "__host__");
}

/* `bracket` is a ], and `left` tokens follow it. */
static bool read_lambda(const tsm_token *bracket, size_t left, tsm_usage *usage) {
    size_t count = 0;
    while (count < left && is_annotation(usage, &bracket[count + 1])) count++;
    if (!count || count == left) return true;
    const tsm_token *last = &bracket[count];
    if (last[1].word != '(' && last[1].word != '{') return true;
    const tsm_usage_place place = {bracket[1].offset, last->offset + strlen(text_of(usage, last))};
    return TSM_APPEND(usage->places, place);
}

static bool read_tokens(const char *text, const tsm_tokens *tokens, bool *seen, tsm_usage *usage) {
    bool in_include = false;
    for (size_t i = 0; i < tokens->count; i++) {
        const tsm_token *token = &tokens->items[i];
        const size_t left = tokens->count - i - 1;
        if (token->flags & TSM_TOKEN_STARTS_LINE) {
            const uint32_t directive = token->word == '#' && left >= 2 ? token[1].word : 0;
            in_include = directive == TSM_WORD_INCLUDE;
            if (in_include && !read_include(text, token, usage)) return false;
            const bool is_macro = directive == TSM_WORD_DEFINE || directive == TSM_WORD_UNDEF;
            if (is_macro && !read_macro(text, &token[2], usage)) return false;
        }
        if (in_include) continue;
        if (token->word == ']' && !read_lambda(token, left, usage)) return false;
        if (token->word == TSM_WORD_STRUCT && left >= 2 && token[2].word == '{' &&
            !TSM_APPEND(usage->structs, text_of(usage, &token[1])))
            return false;
        const char *name = text_of(usage, token);
        if (seen[token->word] || !tsm_is_name_character(*name)) continue;
        seen[token->word] = true;
        if (!TSM_APPEND(usage->names, name)) return false;
    }
    return true;
}

bool tsm_usage_read(const char *text, tsm_usage *usage) {
    tsm_tokens tokens = {0};
    bool *seen = NULL;
    *usage = (tsm_usage){0};
    if (tsm_word_table_open(&usage->words) && tsm_lex(text, 0, SIZE_MAX, &usage->words, &tokens))
        seen = calloc(usage->words.all.count, sizeof *seen);
    const bool succeeded = seen && read_tokens(text, &tokens, seen, usage);
    free(seen);
    free(tokens.items);
    return succeeded;
}

void tsm_usage_free(tsm_usage *usage) {
    free(usage->places.items);
    free(usage->names.items);
    free(usage->macros.items);
    free(usage->structs.items);
    tsm_word_table_free(&usage->words);
}

bool tsm_usage_mentions(const tsm_usage *usage, const char *patterns) {
    while (*patterns) {
        char pattern[64] = "";
        const size_t length = strcspn(patterns, " "), plain = strcspn(patterns, " *[");
        memcpy(pattern, patterns, length < sizeof pattern ? length : sizeof pattern - 1);
        for (size_t i = 0; i < usage->names.count; i++) {
            const char *name = usage->names.items[i];
            if (!strncmp(name, pattern, plain) && !fnmatch(pattern, name, 0)) return true;
        }
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}
