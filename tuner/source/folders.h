/* Where a program's headers are sought. */
#ifndef TSM_SOURCE_FOLDERS_H
#define TSM_SOURCE_FOLDERS_H

#include "tuner/model/spec.h"
#include "tuner/source/words.h"

/* A zeroed one has no folders. */
typedef struct tsm_folders {
    tsm_arena arena;
    TSM_LIST(const char *) all;
} tsm_folders;

/* Adds the source's folder, those that the user names, and then those in which the source's project
 * is likely to keep headers. False when memory runs out. */
bool tsm_folders_open(tsm_folders *folders, const char *source, tsm_strings include_dirs,
                      const tsm_strings options[TSM_VENDOR_COUNT]);
void tsm_folders_free(tsm_folders *folders);

/* These replace `path` with the header's, and say whether there is such a file. */
bool tsm_find_beside(const char *includer, const char *name, tsm_text *path);
bool tsm_folders_find(const tsm_folders *folders, const char *name, tsm_text *path);

/* What one of a spec's options adds to the include path, includes itself, or defines as NAME or
 * NAME=VALUE; otherwise NULL. */
const char *tsm_option_folder(const char *option);
const char *tsm_option_forced_header(const char *option);
const char *tsm_option_macro(const char *option);

#endif
