/* Splits C++ into just enough tokens to find declarations and statements in it. */
#ifndef TSM_COMPILER_CPU_TOKEN_H
#define TSM_COMPILER_CPU_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

typedef enum tsm_cpu_token_kind {
    TSM_CPU_TOKEN_END,
    TSM_CPU_TOKEN_WORD,
    TSM_CPU_TOKEN_LITERAL,
    TSM_CPU_TOKEN_DIRECTIVE, /* from its # to the end of the line */
    TSM_CPU_TOKEN_MARK       /* any other single character */
} tsm_cpu_token_kind;

typedef struct tsm_cpu_token {
    tsm_cpu_token_kind kind;
    const char *start, *end;
} tsm_cpu_token;

/* The first token of preprocessed `text`, which has no comments. */
tsm_cpu_token tsm_cpu_token_at(const char *text);

/* The token after this one, passing over directives. */
tsm_cpu_token tsm_cpu_token_after(tsm_cpu_token token);

/* From an opening bracket of any kind, the one that closes it, or the end. */
tsm_cpu_token tsm_cpu_token_closing(tsm_cpu_token opening);

bool tsm_cpu_token_is(tsm_cpu_token token, const char *text);
bool tsm_cpu_token_starts(tsm_cpu_token token, const char *prefix);

/* Whether the token is a mark, and one of `marks`. */
bool tsm_cpu_token_among(tsm_cpu_token token, const char *marks);

#endif
