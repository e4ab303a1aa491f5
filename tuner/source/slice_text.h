/* The tokens that a slice keeps, as a hash or as a file's text. */
#ifndef TSM_SOURCE_SLICE_TEXT_H
#define TSM_SOURCE_SLICE_TEXT_H

#include "tuner/source/slice.h"

/* Of the kept tokens: comments, spacing, paths and line numbers do not count. */
tsm_status tsm_slice_hash(const tsm_slice *slice, tsm_hash *hash, tsm_error *error);

/* Appends one of the program's files, with what is not kept turned to blanks. */
void tsm_slice_file_text(const tsm_slice *slice, uint32_t file, tsm_text *text);

#endif
