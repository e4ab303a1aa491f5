#include "tuner/operation/type.h"

#include <string.h>

static const tsm_type_facts facts[TSM_TYPE_COUNT] = {
    [TSM_I8] = {"i8", 1, false, true, 0, 0},
    [TSM_I16] = {"i16", 2, false, true, 0, 0},
    [TSM_I32] = {"i32", 4, false, true, 0, 0},
    [TSM_I64] = {"i64", 8, false, true, 0, 0},
    [TSM_U8] = {"u8", 1, false, false, 0, 0},
    [TSM_U16] = {"u16", 2, false, false, 0, 0},
    [TSM_U32] = {"u32", 4, false, false, 0, 0},
    [TSM_U64] = {"u64", 8, false, false, 0, 0},
    [TSM_F16] = {"f16", 2, true, true, 2e-3, 1e-3},
    [TSM_BF16] = {"bf16", 2, true, true, 1.6e-2, 1e-3},
    [TSM_F32] = {"f32", 4, true, true, 1e-4, 1e-5},
    [TSM_F64] = {"f64", 8, true, true, 1e-9, 1e-11},
};

const tsm_type_facts *tsm_type_facts_of(tsm_type type) {
    return &facts[type];
}

bool tsm_type_parse(const char *name, tsm_type *type) {
    for (int i = 0; i < TSM_TYPE_COUNT; i++)
        if (!strcmp(name, facts[i].name)) {
            *type = (tsm_type)i;
            return true;
        }
    return false;
}
