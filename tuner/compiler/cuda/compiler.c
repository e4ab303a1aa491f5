/* Compiles one request to a cubin with NVRTC, and holds its kernels to their register budget. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/compiler/attempts.h"
#include "tuner/compiler/cuda/listing.h"
#include "tuner/compiler/cuda/options.h"
#include "tuner/compiler/cuda/output.h"
#include "tuner/compiler/cuda/pch_file.h"
#include "tuner/compiler/precompiled.h"

enum { FEWEST_REGISTERS = 24, MOST_REGISTERS = 255 };

static const char prelude[] = {
#include "tuner/compiler/cuda/include/prelude.cuh.inc"
};

/* NVRTC looks for headers beside this name first. A relative one would mean the working folder. */
static const char program_name[] = "/tilesmith/kernel.cu";

typedef struct cuda_compiler {
    tsm_nvrtc nvrtc;
    tsm_attempts attempts;
    tsm_precompiled_set precompiled;
    tsm_hash checked; /* the latest source that passed check_templates */
    int arch;         /* of the request in hand */
} cuda_compiler;

static void cuda_compiler_close(tsm_compiler *opaque) {
    cuda_compiler *compiler = opaque;
    tsm_precompiled_close(&compiler->precompiled);
    tsm_text_free(&compiler->nvrtc.folder);
    free(compiler);
}

/* As ptxas will take it. */
static uint32_t budget_of(const tsm_compile_request *request) {
    const uint32_t budget = request->register_budget;
    if (budget && budget < FEWEST_REGISTERS) return FEWEST_REGISTERS;
    return budget > MOST_REGISTERS ? MOST_REGISTERS : budget;
}

/* The expression that names the request's i-th kernel or symbol. */
static const char *name_expression(const tsm_compile_request *request, size_t i, tsm_text *text) {
    const size_t kernels = request->kernels.count;
    tsm_text_truncate(text, 0);
    tsm_text_format(text, "%s%s", i < kernels ? "" : "&",
                    i < kernels ? request->kernels.items[i] : request->symbols.items[i - kernels]);
    return tsm_text_string(text);
}

