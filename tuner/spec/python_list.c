#include "tuner/spec/python.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/number.h"
#include "tuner/expr/expr.h"
#include "tuner/expr/token.h"
#include "tuner/model/config.h"

enum { MAX_NESTING = 16, MAX_MADE = 4 * TSM_MAX_VALUES };

/* Every list goes on the end of `values`; a comprehension then rewrites its part in place. */
typedef struct lister {
    tsm_expr_token token;
    int depth;
    tsm_value *values;
    size_t count, capacity, made;
    tsm_arena *arena, scratch;
    tsm_error *error;
} lister;

static void advance(lister *work) {
    work->token = tsm_token_at(work->token.start + work->token.length);
}

static bool take(lister *work, const char *spelling) {
    if (!tsm_token_is(work->token, spelling)) return false;
    advance(work);
    return true;
}

static tsm_status unsupported(const lister *work) {
    if (work->token.kind == TSM_TOKEN_END)
        return tsm_fail(work->error, TSM_ERROR_INPUT, "the list ends too soon");
    return tsm_fail(work->error, TSM_ERROR_INPUT,
                    "'%.40s' is not supported: values are lists, range() and comprehensions with "
                    "one 'for', joined by +",
                    work->token.start);
}

static tsm_status expect(lister *work, const char *spelling) {
    return take(work, spelling) ? TSM_OK : unsupported(work);
}

static tsm_status add(lister *work, tsm_value value) {
    if (work->count == TSM_MAX_VALUES || ++work->made > MAX_MADE)
        return tsm_fail(work->error, TSM_ERROR_INPUT, "more than the limit of %d values",
                        TSM_MAX_VALUES);
    if (!TSM_RESERVE(work->values, work->capacity, work->count + 1))
        return tsm_fail_memory(work->error);
    work->values[work->count++] = value;
    return TSM_OK;
}

/* The text up to the next comma, `for` or closing bracket that is not inside brackets. */
static tsm_status take_item(lister *work, const char **item) {
    const char *start = work->token.start, *end = start;
    for (int open = 0; work->token.kind != TSM_TOKEN_END; advance(work)) {
        const tsm_expr_token token = work->token;
        const bool closes = tsm_token_is(token, ")") || tsm_token_is(token, "]");
        if (!open && (closes || tsm_token_is(token, ",") || tsm_token_is(token, "for"))) break;
        open += (tsm_token_is(token, "(") || tsm_token_is(token, "[")) - closes;
        end = token.start + token.length;
    }
    if (end == start) return unsupported(work);
    *item = tsm_arena_text(work->arena, start, (size_t)(end - start));
    return *item ? TSM_OK : tsm_fail_memory(work->error);
}

static tsm_status compile(lister *work, const char *text, tsm_python_use use, const char *variable,
                          const tsm_expr **expr) {
    const tsm_expr_scope scope = {&(tsm_expr_name){variable}, 1};
    tsm_text ours = {0};
    tsm_status status = tsm_python_expression(text, use, &ours, work->error);
    if (status == TSM_OK)
        status =
            tsm_expr_compile(tsm_text_string(&ours), &scope, &work->scratch, expr, work->error);
    tsm_text_free(&ours);
    return status;
}

static tsm_status evaluate(lister *work, const tsm_expr *expr, int64_t variable, int64_t *value) {
    const tsm_expr_fault fault = tsm_expr_evaluate(expr, &variable, value);
    return fault ? tsm_fail(work->error, TSM_ERROR_INPUT, "%s", tsm_expr_fault_text(fault))
                 : TSM_OK;
}

static tsm_status whole_number(lister *work, const char *text, int64_t *value) {
    const tsm_expr *expr;
    if (tsm_parse_integer(text, value)) return TSM_OK;
    TSM_TRY(compile(work, text, TSM_PYTHON_WHOLE, NULL, &expr));
    return evaluate(work, expr, 0, value);
}

static tsm_status add_item(lister *work, const char *text) {
    const tsm_expr_token first = tsm_token_at(text);
    tsm_value value = {0};
    double real;
    if (first.kind == TSM_TOKEN_QUOTED && !text[first.length]) {
        value.word = tsm_arena_text(work->arena, text + 1, first.length - 2);
        if (!value.word) return tsm_fail_memory(work->error);
    } else if (strpbrk(text, ".eE") && tsm_parse_real(text, &real)) {
        value.word = text;
    } else {
        TSM_TRY(whole_number(work, text, &value.number));
    }
    return add(work, value);
}

