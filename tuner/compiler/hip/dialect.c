#include "tuner/compiler/hip/dialect.h"

#include <string.h>

#include "tuner/base/file.h"
#include "tuner/compiler/hip/target.h"

static const char prelude[] = {
#include "tuner/compiler/hip/prelude.cuh.inc"
};
static const char standard_header[] = {
#include "tuner/compiler/hip/include/standard.cuh.inc"
};
static const char limits_header[] = {
#include "tuner/compiler/limits.cuh.inc"
};
static const char math_constants[] = {
#include "tuner/compiler/math_constants.cuh.inc"
};
static const char half_header[] = {
#include "tuner/compiler/hip/include/half.cuh.inc"
};
static const char bfloat16_header[] = {
#include "tuner/compiler/hip/include/bfloat16.cuh.inc"
};

/* hipRTC has no headers, and the host's clash with what it has built in. */
static const char standard[] = "#include <tsm_standard.h>\n", built_in[] = "\n";
static const struct {
    const char *name, *text;
} headers[] = {
    {"tsm_standard.h", standard_header},
    {"tsm_limits.h", limits_header},
    {"tsm_math_constants.h", math_constants},
    {"stdint.h", standard},
    {"cstdint", standard},
    {"stddef.h", standard},
    {"cstddef", standard},
    {"limits.h", standard},
    {"climits", standard},
    {"float.h", standard},
    {"cfloat", standard},
    {"math.h", standard},
    {"cmath", standard},
    {"assert.h", standard},
    {"cassert", standard},
    {"stdio.h", standard},
    {"cstdio", standard},
    {"stdlib.h", standard},
    {"cstdlib", standard},
    {"string.h", standard},
    {"cstring", standard},
    {"math_constants.h", standard},
    {"cuda.h", standard},
    {"cuda_runtime.h", standard},
    {"cuda_runtime_api.h", standard},
    {"hip/hip_runtime.h", standard},
    {"device_launch_parameters.h", built_in},
    {"vector_types.h", built_in},
    {"cooperative_groups.h", built_in},
    {"hip/hip_cooperative_groups.h", built_in},
    {"cuda_fp16.h", half_header},
    {"hip/hip_fp16.h", "#include <cuda_fp16.h>\n"},
    {"cuda_bf16.h", bfloat16_header},
    {"hip/hip_bf16.h", "#include <cuda_bf16.h>\n"},
};
_Static_assert(TSM_COUNT(headers) <= TSM_HIP_MAX_HEADERS, "raise the limit");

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
};

static void add_option(tsm_hip_input *input, const char *start, const char *rest) {
    tsm_text option = {0};
    tsm_text_format(&option, "%s%s", start, rest);
    input->options[input->option_count++] =
        option.failed ? NULL : tsm_arena_copy(&input->arena, option.data);
    tsm_text_free(&option);
}

/* -DN=4 would reach into hipRTC's built-in header and break it, so it becomes a line after that
 * header. The macros that steer the header stay options. */
static bool add_as_line(const char *option, tsm_text *lines) {
    const char *name = option + 2;
    if ((strncmp(option, "-D", 2) != 0 && strncmp(option, "-U", 2) != 0) || !*name ||
        *name == '_' || strncmp(name, "HIP_", 4) == 0 || strcmp(name, "NDEBUG") == 0)
        return false;
    const int length = (int)strcspn(name, "=");
    if (option[1] == 'U')
        tsm_text_format(lines, "#undef %s\n", name);
    else
        tsm_text_format(lines, "#define %.*s %s\n", length, name,
                        name[length] ? name + length + 1 : "1");
    return true;
}

static void add_user_option(tsm_hip_input *input, const char *option, tsm_text *lines) {
    static const char include[] = "--pre-include=";
    /* clang's -include would come before the prelude. */
    if (strncmp(option, include, strlen(include)) == 0) {
        tsm_text_format(lines, "#include \"%s\"\n", option + strlen(include));
        return;
    }
    if (add_as_line(option, lines)) return;
    for (size_t i = 0; i < TSM_COUNT(translations); i++) {
        if (strcmp(option + strspn(option, "-"), translations[i].nvrtc) != 0) continue;
        for (size_t j = 0; j < MAX_REPLACEMENTS && translations[i].clang[j]; j++)
            add_option(input, translations[i].clang[j], "");
        return;
    }
    add_option(input, option, "");
}

