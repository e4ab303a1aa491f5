#include "tuner/compiler/cpu/headers.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"

enum { LARGEST_HEADER = 64 << 20 };

/* Each is one line. The declarations are in the library, whose parts these lines may cue. Other
 * standard headers, such as <stdint.h> and <type_traits>, are the host's own. */
static const struct stand_in {
    const char *names, *line;
} stand_ins[] = {
    {"<cuda_fp16.h><hip/hip_fp16.h>", "typedef __half half; typedef __half2 half2;"},
    {"<cuda_bf16.h><hip/hip_bf16.h>", "typedef __nv_bfloat16 nv_bfloat16;"},
    {"<hip/hip_bfloat16.h>", "typedef __nv_bfloat16 hip_bfloat16;"},
    {"<cuda.h><cuda_runtime.h><cuda_runtime_api.h><hip/hip_runtime.h><hip/hip_runtime_api.h>",
     "#include <stdint.h>"},
    {"<device_launch_parameters.h><device_functions.h><vector_types.h><vector_functions.h>"
     "<math_constants.h><math_functions.h><builtin_types.h><hip/hip_vector_types.h><math.h><cmath>"
     "<stdio.h><cstdio><stdlib.h><cstdlib><string.h><cstring><assert.h><cassert>"
     "<cooperative_groups.h><cooperative_groups/reduce.h><hip/hip_cooperative_groups.h>",
     ""},
    /* Code that goes on to use these is not runnable here. */
    {"<mma.h><rocwmma/rocwmma.hpp><cuda_fp8.h><cuda_pipeline.h><cuda_pipeline_primitives.h>", ""},
};

/* The vendors' template libraries are written for their own compilers. */
static bool is_vendor_library(const char *name) {
    return fnmatch("@(cub|thrust|cuda|cute|cutlass|hipcub|rocprim|ck)/*", name, FNM_EXTMATCH) == 0;
}

static const char *stand_in_for(const char *name) {
    const size_t length = strlen(name);
    for (size_t i = 0; i < TSM_COUNT(stand_ins); i++)
        for (const char *next = stand_ins[i].names; next; next = strchr(next + 1, '<'))
            if (strncmp(next + 1, name, length) == 0 && next[1 + length] == '>')
                return stand_ins[i].line;
    return is_vendor_library(name) ? "tsm_cpu_vendor_library;" : NULL;
}

/* If the line is an #include, copies the header's name and returns what follows it. */
static const char *read_include(const char *line, char *name, size_t size, bool *is_quoted) {
    line += strspn(line, " \t");
    if (*line++ != '#') return NULL;
    line += strspn(line, " \t");
    if (strncmp(line, "include", 7) != 0) return NULL;
    line += 7 + strspn(line + 7, " \t");
    *is_quoted = *line == '"';
    if (!*is_quoted && *line != '<') return NULL;
    const size_t length = strcspn(++line, "\">\n");
    if (length >= size || line[length] != (*is_quoted ? '"' : '>')) return NULL;
    memcpy(name, line, length);
    name[length] = '\0';
    return line + length + 1;
}

static bool is_file(const tsm_text *path) {
    struct stat facts;
    return stat(tsm_text_string(path), &facts) == 0 && S_ISREG(facts.st_mode);
}

/* Leaves `path` empty if the header is in none of the user's folders. */
static void find(const tsm_compile_request *request, const char *includer, const char *name,
                 bool is_quoted, tsm_text *path) {
    if (is_quoted) tsm_path_beside(path, includer, name);
    if (is_quoted && !is_file(path)) {
        tsm_text_truncate(path, 0);
        tsm_path_beside(path, request->path, name);
    }
    for (size_t i = 0; i < request->include_dirs.count && !is_file(path); i++) {
        tsm_text_truncate(path, 0);
        tsm_text_format(path, "%s/%s", request->include_dirs.items[i], name);
    }
    if (!is_file(path)) tsm_text_truncate(path, 0);
}

