/* A precedence-climbing parser. After an error it sees only the end of the text, so that every
 * rule unwinds without checks of its own. */
#include <string.h>

#include "tuner/base/number.h"
#include "tuner/base/suggest.h"
#include "tuner/expr/token.h"
#include "tuner/expr/tree.h"

typedef struct parser {
    tsm_expr_token token;
    const tsm_expr_scope *scope;
    bool reals;
    int depth;
    tsm_arena *arena;
    tsm_status status;
    tsm_error *error;
    tsm_expr spare; /* stands in for a node that could not be allocated */
} parser;

/* Python's, loosest first. */
enum { CHOICE, OR, AND, NOT, COMPARISON, BIT_OR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER };

static const struct binary {
    const char *spelling;
    int precedence;
    tsm_operator operation;
} binaries[] = {
    {"*", PRODUCT, TSM_OP_MULTIPLY},
    {"/", PRODUCT, TSM_OP_DIVIDE},
    {"//", PRODUCT, TSM_OP_FLOOR_DIVIDE},
    {"%", PRODUCT, TSM_OP_REMAINDER},
    {"+", SUM, TSM_OP_ADD},
    {"-", SUM, TSM_OP_SUBTRACT},
    {"**", POWER, TSM_OP_POWER},
    {"<<", SHIFT, TSM_OP_SHIFT_LEFT},
    {">>", SHIFT, TSM_OP_SHIFT_RIGHT},
    {"&", BIT_AND, TSM_OP_BIT_AND},
    {"|", BIT_OR, TSM_OP_BIT_OR},
    {"and", AND, TSM_OP_AND},
    {"&&", AND, TSM_OP_AND},
    {"or", OR, TSM_OP_OR},
    {"||", OR, TSM_OP_OR},
};

static void stop(parser *parse, tsm_status status) {
    parse->status = status;
    parse->token = tsm_token_at("");
}

/* Only the first error is kept. */
#define REFUSE(parse, ...)                                                                         \
    do {                                                                                           \
        if ((parse)->status == TSM_OK)                                                             \
            stop(parse, tsm_fail((parse)->error, TSM_ERROR_INPUT, __VA_ARGS__));                   \
    } while (0)

static void refuse_depth(parser *parse) {
    REFUSE(parse, "the expression is nested deeper than the limit of %d", TSM_EXPR_MAX_DEPTH);
}

static void unexpected(parser *parse, const char *wanted) {
    const tsm_expr_token token = parse->token;
    const char *hint = tsm_token_is(token, "=")   ? "; equality is =="
                       : tsm_token_is(token, "^") ? "; a power is **"
                                                  : "";
    if (token.kind == TSM_TOKEN_END)
        REFUSE(parse, "expected %s, but the expression ends", wanted);
    else
        REFUSE(parse, "expected %s, but found '%.*s'%s", wanted, (int)token.length, token.start,
               hint);
}

static tsm_expr_token following(const parser *parse) {
    return tsm_token_at(parse->token.start + parse->token.length);
}

static bool take(parser *parse, const char *spelling) {
    if (!tsm_token_is(parse->token, spelling)) return false;
    parse->token = following(parse);
    return true;
}

static void expect(parser *parse, const char *spelling) {
    if (!take(parse, spelling)) unexpected(parse, spelling);
}

static void rest_on(parser *parse, tsm_expr *node, const tsm_expr *child) {
    if (child && child->height >= node->height) node->height = child->height + 1;
    if (node->height > TSM_EXPR_MAX_DEPTH) refuse_depth(parse);
}

static tsm_expr *make(parser *parse, tsm_operator operation, tsm_expr *left, tsm_expr *right) {
    tsm_expr *node = tsm_arena_array(parse->arena, 1, sizeof *node);
    if (!node) {
        stop(parse, tsm_fail_memory(parse->error));
        return &parse->spare;
    }
    *node = (tsm_expr){.operation = operation, .left = left, .right = right};
    rest_on(parse, node, left);
    rest_on(parse, node, right);
    return node;
}

static tsm_expr *constant(parser *parse, int64_t number) {
    tsm_expr *node = make(parse, TSM_OP_CONSTANT, NULL, NULL);
    node->number = number;
    return node;
}

/* A constant that holds the current token's text, less `margin` characters at each end. */
static tsm_expr *take_leaf(parser *parse, size_t margin) {
    const tsm_expr_token token = parse->token;
    parse->token = following(parse);
    tsm_expr *node = constant(parse, 0);
    node->text = tsm_arena_text(parse->arena, token.start + margin, token.length - 2 * margin);
    if (!node->text) {
        stop(parse, tsm_fail_memory(parse->error));
        node->text = "";
    }
    return node;
}

