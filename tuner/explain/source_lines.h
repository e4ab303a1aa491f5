/* Reads single lines of source files, to show findings beside them. A zeroed one is empty. */
#ifndef TSM_EXPLAIN_SOURCE_LINES_H
#define TSM_EXPLAIN_SOURCE_LINES_H

#include "tuner/base/text.h"

typedef struct tsm_source_lines {
    tsm_text path, contents, line;
} tsm_source_lines;

/* Without its end. It lasts until the next call. NULL if there is no such line or file. */
const char *tsm_source_line(tsm_source_lines *lines, const char *path, int number);
void tsm_source_lines_free(tsm_source_lines *lines);

#endif
