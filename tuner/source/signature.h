/* Holds the arguments that a spec gives a kernel against the kernel's real parameters. Only the
 * compiler knows those, so a probe at the end of the text makes the compile fail where they differ.
 * It adds no code. */
#ifndef TSM_SOURCE_SIGNATURE_H
#define TSM_SOURCE_SIGNATURE_H

#include "tuner/source/program.h"

typedef enum tsm_given_kind {
    TSM_GIVEN_NUMBER,
    TSM_GIVEN_POINTER,
    TSM_GIVEN_POINTERS, /* the address of an array of them */
    TSM_GIVEN_BYTES     /* a struct, a vector or a tensor map */
} tsm_given_kind;

typedef struct tsm_given_argument {
    const char *name;
    int line;
    tsm_given_kind kind;
    tsm_type type; /* of a number, or of the elements pointed at */
    size_t size;   /* as the kernel takes it */
} tsm_given_argument;

typedef struct tsm_given_call {
    const char *kernel;
    int line;
    tsm_given_argument arguments[TSM_MAX_ARGUMENTS];
    size_t count;
    size_t needed; /* the kernel may leave off those after these */
} tsm_given_call;

/* Append to a slice's text, the first once and the second for each call. */
void tsm_probe_begin(tsm_text *text);
void tsm_probe_add(const tsm_given_call *call, size_t number, tsm_text *text);

/* Whether a compile failed on a probe, and if so on which. */
bool tsm_probe_failed(const char *log, size_t *number);

/* Says how that call differs from its kernel, as "SPEC:LINE: cause". */
void tsm_probe_describe(const char *log, const tsm_given_call *call, const char *spec_path,
                        tsm_error *error);

#endif