static tsm_expr *parse_number(parser *parse) {
    tsm_expr *node = take_leaf(parse, 0);
    const bool looks_real = strpbrk(node->text, ".eE") && !strpbrk(node->text, "xX");
    if (parse->reals && looks_real && tsm_parse_real(node->text, &node->real))
        node->type = TSM_EXPR_REAL;
    else if (!tsm_parse_integer(node->text, &node->number))
        REFUSE(parse, "'%.100s' is not a whole number that fits in 64 bits", node->text);
    return node;
}

static tsm_expr *as_word(tsm_expr *node) {
    node->type = TSM_EXPR_WORD;
    node->number = tsm_word_code(node->text);
    return node;
}

static tsm_expr *parse_name(parser *parse) {
    tsm_expr *node = take_leaf(parse, 0);
    for (size_t slot = 0; slot < parse->scope->count; slot++) {
        const tsm_expr_name *name = &parse->scope->names[slot];
        if (!name->name || strcmp(name->name, node->text) != 0) continue;
        node->operation = TSM_OP_SLOT;
        node->type = name->is_word ? TSM_EXPR_WORD : TSM_EXPR_INTEGER;
        node->number = (int64_t)slot;
        return node;
    }
    node->is_bare = true;
    return as_word(node);
}

static tsm_expr *parse_from(parser *parse, int precedence);

static tsm_expr *parse_square_root(parser *parse) {
    tsm_expr *half = constant(parse, 0);
    half->type = TSM_EXPR_REAL;
    half->real = 0.5;
    tsm_expr *node = make(parse, TSM_OP_POWER, parse_from(parse, CHOICE), half);
    expect(parse, ")");
    return node;
}

static tsm_expr *parse_call(parser *parse) {
    static const char *const names[] = {"min", "max", "ceil_div"};
    static const tsm_operator operations[] = {TSM_OP_MIN, TSM_OP_MAX, TSM_OP_CEIL_DIVIDE};
    tsm_expr *node = take_leaf(parse, 0);
    tsm_suggestion suggestion = {.word = node->text};
    expect(parse, "(");
    if (parse->reals && !strcmp(node->text, "sqrt")) return parse_square_root(parse);
    for (size_t i = 0; i < TSM_COUNT(names); i++) {
        tsm_suggestion_offer(&suggestion, names[i]);
        if (strcmp(suggestion.word, names[i]) != 0) continue;
        size_t count = 1;
        for (node = parse_from(parse, CHOICE); take(parse, ","); count++)
            node = make(parse, operations[i], node, parse_from(parse, CHOICE));
        expect(parse, ")");
        const bool binary = operations[i] == TSM_OP_CEIL_DIVIDE;
        if (count < 2 || (binary && count > 2))
            REFUSE(parse, "%s takes two%s arguments", names[i], binary ? "" : " or more");
        return node;
    }
    if (parse->status != TSM_OK) return node;
    REFUSE(parse, "unknown function '%.100s'", node->text);
    tsm_suggestion_append(&suggestion, parse->error);
    return node;
}

static tsm_expr *parse_operand(parser *parse, int precedence) {
    if (precedence <= NOT && take(parse, "not"))
        return make(parse, TSM_OP_NOT, parse_from(parse, NOT), NULL);
    if (take(parse, "!")) return make(parse, TSM_OP_NOT, parse_from(parse, UNARY), NULL);
    if (take(parse, "+")) return parse_from(parse, UNARY);
    if (take(parse, "-")) {
        tsm_expr *zero = constant(parse, 0);
        return make(parse, TSM_OP_SUBTRACT, zero, parse_from(parse, UNARY));
    }
    if (take(parse, "(")) {
        tsm_expr *inner = parse_from(parse, CHOICE);
        expect(parse, ")");
        return inner;
    }
    if (take(parse, "true") || take(parse, "True")) return constant(parse, 1);
    if (take(parse, "false") || take(parse, "False")) return constant(parse, 0);
    if (parse->token.kind == TSM_TOKEN_NUMBER) return parse_number(parse);
    if (parse->token.kind == TSM_TOKEN_QUOTED) {
        tsm_expr *node = take_leaf(parse, 1);
        return tsm_parse_integer(node->text, &node->number) ? node : as_word(node);
    }
    if (parse->token.kind == TSM_TOKEN_NAME && !tsm_token_is(parse->token, "not"))
        return tsm_token_is(following(parse), "(") ? parse_call(parse) : parse_name(parse);
    unexpected(parse, "a number or a name");
    return &parse->spare;
}

static int relation_of(tsm_expr_token token) {
    static const char *const spellings[] = {"<", "==", "<=", ">", "!=", ">="};
    for (int relation = 1; relation <= (int)TSM_COUNT(spellings); relation++)
        if (tsm_token_is(token, spellings[relation - 1])) return relation;
    return 0;
}

