/* The binder's half for arguments: their types, sizes, values and layouts. */
#include <math.h>

#include "tuner/operation/bounded.h"

enum { MAX_BOX = 256, MAX_SWIZZLE = 128 };

tsm_type tsm_call_type(const tsm_call *call, size_t index) {
    const tsm_argument *argument = &call->operation->arguments[index];
    if (argument->type_dimension < 0) return argument->type;
    const int64_t word = call->slots[TSM_SLOT_DIMENSIONS + argument->type_dimension];
    tsm_type type = 0;
    while (type < TSM_TYPE_COUNT && tsm_word_code(tsm_type_facts_of(type)->name) != word) type++;
    return type;
}

/* Completes the objection that was just made. Returns false. */
static bool blame(const tsm_argument *argument, tsm_objection *objection) {
    if (objection) objection->argument = argument;
    return false;
}

bool tsm_call_size(const tsm_call *call, size_t index, tsm_buffer_size *size,
                   tsm_objection *objection) {
    const tsm_argument *argument = &call->operation->arguments[index];
    const int64_t width = argument->width ? argument->width : 1;
    int64_t most = INT64_MAX / 8, count = 0, pointers = 0;
    if (argument->width) most /= width;
    if (argument->pointers.expr) {
        if (!tsm_bounded(call, &argument->pointers, "the count of pointers of",
                         (tsm_range){1, most}, &pointers, objection))
            return blame(argument, objection);
        most /= pointers;
    }
    if (!tsm_bounded(call, &argument->count, "the count of", (tsm_range){0, most}, &count,
                     objection))
        return blame(argument, objection);
    *size = (tsm_buffer_size){count * width * (pointers ? pointers : 1), pointers};
    return true;
}

static bool does_not_fit(const tsm_argument *argument, tsm_type type, double value,
                         tsm_objection *objection) {
    return tsm_object(objection, (tsm_objection){TSM_OBJECTION_TYPE, &argument->value, argument,
                                                 "the value of", value, .type = type});
}

/* In integers, since a double would round those past 2^53. */
static bool bind_integer(const tsm_call *call, const tsm_argument *argument, tsm_type type,
                         uint64_t *bits, tsm_objection *objection) {
    const struct tsm_encoding encoding = tsm_type_facts_of(type)->encoding;
    const tsm_bits highest = tsm_highest_bits(encoding);
    int64_t value;
    if (!tsm_bounded(call, &argument->value, "", (tsm_range){INT64_MIN, INT64_MAX}, &value,
                     objection))
        return blame(argument, objection);
    *bits = (uint64_t)value;
    if (value >= 0 ? *bits <= highest : encoding.kind == TSM_SIGNED && ~*bits <= highest)
        return true;
    return does_not_fit(argument, type, (double)value, objection);
}

bool tsm_call_scalar(const tsm_call *call, size_t index, uint64_t *bits, tsm_objection *objection) {
    const tsm_argument *argument = &call->operation->arguments[index];
    const tsm_expr *expr = argument->value.expr;
    const tsm_type type = tsm_call_type(call, index);
    const bool is_float = tsm_type_is_float(type);
    if (!is_float && expr && !tsm_expr_is_real(expr))
        return bind_integer(call, argument, type, bits, objection);
    double value = argument->real;
    const tsm_expr_fault fault =
        expr ? tsm_expr_evaluate_real(expr, call->slots, &value) : TSM_EXPR_FINE;
    if (fault)
        return tsm_object(objection, (tsm_objection){TSM_OBJECTION_FAULT, &argument->value,
                                                     argument, .fault = fault});
    if (!tsm_type_holds(type, value) || (!is_float && fabs(value) > 0x1p53))
        return does_not_fit(argument, type, value, objection);
    *bits = tsm_encode_number(tsm_type_facts_of(type)->encoding, value);
    return true;
}

bool tsm_call_map(const tsm_call *call, size_t index, tsm_tensor_map *map,
                  tsm_objection *objection) {
    const tsm_argument *argument = &call->operation->arguments[index];
    tsm_buffer_size buffer;
    if (!tsm_call_size(call, argument->of, &buffer, objection)) return false;
    *map = (tsm_tensor_map){tsm_call_type(call, argument->of), (uint32_t)argument->map_rank};
    int64_t room = (int64_t)buffer.elements, extent, side, swizzle;
    for (size_t i = 0; i < argument->map_rank; i++) {
        const tsm_range extents = {1, room < UINT32_MAX ? room : UINT32_MAX};
        if (!tsm_bounded(call, &argument->map_dims[i], "within its buffer, a dimension of", extents,
                         &extent, objection) ||
            !tsm_bounded(call, &argument->map_box[i], "a side of the box of",
                         (tsm_range){1, MAX_BOX}, &side, objection))
            return blame(argument, objection);
        room /= extent;
        map->dims[i] = (uint64_t)extent;
        map->box[i] = (uint32_t)side;
    }
    if (!tsm_bounded(call, &argument->map_swizzle, "the swizzle of", (tsm_range){0, MAX_SWIZZLE},
                     &swizzle, objection))
        return blame(argument, objection);
    map->swizzle_bytes = (uint32_t)swizzle;
    if (swizzle % 32 == 0 && swizzle != 96) return true;
    return tsm_object(objection, (tsm_objection){TSM_OBJECTION_SENTENCE, &argument->map_swizzle,
                                                 argument, "a swizzle must be 0, 32, 64 or 128"});
}

bool tsm_call_view(const tsm_call *call, size_t index, uint64_t *offset, tsm_objection *objection) {
    const tsm_argument *argument = &call->operation->arguments[index];
    const uint32_t width = call->operation->arguments[argument->of].width;
    const int64_t stride = width ? width : 1;
    tsm_buffer_size buffer;
    int64_t items;
    if (!tsm_call_size(call, argument->of, &buffer, objection)) return false;
    if (!tsm_bounded(call, &argument->value, "the offset of",
                     (tsm_range){0, (int64_t)buffer.elements / stride}, &items, objection))
        return blame(argument, objection);
    *offset = (uint64_t)(items * stride) * tsm_type_size(tsm_call_type(call, argument->of));
    return true;
}

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static tsm_layout struct_layout(const tsm_call *call, const tsm_argument *argument) {
    tsm_layout whole = {0, argument->alignment ? argument->alignment : 1};
    for (size_t i = 0; i < argument->fields.count; i++) {
        const tsm_layout field = tsm_call_layout(call, argument->fields.items[i]);
        whole.size = round_up(whole.size, field.alignment) + field.size;
        if (field.alignment > whole.alignment) whole.alignment = field.alignment;
    }
    whole.size = round_up(whole.size ? whole.size : 1, whole.alignment);
    return whole;
}

tsm_layout tsm_call_layout(const tsm_call *call, size_t index) {
    const tsm_argument *argument = &call->operation->arguments[index];
    if (argument->kind == TSM_ARGUMENT_STRUCT) return struct_layout(call, argument);
    if (argument->kind == TSM_ARGUMENT_TENSOR_MAP)
        return (tsm_layout){TSM_TENSOR_MAP_BYTES, TSM_TENSOR_MAP_ALIGNMENT};
    const size_t size = argument->kind == TSM_ARGUMENT_SCALAR
                            ? tsm_type_size(tsm_call_type(call, index))
                            : sizeof(tsm_address);
    return (tsm_layout){size, size};
}

size_t tsm_call_place_field(const tsm_call *call, size_t index, size_t *end) {
    const tsm_layout field = tsm_call_layout(call, index);
    const size_t offset = round_up(*end, field.alignment);
    *end = offset + field.size;
    return offset;
}