/* Only the headers that a text opens with are precompiled, so the prelude is one. */
static int create_program(const tsm_nvrtc *nvrtc, const tsm_compile_request *request,
                          const tsm_unit *unit, void **program) {
    const size_t count = unit->file_names.count;
    const char **names = calloc(2 * (count + 1), sizeof *names);
    if (!names) return NVRTC_ERROR_OUT_OF_MEMORY;
    const char **texts = names + count + 1;
    tsm_text headers = {0}, text = {0};
    tsm_text_format(&headers, "%s%s", prelude, tsm_text_string(&unit->headers));
    for (size_t i = 0; i < count; i++) {
        names[i] = unit->file_names.items[i];
        texts[i] = unit->file_texts.items[i];
    }
    names[count] = "tsm/prelude.h";
    texts[count] = headers.data;
    tsm_text_add(&text, "#include <tsm/prelude.h>\nstatic_assert(true, \"ends the prelude\");\n");
    if (request->register_budget)
        tsm_text_format(&text,
                        "#undef __launch_bounds__\n#define __launch_bounds__(...) "
                        "__maxnreg__(tsm_registers_within(%u, __VA_ARGS__))\n",
                        budget_of(request));
    tsm_text_add(&text, tsm_text_string(&unit->body));
    int code = NVRTC_ERROR_OUT_OF_MEMORY;
    if (!text.failed && !headers.failed)
        code = nvrtc->nvrtcCreateProgram(program, text.data, program_name, (int)count + 1, texts,
                                         names);
    for (size_t i = 0; !code && i < request->kernels.count + request->symbols.count; i++)
        code = nvrtc->nvrtcAddNameExpression(*program, name_expression(request, i, &text));
    tsm_text_free(&text);
    tsm_text_free(&headers);
    free(names);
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

/* Loading a precompiled header takes as long as reading NVRTC's own header and our stand-ins. */
static bool has_heavy_headers(const tsm_unit *unit) {
    return unit->has_libraries || unit->parts & tsm_vendors_parts(TSM_DIALECT_CUDA);
}

/* The first compile with heavy headers leaves them precompiled, and the rest use that. `quiet`
 * gives up the resources, for which ptxas needs -v, since NVRTC then loses ptxas's errors. */
static int run_with_options(cuda_compiler *compiler, const tsm_compile_request *request,
                            const tsm_unit *unit, bool quiet, void *program) {
    tsm_text options = {0};
    tsm_cuda_options(&compiler->nvrtc, request, unit, compiler->arch, &options);
    tsm_hash key = {0};
    tsm_hash_add(&key, options.data, options.length);
    tsm_hash_add(&key, unit->headers.data, unit->headers.length);
    tsm_precompiled *precompiled = tsm_precompiled_for(&compiler->precompiled, key);
    tsm_pch_file pch;
    const bool creates = compiler->nvrtc.version >= 1208 && has_heavy_headers(unit) &&
                         !precompiled->was_tried && tsm_pch_file_expect(&pch);
    if (creates) TSM_ADD_OPTION(&options, "--create-pch=%s", pch.path);
    if (precompiled->file) TSM_ADD_OPTION(&options, "--use-pch=%s", precompiled->path);
    if (!quiet) TSM_ADD_OPTION(&options, "--ptxas-options=-v");
    if (request->register_budget) TSM_ADD_OPTION(&options, "--maxrregcount=%u", budget_of(request));
    const int code = run_compiler(&compiler->nvrtc, program, &options);
    if (creates) tsm_precompiled_keep(precompiled, tsm_pch_file_take(&pch));
    tsm_text_free(&options);
    return code;
}

static int fetch(int (*size_of)(void *, size_t *), int (*get)(void *, char *), void *program,
                 tsm_text *text) {
    size_t size = 0;
    const int code = size_of(program, &size);
    char *room = tsm_text_extend(text, size);
    return code ? code : room ? get(program, room) : NVRTC_ERROR_OUT_OF_MEMORY;
}

static int read_ptx(const tsm_nvrtc *nvrtc, const tsm_compile_request *request, void *program,
                    tsm_binary *binary) {
    tsm_text ptx = {0};
    const int code = fetch(nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, program, &ptx);
    /* There is none if an option asked for other output. */
    binary->uses_variables = code || ptx.length < 2 || tsm_cuda_uses_variables(ptx.data);
    if (!code && request->wants_listing)
        tsm_cuda_list(tsm_text_string(&ptx), &binary->code, &binary->listing);
    tsm_text_free(&ptx);
    return binary->listing.failed ? NVRTC_ERROR_OUT_OF_MEMORY : code;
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

static void describe(const tsm_compile_request *request, const char *log, tsm_binary *binary) {
    const char *name = binary->names.data;
    for (size_t i = 0; i < request->kernels.count && i < TSM_MAX_SHARING; i++) {
        binary->each_kernel[i] = tsm_cuda_read_resources(log, name);
        name += strlen(name) + 1;
    }
    if (request->kernels.count != 1 || !tsm_cuda_identify(request, binary))
        binary->identity = tsm_cuda_identity(binary->code.data, binary->code.length);
}

static void check_budget(const tsm_compile_request *request, const char *log, tsm_binary *binary) {
    const int32_t budget = (int32_t)budget_of(request);
    const char *name = binary->names.data;
    for (size_t i = 0; i < request->kernels.count; i++, name += strlen(name) + 1) {
        const int32_t used = tsm_cuda_read_resources(log, name).registers;
        if (used <= budget) continue;
        tsm_binary_free(binary);
        binary->resources = TSM_RESOURCES_UNKNOWN;
        tsm_text_format(&binary->log,
                        "the budget of %d registers cannot be kept: %s takes %d, since its own "
                        "__maxnreg__ or instructions override the budget",
                        budget, request->kernels.items[i], used);
        return;
    }
    if (request->register_budget < FEWEST_REGISTERS)
        tsm_text_format(&binary->log,
                        "the register budget was raised to %d, the least that ptxas accepts",
                        budget);
}

static tsm_status compile_once(cuda_compiler *compiler, const tsm_compile_request *request,
                               const tsm_unit *unit, bool quiet, tsm_binary *binary,
                               tsm_error *error) {
    const tsm_nvrtc *nvrtc = &compiler->nvrtc;
    tsm_text log = {0};
    void *program = NULL;
    tsm_binary_free(binary);
    int code = create_program(nvrtc, request, unit, &program);
    if (!code) code = run_with_options(compiler, request, unit, quiet, program);
    if (program) fetch(nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, program, &log);
    if (!code) code = collect(nvrtc, request, program, binary);
    if (!code) code = read_ptx(nvrtc, request, program, binary);
    binary->compiled = !code && binary->code.length;
    binary->resources =
        tsm_cuda_read_resources(tsm_text_string(&log), tsm_text_string(&binary->names));
    if (binary->compiled) {
        describe(request, tsm_text_string(&log), binary);
        if (request->register_budget) check_budget(request, tsm_text_string(&log), binary);
    } else {
        tsm_cuda_read_errors(log.length > 1 ? log.data : "NVRTC gave no cubin", &binary->log);
    }
    if (program) nvrtc->nvrtcDestroyProgram(&program);
    tsm_text_free(&log);
    if (code == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s", tsm_text_string(&binary->log));
    return code == NVRTC_ERROR_OUT_OF_MEMORY ? tsm_fail_memory(error) : TSM_OK;
}

static bool names_template(const tsm_compile_request *request) {
    for (size_t i = 0; i < request->kernels.count; i++)
        if (strchr(request->kernels.items[i], '<')) return true;
    return false;
}

/* After an error in a template's signature, NVRTC crashes when it comes to name an instance. So
 * such a source is first read with no names, until it has passed once. */
static tsm_status check_templates(cuda_compiler *compiler, const tsm_compile_request *request,
                                  const tsm_unit *unit, tsm_binary *binary, tsm_error *error) {
    tsm_hash subject = tsm_request_subject(request);
    if (request->kernels.count)
        tsm_hash_add(&subject, request->kernels.items[0], strcspn(request->kernels.items[0], "<"));
    tsm_hash_add(&subject, unit->headers.data, unit->headers.length);
    if (!names_template(request) || tsm_hash_equal(subject, compiler->checked)) return TSM_OK;
    tsm_compile_request nameless = *request;
    nameless.kernels.count = nameless.symbols.count = nameless.register_budget = 0;
    TSM_TRY(compile_once(compiler, &nameless, unit, true, binary, error));
    if (binary->compiled) compiler->checked = subject;
    return TSM_OK;
}

static tsm_status compile_checked(cuda_compiler *compiler, const tsm_compile_request *request,
                                  const tsm_unit *unit, tsm_binary *binary, tsm_error *error) {
    TSM_TRY(check_templates(compiler, request, unit, binary, error));
    if (binary->log.length) return TSM_OK;
    TSM_TRY(compile_once(compiler, request, unit, false, binary, error));
    if (!binary->compiled && strstr(tsm_text_string(&binary->log), "ptxas"))
        return compile_once(compiler, request, unit, true, binary, error);
    return TSM_OK;
}

/* Trouble with a precompiled header, such as a disk that filled, is not the source's fault. */
static tsm_status compile_unit(tsm_compiler *opaque, const tsm_compile_request *request,
                               const tsm_unit *unit, tsm_binary *binary, tsm_error *error) {
    cuda_compiler *compiler = opaque;
    TSM_TRY(compile_checked(compiler, request, unit, binary, error));
    if (!tsm_cuda_blames_precompiling(tsm_text_string(&binary->log))) return TSM_OK;
    tsm_precompiled_keep(&compiler->precompiled.items[0], -1);
    tsm_binary_free(binary);
    return compile_checked(compiler, request, unit, binary, error);
}

static tsm_status cuda_compile(tsm_compiler *opaque, const tsm_compile_request *request,
                               tsm_binary *binary, tsm_error *error) {
    cuda_compiler *compiler = opaque;
    TSM_TRY(tsm_nvrtc_check_target(&compiler->nvrtc, request->target, &compiler->arch, error));
    return tsm_attempts_compile(&compiler->attempts, compiler, request, binary, error);
}

static tsm_status cuda_compiler_open(tsm_compiler **result, char version[64], tsm_error *error) {
    cuda_compiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler) return tsm_fail_memory(error);
    compiler->attempts = (tsm_attempts){TSM_DIALECT_CUDA, compile_unit};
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

/* A unit's fixed cost is about 20 ms. */
const tsm_toolchain tsm_toolchain_cuda = {cuda_compiler_open, cuda_compiler_close, cuda_compile,
                                          tsm_cuda_identify, .unit_seconds = 1};
