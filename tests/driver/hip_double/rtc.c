/* The double's hipRTC: the real one, and the cpu back end's build of the same source. */
#include <stdlib.h>
#include <string.h>

#include "tests/driver/hip_double/double.h"
#include "tuner/driver/hip/metadata.h"

TSM_HIP_RTC_FUNCTIONS(DOUBLE_EXPORT)

enum { MAX_NAMES = 64, INTERNAL_ERROR = 11 };

typedef struct program {
    void *real;
    tsm_text source, code;
    char *names[MAX_NAMES];
    size_t name_count;
} program;

static tsm_hip_rtc real;

/* The back end looks for comgr as soon as this library has loaded, and the real one brings it. */
__attribute__((constructor)) static void load_real(void) {
    const char *own = getenv("TILESMITH_ROCM_PATH"), *prefix = getenv("HIP_DOUBLE_REAL_PATH");
    char *saved = strdup(own ? own : ""), release[32];
    setenv("TILESMITH_ROCM_PATH", prefix ? prefix : "", 1);
    if (!saved || tsm_hip_rtc_load(&real, release, NULL) != TSM_OK) abort();
    setenv("TILESMITH_ROCM_PATH", saved, 1);
    free(saved);
}

const char *hiprtcGetErrorString(int result) {
    return real.hiprtcGetErrorString(result);
}

int hiprtcCreateProgram(void **handle, const char *source, const char *name, int count,
                        const char *const *headers, const char *const *header_names) {
    program *self = *handle = calloc(1, sizeof *self);
    if (!self) return TSM_HIPRTC_OUT_OF_MEMORY;
    tsm_text_add(&self->source, source);
    return real.hiprtcCreateProgram(&self->real, source, name, count, headers, header_names);
}

int hiprtcAddNameExpression(void *handle, const char *name) {
    program *self = handle;
    if (self->name_count == MAX_NAMES) return INTERNAL_ERROR;
    self->names[self->name_count++] = strdup(name);
    return real.hiprtcAddNameExpression(self->real, name);
}

int hiprtcGetLoweredName(void *handle, const char *name, const char **lowered) {
    return real.hiprtcGetLoweredName(((program *)handle)->real, name, lowered);
}

/* Takes the text back apart: our prelude is for AMD only, and the cpu has its own. */
static void split_source(const program *self, tsm_text *defines, tsm_compile_request *request) {
    static const char mark[] = "#line 1 \"<parameters>\"\n";
    const char *parameters = strstr(self->source.data, mark) + strlen(mark);
    request->source = strchr(strstr(parameters, "\n#line 1 \"") + 1, '\n') + 1;
    tsm_text_add(defines, "#define wall_clock64() (clock64() / 10)\n");
    tsm_text_add_bytes(defines, parameters, strstr(parameters, "\n#line 1 \"") - parameters);
    request->defines = tsm_text_string(defines);
}

/* Kernels come first, as a request has them. Returns how many there are. */
static size_t sort_names(program *self) {
    size_t kernels = 0;
    for (size_t i = 0; i < self->name_count; i++) {
        char *name = self->names[i];
        const char *lowered = "";
        hiprtcGetLoweredName(self, name, &lowered);
        if (!tsm_hip_kernel_read(self->code.data, self->code.length, lowered, &(tsm_hip_kernel){0}))
            continue;
        self->names[i] = self->names[kernels];
        self->names[kernels++] = name;
    }
    return kernels;
}

