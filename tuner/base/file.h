/* Whole files, folders and paths. */
#ifndef TSM_BASE_FILE_H
#define TSM_BASE_FILE_H

#include <sys/types.h>

#include "tuner/base/text.h"

/* Appends the file's bytes to `contents`. A file over `limit` bytes is bad input. */
tsm_status tsm_file_read(const char *path, size_t limit, tsm_text *contents, tsm_error *error);

/* Replaces `path` by rename, so that a reader sees the old file or the whole new one. A device or
 * a pipe, such as /dev/stdout, is written in place. */
tsm_status tsm_file_write(const char *path, const void *bytes, size_t size, tsm_error *error);

/* Leaves the cause of a failure in errno. */
bool tsm_write_all(int descriptor, const char *bytes, size_t size);

/* Creates the folder and any missing parents. */
tsm_status tsm_folder_create(const char *path, mode_t mode, tsm_error *error);

/* Creates a private folder in $TMPDIR, which the caller removes. `path` starts empty. */
tsm_status tsm_temporary_folder_create(tsm_text *path, tsm_error *error);

/* Removes a folder and all that is in it, as far as that is allowed. Links are not followed. */
void tsm_folder_remove(const char *path);

bool tsm_file_exists(const char *path);

/* Appends `path`, taken relative to the folder that holds `file` unless it is absolute. */
void tsm_path_beside(tsm_text *result, const char *file, const char *path);

/* Appends the folder that holds the shipped templates/ and configs/: $TILESMITH_DATA, or
 * share/tilesmith beside or above the running program. */
tsm_status tsm_data_folder(tsm_text *result, tsm_error *error);

#endif
