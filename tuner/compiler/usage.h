/* Which system headers a text includes, and which of them its words need. It does not follow #if,
 * so it may find more than the compiler will. */
#ifndef TSM_COMPILER_USAGE_H
#define TSM_COMPILER_USAGE_H

#include "tuner/source/lexer.h"
#include "tuner/source/system_headers.h"

/* A stretch of the text that may have to change. */
typedef struct tsm_usage_place {
    size_t start, end;
    /* For an #include, from its # to the end of the name. Both are NULL for an annotation of a
     * lambda, as in `[&] __device__ (int i)`. */
    const tsm_system_header *header;
    const char *name;
} tsm_usage_place;

typedef struct tsm_usage {
    TSM_LIST(tsm_usage_place) places; /* in the text's order */
    bool includes_others;             /* headers that are not served, which may need anything */
    bool steers_headers;              /* it defines a macro that a vendor's header reads */
    TSM_LIST(const char *) names;     /* that it mentions outside #include lines, each once */
    TSM_LIST(const char *) macros;    /* the name in each #define and #undef */
    TSM_LIST(const char *) structs;   /* that it defines */
    tsm_word_table words;
} tsm_usage;

/* False when memory runs out. tsm_usage_free releases `usage` either way. */
bool tsm_usage_read(const char *text, tsm_usage *usage);
void tsm_usage_free(tsm_usage *usage);

/* `patterns` are separated by spaces, and may hold shell wildcards. */
bool tsm_usage_mentions(const tsm_usage *usage, const char *patterns);

/* Whether a vendor's header may read a macro whose name begins so. */
bool tsm_macro_steers_headers(const char *name);

#endif
