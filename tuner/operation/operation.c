#include "tuner/operation/operation.h"

size_t tsm_operation_needed_count(const tsm_operation *operation) {
    size_t count = operation->passed_count;
    while (count && operation->arguments[count - 1].role == TSM_ROLE_SCRATCH) count--;
    return count;
}

tsm_argument_list tsm_first_arguments(size_t count) {
    static const uint16_t positions[TSM_MAX_ARGUMENTS] = {
        0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
        16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
        32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47};
    return (tsm_argument_list){positions, count};
}

bool tsm_argument_is_supplied(const tsm_argument *argument) {
    const tsm_expr *value = argument->value.expr;
    switch (argument->kind) {
    case TSM_ARGUMENT_TENSOR_MAP:
    case TSM_ARGUMENT_VIEW: return true;
    case TSM_ARGUMENT_SCALAR:
        return !tsm_type_is_float(argument->type) && value && !tsm_expr_is_real(value);
    case TSM_ARGUMENT_BUFFER:
        if (argument->role != TSM_ROLE_SCRATCH || argument->pointers.expr) return false;
        return argument->fill.kind == TSM_FILL_RANDOM || tsm_fill_is_zero(&argument->fill);
    default: return false;
    }
}

/* `room` bounds the walk, since structs may name each other many times over. */
static const char *list_flaw(const tsm_operation *operation, tsm_argument_list list, int depth,
                             int *room) {
    if (depth > TSM_MAX_NESTING) return "structs are nested more than 8 deep";
    for (size_t i = 0; i < list.count; i++) {
        if (--*room < 0) return "a kernel's arguments have more than 256 fields";
        if (list.items[i] >= operation->argument_count) return "an argument is missing";
        const tsm_argument *argument = &operation->arguments[list.items[i]];
        if (argument->kind == TSM_ARGUMENT_SYMBOL) return "a symbol is passed to a kernel";
        const char *flaw = list_flaw(operation, argument->fields, depth + 1, room);
        if (flaw) return flaw;
    }
    return NULL;
}

static const char *argument_flaw(const tsm_operation *operation, size_t index) {
    const tsm_argument *argument = &operation->arguments[index];
    const size_t named = operation->passed_count + operation->symbol_count;
    const bool is_among_symbols = index >= operation->passed_count && index < named;
    if (is_among_symbols != (argument->kind == TSM_ARGUMENT_SYMBOL)) return "a symbol is misplaced";
    if (argument->alignment & (argument->alignment - 1)) return "an alignment is no power of two";
    if (argument->kind == TSM_ARGUMENT_TENSOR_MAP || argument->kind == TSM_ARGUMENT_VIEW) {
        const bool has_buffer = argument->of < operation->argument_count &&
                                operation->arguments[argument->of].kind == TSM_ARGUMENT_BUFFER;
        if (!has_buffer) return "a tensor map or a view has no buffer";
    }
    int room = TSM_MAX_ALL_ARGUMENTS;
    return list_flaw(operation, argument->fields, 1, &room);
}

const char *tsm_operation_flaw(const tsm_operation *operation) {
    const size_t named = operation->passed_count + operation->symbol_count;
    if (named > TSM_MAX_ARGUMENTS || named > operation->argument_count ||
        operation->plain_count > operation->passed_count)
        return "the arguments are miscounted";
    size_t grouped = 0;
    for (size_t i = 0; i < operation->group_count; i++) grouped += operation->groups[i].step_count;
    if (grouped != operation->step_count) return "the steps are miscounted";
    const char *flaw = NULL;
    for (size_t i = 0; i < operation->argument_count && !flaw; i++)
        flaw = argument_flaw(operation, i);
    for (size_t i = 0; i < operation->step_count && !flaw; i++) {
        int room = TSM_MAX_ALL_ARGUMENTS;
        flaw = list_flaw(operation, operation->steps[i].arguments, 0, &room);
    }
    return flaw;
}
