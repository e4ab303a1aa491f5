/* What the commands share that take a source file, with or without a spec. */
#ifndef TSM_CLI_SOURCE_FILE_H
#define TSM_CLI_SOURCE_FILE_H

#include "tools/cli/cli.h"
#include "tuner/source/read.h"

typedef struct tsm_source_flags {
    const char *kernel;
    tsm_words folders, macros;
} tsm_source_flags;

// clang-format off
#define TSM_OPTIONS_PREPROCESSOR(flags)                                                            \
    {"-I|--include", TSM_OPTION_LIST, &(flags)->folders, "DIR",                                    \
     "a folder with a source file's headers; may be repeated"},                                    \
    {"-D|--define", TSM_OPTION_LIST, &(flags)->macros, "NAME[=V]",                                 \
     "a macro for a source file; may be repeated"}
#define TSM_OPTIONS_SOURCE(flags)                                                                  \
    {"--kernel", TSM_OPTION_TEXT, &(flags)->kernel, "NAME",                                        \
     "this kernel of a source file, with any template arguments"},                                 \
    TSM_OPTIONS_PREPROCESSOR(flags)
// clang-format on

/* Reads the file. `request` gets how, with the shipped templates as its last folder. All lives in
 * the arena. */
tsm_status tsm_read_source_file(const char *path, const tsm_source_flags *flags, tsm_arena *arena,
                                tsm_program_request *request, const tsm_program **program,
                                tsm_error *error);

/* Says on standard error which definitions a spec's parameters replace, and warns of unused ones.
 */
void tsm_print_source_remarks(const tsm_spec *spec);

#endif
