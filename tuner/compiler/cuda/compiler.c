/* Compiles one request to a cubin with NVRTC, and holds the kernel to its register budget. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/compiler/cuda/nvrtc.h"
#include "tuner/compiler/cuda/output.h"

enum { FEWEST_REGISTERS = 24, MOST_REGISTERS = 255 };

static const char standard_headers[] = {
#include "tuner/compiler/cuda/standard_headers.cuh.inc"
};
static const char limits_header[] = {
#include "tuner/compiler/limits.cuh.inc"
};
static const char math_constants[] = {
#include "tuner/compiler/math_constants.cuh.inc"
};

/* The first is the prelude, which is a header because only headers are precompiled. All but the
 * first three are the standard headers. */
// clang-format off
static const char *const header_names[] = {
    "tsm_prelude.h", "tsm_limits.h", "tsm_math_constants.h",
    "stdint.h", "cstdint", "stddef.h", "cstddef", "stdio.h", "cstdio", "stdlib.h", "cstdlib",
    "string.h", "cstring", "math.h", "cmath", "float.h", "cfloat", "limits.h", "climits",
    "assert.h", "cassert", "cuda_runtime.h", "device_launch_parameters.h"};
// clang-format on

/* NVRTC looks for headers beside this name first. A relative one would mean the working folder. */
static const char program_name[] = "/tilesmith/kernel.cu";

static const char prelude_header[] = "#define TSM_TARGET_CUDA 1\n#define TSM_WARP_SIZE 32\n";

/* Making a precompiled header costs about as much as it saves in this many compiles. */
enum { COMPILES_BEFORE_PRECOMPILING = 2 };

typedef struct cuda_compiler {
    tsm_nvrtc nvrtc;
    tsm_hash settings; /* the target and options of the latest compiles, and how many had them */
    int compiles_with_settings;
    int precompiled;           /* an unlinked file made with those settings, or -1 */
    tsm_hash needs_plain_path; /* a source that compiles, but not the quick way */
} cuda_compiler;

typedef struct attempt {
    /* Most of a small kernel's compile time goes to NVRTC's own header. The quick way precompiles
     * it and leaves out its rarely used parts. */
    bool quick;
    bool replace_bounds; /* turn __launch_bounds__, which overrides the budget, into the budget */
    bool quiet;          /* ptxas -v gives the resources, but NVRTC then loses its errors */
    int arch;
    uint32_t budget;
} attempt;

static void cuda_compiler_close(tsm_compiler *opaque) {
    cuda_compiler *compiler = opaque;
    if (compiler->precompiled >= 0) close(compiler->precompiled);
    tsm_text_free(&compiler->nvrtc.folder);
    free(compiler);
}

static tsm_status cuda_compiler_open(tsm_compiler **result, char version[64], tsm_error *error) {
    cuda_compiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler) return tsm_fail_memory(error);
    compiler->precompiled = -1;
    const tsm_status status = tsm_nvrtc_load(&compiler->nvrtc, error);
    if (status != TSM_OK) {
        cuda_compiler_close(compiler);
        return status;
    }
    snprintf(version, 64, "NVRTC %d.%d", compiler->nvrtc.version / 100,
             compiler->nvrtc.version % 100);
    *result = compiler;
    return TSM_OK;
}

/* Options are gathered in one text, each ending in NUL. */
#define ADD_OPTION(options, ...)                                                                   \
    (tsm_text_format(options, __VA_ARGS__), tsm_text_add_bytes(options, "", 1))

static void add_includes(const cuda_compiler *compiler, const tsm_compile_request *request,
                         tsm_text *options) {
    static const char *const toolkit[] = {"../include", "../include/cccl",
                                          "../targets/x86_64-linux/include", "../../include"};
    tsm_text_add(options, "-I");
    tsm_path_beside(options, request->path, ".");
    tsm_text_add_bytes(options, "", 1);
    for (size_t i = 0; i < request->include_dirs.count; i++)
        ADD_OPTION(options, "-I%s", request->include_dirs.items[i]);
    for (size_t i = 0; i < request->options.count; i++)
        ADD_OPTION(options, "%s", request->options.items[i]);
    for (size_t i = 0; i < TSM_COUNT(toolkit); i++)
        ADD_OPTION(options, "-I%s/%s", tsm_text_string(&compiler->nvrtc.folder), toolkit[i]);
}

/* The expression that names the request's i-th kernel or symbol. */
static const char *name_expression(const tsm_compile_request *request, size_t i, tsm_text *text) {
    const size_t kernels = request->kernels.count;
    tsm_text_truncate(text, 0);
    tsm_text_format(text, "%s%s", i < kernels ? "" : "&",
                    i < kernels ? request->kernels.items[i] : request->symbols.items[i - kernels]);
    return tsm_text_string(text);
}

