/* Reads a source file and the user's headers into a program. It takes linear time. */
#ifndef TSM_SOURCE_READ_H
#define TSM_SOURCE_READ_H

#include "tuner/source/program.h"

typedef struct tsm_program_request {
    const char *path; /* absolute */
    const char *text; /* NULL to read it from `path` */
    tsm_strings include_dirs;
    tsm_strings options[TSM_VENDOR_COUNT]; /* as a spec holds them */

    /* The names that get values: the tuning parameters, and then the shape's values that reach the
     * source. The program borrows them. */
    tsm_parameters parameters;
    size_t first_shape_value;
} tsm_program_request;

/* The program lasts as long as the arena. It fails only on a file that cannot be read or is past a
 * limit: mistakes in the code are the compiler's to find. */
tsm_status tsm_program_read(const tsm_program_request *request, tsm_arena *arena,
                            const tsm_program **result, tsm_error *error);

#endif
