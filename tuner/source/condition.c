#include "tuner/source/condition.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 64, SHIFT_RIGHT = 1 };

typedef struct condition_parser {
    const tsm_program *program;
    tsm_code_list code;
    size_t next;
    int depth;
} condition_parser;

static uint32_t word_ahead(const condition_parser *parser, size_t distance) {
    const size_t position = parser->next + distance;
    return position < parser->code.count ? parser->code.items[position].word : 0;
}

static bool accept_word(condition_parser *parser, uint32_t word) {
    const bool found = word_ahead(parser, 0) == word;
    parser->next += found;
    return found;
}

/* 0 for a word that is no binary operator. */
static int precedence_of(uint32_t operation) {
    static const uint32_t levels[][4] = {{'?'},
                                         {TSM_WORD_OR},
                                         {TSM_WORD_AND},
                                         {'|'},
                                         {'^'},
                                         {'&'},
                                         {TSM_WORD_EQUAL, TSM_WORD_UNEQUAL},
                                         {'<', '>', TSM_WORD_AT_MOST, TSM_WORD_AT_LEAST},
                                         {TSM_WORD_SHIFT_LEFT, SHIFT_RIGHT},
                                         {'+', '-'},
                                         {'*', '/', '%'}};
    for (size_t i = 0; i < TSM_COUNT(levels) && operation; i++)
        for (size_t j = 0; j < TSM_COUNT(levels[i]); j++)
            if (levels[i][j] == operation) return (int)i + 1;
    return 0;
}

static uint64_t apply(uint32_t operation, uint64_t left, uint64_t right) {
    switch (operation) {
    case TSM_WORD_OR: return left || right;
    case TSM_WORD_AND: return left && right;
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case TSM_WORD_EQUAL: return left == right;
    case TSM_WORD_UNEQUAL: return left != right;
    case '<': return (int64_t)left < (int64_t)right;
    case '>': return (int64_t)left > (int64_t)right;
    case TSM_WORD_AT_MOST: return (int64_t)left <= (int64_t)right;
    case TSM_WORD_AT_LEAST: return (int64_t)left >= (int64_t)right;
    case TSM_WORD_SHIFT_LEFT: return left << (right & 63);
    case SHIFT_RIGHT: return left >> (right & 63);
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    case '/': return right ? left / right : 0;
    default: return right ? left % right : 0;
    }
}

static uint64_t parse_expression(condition_parser *parser, int lowest);

static uint64_t parse_name(condition_parser *parser, uint32_t word) {
    const uint32_t parameter = tsm_word_at(parser->program, word)->parameter;
    const tsm_parameter *values = NULL;
    if (parameter) values = &parser->program->parameters.items[parameter - 1];
    if (values && values->count) return (uint64_t)values->values[0].number;
    /* Such as __has_include(...). */
    if (accept_word(parser, '('))
        while (word_ahead(parser, 0) && !accept_word(parser, ')')) parser->next++;
    return word == TSM_WORD_TRUE;
}

static uint64_t parse_operand(condition_parser *parser) {
    enum { UNARY = 100 };
    const uint32_t word = word_ahead(parser, 0);
    parser->next++;
    if (word == '!') return !parse_expression(parser, UNARY);
    if (word == '~') return ~parse_expression(parser, UNARY);
    if (word == '-') return -parse_expression(parser, UNARY);
    if (word == '+') return parse_expression(parser, UNARY);
    if (word == '(') {
        const uint64_t value = parse_expression(parser, 1);
        accept_word(parser, ')');
        return value;
    }
    if (!tsm_word_is(parser->program, word, TSM_IS_NUMBER)) return parse_name(parser, word);
    return strtoull(tsm_word_at(parser->program, word)->text, NULL, 0);
}

static uint64_t parse_expression(condition_parser *parser, int lowest) {
    if (parser->depth == DEEPEST) return 0;
    parser->depth++;
    uint64_t value = parse_operand(parser);
    for (;;) {
        const bool is_shift = word_ahead(parser, 0) == '>' && word_ahead(parser, 1) == '>';
        const uint32_t operation = is_shift ? SHIFT_RIGHT : word_ahead(parser, 0);
        const int precedence = precedence_of(operation);
        if (precedence < lowest) break;
        parser->next += 1 + is_shift;
        if (operation == '?') {
            const uint64_t first = parse_expression(parser, 1);
            accept_word(parser, ':');
            const uint64_t second = parse_expression(parser, 1);
            value = value ? first : second;
        } else {
            value = apply(operation, value, parse_expression(parser, precedence + 1));
        }
    }
    parser->depth--;
    return value;
}

bool tsm_guess_defined(tsm_expander *expander, uint32_t word) {
    const tsm_macro *macro = tsm_macro_of(expander, word);
    return (macro && macro->is_defined) || tsm_word_at(expander->program, word)->parameter;
}

bool tsm_guess_condition(tsm_expander *expander, tsm_stretch tokens) {
    const tsm_token *all = expander->program->tokens.items;
    condition_parser parser = {expander->program};
    for (uint32_t i = tokens.begin; i + 1 < tokens.end; i++) {
        if (all[i].word != TSM_WORD_DEFINED) continue;
        tsm_expand(expander, (tsm_stretch){tokens.begin, i}, &parser.code);
        const bool has_brackets = all[i + 1].word == '(' && i + 3 < tokens.end;
        const bool is_defined = tsm_guess_defined(expander, all[i + 1 + has_brackets].word);
        expander->failed |= !TSM_APPEND(parser.code, (tsm_code){is_defined ? '1' : '0'});
        i += has_brackets ? 3 : 1;
        tokens.begin = i + 1;
    }
    tsm_expand(expander, tokens, &parser.code);
    const bool holds = parse_expression(&parser, 1) != 0;
    free(parser.code.items);
    return holds;
}

bool tsm_evaluate_code(const tsm_program *program, tsm_stretch code, int64_t *value) {
    if (code.begin >= code.end) return false;
    for (uint32_t i = code.begin; i < code.end; i++) {
        const tsm_word *word = tsm_word_at(program, tsm_code_word(program, i));
        if (word->traits & (TSM_IS_NAME | TSM_IS_STRING) || strchr(word->text, '.')) return false;
    }
    condition_parser parser = {program, {program->code.items + code.begin, code.end - code.begin}};
    *value = (int64_t)parse_expression(&parser, 1);
    return parser.next == parser.code.count;
}