static int create_program(const tsm_nvrtc *nvrtc, const tsm_compile_request *request,
                          const attempt *way, void **program) {
    const char *headers[TSM_COUNT(header_names)] = {prelude_header, limits_header, math_constants};
    for (size_t i = 3; i < TSM_COUNT(headers); i++) headers[i] = standard_headers;
    char prelude[256] = "#include <tsm_prelude.h>\nstatic_assert(true, \"ends the prelude\");\n";
    if (way->replace_bounds)
        snprintf(prelude + strlen(prelude), 128,
                 "#undef __launch_bounds__\n#define __launch_bounds__(...) __maxnreg__(%u)\n",
                 way->budget);
    tsm_text text = {0};
    tsm_compile_text(request, prelude, &text);
    int code = text.failed ? NVRTC_ERROR_OUT_OF_MEMORY
                           : nvrtc->nvrtcCreateProgram(program, text.data, program_name,
                                                       TSM_COUNT(headers), headers, header_names);
    for (size_t i = 0; !code && i < request->kernels.count + request->symbols.count; i++)
        code = nvrtc->nvrtcAddNameExpression(*program, name_expression(request, i, &text));
    tsm_text_free(&text);
    return code;
}

static int run_compiler(const tsm_nvrtc *nvrtc, void *program, const tsm_text *options) {
    const char **list = options->failed ? NULL : calloc(options->length, sizeof *list);
    if (!list) return NVRTC_ERROR_OUT_OF_MEMORY;
    int count = 0;
    for (size_t at = 0; at < options->length; at += strlen(options->data + at) + 1)
        list[count++] = options->data + at;
    const int code = nvrtc->nvrtcCompileProgram(program, count, list);
    free(list);
    return code;
}

/* NVRTC insists on writing a named file. It is unlinked at once, so that a kill leaves nothing. */
static int precompile(const tsm_nvrtc *nvrtc, const tsm_text *settings) {
    const tsm_compile_request empty = {.path = "", .source = "", .defines = ""};
    const char *folder = getenv("TMPDIR");
    tsm_text path = {0}, options = {0};
    void *program = NULL;
    int file = -1;
    tsm_text_format(&path, "%s/tilesmith-XXXXXX", folder && *folder ? folder : "/tmp");
    if (!path.failed && mkdtemp(path.data)) {
        const size_t folder_length = path.length;
        tsm_text_add(&path, "/prelude.pch");
        tsm_text_add_bytes(&options, settings->data, settings->length);
        ADD_OPTION(&options, "--create-pch=%s", path.data);
        if (!create_program(nvrtc, &empty, &(attempt){0}, &program) &&
            !run_compiler(nvrtc, program, &options))
            file = open(path.data, O_RDONLY | O_CLOEXEC);
        unlink(path.data);
        tsm_text_truncate(&path, folder_length);
        rmdir(path.data);
    }
    if (program) nvrtc->nvrtcDestroyProgram(&program);
    tsm_text_free(&path);
    tsm_text_free(&options);
    return file;
}

static void add_precompiled(cuda_compiler *compiler, tsm_text *options) {
    tsm_hash settings = {0};
    tsm_hash_add(&settings, options->data, options->length);
    if (!tsm_hash_equal(settings, compiler->settings)) {
        if (compiler->precompiled >= 0) close(compiler->precompiled);
        compiler->precompiled = -1;
        compiler->settings = settings;
        compiler->compiles_with_settings = 0;
    }
    if (compiler->compiles_with_settings++ == COMPILES_BEFORE_PRECOMPILING)
        compiler->precompiled = precompile(&compiler->nvrtc, options);
    if (compiler->precompiled >= 0)
        ADD_OPTION(options, "--use-pch=/proc/self/fd/%d", compiler->precompiled);
}

static void gather_options(cuda_compiler *compiler, const tsm_compile_request *request,
                           const attempt *way, tsm_text *options) {
    const int version = compiler->nvrtc.version;
    /* A winner is served to its own architecture alone, so that one's own instructions are safe. */
    ADD_OPTION(options, "-arch=sm_%d%s", way->arch, way->arch >= 90 && version >= 1200 ? "a" : "");
    if (version >= 1209) ADD_OPTION(options, "--no-cache");
    add_includes(compiler, request, options);
    if (way->quick && version >= 1204) ADD_OPTION(options, "--minimal");
    if (way->quick && version >= 1208) add_precompiled(compiler, options);
    if (!way->quiet) ADD_OPTION(options, "--ptxas-options=-v");
    if (way->budget) ADD_OPTION(options, "--maxrregcount=%u", way->budget);
}

