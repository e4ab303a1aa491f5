/* Reads any text as a source, with one header beside it, and then lists, drafts and slices its
 * kernels. A slice must only leave out: each of its tokens is the source's, on the line that it
 * says. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/source/advice.h"
#include "tuner/source/read.h"
#include "tuner/source/render.h"
#include "tuner/source/slice_text.h"
#include "tuner/spec/draft_yaml.h"

static char folder[] = "/tmp/tilesmith-fuzz-XXXXXX", header[64], path[64];

static void clean_up(void) {
    unlink(header);
    rmdir(folder);
}

static void set_up(void) {
    static const char text[] = "#pragma once\n#include \"a.h\"\nconstexpr int N = 4;\n"
                               "#define CAT(a, b) a##b\n__device__ int f(int x) { return N; }\n";
    if (!mkdtemp(folder)) abort();
    snprintf(header, sizeof header, "%s/a.h", folder);
    snprintf(path, sizeof path, "%s/k.cu", folder);
    if (tsm_file_write(header, text, strlen(text), NULL) != TSM_OK) abort();
    atexit(clean_up);
}

static void check_slice(const tsm_program *program, const tsm_slice_request *request) {
    tsm_slice slice;
    tsm_hash hash = {0};
    tsm_text kept = {0};
    if (tsm_slice_make(program, request, &slice, NULL) || tsm_slice_hash(&slice, &hash, NULL))
        abort();
    const char *source = program->files.items[program->source_file].text;
    tsm_slice_file_text(&slice, program->source_file, &kept);
    if (kept.length != strlen(source)) abort();
    for (size_t i = 0; i < kept.length; i++)
        if (kept.data[i] != source[i] && (kept.data[i] != ' ' || source[i] == '\n')) abort();
    tsm_text_free(&kept);
    tsm_slice_free(&slice);
}

static void use(const tsm_program *program, const char *source, tsm_arena *arena) {
    tsm_setting settings[] = {{"N", {8}}, {"T", tsm_value_of("f")}};
    const char *kernel = "k<N>";
    tsm_text defines = {0}, text = {0};
    tsm_error error;
    tsm_found_kernels kernels;
    tsm_draft draft;
    if (!tsm_find_kernels(program, NULL, arena, &kernels, &error)) kernel = kernels.items->instance;
    if (!tsm_draft_kernel(program, kernel, arena, &draft, &error))
        tsm_draft_write(program, &draft, &(tsm_draft_context){"k.cu"}, &text);
    tsm_slice_request request = {{&kernel, 1}};
    check_slice(program, &request);
    request.values = &(tsm_settings){settings, TSM_COUNT(settings)};
    if (tsm_render(program, &request, &defines, &text, &error)) abort();
    tsm_advise(program, source, 1000, &text);
    tsm_text_free(&defines);
    tsm_text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*path) set_up();
    tsm_arena arena = {0};
    const tsm_value number = {8}, word = tsm_value_of("f");
    const tsm_parameter parameters[] = {{"N", &number, 1}, {"T", &word, 1}};
    char *source = tsm_arena_text(&arena, (const char *)data, size);
    if (!source) abort();
    /* An #include must not lead out of the scratch folder. */
    for (char *next = source; (next = strchr(next, '/')); next++) {
        const bool is_in_path = next > source && strchr("\"<.", next[-1]);
        if (is_in_path || tsm_is_name_character(next[1]) || next[1] == '.') *next = '%';
    }
    const tsm_program_request request = {
        path, source, .parameters = {parameters, TSM_COUNT(parameters)}, .first_shape_value = 2};
    const tsm_program *program;
    tsm_error error = {0};
    if (tsm_program_read(&request, &arena, &program, &error) == TSM_OK)
        use(program, source, &arena);
    else if (!*error.message)
        abort();
    tsm_arena_free(&arena);
    return 0;
}