static void build_for_cpu(program *self, int count, const char *const *options,
                          tsm_binary *binary) {
    const tsm_driver *cpu = tsm_driver_named("cpu");
    const char *folders[MAX_NAMES], *const *names = (const char *const *)self->names;
    const size_t kernels = sort_names(self);
    tsm_text defines = {0}, path = {0};
    tsm_compile_request request = {.target = "cpu64",
                                   .kernels = {names, kernels},
                                   .symbols = {names + kernels, self->name_count - kernels},
                                   .include_dirs = {folders, 0}};
    for (int i = 0; i < count; i++) {
        if (strncmp(options[i], "-iquote", 7) == 0)
            tsm_text_format(&path, "%s/k.cu", options[i] + 7);
        if (strncmp(options[i], "-I", 2) == 0 && request.include_dirs.count < MAX_NAMES)
            folders[request.include_dirs.count++] = options[i] + 2;
    }
    request.path = tsm_text_string(&path);
    split_source(self, &defines, &request);
    static tsm_compiler *compiler;
    char version[64];
    if (compiler || tsm_toolchain_of(cpu)->open(&compiler, version, NULL) == TSM_OK)
        tsm_toolchain_of(cpu)->compile(compiler, &request, binary, NULL);
    tsm_text_free(&defines);
    tsm_text_free(&path);
}

/* Source that only AMD can build gets an empty trailer, and the runtime will not load it. */
static void add_trailer(program *self, const tsm_binary *binary) {
    tsm_text names = {0};
    const char *cpu_name = binary->names.data;
    for (size_t i = 0; binary->compiled && i < self->name_count; i++) {
        const char *lowered = "";
        hiprtcGetLoweredName(self, self->names[i], &lowered);
        tsm_text_format(&names, "%s%c%s%c", lowered, 0, cpu_name, 0);
        cpu_name += strlen(cpu_name) + 1;
    }
    const uint32_t size = self->code.length;
    const double_trailer trailer = {names.length, binary->compiled ? binary->code.length : 0};
    memcpy(self->code.data + DOUBLE_SIZE_OFFSET, &size, sizeof size);
    tsm_text_add_bytes(&self->code, &trailer, sizeof trailer);
    tsm_text_add_bytes(&self->code, tsm_text_string(&names), trailer.names_size);
    tsm_text_add_bytes(&self->code, tsm_text_string(&binary->code), trailer.code_size);
    tsm_text_free(&names);
}

int hiprtcCompileProgram(void *handle, int count, const char *const *options) {
    program *self = handle;
    size_t size = 0;
    const int result = real.hiprtcCompileProgram(self->real, count, options);
    /* With no names, this is a header that is being precompiled. */
    if (result != 0 || self->name_count == 0) return result;
    real.hiprtcGetCodeSize(self->real, &size);
    real.hiprtcGetCode(self->real, tsm_text_extend(&self->code, size));
    tsm_binary binary = {0};
    build_for_cpu(self, count, options, &binary);
    add_trailer(self, &binary);
    tsm_binary_free(&binary);
    return self->code.failed ? TSM_HIPRTC_OUT_OF_MEMORY : 0;
}

int hiprtcGetProgramLogSize(void *handle, size_t *size) {
    return real.hiprtcGetProgramLogSize(((program *)handle)->real, size);
}

int hiprtcGetProgramLog(void *handle, char *log) {
    return real.hiprtcGetProgramLog(((program *)handle)->real, log);
}

int hiprtcGetCodeSize(void *handle, size_t *size) {
    *size = ((program *)handle)->code.length;
    return 0;
}

int hiprtcGetCode(void *handle, char *code) {
    const program *self = handle;
    memcpy(code, self->code.data, self->code.length);
    return 0;
}

int hiprtcGetBitcodeSize(void *handle, size_t *size) {
    return real.hiprtcGetBitcodeSize(((program *)handle)->real, size);
}

int hiprtcGetBitcode(void *handle, char *bitcode) {
    return real.hiprtcGetBitcode(((program *)handle)->real, bitcode);
}

int hiprtcDestroyProgram(void **handle) {
    program *self = *handle;
    const int result = real.hiprtcDestroyProgram(&self->real);
    for (size_t i = 0; i < self->name_count; i++) free(self->names[i]);
    tsm_text_free(&self->source);
    tsm_text_free(&self->code);
    free(self);
    return result;
}
