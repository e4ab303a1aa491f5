/* The toolchain for AMD GPUs: hipRTC. */
#include "tuner/compiler/compiler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tuner/compiler/attempts.h"
#include "tuner/compiler/hip/budget.h"
#include "tuner/compiler/hip/dialect.h"
#include "tuner/compiler/hip/identity.h"
#include "tuner/compiler/hip/listing.h"
#include "tuner/compiler/hip/target.h"
#include "tuner/compiler/precompiled.h"
#include "tuner/driver/hip/api.h"
#include "tuner/driver/hip/metadata.h"

typedef struct hip_compiler {
    tsm_hip_rtc rtc;
    tsm_hip_comgr comgr;
    bool has_comgr;
    char version[64];
    tsm_attempts attempts;
    tsm_precompiled_set precompiled;
    tsm_hash subject; /* the latest source that needed concessions, and which */
    unsigned concessions;
} hip_compiler;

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

static bool read_resources(const hip_compiler *self, const tsm_compile_request *request,
                           tsm_binary *binary) {
    const char *name = binary->names.data;
    for (size_t i = 0; i < request->kernels.count; i++, name += strlen(name) + 1) {
        tsm_hip_kernel kernel;
        if (!tsm_hip_kernel_read(binary->code.data, binary->code.length, name, &kernel)) {
            tsm_text_format(&binary->log, "error: %s is not a __global__ function",
                            request->kernels.items[i]);
            return false;
        }
        if (i < TSM_MAX_SHARING) binary->each_kernel[i] = kernel.resources;
        if (i == 0) binary->resources = kernel.resources;
        const uint32_t budget = request->register_budget;
        if (!budget || kernel.resources.registers <= (int64_t)budget) continue;
        if (self->has_comgr && tsm_hip_registers_are_spare(&self->comgr, request->target, &kernel))
            continue;
        tsm_text_format(&binary->log,
                        "error: %s uses %d registers, over its budget of %u: the compiler cannot "
                        "spill that far, or a function that is not inlined takes them",
                        request->kernels.items[i], kernel.resources.registers, budget);
        return false;
    }
    return true;
}

static tsm_status read_success(const hip_compiler *self, void *program,
                               const tsm_compile_request *request, tsm_binary *binary,
                               tsm_error *error) {
    const tsm_hip_rtc *rtc = &self->rtc;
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
    if (request->kernels.count != 1 || !tsm_hip_identify(request, binary))
        tsm_hash_add(&binary->identity, binary->code.data, binary->code.length);
    binary->compiled = read_resources(self, request, binary);
    return TSM_OK;
}

static tsm_status create_program(const tsm_hip_rtc *rtc, const tsm_unit *unit, const tsm_text *text,
                                 void **program, tsm_error *error) {
    TSM_TRY(tsm_text_status(text, error));
    return check(rtc,
                 rtc->hiprtcCreateProgram(program, text->data, "kernel.hip",
                                          (int)unit->file_names.count, unit->file_texts.items,
                                          unit->file_names.items),
                 error);
}

static int run_compiler(const tsm_hip_rtc *rtc, void *program, const tsm_hip_input *input) {
    if (input->failed) return TSM_HIPRTC_OUT_OF_MEMORY;
    return rtc->hiprtcCompileProgram(program, (int)input->options.count, input->options.items);
}

static void add_front_end_option(tsm_hip_input *input, const char *option) {
    tsm_hip_input_add_option(input, "-Xclang", "");
    tsm_hip_input_add_option(input, option, "");
}

/* Reading hipRTC's built-in header takes five times as long as compiling a small kernel. hipRTC
 * has no call to precompile it, but when asked for bitcode it hands back whatever clang wrote.
 * Returns an open file, or -1. */
static int precompile(const tsm_hip_rtc *rtc, const tsm_unit *unit, tsm_hip_input *input) {
    const size_t usual = input->options.count;
    tsm_hip_input_add_option(input, "-fgpu-rdc", "");
    add_front_end_option(input, "-emit-pch");
    add_front_end_option(input, "-fmodules-embed-all-files"); /* hipRTC deletes them */
    void *program = NULL;
    tsm_text bytes = {0};
    tsm_error ignored;
    int file = -1;
    if (create_program(rtc, unit, &input->headers, &program, &ignored) == TSM_OK &&
        run_compiler(rtc, program, input) == 0)
        fetch(rtc, program, rtc->hiprtcGetBitcodeSize, rtc->hiprtcGetBitcode, &bytes, &ignored);
    if (!bytes.failed && strncmp(tsm_text_string(&bytes), "CPCH", 4) == 0)
        file = memfd_create("precompiled", MFD_CLOEXEC);
    if (file >= 0 && write(file, bytes.data, bytes.length) != (ssize_t)bytes.length) {
        close(file);
        file = -1;
    }
    if (program) rtc->hiprtcDestroyProgram(&program);
    tsm_text_free(&bytes);
    input->options.count = usual;
    return file;
}

