/* The element types of kernel arguments. */
#ifndef TSM_OPERATION_TYPE_H
#define TSM_OPERATION_TYPE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum tsm_type {
    TSM_I8,
    TSM_I16,
    TSM_I32,
    TSM_I64,
    TSM_U8,
    TSM_U16,
    TSM_U32,
    TSM_U64,
    TSM_F16,
    TSM_BF16,
    TSM_F32,
    TSM_F64,
    TSM_TYPE_COUNT
} tsm_type;

typedef struct tsm_type_facts {
    const char *name;
    size_t size;
    bool is_float, is_signed;
    double rtol, atol; /* the default tolerances */
} tsm_type_facts;

const tsm_type_facts *tsm_type_facts_of(tsm_type type);
bool tsm_type_parse(const char *name, tsm_type *type);

#endif
