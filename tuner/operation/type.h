/* The element types of kernel arguments. */
#ifndef TSM_OPERATION_TYPE_H
#define TSM_OPERATION_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tuner/operation/encoding.cuh"

/* One row is all that a type takes. The columns are those of tsm_type_facts. */
#define TSM_TYPES(ROW)                                                                             \
    ROW(I8, "i8", "int8 char", "i1", {TSM_SIGNED, 1}, 0)                                           \
    ROW(I16, "i16", "int16 short", "i2", {TSM_SIGNED, 2}, 1)                                       \
    ROW(I32, "i32", "int32 int", "i4", {TSM_SIGNED, 4}, 3)                                         \
    ROW(I64, "i64", "int64 long longlong", "i8", {TSM_SIGNED, 8}, 5)                               \
    ROW(U8, "u8", "uint8 uchar", "u1 b1", {TSM_UNSIGNED, 1}, 0)                                    \
    ROW(U16, "u16", "uint16 ushort", "u2", {TSM_UNSIGNED, 2}, 1)                                   \
    ROW(U32, "u32", "uint32 uint unsigned", "u4", {TSM_UNSIGNED, 4}, 2)                            \
    ROW(U64, "u64", "uint64 size_t ulong ulonglong", "u8", {TSM_UNSIGNED, 8}, 4)                   \
    ROW(F16, "f16", "float16 half", "f2", {TSM_IEEE, 2, 10}, 6, 2e-3, 2e-3)                        \
    ROW(BF16, "bf16", "bfloat16", "V2 u2 i2", {TSM_IEEE, 2, 7}, 9, 1.6e-2, 1.6e-2)                 \
    ROW(F32, "f32", "float32 float", "f4", {TSM_IEEE, 4, 23}, 7, 1e-4, 1e-4)                       \
    ROW(F64, "f64", "float64 double", "f8", {TSM_IEEE, 8, 52}, 8, 1e-9, 1e-11)                     \
    ROW(BOOL, "bool", "", "b1 u1", {TSM_BOOLEAN, 1}, 0)                                            \
    ROW(F8E4M3, "f8e4m3", "float8_e4m3fn", "V1 u1 i1", {TSM_FINITE, 1, 3}, 0, 0.15, 0.02)          \
    ROW(F8E5M2, "f8e5m2", "float8_e5m2", "V1 u1 i1 f1", {TSM_IEEE, 1, 2}, 0, 0.3, 0.02)            \
    ROW(F8E4M3FNUZ, "f8e4m3fnuz", "float8_e4m3fnuz", "V1 u1 i1", {TSM_FNUZ, 1, 3}, 0, 0.15, 0.02)  \
    ROW(F8E5M2FNUZ, "f8e5m2fnuz", "float8_e5m2fnuz", "V1 u1 i1", {TSM_FNUZ, 1, 2}, 0, 0.3, 0.02)

#define TSM_TYPE_SUMMARY "i8 to i64, u8 to u64, bool, f16, bf16, f32, f64 and the likes of f8e4m3"

typedef enum tsm_type {
#define TSM_TYPE_CONSTANT(constant, ...) TSM_##constant,
    TSM_TYPES(TSM_TYPE_CONSTANT) TSM_TYPE_COUNT
} tsm_type;

typedef struct tsm_type_facts {
    const char *name;
    const char *aliases;   /* NumPy's and CUDA's names, a space apart */
    const char *npy_codes; /* what a .npy file may call it, a space apart */
    struct tsm_encoding encoding;
    int tensor_map_code;    /* CUtensorMapDataType */
    double rtol;            /* the default tolerance, as a share of the expected element */
    double scale_tolerance; /* and as a share of the output's typical magnitude */
} tsm_type_facts;

const tsm_type_facts *tsm_type_facts_of(tsm_type type);

static inline size_t tsm_type_size(tsm_type type) {
    return (size_t)tsm_type_facts_of(type)->encoding.size;
}

static inline bool tsm_type_is_float(tsm_type type) {
    return tsm_type_facts_of(type)->encoding.fraction_bits > 0;
}

/* The second also takes an alias. */
bool tsm_type_parse(const char *name, tsm_type *type);
bool tsm_type_parse_alias(const char *name, tsm_type *type);

/* CUDA's float4 or uint3, or the like of f32x4. A failure leaves `width` as it is. */
bool tsm_type_parse_vector(const char *name, tsm_type *element, uint32_t *width);

bool tsm_type_has_npy_code(tsm_type type, const char *code);

/* The largest finite value. */
double tsm_type_highest(tsm_type type);

/* Whether the type holds the value: exactly if it is an integer type, and else after rounding. */
bool tsm_type_holds(tsm_type type, double value);

#endif
