#include "tuner/compiler/hip/dialect.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/file.h"
#include "tuner/compiler/hip/target.h"

static const char prelude[] = {
#include "tuner/compiler/hip/include/prelude.cuh.inc"
};
static const char plain_vectors[] = {
#include "tuner/compiler/hip/include/plain_vectors.cuh.inc"
};
static const char vector_operators[] = {
#include "tuner/compiler/include/vector_operators.cuh.inc"
};

/* These have other names while hipRTC reads its built-in header, so that ours can take theirs. */
static const char *const renamings[] = {"std=tsm_hip_std", "cooperative_groups=tsm_hip_groups",
                                        "min=tsm_hip_min", "max=tsm_hip_max",
                                        "warpSize=tsm_hip_warp_size"};

/* NVRTC's options, without their dashes, and clang's for the same. Fast math is not -ffast-math,
 * which also assumes that no value is NaN or infinite. */
enum { MAX_REPLACEMENTS = 3 };
static const struct {
    const char *nvrtc, *clang[MAX_REPLACEMENTS];
} translations[] = {
    {"use_fast_math",
     {"-fgpu-approx-transcendentals", "-fgpu-flush-denormals-to-zero",
      "-fno-hip-fp32-correctly-rounded-divide-sqrt"}},
    {"ftz=true", {"-fgpu-flush-denormals-to-zero"}},
    {"prec-div=false", {"-fno-hip-fp32-correctly-rounded-divide-sqrt"}},
    {"prec-sqrt=false", {"-fno-hip-fp32-correctly-rounded-divide-sqrt"}},
    {"fmad=false", {"-ffp-contract=off"}},
    {"ftz=false", {NULL}},
    {"prec-div=true", {NULL}},
    {"prec-sqrt=true", {NULL}},
    {"fmad=true", {NULL}},
    {"lineinfo", {NULL}},
    {"generate-line-info", {NULL}},
    {"restrict", {NULL}},
    {"extra-device-vectorization", {NULL}},
    {"expt-relaxed-constexpr", {NULL}},
    {"expt-extended-lambda", {NULL}},
    {"extended-lambda", {NULL}},
    {"default-device", {NULL}},
    {"device-int128", {NULL}},
    {"pch", {NULL}},
};

void tsm_hip_input_add_option(tsm_hip_input *input, const char *start, const char *rest) {
    tsm_text option = {0};
    tsm_text_format(&option, "%s%s", start, rest);
    const char *copy = option.failed ? NULL : tsm_arena_copy(&input->arena, option.data);
    input->failed |= !copy || !TSM_APPEND(input->options, copy);
    tsm_text_free(&option);
}

static void add_user_option(tsm_hip_input *input, const char *option) {
    for (size_t i = 0; i < TSM_COUNT(translations); i++) {
        if (strcmp(option + strspn(option, "-"), translations[i].nvrtc) != 0) continue;
        for (size_t j = 0; j < MAX_REPLACEMENTS && translations[i].clang[j]; j++)
            tsm_hip_input_add_option(input, translations[i].clang[j], "");
        return;
    }
    tsm_hip_input_add_option(input, option, "");
}

static void add_options(const tsm_compile_request *request, const tsm_unit *unit,
                        tsm_hip_input *input) {
    /* NVRTC only warns of narrowing. Without a fixed -cuid, each compile gets a symbol of its own,
     * and no two binaries match. */
    static const char *const fixed[] = {"-std=c++17",           "-w",
                                        "-Wno-c++11-narrowing", "-Wno-register",
                                        "-ferror-limit=5",      "-cuid=tilesmith"};
    tsm_hip_input_add_option(input, "--offload-arch=", request->target);
    if (request->wants_listing) tsm_hip_input_add_option(input, "-gline-tables-only", "");
    for (size_t i = 0; i < TSM_COUNT(fixed); i++) tsm_hip_input_add_option(input, fixed[i], "");
    for (size_t i = 0; i < TSM_COUNT(renamings); i++)
        tsm_hip_input_add_option(input, "-D", renamings[i]);
    /* Newer clangs have dropped these, which HIP 6.4's own header and many kernels still use. */
    const char *lanes = tsm_hip_target_lanes(request->target) == 32 ? "32" : "64";
    tsm_hip_input_add_option(input, "-D__AMDGCN_WAVEFRONT_SIZE=", lanes);
    tsm_hip_input_add_option(input, "-D__AMDGCN_WAVEFRONT_SIZE__=", lanes);
    tsm_text folder = {0};
    tsm_path_beside(&folder, request->path, ".");
    tsm_hip_input_add_option(input, "-iquote", tsm_text_string(&folder));
    for (size_t i = 0; i < request->include_dirs.count; i++)
        tsm_hip_input_add_option(input, "-I", request->include_dirs.items[i]);
    tsm_hip_input_add_option(input, "-I", tsm_text_string(&folder));
    for (size_t i = 0; i < unit->options.count; i++) add_user_option(input, unit->options.items[i]);
    input->failed |= folder.failed;
    tsm_text_free(&folder);
}

