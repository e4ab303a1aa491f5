#include "tuner/compiler/attempts.h"

#include <string.h>

/* A cause that a compiler's own words would not tell. */
typedef struct cause {
    tsm_dialect dialect;
    enum { ANYWHERE, FIRST_LINE } place; /* the latter if other errors bring the same sign */
    const char *signs[5];                /* any of these in the log */
    const char *sentence;                /* follows the target's name */
} cause;

static const char overloaded[] =
    "cannot tell which of several functions of one name is meant; a kernel that is to be tuned "
    "needs a name or template arguments of its own";

// clang-format off
static const cause causes[] = {
    {TSM_DIALECT_CUDA, ANYWHERE, {"<<<", "cudaLaunchDevice", "cudaGetParameterBuffer"},
     "would need dynamic parallelism for a launch from device code, which is not supported; make "
     "the launches the spec's steps"},
    {TSM_DIALECT_CUDA, ANYWHERE, {"texture is not a template", "surface is not a template"},
     "has no texture or surface references since CUDA 12"},
    {TSM_DIALECT_CUDA, ANYWHERE, {"\"__builtin_amdgcn_"},
     "cannot run AMD's built-in instructions; put them under #ifdef TSM_TARGET_HIP"},
    {TSM_DIALECT_HIP, ANYWHERE, {"<inline asm>", "' in asm"},
     "cannot run PTX; put inline PTX under #ifdef TSM_TARGET_CUDA"},
    {TSM_DIALECT_HIP, ANYWHERE, {"__cvta_", "'__nvvm_"},
     "lacks NVIDIA's built-in functions for inline PTX; put them under #ifdef TSM_TARGET_CUDA"},
    {TSM_DIALECT_HIP, ANYWHERE, {"image/texture API", "cudaSurfaceObject_t", "call to 'tex"},
     "has no textures or surfaces; read the data through a pointer"},
    {TSM_DIALECT_HIP, ANYWHERE, {"<<<", "reference to __global__ function", "hipConfigureCall"},
     "has no dynamic parallelism, which a launch from device code needs"},
    {TSM_DIALECT_HIP, ANYWHERE, {"nvcuda", "'wmma'"},
     "lacks NVIDIA's matrix instructions (wmma); put them under #ifdef TSM_TARGET_CUDA"},
    {TSM_DIALECT_HIP, ANYWHERE, {"'this_cluster'", "'cluster_group'", "__cluster_dims__"},
     "has no thread-block clusters"},
    {TSM_DIALECT_HIP, ANYWHERE, {"'cute'", "'cutlass'", "namespace cute;"},
     "cannot use CuTe or CUTLASS, which are NVIDIA's"},
    {TSM_DIALECT_HIP, ANYWHERE, {"'hipcub'", "= hipcub;", "'rocprim'", "'rocwmma'"},
     "needs that library's folder in include_dirs, or in ROCm's include folder"},
    {TSM_DIALECT_HIP, ANYWHERE, {"'cub'", "in 'cub::"},
     "has only the reductions, scans, loads and stores of CUB, which is NVIDIA's"},
    {TSM_DIALECT_HIP, ANYWHERE, {"ran out of registers"},
     "needs more registers than the kernel's budget"},
    {TSM_DIALECT_HIP, ANYWHERE, {"'curand", "curand_kernel.h"},
     "cannot use cuRAND, which is NVIDIA's"},
    {TSM_DIALECT_HIP, ANYWHERE, {"'thrust'"},
     "needs rocThrust's folder in include_dirs, for more than Thrust's pairs and tuples"},
    {TSM_DIALECT_CUDA, FIRST_LINE, {"cannot determine which instance of overloaded function"},
     overloaded},
    {TSM_DIALECT_HIP, FIRST_LINE, {"does not match required type 'void'"},
     overloaded},
};
// clang-format on

static bool has_sign(const char *log, const cause *row) {
    const size_t length = row->place == FIRST_LINE ? strcspn(log, "\n") : strlen(log);
    for (size_t i = 0; i < TSM_COUNT(row->signs) && row->signs[i]; i++)
        if (memmem(log, length, row->signs[i], strlen(row->signs[i]))) return true;
    return false;
}

/* The cause comes first, since a trial keeps only the start of its log. */
static void name_cause(tsm_dialect dialect, const char *target, tsm_text *log) {
    for (size_t i = 0; i < TSM_COUNT(causes); i++) {
        if (causes[i].dialect != dialect || !has_sign(tsm_text_string(log), &causes[i])) continue;
        tsm_text named = {0};
        tsm_text_format(&named, "error: %.*s %s\n%s", (int)strcspn(target, ":"), target,
                        causes[i].sentence, log->data);
        tsm_text_free(log);
        *log = named;
        return;
    }
}

tsm_hash tsm_request_subject(const tsm_compile_request *request) {
    tsm_hash subject = {0};
    tsm_hash_add_string(&subject, request->path);
    return subject;
}

static tsm_status attempt(const tsm_attempts *attempts, tsm_compiler *compiler,
                          const tsm_compile_request *request, tsm_header_order order,
                          tsm_binary *binary, tsm_error *error) {
    tsm_unit unit;
    *binary = (tsm_binary){.resources = TSM_RESOURCES_UNKNOWN};
    tsm_status status = tsm_unit_make(request, attempts->dialect, order, &unit, error);
    if (status == TSM_OK) status = attempts->compile(compiler, request, &unit, binary, error);
    tsm_unit_free(&unit);
    return status;
}

/* These come from the configuration, or from past the front end. */
static bool is_final(const tsm_binary *binary) {
    static const char *const signs[] = {"static assertion", "static_assert", "ptxas",
                                        "shared memory",    "budget of",     "ran out of registers",
                                        "<inline asm>"};
    for (size_t i = 0; i < TSM_COUNT(signs); i++)
        if (strstr(tsm_text_string(&binary->log), signs[i])) return true;
    return binary->compiled || binary->unsupported;
}

tsm_status tsm_attempts_compile(tsm_attempts *attempts, tsm_compiler *compiler,
                                const tsm_compile_request *request, tsm_binary *binary,
                                tsm_error *error) {
    const tsm_hash subject = tsm_request_subject(request);
    const bool is_known = tsm_hash_equal(subject, attempts->needs_own_order);
    const tsm_header_order first = is_known ? TSM_HEADERS_AS_WRITTEN : TSM_HEADERS_FIRST;
    const tsm_header_order second = is_known ? TSM_HEADERS_FIRST : TSM_HEADERS_AS_WRITTEN;
    tsm_status status = attempt(attempts, compiler, request, first, binary, error);
    if (status == TSM_OK && !is_final(binary)) {
        tsm_binary other;
        status = attempt(attempts, compiler, request, second, &other, error);
        if (other.compiled) attempts->needs_own_order = is_known ? (tsm_hash){0} : subject;
        /* A clash with a stand-in would hide the source's own mistake. */
        const bool is_clash = strstr(tsm_text_string(&binary->log), "tsm/") &&
                              !strstr(tsm_text_string(&binary->log), "candidate");
        const bool is_better = is_final(&other) || is_clash;
        tsm_binary_free(is_better ? binary : &other);
        if (is_better) *binary = other;
    }
    if (status == TSM_OK && !binary->compiled)
        name_cause(attempts->dialect, request->target, &binary->log);
    return status == TSM_OK ? tsm_text_status(&binary->log, error) : status;
}
