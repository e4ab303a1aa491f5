/* What the back ends do alike with a compile that fails: try it another way, and name its cause. */
#ifndef TSM_COMPILER_ATTEMPTS_H
#define TSM_COMPILER_ATTEMPTS_H

#include "tuner/compiler/unit.h"

/* Compiles the unit, as `compile` does its request. `binary` comes empty. */
typedef tsm_status tsm_unit_compiler(tsm_compiler *compiler, const tsm_compile_request *request,
                                     const tsm_unit *unit, tsm_binary *binary, tsm_error *error);

/* A zeroed one, with the first two set, is ready. */
typedef struct tsm_attempts {
    tsm_dialect dialect;
    tsm_unit_compiler *compile;
    tsm_hash needs_own_order; /* the latest source that compiled only with its headers as written */
} tsm_attempts;

/* Compiles with the headers first, and if that fails, with the headers as written. */
tsm_status tsm_attempts_compile(tsm_attempts *attempts, tsm_compiler *compiler,
                                const tsm_compile_request *request, tsm_binary *binary,
                                tsm_error *error);

/* The same for every configuration of one source. */
tsm_hash tsm_request_subject(const tsm_compile_request *request);

#endif
