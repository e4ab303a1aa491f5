/* Holds each compiled step's arguments against its kernel, and words a failed compile for the user.
 */
#ifndef TSM_EVALUATOR_SIGNATURES_H
#define TSM_EVALUATOR_SIGNATURES_H

#include "tuner/model/problem.h"

/* Appends to the text of a bound call's kernels what makes it fail where they differ. */
void tsm_add_signature_probes(const tsm_call *call, tsm_part part, tsm_text *text);

/* Appends the cause of a failed compile, in at most `most` bytes. Returns whether it is that the
 * arguments do not fit a kernel. */
bool tsm_describe_failed_compile(const tsm_spec *spec, tsm_part part, const tsm_call *call,
                                 const char *log, size_t most, tsm_text *text);

#endif
