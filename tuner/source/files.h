/* Finds and reads the files of a program, each once. */
#ifndef TSM_SOURCE_FILES_H
#define TSM_SOURCE_FILES_H

#include "tuner/base/map.h"
#include "tuner/source/folders.h"
#include "tuner/source/program.h"

typedef struct tsm_file_finder {
    tsm_program *program;
    tsm_folders folders;
    tsm_map by_identity; /* device and inode, to a file */
    tsm_map by_name;     /* includer and header's name, to a file or 0 */
    size_t token_count;
} tsm_file_finder;

/* These give the file's position among the program's. */
tsm_status tsm_add_text(tsm_file_finder *finder, const char *path, const char *text, uint32_t *file,
                        tsm_error *error);
tsm_status tsm_add_file(tsm_file_finder *finder, const char *path, uint32_t *file,
                        tsm_error *error);

/* `file` is 0 if the header is none of the user's. */
tsm_status tsm_add_header(tsm_file_finder *finder, uint32_t includer, const char *name,
                          bool is_quoted, uint32_t *file, tsm_error *error);

void tsm_file_finder_free(tsm_file_finder *finder);

/* The position after the last token of the line that has this one. */
uint32_t tsm_line_end(const tsm_tokens *tokens, uint32_t position);

static inline bool tsm_starts_directive(const tsm_token *token) {
    return token->word == '#' && token->flags & TSM_TOKEN_STARTS_LINE;
}

#endif
