/* The toolchain for AMD GPUs: hipRTC. */
#include "tuner/compiler/compiler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tuner/compiler/hip/dialect.h"
#include "tuner/compiler/hip/target.h"
#include "tuner/driver/hip/api.h"
#include "tuner/driver/hip/metadata.h"

typedef struct hip_compiler {
    tsm_hip_rtc rtc;
    tsm_hip_comgr comgr;
    bool has_comgr;
    char version[64];
} hip_compiler;

static tsm_status hip_compiler_open(tsm_compiler **compiler, char version[64], tsm_error *error) {
    hip_compiler found = {0};
    char release[32];
    TSM_TRY(tsm_hip_rtc_load(&found.rtc, release, error));
    found.has_comgr = tsm_hip_comgr_find(&found.rtc, &found.comgr);
    size_t major = 0, minor = 0;
    if (found.has_comgr) found.comgr.amd_comgr_get_version(&major, &minor);
    if (strchr(release, '.'))
        snprintf(found.version, sizeof found.version, "hipRTC %s", release);
    else
        snprintf(found.version, sizeof found.version, "hipRTC (comgr %zu.%zu)", major, minor);
    hip_compiler *self = malloc(sizeof *self);
    if (!self) return tsm_fail_memory(error);
    *self = found;
    tsm_copy_string(version, 64, self->version);
    *compiler = self;
    return TSM_OK;
}

static void hip_compiler_close(tsm_compiler *compiler) {
    free(compiler);
}

static tsm_status check(const tsm_hip_rtc *rtc, int result, tsm_error *error) {
    if (result == 0) return TSM_OK;
    if (result == TSM_HIPRTC_OUT_OF_MEMORY)
        return tsm_fail(error, TSM_ERROR_MEMORY, "hipRTC ran out of memory");
    return tsm_fail(error, TSM_ERROR_INTERNAL, "hipRTC failed: %s",
                    rtc->hiprtcGetErrorString(result));
}

/* The kernels and then the symbols. NULL past the last. */
static const char *name_at(const tsm_compile_request *request, size_t index) {
    if (index < request->kernels.count) return request->kernels.items[index];
    index -= request->kernels.count;
    return index < request->symbols.count ? request->symbols.items[index] : NULL;
}

static tsm_status add_names(const tsm_hip_rtc *rtc, void *program,
                            const tsm_compile_request *request, tsm_error *error) {
    const char *name;
    for (size_t i = 0; (name = name_at(request, i)); i++) {
        size_t first = 0;
        while (strcmp(name_at(request, first), name) != 0) first++;
        /* A name given twice is a redefinition to hipRTC. */
        if (first == i) TSM_TRY(check(rtc, rtc->hiprtcAddNameExpression(program, name), error));
    }
    return TSM_OK;
}

static tsm_status fetch(const tsm_hip_rtc *rtc, void *program, int (*get_size)(void *, size_t *),
                        int (*get)(void *, char *), tsm_text *text, tsm_error *error) {
    size_t size;
    TSM_TRY(check(rtc, get_size(program, &size), error));
    if (size == 0) return TSM_OK;
    char *bytes = tsm_text_extend(text, size);
    return bytes ? check(rtc, get(program, bytes), error) : tsm_fail_memory(error);
}

/* hipRTC compiles through files, and reports the loss of them as an error in the source, with an
 * empty log or a misleading one. */
static tsm_status check_scratch_folder(const char *log, tsm_error *error) {
    enum { NEEDED_BYTES = 8 << 20 };
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    struct statvfs disk;
    int cause = 0;
    if (access(folder, W_OK | X_OK) != 0)
        cause = errno;
    else if (strstr(log, strerror(ENOSPC)) || (statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
                                               disk.f_bavail * disk.f_frsize < NEEDED_BYTES))
        cause = ENOSPC;
    if (!cause && *log) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_IO,
                    "hipRTC cannot keep its temporary files in %s (%s); set TMPDIR to a folder "
                    "with room",
                    folder, cause ? strerror(cause) : "it failed without a word");
}

/* Puts the cause first where clang's words would not tell it to someone who knows CUDA. */
static void explain(const char *log, const char *target, tsm_text *explained) {
    static const char needs[] = "local memory (", limit[] = ") exceeds limit (";
    const int length = (int)strcspn(target, ":");
    const char *needed = strstr(log, needs), *allowed = needed ? strstr(needed, limit) : NULL;
    if (allowed)
        tsm_text_format(explained,
                        "error: the kernel needs %ld bytes of shared memory, and %.*s has %ld\n",
                        strtol(needed + strlen(needs), NULL, 10), length, target,
                        strtol(allowed + strlen(limit), NULL, 10));
    tsm_text_add(explained, log);
    if (strstr(log, "unknown argument"))
        tsm_text_add(explained,
                     "note: an option for NVRTC alone goes under options: {nvidia: ...}\n");
    if (strstr(log, "<inline asm>") || strstr(log, "' in asm"))
        tsm_text_format(explained,
                        "note: %.*s cannot run PTX; put inline PTX under #ifdef TSM_TARGET_CUDA\n",
                        length, target);
}

