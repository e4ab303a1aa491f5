/* Interval arithmetic: what an expression can come to while its slots stay within ranges. */
#include "tuner/expr/tree.h"

typedef struct bounder {
    const tsm_range *slots;
    bool may_fault;
} bounder;

static const tsm_range anything = {INT64_MIN, INT64_MAX};

static bool has_zero(tsm_range range) {
    return range.low <= 0 && range.high >= 0;
}

static bool is_zero(tsm_range range) {
    return !range.low && !range.high;
}

static tsm_range hull(tsm_range a, tsm_range b) {
    return (tsm_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/* For an operation that is monotonic in each operand. */
static tsm_range corners(bounder *run, tsm_operator operation, tsm_range a, tsm_range b) {
    tsm_range all = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if ((corner & 1 && a.low == a.high) || (corner & 2 && b.low == b.high)) continue;
        run->may_fault |= tsm_expr_apply(operation, corner & 1 ? a.high : a.low,
                                         corner & 2 ? b.high : b.low, &value) != TSM_EXPR_FINE;
        all = hull(all, (tsm_range){value, value});
    }
    return all;
}

static tsm_range arithmetic(bounder *run, tsm_operator operation, tsm_range a, tsm_range b) {
    if (a.low == a.high && b.low == b.high) return corners(run, operation, a, b);
    switch (operation) {
    case TSM_OP_DIVIDE:
    case TSM_OP_FLOOR_DIVIDE:
    case TSM_OP_CEIL_DIVIDE: run->may_fault |= has_zero(b); break;
    case TSM_OP_POWER: run->may_fault |= a.low < 1; break;
    case TSM_OP_REMAINDER:
        run->may_fault |= has_zero(b);
        if (b.low <= 0) return anything;
        return a.low >= 0 && a.high < b.low ? a : (tsm_range){0, b.high - 1};
    case TSM_OP_BIT_AND:
    case TSM_OP_BIT_OR: return anything;
    default: break;
    }
    return corners(run, operation, a, b);
}

/* The outcomes that comparing a with b can have. */
static int64_t outcomes(tsm_range a, tsm_range b) {
    return (a.low < b.high ? TSM_LESS : 0) | (a.high > b.low ? TSM_GREATER : 0) |
           (a.low <= b.high && b.low <= a.high ? TSM_EQUAL : 0);
}

static tsm_range bound(bounder *run, const tsm_expr *node);

static tsm_range bound_links(bounder *run, const tsm_expr *node, tsm_range left) {
    const bool needs_all = node->operation == TSM_OP_COMPARE;
    tsm_range truth = {needs_all, needs_all};
    for (const tsm_expr *link = node->right; link; link = link->right) {
        const tsm_range right = bound(run, link->left);
        const int64_t possible = outcomes(left, right);
        const tsm_range holds = {!(possible & ~link->number), (possible & link->number) != 0};
        truth = needs_all ? (tsm_range){truth.low & holds.low, truth.high & holds.high}
                          : (tsm_range){truth.low | holds.low, truth.high | holds.high};
        if (needs_all) left = right;
    }
    return truth;
}

static tsm_range bound(bounder *run, const tsm_expr *node) {
    if (node->operation == TSM_OP_CONSTANT) return (tsm_range){node->number, node->number};
    if (node->operation == TSM_OP_SLOT) return run->slots[node->number];
    const tsm_range first = bound(run, node->condition ? node->condition : node->left);
    switch (node->operation) {
    case TSM_OP_COMPARE:
    case TSM_OP_IN: return bound_links(run, node, first);
    case TSM_OP_NOT: return (tsm_range){is_zero(first), has_zero(first)};
    case TSM_OP_TRUTH: return (tsm_range){!has_zero(first), !is_zero(first)};
    case TSM_OP_AND:
        if (is_zero(first)) return first;
        return has_zero(first) ? hull((tsm_range){0, 0}, bound(run, node->right))
                               : bound(run, node->right);
    case TSM_OP_OR:
        if (!has_zero(first)) return first;
        return is_zero(first) ? bound(run, node->right) : hull(first, bound(run, node->right));
    case TSM_OP_CHOOSE:
        if (is_zero(first)) return bound(run, node->right);
        return has_zero(first) ? hull(bound(run, node->left), bound(run, node->right))
                               : bound(run, node->left);
    default: return arithmetic(run, node->operation, first, bound(run, node->right));
    }
}

tsm_truth tsm_expr_truth(const tsm_expr *expr, const tsm_range *slots) {
    bounder run = {slots, false};
    const tsm_range range = bound(&run, expr);
    if (run.may_fault) return TSM_MAYBE;
    return is_zero(range) ? TSM_NEVER : has_zero(range) ? TSM_MAYBE : TSM_ALWAYS;
}