/* Gives the header's copy, which is filled later, or NULL if there is no room for one. */
static tsm_status copy_of(tsm_cpu_headers *headers, const char *path, const tsm_cpu_file **copy,
                          tsm_error *error) {
    char *real = realpath(path, NULL);
    if (!real) return tsm_fail_errno(error, "%s", path);
    struct tsm_cpu_header *header = headers->items, *end = header + headers->count;
    while (header < end && strcmp(header->path, real) != 0) header++;
    *copy = header < headers->items + TSM_CPU_MAX_HEADERS ? &header->copy : NULL;
    if (header < end || !*copy) {
        free(real);
        return TSM_OK;
    }
    header->path = real;
    headers->count++;
    return tsm_cpu_file_create(&header->copy, "", 0, error);
}

/* Appends what stands for one #include. */
static tsm_status redirect_one(tsm_cpu_headers *headers, const tsm_compile_request *request,
                               const char *includer, const char *name, bool is_quoted,
                               tsm_text *result, tsm_error *error) {
    tsm_text path = {0};
    const tsm_cpu_file *copy = NULL;
    const char *stand_in = stand_in_for(name);
    /* A spec may list the toolkit's folder, but only the user's own "math.h" beats a stand-in. */
    tsm_compile_request search = *request;
    if (stand_in) search.include_dirs.count = 0;
    find(&search, includer, name, is_quoted, &path);
    tsm_status status = tsm_text_status(&path, error);
    if (!status && path.length) status = copy_of(headers, path.data, &copy, error);
    if (copy || path.length)
        tsm_text_format(result, "#include \"%s\"", copy ? copy->path : path.data);
    else if (stand_in)
        tsm_text_add(result, stand_in);
    else
        tsm_text_format(result, is_quoted ? "#include \"%s\"" : "#include <%s>", name);
    tsm_text_free(&path);
    return status;
}

static tsm_status redirect(tsm_cpu_headers *headers, const tsm_compile_request *request,
                           const char *path, const char *text, tsm_text *result, tsm_error *error) {
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    while (*text) {
        char name[1024];
        bool is_quoted = false;
        const char *rest = read_include(text, name, sizeof name, &is_quoted);
        if (rest) TSM_TRY(redirect_one(headers, request, path, name, is_quoted, result, error));
        if (rest) text = rest;
        const char *end = strchrnul(text, '\n');
        end += *end == '\n';
        tsm_text_add_bytes(result, text, (size_t)(end - text));
        text = end;
    }
    return tsm_text_status(result, error);
}

static tsm_status fill_copy(tsm_cpu_headers *headers, const tsm_compile_request *request,
                            const struct tsm_cpu_header *header, tsm_error *error) {
    tsm_text original = {0}, redirected = {0}, copy = {0};
    /* A header that cannot be read matters only if the preprocessor comes to it. */
    tsm_status status = tsm_file_read(header->path, LARGEST_HEADER, &original, error);
    if (status == TSM_ERROR_INPUT) {
        tsm_text_truncate(&original, 0);
        tsm_text_add(&original, "#error this header cannot be read");
        status = TSM_OK;
    }
    if (!status)
        status = redirect(headers, request, header->path, tsm_text_string(&original), &redirected,
                          error);
    const tsm_compile_request named = {
        .path = header->path, .source = tsm_text_string(&redirected), .defines = ""};
    tsm_compile_text(&named, "", &copy);
    if (!status) status = tsm_text_status(&copy, error);
    if (!status) status = tsm_cpu_file_append(&header->copy, copy.data, copy.length, error);
    tsm_text_free(&original);
    tsm_text_free(&redirected);
    tsm_text_free(&copy);
    return status;
}

tsm_status tsm_cpu_headers_redirect(tsm_cpu_headers *headers, const tsm_compile_request *request,
                                    tsm_text *prelude, tsm_text *source, tsm_error *error) {
    static const char flag[] = "--pre-include=";
    for (size_t i = 0; i < request->options.count; i++) {
        const char *option = request->options.items[i];
        if (strncmp(option, flag, strlen(flag)) != 0) continue;
        TSM_TRY(redirect_one(headers, request, request->path, option + strlen(flag), true, prelude,
                             error));
        tsm_text_add(prelude, "\n");
    }
    TSM_TRY(redirect(headers, request, request->path, request->source, source, error));
    for (size_t i = 0; i < headers->count; i++)
        TSM_TRY(fill_copy(headers, request, &headers->items[i], error));
    return TSM_OK;
}

void tsm_cpu_headers_free(tsm_cpu_headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        free(headers->items[i].path);
        tsm_cpu_file_close(&headers->items[i].copy);
    }
    headers->count = 0;
}