static tsm_status read_failure(const tsm_hip_rtc *rtc, void *program, const char *target,
                               tsm_binary *binary, tsm_error *error) {
    tsm_text log = {0};
    tsm_status status =
        fetch(rtc, program, rtc->hiprtcGetProgramLogSize, rtc->hiprtcGetProgramLog, &log, error);
    if (status == TSM_OK) status = check_scratch_folder(tsm_text_string(&log), error);
    if (status == TSM_OK) explain(tsm_text_string(&log), target, &binary->log);
    tsm_text_free(&log);
    return status;
}

static bool read_resources(const tsm_compile_request *request, tsm_binary *binary) {
    tsm_hip_kernel kernel;
    if (request->kernels.count == 0) return true;
    if (!tsm_hip_kernel_read(binary->code.data, binary->code.length, binary->names.data, &kernel)) {
        tsm_text_format(&binary->log, "error: %s is not a __global__ function",
                        request->kernels.items[0]);
        return false;
    }
    binary->resources = kernel.resources;
    if (!request->register_budget ||
        kernel.resources.registers <= (int64_t)request->register_budget)
        return true;
    tsm_text_format(&binary->log,
                    "error: the kernel uses %d registers, over its budget of %u: the compiler "
                    "cannot spill that far, or a function that is not inlined takes them",
                    kernel.resources.registers, request->register_budget);
    return false;
}

static tsm_status read_success(const tsm_hip_rtc *rtc, void *program,
                               const tsm_compile_request *request, tsm_binary *binary,
                               tsm_error *error) {
    TSM_TRY(fetch(rtc, program, rtc->hiprtcGetCodeSize, rtc->hiprtcGetCode, &binary->code, error));
    const char *name, *lowered;
    for (size_t i = 0; (name = name_at(request, i)); i++) {
        if (rtc->hiprtcGetLoweredName(program, name, &lowered) != 0) {
            tsm_text_format(&binary->log, "error: %s is not a kernel or a device variable", name);
            return TSM_OK;
        }
        tsm_text_add_bytes(&binary->names, lowered, strlen(lowered) + 1);
    }
    TSM_TRY(tsm_text_status(&binary->names, error));
    tsm_hash_add(&binary->identity, binary->code.data, binary->code.length);
    binary->compiled = read_resources(request, binary);
    return TSM_OK;
}

static tsm_status build(const tsm_hip_rtc *rtc, void *program, const tsm_hip_input *input,
                        const tsm_compile_request *request, tsm_binary *binary, tsm_error *error) {
    TSM_TRY(add_names(rtc, program, request, error));
    const int result = rtc->hiprtcCompileProgram(program, input->option_count, input->options);
    if (result == TSM_HIPRTC_COMPILATION || result == TSM_HIPRTC_INVALID_OPTION)
        return read_failure(rtc, program, request->target, binary, error);
    TSM_TRY(check(rtc, result, error));
    return read_success(rtc, program, request, binary, error);
}

static tsm_status attempt(const tsm_hip_rtc *rtc, const tsm_compile_request *request,
                          unsigned concessions, tsm_binary *binary, tsm_error *error) {
    *binary = (tsm_binary){.resources = TSM_RESOURCES_UNKNOWN};
    tsm_hip_input input = {0};
    void *program = NULL;
    tsm_status status = tsm_hip_input_make(request, concessions, &input, error);
    if (status == TSM_OK)
        status = check(rtc,
                       rtc->hiprtcCreateProgram(&program, input.text.data, "kernel.hip",
                                                input.header_count, input.header_texts,
                                                input.header_names),
                       error);
    if (status == TSM_OK) status = build(rtc, program, &input, request, binary, error);
    if (status == TSM_OK) status = tsm_text_status(&binary->log, error);
    if (program) rtc->hiprtcDestroyProgram(&program);
    tsm_hip_input_free(&input);
    return status;
}

static tsm_status hip_compile(tsm_compiler *compiler, const tsm_compile_request *request,
                              tsm_binary *binary, tsm_error *error) {
    const hip_compiler *self = compiler;
    *binary = (tsm_binary){0};
    if (self->has_comgr)
        TSM_TRY(tsm_hip_target_check(&self->comgr, self->version, request->target, error));
    for (unsigned granted = 0;;) {
        TSM_TRY(attempt(&self->rtc, request, granted, binary, error));
        const unsigned wanted = granted | tsm_hip_concessions_for(tsm_text_string(&binary->log));
        if (wanted == granted) return TSM_OK;
        granted = wanted;
        tsm_binary_free(binary);
    }
}

const tsm_toolchain tsm_toolchain_hip = {hip_compiler_open, hip_compiler_close, hip_compile};
