#include "tuner/spec/python.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tuner/expr/token.h"
#include "tuner/expr/tree.h"

/* Both parts are integer expressions that need no further parentheses. `below` is NULL for 1. */
typedef struct fraction {
    const char *above, *below;
} fraction;

typedef struct rewriter {
    tsm_arena arena;
    size_t written;
    tsm_status status;
    tsm_error *error;
} rewriter;

static const char *refuse(rewriter *work, const char *cause) {
    if (work->status == TSM_OK) work->status = tsm_fail(work->error, TSM_ERROR_INPUT, "%s", cause);
    return "";
}

static const char *print(rewriter *work, const char *format, ...) TSM_PRINTF(2);
static const char *print(rewriter *work, const char *format, ...) {
    char text[TSM_EXPR_MAX_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    work->written += length;
    if (length >= sizeof text || work->written > 256 * sizeof text)
        return refuse(work, "the expression has too many divisions; use // where they are exact");
    const char *kept = tsm_arena_copy(&work->arena, text);
    if (!kept) work->status = tsm_fail_memory(work->error);
    return kept ? kept : "";
}

static const char *times(rewriter *work, const char *a, const char *b) {
    return !a ? b : !b ? a : print(work, "(%s * %s)", a, b);
}

static fraction rewrite(rewriter *work, const tsm_expr *node);

static fraction rewrite_leaf(rewriter *work, const tsm_expr *node) {
    if (node->is_bare) return (fraction){node->text};
    if (node->type == TSM_EXPR_WORD)
        return (fraction){print(work, strchr(node->text, '"') ? "'%s'" : "\"%s\"", node->text)};
    if (node->type == TSM_EXPR_INTEGER)
        return (fraction){print(work, "(%" PRId64 ")", node->number)};
    for (int digits = 0; digits <= 9 && node->real < 1e9; digits++) {
        const double scale = pow(10, digits), above = round(node->real * scale);
        if (above / scale == node->real)
            return (fraction){print(work, "%.0f", above),
                              digits ? print(work, "%.0f", scale) : NULL};
    }
    return (fraction){refuse(work, "a real number must be below 1e9, with at most nine decimals")};
}

/* The sign of a - b decides. `0 % below` is 0, and faults where Python would. */
static const char *compare(rewriter *work, fraction a, int64_t relation, fraction b) {
    static const char *const spellings[] = {"", "<", "==", "<=", ">", "!=", ">="};
    const char *below = times(work, a.below, b.below);
    if (!below) return print(work, "(%s %s %s)", a.above, spellings[relation], b.above);
    return print(work, "((%s - %s) * (%s < 0 ? -1 : 1) %s 0 %% %s)", times(work, a.above, b.below),
                 times(work, b.above, a.below), below, spellings[relation], below);
}

static fraction rewrite_links(rewriter *work, const tsm_expr *node) {
    const bool is_chain = node->operation == TSM_OP_COMPARE;
    fraction left = rewrite(work, node->left);
    const char *whole = NULL;
    for (const tsm_expr *link = node->right; link && work->status == TSM_OK; link = link->right) {
        const fraction right = rewrite(work, link->left);
        const char *test = compare(work, left, link->number, right);
        whole = whole ? print(work, "(%s %s %s)", whole, is_chain ? "and" : "or", test) : test;
        if (is_chain) left = right;
    }
    return (fraction){whole ? whole : ""};
}

static fraction choose(rewriter *work, const char *condition, fraction a, fraction b) {
    const char *above = print(work, "(%s ? %s : %s)", condition, a.above, b.above);
    if (!a.below && !b.below) return (fraction){above};
    return (fraction){above, print(work, "(%s ? %s : %s)", condition, a.below ? a.below : "1",
                                   b.below ? b.below : "1")};
}

static fraction rewrite_binary(rewriter *work, tsm_operator operation, fraction a, fraction b) {
    static const char *const spellings[] = {
        [TSM_OP_ADD] = "+",         [TSM_OP_SUBTRACT] = "-", [TSM_OP_REMAINDER] = "%",
        [TSM_OP_POWER] = "**",      [TSM_OP_BIT_AND] = "&",  [TSM_OP_BIT_OR] = "|",
        [TSM_OP_SHIFT_LEFT] = "<<", [TSM_OP_AND] = "and",    [TSM_OP_SHIFT_RIGHT] = ">>",
        [TSM_OP_OR] = "or"};
    const char *left = times(work, a.above, b.below), *right = times(work, b.above, a.below);
    const char *below = times(work, a.below, b.below);
    switch (operation) {
    case TSM_OP_MULTIPLY: return (fraction){times(work, a.above, b.above), below};
    case TSM_OP_DIVIDE: return (fraction){left, right};
    case TSM_OP_FLOOR_DIVIDE: return (fraction){print(work, "(%s // %s)", left, right)};
    case TSM_OP_CEIL_DIVIDE: return (fraction){print(work, "ceil_div(%s, %s)", left, right)};
    case TSM_OP_MIN: return choose(work, compare(work, a, TSM_LESS, b), a, b);
    case TSM_OP_MAX: return choose(work, compare(work, a, TSM_GREATER, b), a, b);
    case TSM_OP_AND:
    case TSM_OP_OR:
        if (below)
            return operation == TSM_OP_OR ? choose(work, a.above, a, b)
                                          : choose(work, a.above, b, a);
        break;
    case TSM_OP_ADD:
    case TSM_OP_SUBTRACT:
    case TSM_OP_REMAINDER: break;
    default:
        if (below) refuse(work, "a power, shift or bit operation on a fraction is not supported");
    }
    return (fraction){print(work, "(%s %s %s)", left, spellings[operation], right), below};
}

static fraction rewrite(rewriter *work, const tsm_expr *node) {
    if (node->operation == TSM_OP_CONSTANT) return rewrite_leaf(work, node);
    if (node->operation == TSM_OP_COMPARE || node->operation == TSM_OP_IN)
        return rewrite_links(work, node);
    const fraction left = rewrite(work, node->left);
    if (node->operation == TSM_OP_NOT) return (fraction){print(work, "(not %s)", left.above)};
    if (node->operation == TSM_OP_TRUTH) return (fraction){print(work, "(%s != 0)", left.above)};
    const fraction right = rewrite(work, node->right);
    if (node->operation == TSM_OP_CHOOSE)
        return choose(work, rewrite(work, node->condition).above, left, right);
    return rewrite_binary(work, node->operation, left, right);
}

static bool has_fractions(const char *text) {
    for (tsm_expr_token token = tsm_token_at(text); token.kind != TSM_TOKEN_END;
         token = tsm_token_at(token.start + token.length))
        if (tsm_token_is(token, "/") ||
            (token.kind == TSM_TOKEN_NUMBER && strspn(token.start, "0123456789") < token.length))
            return true;
    return false;
}

tsm_status tsm_python_expression(const char *text, tsm_python_use use, tsm_text *result,
                                 tsm_error *error) {
    if (!has_fractions(text)) {
        tsm_text_add(result, text);
        return tsm_text_status(result, error);
    }
    rewriter work = {.error = error};
    tsm_expr *tree;
    work.status = tsm_expr_parse(text, &(tsm_expr_scope){0}, true, &work.arena, &tree, error);
    if (work.status == TSM_OK) {
        const fraction value = rewrite(&work, tree);
        if (value.below && use == TSM_PYTHON_WHOLE)
            refuse(&work, "a value that is computed must be whole; use // to divide");
        tsm_text_add(result, value.above);
        if (value.below)
            tsm_text_format(result, use == TSM_PYTHON_SIZE ? " // %s" : " != 0 %% %s", value.below);
    }
    tsm_arena_free(&work.arena);
    return work.status == TSM_OK ? tsm_text_status(result, error) : work.status;
}
