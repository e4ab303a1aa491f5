#include "tuner/compiler/parts.h"

#include <string.h>

static const char c_library_text[] = {
#include "tuner/compiler/include/c_library.cuh.inc"
};
static const char limits_text[] = {
#include "tuner/compiler/include/limits.cuh.inc"
};
static const char math_constants_text[] = {
#include "tuner/compiler/include/math_constants.cuh.inc"
};
static const char type_traits_text[] = {
#include "tuner/compiler/include/type_traits.cuh.inc"
};
static const char numeric_limits_text[] = {
#include "tuner/compiler/include/numeric_limits.cuh.inc"
};
static const char utility_text[] = {
#include "tuner/compiler/include/utility.cuh.inc"
};
static const char algorithm_text[] = {
#include "tuner/compiler/include/algorithm.cuh.inc"
};
static const char half_extras_text[] = {
#include "tuner/compiler/include/half_extras.cuh.inc"
};
static const char fp8_text[] = {
#include "tuner/compiler/include/fp8.cuh.inc"
};
static const char complex_text[] = {
#include "tuner/compiler/include/complex.cuh.inc"
};
static const char simd_text[] = {
#include "tuner/compiler/include/simd.cuh.inc"
};
static const char rounding_text[] = {
#include "tuner/compiler/include/rounding.cuh.inc"
};
static const char pipeline_text[] = {
#include "tuner/compiler/include/pipeline.cuh.inc"
};
static const char groups_text[] = {
#include "tuner/compiler/include/groups.cuh.inc"
};
static const char libcuda_text[] = {
#include "tuner/compiler/include/libcuda.cuh.inc"
};
static const char cub_text[] = {
#include "tuner/compiler/include/cub.cuh.inc"
};
static const char torch_text[] = {
#include "tuner/compiler/include/torch.cuh.inc"
};
static const char torch_fp8_text[] = {
#include "tuner/compiler/include/torch_fp8.cuh.inc"
};
static const char thrust_text[] = {
#include "tuner/compiler/include/thrust.cuh.inc"
};
static const char hip_names_text[] = {
#include "tuner/compiler/include/hip_names.cuh.inc"
};
static const char vector_operators_text[] = {
#include "tuner/compiler/include/vector_operators.cuh.inc"
};
static const char cuda_cub_text[] = {
#include "tuner/compiler/cuda/include/cub.cuh.inc"
};
static const char cuda_cub_operators_text[] = {
#include "tuner/compiler/cuda/include/cub_operators.cuh.inc"
};
static const char cuda_bfloat16_text[] = {
#include "tuner/compiler/cuda/include/bfloat16.cuh.inc"
};
static const char hip_half_text[] = {
#include "tuner/compiler/hip/include/half.cuh.inc"
};
static const char hip_bfloat16_text[] = {
#include "tuner/compiler/hip/include/bfloat16.cuh.inc"
};
static const char hip_lanes_text[] = {
#include "tuner/compiler/hip/include/lanes.cuh.inc"
};
static const char cpu_lanes_text[] = {
#include "tuner/compiler/cpu/lanes.cuh.inc"
};

enum { MOST_TEXTS = 4 };

typedef struct part_content {
    unsigned needs;
    const char *texts[MOST_TEXTS];
} part_content;

/* `in_place` follows at each #include: it must not apply where an #if skips that line. */
typedef struct part_row {
    const char *file;
    const char *words; /* code that uses the part has one of these; they may hold wildcards */
    part_content on[TSM_DIALECT_COUNT];
    const char *in_place[TSM_DIALECT_COUNT];
    unsigned only_with; /* its words count only beside those of these parts */
    const char *type;   /* one more word, unless the source's own struct explains it */
} part_row;

