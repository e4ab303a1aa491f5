/* What a choice tells of its parameters and arguments. */
#include <string.h>

#include "db/runtime/fit.h"
#include "db/runtime/store.h"

static const tsm_build *build_of(const tsm_choice *choice) {
    return choice && choice->match != TSM_MATCH_NONE ? choice->internal.build : NULL;
}

tsm_result tsm_choice_parameter(const tsm_choice *choice, size_t index, tsm_extent *parameter) {
    const tsm_build *build = build_of(choice);
    if (!build || !parameter) return TSM_BAD_ARGUMENT;
    if (index >= build->recipe->parameter_count) return TSM_NO_MATCH;
    const tsm_value value = build->values[index];
    *parameter =
        (tsm_extent){build->recipe->parameters[index], value.word ? 0 : value.number, value.word};
    return TSM_SUCCESS;
}

int64_t tsm_choice_value(const tsm_choice *choice, const char *name, int64_t otherwise) {
    tsm_extent parameter;
    for (size_t i = 0; name && tsm_choice_parameter(choice, i, &parameter) == TSM_SUCCESS; i++)
        if (!parameter.word && !strcmp(parameter.name, name)) return parameter.value;
    return otherwise;
}

static void describe_array(const tsm_call *call, size_t index, tsm_operand *operand) {
    static const uint32_t roles[] = {[TSM_ROLE_IN] = TSM_OPERAND_INPUT,
                                     [TSM_ROLE_OUT] = TSM_OPERAND_OUTPUT,
                                     [TSM_ROLE_INOUT] = TSM_OPERAND_IN_OUT,
                                     [TSM_ROLE_SCRATCH] = TSM_OPERAND_SCRATCH};
    const tsm_argument *argument = &call->operation->arguments[index];
    tsm_buffer_size size = {0};
    tsm_call_size(call, index, &size, NULL);
    operand->kind =
        argument->kind == TSM_ARGUMENT_SYMBOL ? TSM_OPERAND_SYMBOL : roles[argument->role];
    operand->pointer_count = size.pointers;
    operand->bytes = size.elements * tsm_type_size(argument->type);
    if (size.pointers) operand->bytes /= size.pointers;
}

static void describe(const tsm_call *call, size_t index, tsm_operand *operand) {
    static const uint32_t kinds[TSM_ARGUMENT_KINDS] = {[TSM_ARGUMENT_SCALAR] = TSM_OPERAND_SCALAR,
                                                       [TSM_ARGUMENT_TENSOR_MAP] =
                                                           TSM_OPERAND_TENSOR_MAP,
                                                       [TSM_ARGUMENT_STRUCT] = TSM_OPERAND_STRUCT,
                                                       [TSM_ARGUMENT_VIEW] = TSM_OPERAND_VIEW};
    const tsm_argument *argument = &call->operation->arguments[index];
    uint64_t value = 0;
    *operand = (tsm_operand){argument->name, tsm_type_facts_of(argument->type)->name,
                             .kind = kinds[argument->kind],
                             .is_supplied = tsm_argument_is_supplied(argument),
                             .bytes = tsm_call_layout(call, index).size};
    if (tsm_argument_is_array(argument)) describe_array(call, index, operand);
    if (argument->kind == TSM_ARGUMENT_STRUCT) operand->type = "struct";
    if (argument->kind == TSM_ARGUMENT_VIEW) tsm_call_view(call, index, &value, NULL);
    if (argument->kind == TSM_ARGUMENT_SCALAR && operand->is_supplied)
        tsm_call_scalar(call, index, &value, NULL);
    operand->value = (int64_t)value;
}

/* A choice of plain calls does not count the scratch of others, so its symbols start earlier. */
tsm_result tsm_choice_operand(const tsm_choice *choice, size_t index, tsm_operand *operand) {
    const tsm_build *build = build_of(choice);
    if (!build || !operand) return TSM_BAD_ARGUMENT;
    const tsm_operation *operation = &build->recipe->operation;
    tsm_call call;
    tsm_fit_choice(choice, &call);
    if (index < choice->argument_count) {
        /* A program that does not ask for operations may take "supplied" to mean "no buffer". */
        const unsigned flags = ((const tsm_gpu *)choice->internal.gpu)->store->flags;
        describe(&call, index, operand);
        if (operand->kind == TSM_OPERAND_SCRATCH && !(flags & TSM_OPERATIONS))
            operand->is_supplied = false;
        return TSM_SUCCESS;
    }
    const size_t symbol = index - choice->argument_count;
    if (symbol >= operation->symbol_count) return TSM_NO_MATCH;
    const size_t kernels =
        tsm_kernels_before(choice->internal_steps.compiled, operation->step_count);
    describe(&call, operation->passed_count + symbol, operand);
    if (build->image) operand->symbol = tsm_image_name(build->image, kernels + symbol);
    return TSM_SUCCESS;
}

/* Counts `*skipped` down over the fields that are no structs, and describes the one at 0. */
static bool find_field(const tsm_call *call, size_t index, size_t start, size_t *skipped,
                       tsm_operand *field) {
    const tsm_argument *argument = &call->operation->arguments[index];
    for (size_t i = 0, end = 0; i < argument->fields.count; i++) {
        const size_t member = argument->fields.items[i];
        const size_t offset = start + tsm_call_place_field(call, member, &end);
        if (call->operation->arguments[member].kind == TSM_ARGUMENT_STRUCT) {
            if (find_field(call, member, offset, skipped, field)) return true;
        } else if ((*skipped)-- == 0) {
            describe(call, member, field);
            field->offset = offset;
            return true;
        }
    }
    return false;
}

tsm_result tsm_choice_field(const tsm_choice *choice, size_t argument, size_t index,
                            tsm_operand *field) {
    if (!build_of(choice) || !field || argument >= choice->argument_count) return TSM_BAD_ARGUMENT;
    tsm_call call;
    tsm_fit_choice(choice, &call);
    return find_field(&call, argument, 0, &index, field) ? TSM_SUCCESS : TSM_NO_MATCH;
}
