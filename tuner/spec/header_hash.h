/* Hashes whole files with every header that they may include. The scan is textual, so it takes both
 * sides of an #if: a needless miss costs a tuning, but a false hit gives a wrong answer. Headers
 * that only the compiler can find, such as cuda_fp16.h, go with the compiler's version. */
#ifndef TSM_SPEC_HEADER_HASH_H
#define TSM_SPEC_HEADER_HASH_H

#include "tuner/source/slice.h"

typedef struct tsm_header_search {
    tsm_strings include_dirs;
    tsm_strings options[TSM_VENDOR_COUNT];
    tsm_status (*note_file)(void *user, const char *path); /* before each is read; may be NULL */
    void *user;
} tsm_header_search;

/* The source and its headers, as release 0.1 hashed them. Databases hold this hash. False if the
 * scan fails, or misses a file of the slice, as one whose name a macro puts together. */
bool tsm_hash_whole_source(const tsm_slice *slice, const tsm_header_search *search, tsm_hash *hash);

/* Adds the vendors' libraries that the program includes from the user's folders, such as a checkout
 * of CUTLASS. The compilers read those themselves. */
tsm_status tsm_hash_libraries(const tsm_program *program, const tsm_header_search *search,
                              tsm_hash *hash, tsm_error *error);

#endif
