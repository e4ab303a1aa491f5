#include "tuner/explain/source_lines.h"

#include <string.h>

#include "tuner/base/file.h"
#include "tuner/source/program.h"

const char *tsm_source_line(tsm_source_lines *lines, const char *path, int number) {
    if (strcmp(tsm_text_string(&lines->path), path) != 0) {
        tsm_source_lines_free(lines);
        tsm_text_add(&lines->path, path);
        tsm_file_read(path, TSM_MAX_SOURCE_BYTES, &lines->contents, NULL);
    }
    const char *start = tsm_text_string(&lines->contents);
    for (; number > 1 && *start; number--) {
        start = strchrnul(start, '\n');
        start += *start == '\n';
    }
    if (!*start || number < 1) return NULL;
    tsm_text_truncate(&lines->line, 0);
    tsm_text_add_bytes(&lines->line, start, strcspn(start, "\r\n"));
    return tsm_text_string(&lines->line);
}

void tsm_source_lines_free(tsm_source_lines *lines) {
    tsm_text_free(&lines->path);
    tsm_text_free(&lines->contents);
    tsm_text_free(&lines->line);
}
