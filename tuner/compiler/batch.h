/* Compiles several configurations of a kernel in one translation unit, each in a namespace, which
 * saves the compiler's fixed cost. Each binary then holds the whole unit's code and names its own
 * kernel. Whatever cannot share a unit, or fails in one, is compiled alone. */
#ifndef TSM_COMPILER_BATCH_H
#define TSM_COMPILER_BATCH_H

#include "tuner/compiler/compiler.h"

/* Requests may share a unit if this is the same for them, and not 0. */
uint64_t tsm_batch_group(const tsm_compile_request *request);

/* A zeroed one, with the first two set, is ready. It remembers how the latest kernel has fared. */
typedef struct tsm_batcher {
    const tsm_toolchain *toolchain;
    tsm_compiler *compiler;
    tsm_hash subject;
    bool is_proven;  /* a configuration gave the same code in a unit as alone */
    bool is_refused; /* it did not, or the kernel cannot share a unit */
    int units_kept, units_lost;
    char c_name[256]; /* of an extern "C" kernel, which a namespace does not set apart */
} tsm_batcher;

/* As the toolchain's `compile` for each of up to TSM_MAX_SHARING requests. `binaries` come zeroed.
 */
tsm_status tsm_batch_compile(tsm_batcher *batcher, const tsm_compile_request *requests,
                             size_t count, tsm_binary *binaries, tsm_error *error);

#endif