static tsm_precompiled *precompiled_for(hip_compiler *self, const tsm_unit *unit,
                                        tsm_hip_input *input) {
    tsm_hash key = {0};
    tsm_hash_add(&key, input->headers.data, input->headers.length);
    for (size_t i = 0; i < input->options.count; i++)
        tsm_hash_add_string(&key, input->options.items[i]);
    tsm_precompiled *precompiled = tsm_precompiled_for(&self->precompiled, key);
    if (!precompiled->was_tried)
        tsm_precompiled_keep(precompiled, precompile(&self->rtc, unit, input));
    return precompiled;
}

static tsm_status build(const hip_compiler *self, const tsm_compile_request *request,
                        const tsm_unit *unit, const tsm_precompiled *precompiled,
                        tsm_hip_input *input, tsm_binary *binary, tsm_error *error) {
    const tsm_hip_rtc *rtc = &self->rtc;
    tsm_text text = {0};
    if (precompiled->file) {
        add_front_end_option(input, "-include-pch");
        add_front_end_option(input, precompiled->path);
        add_front_end_option(input, "-fno-validate-pch");
    } else {
        tsm_text_add(&text, input->headers.data);
    }
    tsm_text_add(&text, input->body.data);
    /* Otherwise a kernel with no launch bounds is compiled for 1,024 threads: 128 registers. */
    char threads[16];
    snprintf(threads, sizeof threads, "%u", request->block_threads);
    if (request->block_threads > 0 && request->block_threads <= 1024)
        tsm_hip_input_add_option(input, "--gpu-max-threads-per-block=", threads);

    void *program = NULL;
    tsm_status status = create_program(rtc, unit, &text, &program, error);
    if (status == TSM_OK) status = add_names(rtc, program, request, error);
    const int result = status == TSM_OK ? run_compiler(rtc, program, input) : 0;
    if (result == TSM_HIPRTC_COMPILATION || result == TSM_HIPRTC_INVALID_OPTION)
        status = read_failure(rtc, program, request->target, binary, error);
    else if (result != 0)
        status = check(rtc, result, error);
    else if (status == TSM_OK)
        status = read_success(self, program, request, binary, error);
    if (program) rtc->hiprtcDestroyProgram(&program);
    tsm_text_free(&text);
    return status;
}

static tsm_status compile_with(hip_compiler *self, const tsm_compile_request *request,
                               const tsm_unit *unit, unsigned concessions, tsm_binary *binary,
                               tsm_error *error) {
    tsm_hip_input input = {0};
    tsm_binary_free(binary);
    binary->resources = TSM_RESOURCES_UNKNOWN;
    tsm_status status = tsm_hip_input_make(request, unit, concessions, &input, error);
    if (status == TSM_OK)
        status =
            build(self, request, unit, precompiled_for(self, unit, &input), &input, binary, error);
    tsm_hip_input_free(&input);
    return status;
}

static tsm_status compile_unit(tsm_compiler *compiler, const tsm_compile_request *request,
                               const tsm_unit *unit, tsm_binary *binary, tsm_error *error) {
    hip_compiler *self = compiler;
    const tsm_hash subject = tsm_request_subject(request);
    if (tsm_hash_equal(subject, self->subject)) {
        TSM_TRY(compile_with(self, request, unit, self->concessions, binary, error));
        if (binary->compiled) return TSM_OK;
    }
    unsigned granted, wanted = 0;
    do {
        granted = wanted;
        TSM_TRY(compile_with(self, request, unit, granted, binary, error));
        wanted = granted | tsm_hip_concessions_for(tsm_text_string(&binary->log));
    } while (wanted != granted);
    if (binary->compiled && granted) {
        self->subject = subject;
        self->concessions = granted;
    }
    return TSM_OK;
}

static tsm_status hip_compile(tsm_compiler *compiler, const tsm_compile_request *request,
                              tsm_binary *binary, tsm_error *error) {
    hip_compiler *self = compiler;
    *binary = (tsm_binary){0};
    if (self->has_comgr)
        TSM_TRY(tsm_hip_target_check(&self->comgr, self->version, request->target, error));
    TSM_TRY(tsm_attempts_compile(&self->attempts, self, request, binary, error));
    if (!binary->compiled || !request->wants_listing) return TSM_OK;
    return tsm_hip_list(&self->comgr, request, binary, error);
}

static tsm_status hip_compiler_open(tsm_compiler **compiler, char version[64], tsm_error *error) {
    hip_compiler found = {.attempts = {TSM_DIALECT_HIP, compile_unit}};
    char release[32];
    /* ROCm 7's comgr would keep a second copy of every binary in the home folder, and report a full
     * disk there as an error in the source. */
    setenv("AMD_COMGR_CACHE", "0", 1);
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
    hip_compiler *self = compiler;
    if (self) tsm_precompiled_close(&self->precompiled);
    free(self);
}

/* A unit's fixed cost is about 50 ms. */
const tsm_toolchain tsm_toolchain_hip = {hip_compiler_open, hip_compiler_close, hip_compile,
                                         tsm_hip_identify, .unit_seconds = 5};
