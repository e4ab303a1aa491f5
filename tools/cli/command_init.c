/* tilesmith init: prints a starting spec for a kernel in a source file. */
#include <stdio.h>

#include "tools/cli/cli.h"
#include "tools/cli/source_file.h"
#include "tuner/spec/draft_yaml.h"

static tsm_status draft_spec(const char *path, const tsm_source_flags *flags, tsm_arena *arena,
                             tsm_text *yaml, tsm_error *error) {
    tsm_program_request request;
    const tsm_program *program;
    tsm_draft draft;
    TSM_TRY(tsm_read_source_file(path, flags, arena, &request, &program, error));
    TSM_TRY(tsm_draft_kernel(program, flags->kernel, arena, &draft, error));
    const tsm_draft_context context = {
        path, {flags->folders.items, flags->folders.count}, request.options[0]};
    tsm_draft_write(program, &draft, &context, yaml);
    return tsm_text_status(yaml, error);
}

static int run(const tsm_command *command, int argc, char **argv) {
    tsm_source_flags flags = {0};
    const tsm_option known[] = {TSM_OPTIONS_SOURCE(&flags), {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, known, 1, 1, &operands);

    tsm_error error = {0};
    tsm_arena arena = {0};
    tsm_text yaml = {0};
    const tsm_status status = draft_spec(operands.items[0], &flags, &arena, &yaml, &error);
    if (!status) fputs(tsm_text_string(&yaml), stdout);
    tsm_text_free(&yaml);
    tsm_arena_free(&arena);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_init = {
    "init", "FILE.cu", "Print a starting spec, from a kernel's signature and constants", 5, run};
