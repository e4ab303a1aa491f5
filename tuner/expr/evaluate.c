#include <math.h>
#include <string.h>

#include "tuner/expr/tree.h"

/* A fault is noted and the walk goes on, with 0 for the result, so the fast path has no checks. */
typedef struct machine {
    const int64_t *slots;
    tsm_expr_fault fault;
} machine;

static int64_t note(machine *run, tsm_expr_fault kind) {
    if (!run->fault) run->fault = kind;
    return 0;
}

static int64_t divide(machine *run, tsm_operator operation, int64_t a, int64_t b) {
    if (!b) return note(run, TSM_EXPR_DIVISION_BY_ZERO);
    if (a == INT64_MIN && b == -1)
        return operation == TSM_OP_REMAINDER ? 0 : note(run, TSM_EXPR_OVERFLOW);
    const int64_t quotient = a / b, remainder = a % b;
    const bool rounded_up = remainder && (remainder < 0) != (b < 0);
    if (operation == TSM_OP_REMAINDER) return rounded_up ? remainder + b : remainder;
    if (operation == TSM_OP_CEIL_DIVIDE) return quotient + (remainder && !rounded_up);
    return quotient - rounded_up;
}

static int64_t power(machine *run, int64_t base, int64_t exponent) {
    if (exponent < 0) return note(run, TSM_EXPR_NEGATIVE_POWER);
    int64_t result = 1;
    for (; exponent; exponent >>= 1)
        if ((exponent & 1 && __builtin_mul_overflow(result, base, &result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return note(run, TSM_EXPR_OVERFLOW);
    return result;
}

static int64_t shift(machine *run, bool leftward, int64_t a, int64_t b) {
    if (b < 0) return note(run, TSM_EXPR_NEGATIVE_POWER);
    if (!leftward) return a >> (b < 63 ? b : 63);
    if (a && (b > 63 || __builtin_mul_overflow(a, UINT64_C(1) << b, &a)))
        return note(run, TSM_EXPR_OVERFLOW);
    return a;
}

static inline int64_t apply(machine *run, tsm_operator operation, int64_t a, int64_t b) {
    bool overflow;
    switch (operation) {
    case TSM_OP_ADD: overflow = __builtin_add_overflow(a, b, &a); break;
    case TSM_OP_SUBTRACT: overflow = __builtin_sub_overflow(a, b, &a); break;
    case TSM_OP_MULTIPLY: overflow = __builtin_mul_overflow(a, b, &a); break;
    case TSM_OP_POWER: return power(run, a, b);
    case TSM_OP_SHIFT_LEFT: return shift(run, true, a, b);
    case TSM_OP_SHIFT_RIGHT: return shift(run, false, a, b);
    case TSM_OP_BIT_AND: return a & b;
    case TSM_OP_BIT_OR: return a | b;
    case TSM_OP_MIN: return a < b ? a : b;
    case TSM_OP_MAX: return a > b ? a : b;
    default: return divide(run, operation, a, b);
    }
    return overflow ? note(run, TSM_EXPR_OVERFLOW) : a;
}

tsm_expr_fault tsm_expr_apply(tsm_operator operation, int64_t a, int64_t b, int64_t *value) {
    machine run = {NULL, TSM_EXPR_FINE};
    *value = apply(&run, operation, a, b);
    return run.fault;
}

static int64_t walk(machine *run, const tsm_expr *node);

/* Half of all nodes are leaves, which are not worth a call. */
static inline int64_t value_of(machine *run, const tsm_expr *node) {
    if (node->operation == TSM_OP_SLOT) return run->slots[node->number];
    return node->operation == TSM_OP_CONSTANT ? node->number : walk(run, node);
}

static int64_t walk(machine *run, const tsm_expr *node) {
    if (node->operation == TSM_OP_CHOOSE)
        return value_of(run, value_of(run, node->condition) ? node->left : node->right);
    int64_t left = value_of(run, node->left);
    switch (node->operation) {
    case TSM_OP_COMPARE:
        for (const tsm_expr *link = node->right; link; link = link->right) {
            const int64_t right = value_of(run, link->left);
            const int outcome = left < right ? TSM_LESS : left > right ? TSM_GREATER : TSM_EQUAL;
            if (!(link->number & outcome)) return 0;
            left = right;
        }
        return 1;
    case TSM_OP_IN:
        for (const tsm_expr *link = node->right; link; link = link->right)
            if (left == value_of(run, link->left)) return 1;
        return 0;
    case TSM_OP_AND: return left ? value_of(run, node->right) : 0;
    case TSM_OP_OR: return left ? left : value_of(run, node->right);
    case TSM_OP_NOT: return !left;
    case TSM_OP_TRUTH: return left != 0;
    default: return apply(run, node->operation, left, value_of(run, node->right));
    }
}

tsm_expr_fault tsm_expr_evaluate(const tsm_expr *expr, const int64_t *slots, int64_t *value) {
    machine run = {slots, TSM_EXPR_FINE};
    *value = value_of(&run, expr);
    return run.fault;
}

static double real_of(machine *run, const tsm_expr *node) {
    if (node->type != TSM_EXPR_REAL) return (double)value_of(run, node);
    if (node->operation == TSM_OP_CONSTANT) return node->real;
    if (node->operation == TSM_OP_CHOOSE)
        return real_of(run, value_of(run, node->condition) ? node->left : node->right);
    const double a = real_of(run, node->left), b = real_of(run, node->right);
    switch (node->operation) {
    case TSM_OP_ADD: return a + b;
    case TSM_OP_SUBTRACT: return a - b;
    case TSM_OP_MULTIPLY: return a * b;
    case TSM_OP_POWER: return pow(a, b);
    case TSM_OP_MIN: return a < b ? a : b;
    case TSM_OP_MAX: return a > b ? a : b;
    default:
        if (b == 0) return (double)note(run, TSM_EXPR_DIVISION_BY_ZERO);
        return node->operation == TSM_OP_DIVIDE ? a / b : floor(a / b);
    }
}

tsm_expr_fault tsm_expr_evaluate_real(const tsm_expr *expr, const int64_t *slots, double *value) {
    machine run = {slots, TSM_EXPR_FINE};
    *value = real_of(&run, expr);
    if (!isfinite(*value)) note(&run, TSM_EXPR_OVERFLOW);
    return run.fault;
}

const char *tsm_expr_fault_text(tsm_expr_fault fault) {
    switch (fault) {
    case TSM_EXPR_DIVISION_BY_ZERO: return "division by zero";
    case TSM_EXPR_OVERFLOW: return "overflow past 64 bits";
    case TSM_EXPR_NEGATIVE_POWER: return "a negative exponent or shift";
    default: return "no fault";
    }
}

/* FNV-1a, moved into the lowest quarter of the integers, where no size or count lies. */
int64_t tsm_word_code(const char *word) {
    if ((*word == 't' || *word == 'T') && !strcmp(word + 1, "rue")) return 1;
    if ((*word == 'f' || *word == 'F') && !strcmp(word + 1, "alse")) return 0;
    uint64_t hash = 0xcbf29ce484222325u;
    for (; *word; word++) hash = (hash ^ (unsigned char)*word) * 0x100000001b3u;
    return INT64_MIN + (int64_t)(hash & UINT64_MAX >> 2);
}
