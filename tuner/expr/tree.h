/* A compiled expression: parse.c builds the tree, check.c types it and evaluate.c walks it. */
#ifndef TSM_EXPR_TREE_H
#define TSM_EXPR_TREE_H

#include "tuner/expr/expr.h"

typedef enum tsm_operator {
    TSM_OP_CONSTANT,
    TSM_OP_SLOT,
    /* Both operands are always evaluated. */
    TSM_OP_ADD,
    TSM_OP_SUBTRACT,
    TSM_OP_MULTIPLY,
    TSM_OP_DIVIDE,
    TSM_OP_FLOOR_DIVIDE, /* differs from TSM_OP_DIVIDE only on reals */
    TSM_OP_CEIL_DIVIDE,
    TSM_OP_REMAINDER,
    TSM_OP_POWER,
    TSM_OP_SHIFT_LEFT,
    TSM_OP_SHIFT_RIGHT,
    TSM_OP_BIT_AND,
    TSM_OP_BIT_OR,
    TSM_OP_MIN,
    TSM_OP_MAX,
    /* These evaluate no more than they need. */
    TSM_OP_COMPARE, /* `left`, then a chain of links from `right` */
    TSM_OP_IN,      /* likewise */
    TSM_OP_LINK,    /* an operand in `left`, the next link in `right`, a relation in `number` */
    TSM_OP_AND,
    TSM_OP_OR,
    TSM_OP_CHOOSE,
    TSM_OP_NOT,
    TSM_OP_TRUTH
} tsm_operator;

/* A relation is the set of outcomes for which it holds. */
enum { TSM_LESS = 1, TSM_EQUAL = 2, TSM_GREATER = 4 };

typedef enum tsm_expr_type { TSM_EXPR_INTEGER, TSM_EXPR_REAL, TSM_EXPR_WORD } tsm_expr_type;

struct tsm_expr {
    tsm_operator operation;
    tsm_expr_type type;
    int height;
    bool is_bare;   /* a word with no quotes: an unknown name, unless it is compared with a word */
    int64_t number; /* a constant, a word's code or a slot */
    double real;    /* a real constant */
    const char *text; /* a name or a word, as written */
    struct tsm_expr *left, *right, *condition;
};

/* The tree with its names looked up, but with only its leaves typed. */
tsm_status tsm_expr_parse(const char *text, const tsm_expr_scope *scope, bool reals,
                          tsm_arena *arena, tsm_expr **tree, tsm_error *error);

/* One of the operations that always evaluate both operands. */
tsm_expr_fault tsm_expr_apply(tsm_operator operation, int64_t a, int64_t b, int64_t *value);

#endif
