#include "tools/cli/source_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "tuner/base/file.h"
#include "tuner/source/names.h"

static tsm_status make_absolute(const char *path, tsm_arena *arena, const char **absolute,
                                tsm_error *error) {
    char *real = realpath(path, NULL);
    if (!real) return tsm_fail_errno(error, "cannot open %s", path);
    *absolute = tsm_arena_copy(arena, real);
    free(real);
    return *absolute ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status list_folders(const tsm_words *given, tsm_arena *arena, tsm_strings *folders,
                               tsm_error *error) {
    const char **items = tsm_arena_array(arena, given->count + 1, sizeof *items);
    if (!items) return tsm_fail_memory(error);
    *folders = (tsm_strings){items, 0};
    /* As for a compiler, a folder that does not exist is no error. */
    for (size_t i = 0; i < given->count; i++) {
        tsm_error trouble;
        if (make_absolute(given->items[i], arena, &items[folders->count], &trouble) == TSM_OK)
            folders->count++;
        else
            tsm_cli_warn(NULL, trouble.message);
    }
    tsm_text shipped = {0};
    const bool is_found = tsm_data_folder(&shipped, NULL) == TSM_OK;
    tsm_text_add(&shipped, "/templates");
    if (is_found && !make_absolute(tsm_text_string(&shipped), arena, &items[folders->count], NULL))
        folders->count++;
    tsm_text_free(&shipped);
    return TSM_OK;
}

tsm_status tsm_read_source_file(const char *path, const tsm_source_flags *flags, tsm_arena *arena,
                                tsm_program_request *request, const tsm_program **program,
                                tsm_error *error) {
    *request = (tsm_program_request){0};
    TSM_TRY(make_absolute(path, arena, &request->path, error));
    TSM_TRY(list_folders(&flags->folders, arena, &request->include_dirs, error));
    const char **options = tsm_arena_array(arena, flags->macros.count, sizeof *options);
    if (!options) return tsm_fail_memory(error);
    for (size_t i = 0; i < flags->macros.count; i++) {
        const char *macro = flags->macros.items[i];
        if (!tsm_is_name_character(*macro))
            return tsm_fail(error, TSM_ERROR_INPUT, "-D takes NAME or NAME=VALUE, not '%s'", macro);
        tsm_text option = {0};
        tsm_text_format(&option, "-D%s", macro);
        options[i] = tsm_keep_text(arena, &option);
        if (!options[i]) return tsm_fail_memory(error);
    }
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        request->options[vendor] = (tsm_strings){options, flags->macros.count};
    return tsm_program_read(request, arena, program, error);
}

void tsm_print_source_remarks(const tsm_spec *spec) {
    if (spec->source.replacements) fprintf(stderr, "note: %s\n", spec->source.replacements);
    for (size_t i = 0; i < spec->source.warnings.count; i++)
        tsm_cli_warn(NULL, spec->source.warnings.items[i]);
}
