#include "tuner/compiler/cpu/token.h"

#include <ctype.h>
#include <string.h>

static bool in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter & 0x80;
}

static const char *past_quotes(const char *text) {
    const char quote = *text++;
    while (*text && *text != quote && *text != '\n') text += *text == '\\' && text[1] ? 2 : 1;
    return text + (*text == quote);
}

/* `text` is at the quote of R"tag(...)tag". */
static const char *past_raw_string(const char *text) {
    const size_t length = strcspn(++text, "(");
    for (const char *end = text + length; (end = strchr(end, ')')); end++)
        if (strncmp(end + 1, text, length) == 0 && end[1 + length] == '"') return end + length + 2;
    return text + strlen(text);
}

tsm_cpu_token tsm_cpu_token_at(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    const char *end = text;
    if (!*text) return (tsm_cpu_token){TSM_CPU_TOKEN_END, text, text};
    if (*text == '#') return (tsm_cpu_token){TSM_CPU_TOKEN_DIRECTIVE, text, strchrnul(text, '\n')};
    if (*text == '"' || *text == '\'')
        return (tsm_cpu_token){TSM_CPU_TOKEN_LITERAL, text, past_quotes(text)};
    if (isdigit((unsigned char)*text)) {
        while (in_word(*end) || *end == '.' || (*end == '\'' && in_word(end[1]))) end++;
        return (tsm_cpu_token){TSM_CPU_TOKEN_LITERAL, text, end};
    }
    while (in_word(*end)) end++;
    if (end == text) return (tsm_cpu_token){TSM_CPU_TOKEN_MARK, text, text + 1};
    if (*end == '"' && end[-1] == 'R')
        return (tsm_cpu_token){TSM_CPU_TOKEN_LITERAL, text, past_raw_string(end)};
    return (tsm_cpu_token){TSM_CPU_TOKEN_WORD, text, end};
}

tsm_cpu_token tsm_cpu_token_after(tsm_cpu_token token) {
    token = tsm_cpu_token_at(token.end);
    while (token.kind == TSM_CPU_TOKEN_DIRECTIVE) token = tsm_cpu_token_at(token.end);
    return token;
}

tsm_cpu_token tsm_cpu_token_closing(tsm_cpu_token opening) {
    tsm_cpu_token token = opening;
    for (size_t depth = 1; depth && token.kind != TSM_CPU_TOKEN_END;) {
        token = tsm_cpu_token_after(token);
        if (tsm_cpu_token_among(token, "([{")) depth++;
        if (tsm_cpu_token_among(token, ")]}")) depth--;
    }
    return token;
}

bool tsm_cpu_token_starts(tsm_cpu_token token, const char *prefix) {
    const size_t length = strlen(prefix);
    return (size_t)(token.end - token.start) >= length && memcmp(token.start, prefix, length) == 0;
}

bool tsm_cpu_token_is(tsm_cpu_token token, const char *text) {
    return tsm_cpu_token_starts(token, text) && token.start + strlen(text) == token.end;
}

bool tsm_cpu_token_among(tsm_cpu_token token, const char *marks) {
    return token.kind == TSM_CPU_TOKEN_MARK && strchr(marks, *token.start);
}
