#include "tuner/source/lexer.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_RAW_DELIMITER = 16 };

/* The length of a backslash with the line end after it, or 0. */
static size_t splice_length(const char *text) {
    if (*text != '\\') return 0;
    const size_t blanks = strspn(text + 1, " \t");
    return text[1 + blanks] == '\n' ? blanks + 2 : 0;
}

static const char *skip_line_comment(const char *text) {
    while (*text && *text != '\n') {
        const size_t splice = splice_length(text);
        text += splice ? splice : 1;
    }
    return text;
}

static const char *skip_blanks(const char *text, bool *starts_line) {
    for (;;) {
        if (isspace((unsigned char)*text)) {
            *starts_line |= *text++ == '\n';
        } else if (splice_length(text)) {
            text += splice_length(text);
        } else if (text[0] == '/' && text[1] == '/') {
            text = skip_line_comment(text);
        } else if (text[0] == '/' && text[1] == '*') {
            text += 2;
            while (*text && (text[0] != '*' || text[1] != '/')) text++;
            if (*text) text += 2;
        } else {
            return text;
        }
    }
}

/* One that is not closed, such as an apostrophe under #if 0, ends with its line. */
static const char *skip_quoted(const char *text) {
    const char quote = *text++;
    while (*text && *text != quote && *text != '\n') text += text[0] == '\\' && text[1] ? 2 : 1;
    return text + (*text == quote);
}

static const char *skip_raw_string(const char *quote) {
    size_t length = 0;
    while (length <= LONGEST_RAW_DELIMITER && !strchr("() \n", quote[1 + length])) length++;
    if (quote[1 + length] != '(') return skip_quoted(quote);
    const char *next = quote + length + 2;
    for (; *next; next++)
        if (*next == ')' && strncmp(next + 1, quote + 1, length) == 0 && next[1 + length] == '"')
            return next + length + 2;
    return next;
}

static const char *skip_number(const char *text) {
    for (text++;; text++) {
        const bool is_sign = (*text == '+' || *text == '-') && strchr("eEpP", text[-1]);
        const bool is_separator = *text == '\'' && tsm_is_name_character(text[1]);
        if (!tsm_is_name_character(*text) && *text != '.' && !is_sign && !is_separator) return text;
    }
}

static const char *skip_name(const char *text) {
    const char *end = text;
    while (tsm_is_name_character(*end)) end++;
    const bool is_raw = *end == '"' && end[-1] == 'R' && text + strspn(text, "uUL8") == end - 1;
    return is_raw ? skip_raw_string(end) : end;
}

static const char *skip_token(const char *text) {
    if (isdigit((unsigned char)text[*text == '.'])) return skip_number(text);
    if (tsm_is_name_character(*text)) return skip_name(text);
    if (*text == '"' || *text == '\'') return skip_quoted(text);
    if (strchr(".<", *text) && text[1] == *text && text[2] == *text) return text + 3;
    if (text[1] == *text && strchr(":#<&|+-", *text)) return text + 2;
    if (text[1] == '=' && strchr("=!<>+-*/%&|^", *text)) return text + 2;
    return text + (text[0] == '-' && text[1] == '>' ? 2 : 1);
}

bool tsm_lex(const char *text, uint16_t file, size_t most, tsm_word_table *words,
             tsm_tokens *tokens) {
    const char *next = text, *counted = text;
    uint32_t line = 1;
    bool starts_line = true;
    while (*(next = skip_blanks(next, &starts_line)) && tokens->count <= most) {
        for (; counted < next; counted++) line += *counted == '\n';
        const size_t length = (size_t)(skip_token(next) - next);
        const bool is_character = length == 1 && *(const unsigned char *)next < 128;
        const tsm_token token = {.word = is_character ? (uint32_t)*next
                                                      : tsm_word_add(words, next, length),
                                 .offset = (uint32_t)(next - text),
                                 .line = line,
                                 .file = file,
                                 .flags = starts_line ? TSM_TOKEN_STARTS_LINE : 0};
        if (!token.word || !TSM_APPEND(*tokens, token)) return false;
        starts_line = false;
        next += length;
    }
    return true;
}
