/* Gives each node of a parsed tree its type, and refuses what mixes words and arithmetic. */
#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/expr/tree.h"

static tsm_status check(tsm_expr *node, const tsm_expr_scope *scope, tsm_error *error);

/* The name or word that makes a word-valued node so. */
static const tsm_expr *word_in(const tsm_expr *node) {
    while (node->operation == TSM_OP_CHOOSE)
        node = node->left->type == TSM_EXPR_WORD ? node->left : node->right;
    return node;
}

static const tsm_expr *bare_word_in(const tsm_expr *node) {
    if (node->operation != TSM_OP_CHOOSE) return node->is_bare ? node : NULL;
    const tsm_expr *bare = bare_word_in(node->left);
    return bare ? bare : bare_word_in(node->right);
}

static tsm_status unknown_name(const tsm_expr *node, const tsm_expr_scope *scope,
                               tsm_error *error) {
    tsm_suggestion suggestion = {.word = node->text};
    for (size_t i = 0; i < scope->count; i++)
        if (scope->names[i].name) tsm_suggestion_offer(&suggestion, scope->names[i].name);
    tsm_error_set(error, TSM_ERROR_INPUT, "unknown name '%.100s'", node->text);
    tsm_suggestion_append(&suggestion, error);
    return TSM_ERROR_INPUT;
}

static tsm_status need_number(const tsm_expr *node, bool whole, const tsm_expr_scope *scope,
                              tsm_error *error) {
    if (whole && node->type == TSM_EXPR_REAL)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "a real number can only be used with + - * / // ** min max and sqrt");
    if (node->type != TSM_EXPR_WORD) return TSM_OK;
    if (bare_word_in(node)) return unknown_name(bare_word_in(node), scope, error);
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "'%.100s' is a word, not a number: it can only be compared with == or !=",
                    word_in(node)->text);
}

static tsm_status check_number(tsm_expr *node, bool whole, const tsm_expr_scope *scope,
                               tsm_error *error) {
    TSM_TRY(check(node, scope, error));
    return need_number(node, whole, scope, error);
}

/* Checks `node` as one side of == or !=. */
static tsm_status check_against(const tsm_expr *node, const tsm_expr *other,
                                const tsm_expr_scope *scope, tsm_error *error) {
    if (node->type == TSM_EXPR_REAL) return need_number(node, true, scope, error);
    if (bare_word_in(node) && (other->type != TSM_EXPR_WORD || bare_word_in(other) ||
                               other->operation == TSM_OP_CONSTANT))
        return unknown_name(bare_word_in(node), scope, error);
    if (other->operation != TSM_OP_SLOT || !node->text) return TSM_OK;
    const char *const *words = scope->names[other->number].words;
    tsm_suggestion suggestion = {.word = node->text};
    bool listed = false;
    for (size_t i = 0; words && words[i]; i++) {
        listed |= !strcmp(words[i], node->text);
        tsm_suggestion_offer(&suggestion, words[i]);
    }
    if (node->operation == TSM_OP_SLOT && listed)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s is both a name and a value of %s; put the value in quotes", node->text,
                        other->text);
    if (node->operation == TSM_OP_SLOT || node->type != TSM_EXPR_WORD || !words || listed)
        return TSM_OK;
    tsm_error_set(error, TSM_ERROR_INPUT, "%s is never '%.100s'", other->text, node->text);
    tsm_suggestion_append(&suggestion, error);
    return TSM_ERROR_INPUT;
}

static tsm_status check_links(tsm_expr *node, const tsm_expr_scope *scope, tsm_error *error) {
    tsm_expr *left = node->left;
    TSM_TRY(check(left, scope, error));
    for (const tsm_expr *link = node->right; link; link = link->right) {
        tsm_expr *right = link->left;
        TSM_TRY(check(right, scope, error));
        if (link->number == TSM_EQUAL || link->number == (TSM_LESS | TSM_GREATER)) {
            TSM_TRY(check_against(left, right, scope, error));
            TSM_TRY(check_against(right, left, scope, error));
        } else {
            TSM_TRY(need_number(left, true, scope, error));
            TSM_TRY(need_number(right, true, scope, error));
        }
        if (node->operation == TSM_OP_COMPARE) left = right;
    }
    return TSM_OK;
}

static bool takes_reals(tsm_operator operation) {
    return (operation >= TSM_OP_ADD && operation <= TSM_OP_FLOOR_DIVIDE) ||
           operation == TSM_OP_POWER || operation == TSM_OP_MIN || operation == TSM_OP_MAX;
}

static tsm_status check(tsm_expr *node, const tsm_expr_scope *scope, tsm_error *error) {
    switch (node->operation) {
    case TSM_OP_CONSTANT:
    case TSM_OP_SLOT: return TSM_OK;
    case TSM_OP_COMPARE:
    case TSM_OP_IN: return check_links(node, scope, error);
    case TSM_OP_NOT:
    case TSM_OP_TRUTH: return check_number(node->left, true, scope, error);
    case TSM_OP_CHOOSE:
        TSM_TRY(check_number(node->condition, true, scope, error));
        TSM_TRY(check(node->left, scope, error));
        TSM_TRY(check(node->right, scope, error));
        break;
    default:
        TSM_TRY(check_number(node->left, !takes_reals(node->operation), scope, error));
        TSM_TRY(check_number(node->right, !takes_reals(node->operation), scope, error));
    }
    node->type = node->left->type > node->right->type ? node->left->type : node->right->type;
    return TSM_OK;
}

static tsm_status compile(const char *text, const tsm_expr_scope *scope, bool reals,
                          tsm_arena *arena, const tsm_expr **expr, tsm_error *error) {
    tsm_expr *tree;
    *expr = NULL;
    TSM_TRY(tsm_expr_parse(text, scope, reals, arena, &tree, error));
    TSM_TRY(check_number(tree, false, scope, error));
    *expr = tree;
    return TSM_OK;
}

tsm_status tsm_expr_compile(const char *text, const tsm_expr_scope *scope, tsm_arena *arena,
                            const tsm_expr **expr, tsm_error *error) {
    return compile(text, scope, false, arena, expr, error);
}

tsm_status tsm_expr_compile_real(const char *text, const tsm_expr_scope *scope, tsm_arena *arena,
                                 const tsm_expr **expr, tsm_error *error) {
    return compile(text, scope, true, arena, expr, error);
}
