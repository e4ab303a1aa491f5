#include "tuner/capture/declared.h"

#include <string.h>

enum { POINTER_BYTES = 8, WIDEST_ALIGNMENT = 16 };

static const struct {
    const char *demangled, *type;
} spellings[] = {{"bool", "bool"},
                 {"char", "i8"},
                 {"signed char", "i8"},
                 {"unsigned char", "u8"},
                 {"short", "i16"},
                 {"unsigned short", "u16"},
                 {"int", "i32"},
                 {"unsigned int", "u32"},
                 {"long", "i64"},
                 {"unsigned long", "u64"},
                 {"long long", "i64"},
                 {"unsigned long long", "u64"},
                 {"float", "f32"},
                 {"double", "f64"},
                 {"__half", "f16"},
                 {"_Float16", "f16"},
                 {"c10::Half", "f16"},
                 {"__nv_bfloat16", "bf16"},
                 {"__hip_bfloat16", "bf16"},
                 {"c10::BFloat16", "bf16"},
                 {"__half2", "half2"},
                 {"float2", "float2"},
                 {"float3", "float3"},
                 {"float4", "float4"},
                 {"double2", "double2"},
                 {"int2", "int2"},
                 {"int3", "int3"},
                 {"int4", "int4"},
                 {"uint2", "uint2"},
                 {"uint3", "uint3"},
                 {"uint4", "uint4"},
                 {"dim3", "uint3"},
                 {"uchar4", "uchar4"}};

tsm_draft_variable tsm_declared_from_type(const char *demangled) {
    tsm_draft_variable variable = {.declared = demangled};
    const char *closing = strrchr(demangled, '>');
    const char *tail = closing ? closing : demangled;
    for (const char *at = tail; *at; at++) variable.pointers += *at == '*';
    const char *qualifier = strstr(tail, " const");
    size_t length = (size_t)(tail - demangled) + strcspn(tail, "*");
    variable.is_const = qualifier && qualifier < demangled + length;
    if (variable.is_const) length = (size_t)(qualifier - demangled);
    for (size_t i = 0; i < TSM_COUNT(spellings); i++)
        if (strlen(spellings[i].demangled) == length &&
            !strncmp(demangled, spellings[i].demangled, length))
            variable.type = spellings[i].type;
    return variable;
}

static tsm_type parse_type(const char *name, uint32_t *width) {
    tsm_type type;
    if (tsm_type_parse_alias(name, &type) || tsm_type_parse_vector(name, &type, width)) return type;
    return TSM_TYPE_COUNT;
}

tsm_type tsm_declared_element(const tsm_draft_variable *variable, uint32_t *width) {
    *width = 1;
    if (variable->declared && strstr(variable->declared, "void")) return TSM_TYPE_COUNT;
    if (variable->type) return parse_type(variable->type, width);
    tsm_type common = TSM_TYPE_COUNT;
    for (size_t i = 0; i < variable->field_count; i++) {
        if (variable->fields[i].pointers) return TSM_TYPE_COUNT;
        const tsm_type type = tsm_declared_element(&variable->fields[i], &(uint32_t){0});
        if (i && type != common) return TSM_TYPE_COUNT;
        common = type;
    }
    return common;
}

static tsm_layout layout_of_fields(const tsm_draft_variable *variable) {
    tsm_layout whole = {0, 1};
    for (size_t i = 0; i < variable->field_count; i++) {
        const tsm_layout field = tsm_declared_layout(&variable->fields[i]);
        if (!field.size) return field;
        whole.size = tsm_aligned(whole.size, field.alignment) + field.size;
        if (field.alignment > whole.alignment) whole.alignment = field.alignment;
    }
    whole.size = tsm_aligned(whole.size, whole.alignment);
    return whole;
}

/* CUDA aligns a vector of two or four as a whole. */
static tsm_layout layout_of_element(const tsm_draft_variable *variable) {
    uint32_t width;
    if (variable->pointers) return (tsm_layout){POINTER_BYTES, POINTER_BYTES};
    if (!variable->type) return layout_of_fields(variable);
    const tsm_type type = tsm_declared_element(variable, &width);
    if (type == TSM_TYPE_COUNT) return (tsm_layout){0, 1};
    tsm_layout layout = {width * tsm_type_size(type), tsm_type_size(type)};
    if (width % 2 == 0) layout.alignment = layout.size;
    if (layout.alignment > WIDEST_ALIGNMENT) layout.alignment = WIDEST_ALIGNMENT;
    return layout;
}

tsm_layout tsm_declared_layout(const tsm_draft_variable *variable) {
    tsm_layout layout = layout_of_element(variable);
    if (variable->length < 0) layout.size = 0;
    if (variable->length > 0) layout.size *= (size_t)variable->length;
    return layout;
}
