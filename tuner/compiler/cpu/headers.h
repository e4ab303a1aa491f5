/* Serves a unit's headers without a folder of files. They and the user's headers are copied into
 * memory, with each #include pointed at a copy. */
#ifndef TSM_COMPILER_CPU_HEADERS_H
#define TSM_COMPILER_CPU_HEADERS_H

#include "tuner/compiler/unit.h"
#include "tuner/driver/cpu/process.h"

/* Any more are left for the compiler to find, and get no stand-ins. */
enum { TSM_CPU_MAX_HEADERS = 200 };

/* One with only the first two set is empty. The copies must stay open until the preprocessor has
 * run. */
typedef struct tsm_cpu_headers {
    const tsm_compile_request *request;
    const tsm_unit *unit;
    size_t count;
    struct tsm_cpu_header {
        char *path;
        const char *text; /* if it is one of the unit's */
        tsm_cpu_file copy;
    } items[TSM_CPU_MAX_HEADERS];
} tsm_cpu_headers;

/* Appends the text, with its #include lines redirected. */
tsm_status tsm_cpu_headers_redirect(tsm_cpu_headers *headers, const char *text, tsm_text *result,
                                    tsm_error *error);
void tsm_cpu_headers_free(tsm_cpu_headers *headers);

#endif