static tsm_status read_range(lister *work) {
    int64_t numbers[3] = {0, 0, 1};
    size_t count = 0;
    TSM_TRY(expect(work, "("));
    do {
        const char *item = "";
        TSM_TRY(take_item(work, &item));
        TSM_TRY(whole_number(work, item, &numbers[count++]));
    } while (count < 3 && take(work, ","));
    const int64_t end = numbers[count > 1], step = numbers[2];
    if (!step) return tsm_fail(work->error, TSM_ERROR_INPUT, "the step of a range cannot be 0");
    for (int64_t next = count > 1 ? numbers[0] : 0; step > 0 ? next < end : next > end;) {
        TSM_TRY(add(work, (tsm_value){next, NULL}));
        if (__builtin_add_overflow(next, step, &next)) break;
    }
    return expect(work, ")");
}

static tsm_status read_sum(lister *work);

static tsm_status read_comprehension(lister *work, const char *item) {
    const char *variable = tsm_arena_text(&work->scratch, work->token.start, work->token.length);
    const char *condition = "1";
    const tsm_expr *map, *filter;
    size_t kept = work->count;
    if (!variable) return tsm_fail_memory(work->error);
    if (work->token.kind != TSM_TOKEN_NAME) return unsupported(work);
    advance(work);
    TSM_TRY(expect(work, "in"));
    TSM_TRY(read_sum(work));
    if (take(work, "if")) TSM_TRY(take_item(work, &condition));
    if (tsm_token_is(work->token, "for")) return unsupported(work);
    TSM_TRY(compile(work, item, TSM_PYTHON_WHOLE, variable, &map));
    TSM_TRY(compile(work, condition, TSM_PYTHON_CONDITION, variable, &filter));
    for (size_t i = kept; i < work->count; i++) {
        const tsm_value source = work->values[i];
        int64_t passes;
        if (source.word)
            return tsm_fail(work->error, TSM_ERROR_INPUT,
                            "a comprehension over '%.100s', which is not an integer, is not "
                            "supported",
                            source.word);
        TSM_TRY(evaluate(work, filter, source.number, &passes));
        if (passes) TSM_TRY(evaluate(work, map, source.number, &work->values[kept++].number));
    }
    work->count = kept;
    return TSM_OK;
}

static tsm_status read_term(lister *work) {
    if (take(work, "range")) return read_range(work);
    if (take(work, "list")) {
        TSM_TRY(expect(work, "("));
        TSM_TRY(read_sum(work));
        return expect(work, ")");
    }
    const char *close = take(work, "(") ? ")" : "]";
    if (*close == ']') TSM_TRY(expect(work, "["));
    for (bool first = true; !tsm_token_is(work->token, close); first = false) {
        const char *item = "";
        TSM_TRY(take_item(work, &item));
        const bool loops = first && take(work, "for");
        TSM_TRY(loops ? read_comprehension(work, item) : add_item(work, item));
        if (loops || !take(work, ",")) break;
    }
    return expect(work, close);
}

static tsm_status read_sum(lister *work) {
    if (++work->depth > MAX_NESTING)
        return tsm_fail(work->error, TSM_ERROR_INPUT, "nested deeper than the limit of %d",
                        MAX_NESTING);
    do TSM_TRY(read_term(work));
    while (take(work, "+"));
    work->depth--;
    return TSM_OK;
}

tsm_status tsm_python_list(const char *text, tsm_arena *arena, const tsm_value **values,
                           size_t *count, tsm_error *error) {
    lister work = {tsm_token_at(text), .arena = arena, .error = error};
    tsm_status status = read_sum(&work);
    if (status == TSM_OK && work.token.kind != TSM_TOKEN_END) status = unsupported(&work);
    tsm_value *kept = tsm_arena_array(arena, work.count, sizeof *kept);
    if (!kept) status = tsm_fail_memory(error);
    for (size_t i = 0; kept && i < work.count; i++) kept[i] = work.values[i];
    *values = kept;
    *count = work.count;
    free(work.values);
    tsm_arena_free(&work.scratch);
    return status;
}
