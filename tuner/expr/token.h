/* Splits an expression's text into tokens. */
#ifndef TSM_EXPR_TOKEN_H
#define TSM_EXPR_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tsm_expr_token {
    enum {
        TSM_TOKEN_END,
        TSM_TOKEN_NUMBER,
        TSM_TOKEN_NAME,
        TSM_TOKEN_QUOTED, /* with both of its quotes */
        TSM_TOKEN_MARK    /* an operator, a bracket or any other character */
    } kind;
    const char *start;
    size_t length;
} tsm_expr_token;

/* The first token of `text`. The next one is found from start + length. */
tsm_expr_token tsm_token_at(const char *text);

bool tsm_token_is(tsm_expr_token token, const char *spelling);

#endif