/* Links are walked in a loop, so a long chain adds nothing to the height. */
static tsm_expr *add_link(parser *parse, tsm_expr *head, tsm_expr *last, int relation) {
    tsm_expr *link = make(parse, TSM_OP_LINK, parse_from(parse, BIT_OR), NULL);
    link->number = relation;
    rest_on(parse, head, link->left);
    return last->right = link;
}

static tsm_expr *parse_chain(parser *parse, tsm_expr *first) {
    tsm_expr *head = make(parse, TSM_OP_COMPARE, first, NULL), *last = head;
    for (int relation; (relation = relation_of(parse->token));) {
        parse->token = following(parse);
        last = add_link(parse, head, last, relation);
    }
    return head;
}

static bool at_membership(const parser *parse) {
    return tsm_token_is(parse->token, "in") ||
           (tsm_token_is(parse->token, "not") && tsm_token_is(following(parse), "in"));
}

static bool at_comparison(const parser *parse) {
    return relation_of(parse->token) || at_membership(parse);
}

static tsm_expr *parse_membership(parser *parse, tsm_expr *member) {
    const bool negated = take(parse, "not");
    expect(parse, "in");
    const char *close = take(parse, "[") ? "]" : ")";
    if (*close == ')') expect(parse, "(");
    tsm_expr *head = make(parse, TSM_OP_IN, member, NULL), *last = head;
    do last = add_link(parse, head, last, TSM_EQUAL);
    while (take(parse, ",") && !tsm_token_is(parse->token, close));
    expect(parse, close);
    return negated ? make(parse, TSM_OP_NOT, head, NULL) : head;
}

/* Either `first ? a : b` or Python's `first if c else b`. */
static tsm_expr *parse_choice(parser *parse, tsm_expr *first) {
    const bool pythonic = take(parse, "if");
    if (!pythonic) expect(parse, "?");
    tsm_expr *second = parse_from(parse, pythonic ? OR : CHOICE);
    expect(parse, pythonic ? "else" : ":");
    tsm_expr *node =
        make(parse, TSM_OP_CHOOSE, pythonic ? first : second, parse_from(parse, CHOICE));
    node->condition = pythonic ? second : first;
    rest_on(parse, node, node->condition);
    return node;
}

/* NULL if no operator of this precedence or tighter comes next. */
static tsm_expr *parse_binary(parser *parse, tsm_expr *left, int precedence) {
    for (const struct binary *binary = binaries; binary < binaries + TSM_COUNT(binaries);
         binary++) {
        if (binary->precedence < precedence || !take(parse, binary->spelling)) continue;
        tsm_expr *right =
            parse_from(parse, binary->precedence == POWER ? UNARY : binary->precedence + 1);
        tsm_expr *node = make(parse, binary->operation, left, right);
        /* Each spelling keeps its language's value: `a or b` is an operand, `a || b` is 0 or 1. */
        const bool c_logic = binary->precedence <= AND && strchr("&|", *binary->spelling);
        return c_logic ? make(parse, TSM_OP_TRUTH, node, NULL) : node;
    }
    return NULL;
}

static tsm_expr *parse_from(parser *parse, int precedence) {
    if (++parse->depth > TSM_EXPR_MAX_DEPTH) refuse_depth(parse);
    tsm_expr *node = parse_operand(parse, precedence);
    while (parse->token.kind != TSM_TOKEN_END) {
        tsm_expr *wider;
        if (precedence <= COMPARISON && at_comparison(parse)) {
            wider = at_membership(parse) ? parse_membership(parse, node) : parse_chain(parse, node);
            if (at_comparison(parse))
                REFUSE(parse, "'in' cannot be part of a chain of comparisons");
        } else if (precedence == CHOICE &&
                   (tsm_token_is(parse->token, "?") || tsm_token_is(parse->token, "if"))) {
            wider = parse_choice(parse, node);
        } else if (!(wider = parse_binary(parse, node, precedence))) {
            break;
        }
        node = wider;
    }
    parse->depth--;
    return node;
}

tsm_status tsm_expr_parse(const char *text, const tsm_expr_scope *scope, bool reals,
                          tsm_arena *arena, tsm_expr **tree, tsm_error *error) {
    if (strlen(text) > TSM_EXPR_MAX_LENGTH)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "the expression is longer than the limit of %d characters",
                        TSM_EXPR_MAX_LENGTH);
    parser parse = {tsm_token_at(text), scope, reals, .arena = arena, .error = error};
    tsm_expr *root = parse_from(&parse, CHOICE);
    if (parse.token.kind != TSM_TOKEN_END) unexpected(&parse, "an operator");
    *tree = parse.status == TSM_OK ? root : NULL;
    return parse.status;
}
