#include "tuner/source/read.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/source/brackets.h"
#include "tuner/source/declarations.h"
#include "tuner/source/host_code.h"
#include "tuner/source/parameters.h"
#include "tuner/source/preprocess.h"
#include "tuner/source/shadows.h"

static const char guessed_macros[] = "#define __cplusplus 201703L\n"
                                     "#define __linux__ 1\n"
                                     "#define __GNUC__ 12\n"
                                     "#define __CUDACC__ 1\n"
                                     "#define __NVCC__ 1\n"
                                     "#define __CUDACC_VER_MAJOR__ 12\n"
                                     "#define __CUDA_ARCH__ 900\n"
                                     "#define CUDA_VERSION 12080\n"
                                     "#define CUDART_VERSION 12080\n"
                                     "#define TSM_TARGET_CUDA 1\n";

static void free_program(void *opaque) {
    tsm_program *program = opaque;
    for (size_t i = 0; i < program->files.count; i++) free(program->files.items[i].tokens.items);
    free(program->files.items);
    free(program->tokens.items);
    free(program->branches.items);
    free(program->directives.items);
    free(program->code.items);
    free(program->declarations.items);
    free(program->namings.items);
    free(program->edits.items);
    tsm_word_table_free(&program->words);
}

static void add_option_line(const char *option, tsm_text *lines) {
    const char *forced = tsm_option_forced_header(option), *macro = tsm_option_macro(option);
    if (forced) tsm_text_format(lines, "#include \"%s\"\n", forced);
    if (!macro) return;
    const int length = (int)strcspn(macro, "=");
    tsm_text_format(lines, "#define %.*s %s /**/\n", length, macro,
                    macro[length] ? macro + length + 1 : "1");
}

static bool has_option(tsm_strings options, const char *option) {
    for (size_t i = 0; i < options.count; i++)
        if (strcmp(options.items[i], option) == 0) return true;
    return false;
}

/* The first file stands for what the compilers are told apart from the text. */
static tsm_status add_options(const tsm_program_request *request, tsm_file_finder *finder,
                              tsm_error *error) {
    const tsm_strings guessed = request->options[TSM_VENDOR_NVIDIA];
    tsm_text lines = {0};
    tsm_text_add(&lines, guessed_macros);
    for (size_t i = 0; i < guessed.count; i++) add_option_line(guessed.items[i], &lines);
    tsm_text_add(&lines, "#ifndef TSM_TARGET_CUDA\n");
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        for (size_t i = 0; i < request->options[vendor].count; i++)
            if (!has_option(guessed, request->options[vendor].items[i]))
                add_option_line(request->options[vendor].items[i], &lines);
    tsm_text_add(&lines, "#endif\n");
    uint32_t file;
    tsm_status status = tsm_text_status(&lines, error);
    if (status == TSM_OK) status = tsm_add_text(finder, request->path, lines.data, &file, error);
    tsm_text_free(&lines);
    return status;
}

static bool name_parameters(tsm_program *program) {
    for (size_t i = 0; i < program->parameters.count; i++) {
        const char *name = program->parameters.items[i].name;
        const uint32_t word = tsm_word_add(&program->words, name, strlen(name));
        if (!word) return false;
        tsm_word_at(program, word)->parameter = (uint32_t)i + 1;
        tsm_word_at(program, word)->traits |= TSM_NAMES_TUNED;
    }
    return true;
}

static tsm_status read_files(const tsm_program_request *request, tsm_file_finder *finder,
                             tsm_error *error) {
    tsm_program *program = finder->program;
    if (!tsm_word_table_open(&program->words) || !name_parameters(program) ||
        !tsm_folders_open(&finder->folders, request->path, request->include_dirs, request->options))
        return tsm_fail_memory(error);
    TSM_TRY(add_options(request, finder, error));
    if (request->text)
        TSM_TRY(tsm_add_text(finder, request->path, request->text, &program->source_file, error));
    else
        TSM_TRY(tsm_add_file(finder, request->path, &program->source_file, error));
    return tsm_preprocess(finder, error);
}

static void find_outer_pragmas(tsm_program *program) {
    size_t next = 0;
    uint32_t end = 0; /* of the declarations that start before the directive in hand */
    for (size_t i = 0; i < program->directives.count; i++) {
        tsm_directive *directive = &program->directives.items[i];
        const tsm_declaration *all = program->declarations.items;
        for (; next < program->declarations.count && all[next].code.begin < directive->code; next++)
            if (all[next].code.end > end) end = all[next].code.end;
        directive->is_outer = directive->kind == TSM_DIRECTIVE_PRAGMA && directive->code >= end;
    }
}

static bool analyze(tsm_program *program) {
    if (!tsm_match_brackets(program) || !tsm_split_declarations(program) ||
        !tsm_mark_shadows(program))
        return false;
    find_outer_pragmas(program);
    tsm_find_host_code(program);
    return program->unsliced || tsm_plan_edits(program);
}

tsm_status tsm_program_read(const tsm_program_request *request, tsm_arena *arena,
                            const tsm_program **result, tsm_error *error) {
    tsm_program *program = tsm_arena_array(arena, 1, sizeof *program);
    if (!program || !tsm_arena_defer(arena, free_program, program)) return tsm_fail_memory(error);
    program->parameters = request->parameters;
    program->first_shape_value = request->first_shape_value;
    tsm_file_finder finder = {program};
    const tsm_status status = read_files(request, &finder, error);
    tsm_file_finder_free(&finder);
    TSM_TRY(status);
    if (!analyze(program)) return tsm_fail_memory(error);
    *result = program;
    return TSM_OK;
}
