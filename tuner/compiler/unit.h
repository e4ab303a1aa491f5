/* Turns a request into a translation unit: the system headers that it needs, and then its own text.
 * The headers come before the parameters, so that no parameter can break one, and so that they are
 * the same for every configuration and can be precompiled. */
#ifndef TSM_COMPILER_UNIT_H
#define TSM_COMPILER_UNIT_H

#include "tuner/compiler/compiler.h"
#include "tuner/compiler/parts.h"
#include "tuner/compiler/usage.h"

typedef enum tsm_header_order {
    /* The headers come first. Those that the words need are added, as a whole program would have
     * had them through the host's headers, and heavy ones that nothing uses are left out. */
    TSM_HEADERS_FIRST,
    /* Each is read where the source includes it, for a source that clashes with the first way. */
    TSM_HEADERS_AS_WRITTEN
} tsm_header_order;

typedef TSM_LIST(const char *) tsm_string_list;

typedef struct tsm_unit {
    tsm_header_order order;
    tsm_text headers; /* follows the back end's prelude */
    tsm_text body;    /* the -D options and parameters as lines, and the source */
    /* The headers in memory that those two may include. */
    tsm_string_list file_names, file_texts;
    tsm_string_list options; /* the request's that are left for the compiler */
    unsigned parts;          /* that `headers` holds */
    bool has_libraries;      /* a vendor's template library may be included */
    tsm_usage usage;
    tsm_arena arena;
} tsm_unit;

/* tsm_unit_free releases the unit, after a failure too. */
tsm_status tsm_unit_make(const tsm_compile_request *request, tsm_dialect dialect,
                         tsm_header_order order, tsm_unit *unit, tsm_error *error);
void tsm_unit_free(tsm_unit *unit);

/* The text of a header in memory, or NULL. */
const char *tsm_unit_file(const tsm_unit *unit, const char *name);

/* Appends a #line that names the file. */
void tsm_write_line_marker(const char *path, tsm_text *text);

#endif
