#include "tuner/expr/token.h"

#include <string.h>

#include "tuner/base/number.h"
#include "tuner/expr/expr.h"

/* Not ctype.h, whose answers follow the locale of the application that links the library. */
static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static size_t number_length(const char *text) {
    const bool hexadecimal = text[1] == 'x' || text[1] == 'X';
    for (size_t length = 1;; length++) {
        const char c = text[length], before = text[length - 1];
        const bool signed_exponent =
            (c == '+' || c == '-') && (before == 'e' || before == 'E') && !hexadecimal;
        if (!is_name_part(c) && c != '.' && !signed_exponent) return length;
    }
}

static size_t mark_length(const char *text) {
    if (text[1] == text[0] && strchr("*/<>=&|", *text)) return 2;
    if (text[1] == '=' && strchr("<>!", *text)) return 2;
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80) length++; /* the rest of a UTF-8 character */
    return length;
}

tsm_expr_token tsm_token_at(const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
    if (!*text) return (tsm_expr_token){TSM_TOKEN_END, text, 0};
    if (is_digit(*text) || (*text == '.' && is_digit(text[1])))
        return (tsm_expr_token){TSM_TOKEN_NUMBER, text, number_length(text)};
    size_t length = 0;
    while (is_name_part(text[length])) length++;
    if (length) return (tsm_expr_token){TSM_TOKEN_NAME, text, length};
    const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    if (close) return (tsm_expr_token){TSM_TOKEN_QUOTED, text, (size_t)(close + 1 - text)};
    return (tsm_expr_token){TSM_TOKEN_MARK, text, mark_length(text)};
}

bool tsm_token_is(tsm_expr_token token, const char *spelling) {
    return *token.start == *spelling && !strncmp(token.start, spelling, token.length) &&
           !spelling[token.length];
}

void tsm_expr_respace(const char *text, bool is_real, tsm_text *result) {
    for (tsm_expr_token token = tsm_token_at(text); token.kind != TSM_TOKEN_END;) {
        const size_t start = result->length;
        int64_t number;
        tsm_text_add_bytes(result, token.start, token.length);
        if (!is_real && !result->failed && tsm_parse_integer(result->data + start, &number)) {
            tsm_text_truncate(result, start);
            tsm_text_format(result, "%lld", (long long)number);
        }
        token = tsm_token_at(token.start + token.length);
        if (token.kind != TSM_TOKEN_END) tsm_text_add(result, " ");
    }
}