static int fetch(int (*size_of)(void *, size_t *), int (*get)(void *, char *), void *program,
                 tsm_text *text) {
    size_t size = 0;
    const int code = size_of(program, &size);
    char *room = tsm_text_extend(text, size);
    return code ? code : room ? get(program, room) : NVRTC_ERROR_OUT_OF_MEMORY;
}

static int collect(const tsm_nvrtc *nvrtc, const tsm_compile_request *request, void *program,
                   tsm_binary *binary) {
    tsm_text expression = {0};
    int code = fetch(nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, program, &binary->code);
    for (size_t i = 0; !code && i < request->kernels.count + request->symbols.count; i++) {
        const char *name = "";
        code = nvrtc->nvrtcGetLoweredName(program, name_expression(request, i, &expression), &name);
        if (!code) tsm_text_add_bytes(&binary->names, name, strlen(name) + 1);
    }
    tsm_text_free(&expression);
    return binary->names.failed ? NVRTC_ERROR_OUT_OF_MEMORY : code;
}

static tsm_status compile_once(cuda_compiler *compiler, const tsm_compile_request *request,
                               const attempt *way, tsm_binary *binary, tsm_error *error) {
    const tsm_nvrtc *nvrtc = &compiler->nvrtc;
    tsm_text options = {0}, log = {0};
    void *program = NULL;
    tsm_binary_free(binary);
    gather_options(compiler, request, way, &options);
    int code = create_program(nvrtc, request, way, &program);
    if (!code) code = run_compiler(nvrtc, program, &options);
    if (program) fetch(nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, program, &log);
    if (!code) code = collect(nvrtc, request, program, binary);
    binary->compiled = !code && binary->code.length;
    binary->resources =
        tsm_cuda_read_resources(tsm_text_string(&log), tsm_text_string(&binary->names));
    if (binary->compiled)
        binary->identity = tsm_cuda_identity(binary->code.data, binary->code.length);
    else
        tsm_cuda_read_errors(log.length > 1 ? log.data : "NVRTC gave no cubin", &binary->log);
    if (program) nvrtc->nvrtcDestroyProgram(&program);
    tsm_text_free(&options);
    tsm_text_free(&log);
    if (code == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s", tsm_text_string(&binary->log));
    return code == NVRTC_ERROR_OUT_OF_MEMORY ? tsm_fail_memory(error) : TSM_OK;
}

static tsm_status keep_budget(cuda_compiler *compiler, const tsm_compile_request *request,
                              attempt *way, tsm_binary *binary, tsm_error *error) {
    const int32_t used = binary->resources.registers, budget = (int32_t)way->budget;
    if (used > budget) {
        way->replace_bounds = true;
        TSM_TRY(compile_once(compiler, request, way, binary, error));
    }
    if (!binary->compiled || binary->resources.registers > budget) {
        tsm_binary_free(binary);
        binary->resources = TSM_RESOURCES_UNKNOWN;
        tsm_text_format(&binary->log,
                        "the budget of %d registers cannot be kept: the kernel takes %d, since its "
                        "own __maxnreg__, bounds or instructions override the budget",
                        budget, used);
    } else if (request->register_budget < way->budget) {
        tsm_text_format(&binary->log,
                        "the register budget was raised to %d, the least that "
                        "ptxas accepts",
                        budget);
    }
    return TSM_OK;
}

static tsm_status cuda_compile(tsm_compiler *opaque, const tsm_compile_request *request,
                               tsm_binary *binary, tsm_error *error) {
    cuda_compiler *compiler = opaque;
    tsm_hash source = {0};
    tsm_hash_add_string(&source, request->source);
    attempt way = {.quick = !tsm_hash_equal(source, compiler->needs_plain_path),
                   .budget = request->register_budget};
    if (way.budget && way.budget < FEWEST_REGISTERS) way.budget = FEWEST_REGISTERS;
    if (way.budget > MOST_REGISTERS) way.budget = MOST_REGISTERS;
    TSM_TRY(tsm_nvrtc_check_target(&compiler->nvrtc, request->target, &way.arch, error));
    TSM_TRY(compile_once(compiler, request, &way, binary, error));

    if (!binary->compiled && strstr(tsm_text_string(&binary->log), "ptxas")) {
        way.quiet = true;
        return compile_once(compiler, request, &way, binary, error);
    }
    if (!binary->compiled && way.quick) {
        way.quick = false;
        TSM_TRY(compile_once(compiler, request, &way, binary, error));
        if (binary->compiled) compiler->needs_plain_path = source;
    }
    if (binary->compiled && way.budget) return keep_budget(compiler, request, &way, binary, error);
    return TSM_OK;
}

const tsm_toolchain tsm_toolchain_cuda = {cuda_compiler_open, cuda_compiler_close, cuda_compile};