unsigned tsm_hip_concessions_for(const char *log) {
    unsigned concessions = 0;
    if (strstr(log, "HIP_vector_")) concessions |= TSM_HIP_PLAIN_VECTORS;
    if (strstr(log, "to __device__ function") || strstr(log, "call to __host__ function"))
        concessions |= TSM_HIP_DEVICE_CONSTANTS;
    if (strstr(log, "'__cvta_") ||
        fnmatch("*constraint '?([=+])[hlfd]' in asm*", log, FNM_EXTMATCH) == 0)
        concessions |= TSM_HIP_UNUSED_PTX;
    return concessions;
}

/* Clang refuses PTX's operands even in a function that nothing calls. Without them, assembly fails
 * only where it becomes code. */
static void write_unused_ptx(tsm_text *text) {
    static const char *const words[] = {"asm", "__asm", "__asm__", "volatile", "__volatile__"};
    for (size_t i = 0; i < TSM_COUNT(words); i++)
        tsm_text_format(text, "#define %s(...) %s(\"PTX\")\n", words[i], words[i]);
    tsm_text_add(text, "#define __cvta_generic_to_shared(...) ({ asm volatile(); 0ul; })\n"
                       "#define __cvta_generic_to_global(...) ({ asm volatile(); 0ul; })\n");
}

static void write_plain_vectors(tsm_text *text) {
    static const char *const names[] = {"char", "uchar", "short", "ushort",
                                        "int",  "uint",  "float", "double"};
    tsm_text_add(text, plain_vectors);
    for (size_t i = 0; i < TSM_COUNT(names); i++)
        for (int count = 2; count <= 4; count++) {
            tsm_text_format(text, "#define %s%d tsm_%s%d\n", names[i], count, names[i], count);
            tsm_text_format(text, "#define make_%s%d tsm_make_%s%d\n", names[i], count, names[i],
                            count);
        }
    tsm_text_add(text, vector_operators);
}

static void end_renamings(tsm_text *text) {
    for (size_t i = 0; i < TSM_COUNT(renamings); i++)
        tsm_text_format(text, "#undef %.*s\n", (int)strcspn(renamings[i], "="), renamings[i]);
}

tsm_status tsm_hip_input_make(const tsm_compile_request *request, const tsm_unit *unit,
                              unsigned concessions, tsm_hip_input *input, tsm_error *error) {
    tsm_text *headers = &input->headers, *body = &input->body;
    end_renamings(headers);
    tsm_text_format(headers, "#define TSM_WARP_SIZE %d\n#line 1 \"<prelude>\"\n%s",
                    tsm_hip_target_lanes(request->target), prelude);
    /* HIP 7's own is no constant, so it could not size an array. */
    tsm_text_add(headers, "static constexpr int warpSize = TSM_WARP_SIZE;\n");
    if (concessions & TSM_HIP_PLAIN_VECTORS) write_plain_vectors(headers);
    /* hipRTC has a few of the standard traits with no header. */
    if (!(unit->parts & TSM_PART_BIT(STANDARD)))
        tsm_text_add(headers, "namespace tsm_hip_std {}\n"
                              "namespace std { using namespace tsm_hip_std; }\n");
    tsm_text_add(headers, tsm_text_string(&unit->headers));

    /* After a precompiled header, the options apply afresh. */
    end_renamings(body);
    if (request->register_budget)
        tsm_text_format(body, "#undef TSM_HIP_BUDGET\n#define TSM_HIP_BUDGET __maxnreg__(%u)\n",
                        request->register_budget);
    /* To clang, file scope is the host's. */
    if (concessions & TSM_HIP_DEVICE_CONSTANTS)
        tsm_text_add(body, "#pragma clang force_cuda_host_device begin\n");
    if (concessions & TSM_HIP_UNUSED_PTX) write_unused_ptx(body);
    /* hipRTC appends code for each name, whose errors are no line of the user's. */
    tsm_text_format(body, "%s#line 1 \"<kernel and symbol names>\"\n",
                    tsm_text_string(&unit->body));
    add_options(request, unit, input);
    return input->failed || headers->failed || body->failed ? tsm_fail_memory(error) : TSM_OK;
}

void tsm_hip_input_free(tsm_hip_input *input) {
    tsm_text_free(&input->headers);
    tsm_text_free(&input->body);
    free(input->options.items);
    tsm_arena_free(&input->arena);
}
