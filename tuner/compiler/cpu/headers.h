/* Stands in for the vendors' headers without a folder of files. The user's source and headers are
 * copied into memory, with each #include pointed at a copy or replaced by its stand-in. */
#ifndef TSM_COMPILER_CPU_HEADERS_H
#define TSM_COMPILER_CPU_HEADERS_H

#include "tuner/compiler/compiler.h"
#include "tuner/driver/cpu/process.h"

/* Any more are left for the compiler to find, and get no stand-ins. */
enum { TSM_CPU_MAX_HEADERS = 200 };

/* A zeroed one is empty. The copies must stay open until the preprocessor has run. */
typedef struct tsm_cpu_headers {
    size_t count;
    struct tsm_cpu_header {
        char *path;
        tsm_cpu_file copy;
    } items[TSM_CPU_MAX_HEADERS];
} tsm_cpu_headers;

/* Appends the request's source, with its #include lines redirected, and to `prelude` the headers
 * that its --pre-include options name. */
tsm_status tsm_cpu_headers_redirect(tsm_cpu_headers *headers, const tsm_compile_request *request,
                                    tsm_text *prelude, tsm_text *source, tsm_error *error);
void tsm_cpu_headers_free(tsm_cpu_headers *headers);

#endif
