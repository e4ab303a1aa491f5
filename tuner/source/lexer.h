/* Splits C++ text into tokens. It takes any text: what is wrong is the compiler's to report. */
#ifndef TSM_SOURCE_LEXER_H
#define TSM_SOURCE_LEXER_H

#include "tuner/source/words.h"

enum {
    TSM_TOKEN_STARTS_LINE = 1 << 0, /* a line that ends in a backslash goes on */
    TSM_TOKEN_IN_DIRECTIVE = 1 << 1,
    TSM_TOKEN_SHADOWED = 1 << 2, /* it means a function's or a template's own parameter */
    TSM_TOKEN_LEFT_OUT = 1 << 3, /* of a declaration that is kept: a host's method, an old value */
    TSM_TOKEN_AS_CONSTEXPR = 1 << 4 /* a `const` that the compilers get as `constexpr` */
};

/* ">>" is two tokens, since it may close two lists of template arguments. */
typedef struct tsm_token {
    uint32_t word, offset, line;
    uint32_t branch; /* of an #if, once the token is in a program */
    uint16_t file, flags;
} tsm_token;

typedef TSM_LIST(tsm_token) tsm_tokens;

/* Appends the tokens of `text`, but stops once there are over `most`. False when memory runs out.
 */
bool tsm_lex(const char *text, uint16_t file, size_t most, tsm_word_table *words,
             tsm_tokens *tokens);

#endif
