/* The types of a kernel's parameters, as the source or the linker name declares them. */
#ifndef TSM_CAPTURE_DECLARED_H
#define TSM_CAPTURE_DECLARED_H

#include "tuner/operation/call.h"
#include "tuner/source/draft.h"

/* From a demangled type, such as "float const*". It has no name, and no fields. */
tsm_draft_variable tsm_declared_from_type(const char *demangled);

/* Of the variable, or of what it points at: a struct's if all its fields agree. TSM_TYPE_COUNT if
 * there is none. `width` receives the length of a vector such as float4, or else 1. */
tsm_type tsm_declared_element(const tsm_draft_variable *variable, uint32_t *width);

/* As C lays it out. The size is 0 where that is not known. */
tsm_layout tsm_declared_layout(const tsm_draft_variable *variable);

static inline size_t tsm_aligned(size_t offset, size_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

#endif