static tsm_status add_options(const tsm_compile_request *request, tsm_hip_input *input,
                              tsm_text *lines, tsm_error *error) {
    /* NVRTC only warns of narrowing. Without a fixed -cuid, each compile gets a symbol of its own,
     * and no two binaries match. */
    static const char *const fixed[] = {"-std=c++17", "-w", "-Wno-c++11-narrowing",
                                        "-ferror-limit=5", "-cuid=tilesmith"};
    const size_t most = TSM_COUNT(fixed) + 4 + request->include_dirs.count +
                        MAX_REPLACEMENTS * request->options.count;
    input->options = tsm_arena_array(&input->arena, most, sizeof(const char *));
    if (!input->options) return tsm_fail_memory(error);
    add_option(input, "--offload-arch=", request->target);
    for (size_t i = 0; i < TSM_COUNT(fixed); i++) add_option(input, fixed[i], "");

    /* Otherwise a kernel with no launch bounds is compiled for 1,024 threads: 128 registers. */
    tsm_text threads = {0}, folder = {0};
    tsm_text_format(&threads, "%u", request->block_threads);
    if (request->block_threads > 0 && request->block_threads <= 1024)
        add_option(input, "--gpu-max-threads-per-block=", tsm_text_string(&threads));
    tsm_path_beside(&folder, request->path, ".");
    add_option(input, "-iquote", tsm_text_string(&folder));
    for (size_t i = 0; i < request->include_dirs.count; i++)
        add_option(input, "-I", request->include_dirs.items[i]);
    add_option(input, "-I", tsm_text_string(&folder));
    for (size_t i = 0; i < request->options.count; i++)
        add_user_option(input, request->options.items[i], lines);

    bool failed = threads.failed || folder.failed;
    for (int i = 0; i < input->option_count; i++) failed |= !input->options[i];
    tsm_text_free(&threads);
    tsm_text_free(&folder);
    return failed ? tsm_fail_memory(error) : TSM_OK;
}

unsigned tsm_hip_concessions_for(const char *log) {
    unsigned concessions = 0;
    if (strstr(log, "is ambiguous") && strstr(log, "HIP_vector_type"))
        concessions |= TSM_HIP_OWN_OPERATORS;
    if (strstr(log, "to __device__ function")) concessions |= TSM_HIP_DEVICE_CONSTANTS;
    return concessions;
}

tsm_status tsm_hip_input_make(const tsm_compile_request *request, unsigned concessions,
                              tsm_hip_input *input, tsm_error *error) {
    for (size_t i = 0; i < TSM_COUNT(headers); i++) {
        input->header_names[input->header_count] = headers[i].name;
        input->header_texts[input->header_count++] = headers[i].text;
    }
    tsm_text start = {0};
    tsm_text_format(&start, "#define TSM_WARP_SIZE %d\n#define TSM_HIP_BUDGET %u\n",
                    tsm_hip_target_lanes(request->target), request->register_budget);
    if (concessions & TSM_HIP_OWN_OPERATORS)
        tsm_text_add(&start, "#define TSM_HIP_OWN_OPERATORS 1\n");
    tsm_text_format(&start, "#line 1 \"<prelude>\"\n%s", prelude);
    /* To clang, file scope is the host's. */
    if (concessions & TSM_HIP_DEVICE_CONSTANTS)
        tsm_text_add(&start, "#pragma clang force_cuda_host_device begin\n");
    tsm_text_add(&start, "#line 1 \"<parameters>\"\n");
    tsm_status status = add_options(request, input, &start, error);
    if (status == TSM_OK) status = tsm_text_status(&start, error);
    if (status == TSM_OK) {
        tsm_compile_text(request, start.data, &input->text);
        /* hipRTC appends code for each name, whose errors are no line of the user's. */
        tsm_text_add(&input->text, "#line 1 \"<kernel and symbol names>\"\n");
        status = tsm_text_status(&input->text, error);
    }
    tsm_text_free(&start);
    return status;
}

void tsm_hip_input_free(tsm_hip_input *input) {
    tsm_text_free(&input->text);
    tsm_arena_free(&input->arena);
}