#define NEEDS(name) TSM_PART_BIT(name)
#define EVERYWHERE(...)                                                                            \
    {                                                                                              \
        {__VA_ARGS__}, {__VA_ARGS__}, {                                                            \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ELSEWHERE(...)                                                                             \
    {__VA_ARGS__}, {                                                                               \
        __VA_ARGS__                                                                                \
    }

static const char no_assertions[] =
    "#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n";
static const char hip_on_nvidia[] = "#define __HIP_PLATFORM_NVIDIA__ 1\n"
                                    "#define warpSize tsm_warp_size\n";
static const char tensor_map[] =
    "typedef struct alignas(64) CUtensorMap_st { unsigned long long opaque[16]; } CUtensorMap;\n";

/* On the cpu device, these words bring in the 16-bit types from its library. */
static const char cpu_half[] = "typedef __half half, nv_half; typedef __half2 half2, nv_half2;\n";
static const char cpu_bfloat16[] = "typedef __nv_bfloat16 hip_bfloat16;\n";
static const char half_extras[] = "TSM_HALF_EXTRAS(__half, half)\n";
static const char bfloat16_extras[] = "TSM_HALF_EXTRAS(__nv_bfloat16, bfloat16)\n";

// clang-format off
static const part_row parts[TSM_PART_COUNT] = {
    [TSM_PART_C] = {"tsm/c_library.h", "",
        EVERYWHERE(0, {c_library_text, limits_text, math_constants_text}),
        {no_assertions, no_assertions, no_assertions}},
    [TSM_PART_STANDARD] = {"tsm/std.h", "std new",
        EVERYWHERE(NEEDS(C), {type_traits_text, numeric_limits_text, utility_text, algorithm_text})},
    [TSM_PART_HALF] = {"tsm/half.h", "half2 nv_half* __*half* make_half2",
        {{0, {"#include <cuda_fp16.h>\n"}},
         {0, {half_extras_text, hip_half_text, half_extras}},
         {0, {half_extras_text, cpu_half, half_extras}}},
        .type = "half"},
    [TSM_PART_BFLOAT16] = {"tsm/bfloat16.h", "__*bfloat16* nv_bfloat16* hip_bfloat16 make_bfloat162",
        {{NEEDS(HALF), {cuda_bfloat16_text}},
         {NEEDS(HALF), {hip_bfloat16_text, bfloat16_extras}},
         {NEEDS(HALF), {cpu_bfloat16, bfloat16_extras}}}},
    [TSM_PART_FP8] = {"tsm/fp8.h", "__nv_*fp8* __hip_*fp8* __NV_E[45]M[23]",
        {{NEEDS(C) | NEEDS(BFLOAT16), {"#include <cuda_fp8.h>\n", fp8_text}},
         ELSEWHERE(NEEDS(C) | NEEDS(BFLOAT16), {fp8_text})}},
    [TSM_PART_COMPLEX] = {"tsm/complex.h", "cu*Complex hip*Complex make_*Complex cuC[a-z]* cufft*Real",
        {{0, {"#include <cuComplex.h>\n", complex_text}}, ELSEWHERE(0, {complex_text})}},
    [TSM_PART_SIMD] = {"tsm/simd.h", "__v*[24] __dp2a_*", {{0}, ELSEWHERE(0, {simd_text})}},
    [TSM_PART_ROUNDING] = {"tsm/rounding.h", "__f[admrs]*_r[duz]", {{0}, ELSEWHERE(0, {rounding_text})}},
    [TSM_PART_TENSOR_MAP] = {"tsm/tensor_map.h", "CUtensorMap", EVERYWHERE(0, {tensor_map})},
    [TSM_PART_PIPELINE] = {"tsm/pipeline.h", "__pipeline_*",
        {{0, {"#include <cuda_pipeline_primitives.h>\n"}}, ELSEWHERE(0, {pipeline_text})}},
    [TSM_PART_GROUPS] = {"tsm/groups.h", "cooperative_groups",
        {{0, {"#include <cooperative_groups.h>\n"}},
         {NEEDS(PIPELINE), {hip_lanes_text, groups_text}},
         {NEEDS(PIPELINE), {cpu_lanes_text, groups_text}}}},
    [TSM_PART_GROUP_ALGORITHMS] = {"tsm/group_algorithms.h",
        "reduce reduce_*_async inclusive_scan* exclusive_scan* memcpy_async wait wait_prior plus "
        "less greater",
        {{NEEDS(GROUPS), {"#include <cooperative_groups/reduce.h>\n"}}, ELSEWHERE(NEEDS(GROUPS))},
        .only_with = TSM_PART_BIT(GROUPS)},
    [TSM_PART_LIBCUDA] = {"tsm/libcuda.h", "cuda",
        {{0}, ELSEWHERE(NEEDS(STANDARD) | NEEDS(PIPELINE), {libcuda_text})}},
    [TSM_PART_CUB_OPERATORS] = {"tsm/cub_operators.h", "Sum Min Max",
        {{0, {cuda_cub_operators_text}}}, .only_with = TSM_PART_BIT(CUB)},
    [TSM_PART_CUB] = {"tsm/cub.h", "cub CUB_*",
        {{NEEDS(CUB_OPERATORS), {cuda_cub_text}}, ELSEWHERE(NEEDS(GROUPS), {cub_text})}},
    [TSM_PART_TORCH] = {"tsm/torch.h",
        "at c10 torch C10_* CUDA_KERNEL_* gpuAtomicAdd* WARP_SHFL*",
        EVERYWHERE(NEEDS(STANDARD) | NEEDS(BFLOAT16), {torch_text})},
    [TSM_PART_TORCH_FP8] = {"tsm/torch_fp8.h", "Float8_e[45]m[23]*",
        EVERYWHERE(NEEDS(FP8) | NEEDS(TORCH), {torch_fp8_text}), .only_with = TSM_PART_BIT(TORCH)},
    [TSM_PART_THRUST] = {"tsm/thrust.h", "thrust", {{0}, ELSEWHERE(NEEDS(STANDARD), {thrust_text})}},
    [TSM_PART_HIP] = {"tsm/hip.h",
        "hip[A-Z]*_[xyz] HIP_DYNAMIC_SHARED hipTextureObject_t __shfl __shfl_up __shfl_down "
        "__shfl_xor __ballot __any __all __lane_id __lanemask_lt *safeAtomicAdd atomicAddNoRet",
        {{NEEDS(C), {hip_names_text, vector_operators_text}},
         {NEEDS(C), {hip_names_text}},
         {NEEDS(C), {hip_names_text, vector_operators_text}}},
        {hip_on_nvidia}},
    [TSM_PART_LIBRARY] = {"tsm/library.h", ""},
};
// clang-format on

static bool mentions_type(const tsm_usage *usage, tsm_header_part part) {
    const char *type = parts[part].type;
    if (!type || !tsm_usage_mentions(usage, type)) return false;
    for (size_t i = 0; i < usage->places.count; i++) {
        const tsm_system_header *header = usage->places.items[i].header;
        if (header && header->part == part) return true;
    }
    for (size_t i = 0; i < usage->structs.count; i++)
        if (strcmp(usage->structs.items[i], type) == 0) return false;
    return true;
}

unsigned tsm_parts_used(const tsm_usage *usage) {
    unsigned mentioned = TSM_PART_BIT(C), used = 0;
    for (int part = 0; part < TSM_PART_COUNT; part++)
        if (tsm_usage_mentions(usage, parts[part].words) || mentions_type(usage, part))
            mentioned |= 1u << part;
    for (int part = 0; part < TSM_PART_COUNT; part++)
        if ((mentioned & parts[part].only_with) == parts[part].only_with)
            used |= mentioned & 1u << part;
    return used;
}

unsigned tsm_vendors_parts(tsm_dialect dialect) {
    if (dialect != TSM_DIALECT_CUDA) return NEEDS(LIBRARY);
    return ~(NEEDS(C) | NEEDS(STANDARD) | NEEDS(SIMD) | NEEDS(ROUNDING) | NEEDS(TENSOR_MAP) |
             NEEDS(TORCH) | NEEDS(TORCH_FP8) | NEEDS(HIP));
}

bool tsm_header_is_vendors(const tsm_system_header *header, tsm_dialect dialect) {
    if (header->part == TSM_PART_CUB || strncmp(header->name, "hip/", 4) == 0) return false;
    return tsm_vendors_parts(dialect) >> header->part & 1;
}

unsigned tsm_parts_with_needs(unsigned wanted, tsm_dialect dialect) {
    for (int part = TSM_PART_COUNT - 1; part >= 0; part--)
        if (wanted >> part & 1) wanted |= parts[part].on[dialect].needs;
    return wanted;
}

const char *tsm_part_file(tsm_header_part part) {
    return parts[part].file;
}

static void write_include(int part, tsm_text *text) {
    tsm_text_format(text, "#ifndef TSM_HAS_PART_%d\n#include <%s>\n#endif\n", part,
                    parts[part].file);
}

void tsm_part_write(tsm_header_part part, tsm_dialect dialect, tsm_text *text) {
    const part_content *content = &parts[part].on[dialect];
    tsm_text_format(text, "#define TSM_HAS_PART_%d 1\n", (int)part);
    for (int need = 0; need < TSM_PART_COUNT; need++)
        if (content->needs >> need & 1) write_include(need, text);
    tsm_text_format(text, "#line 1 \"%s\"\n", parts[part].file);
    for (size_t i = 0; i < MOST_TEXTS && content->texts[i]; i++)
        tsm_text_add(text, content->texts[i]);
}

void tsm_part_write_header(tsm_header_part part, tsm_dialect dialect, tsm_text *text) {
    write_include((int)part, text);
    if (parts[part].in_place[dialect]) tsm_text_add(text, parts[part].in_place[dialect]);
}

void tsm_parts_hash(tsm_dialect dialect, tsm_hash *hash) {
    for (int part = 0; part < TSM_PART_COUNT; part++) {
        tsm_hash_add_string(hash, parts[part].words);
        for (size_t i = 0; i < MOST_TEXTS; i++)
            tsm_hash_add_string(hash, parts[part].on[dialect].texts[i]);
    }
}
