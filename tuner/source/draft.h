/* What a spec for a kernel can be drafted from: its signature, its constants and its variables. It
 * is read from the source alone, with #if guessed as for an NVIDIA GPU. */
#ifndef TSM_SOURCE_DRAFT_H
#define TSM_SOURCE_DRAFT_H

#include "tuner/source/kernels.h"
#include "tuner/source/switches.h"
#include "tuner/source/variables.h"

typedef enum tsm_constant_kind {
    TSM_CONSTANT_MACRO,
    TSM_CONSTANT_VARIABLE,
    TSM_CONSTANT_TEMPLATE_ARGUMENT
} tsm_constant_kind;

/* A whole number in the kernel's slice that a parameter of its name would replace. */
typedef struct tsm_draft_constant {
    const char *name;
    tsm_constant_kind kind;
    int64_t value;
    const char *path;
    int line;
    bool is_likely_tunable; /* by its name: a size of a tile or a block, and no lane count */
} tsm_draft_constant;

typedef struct tsm_draft {
    tsm_found_kernel kernel;
    const tsm_draft_variable *arguments, *symbols;
    size_t argument_count, symbol_count;
    const tsm_draft_constant *constants;
    size_t constant_count;
    int dimensions; /* of the block and the grid, by the axes that the kernel reads: 1 to 3 */
    bool reads_block_size; /* blockDim, so that it may work at any size */
    bool has_dynamic_shared_memory;

    /* The program's first launch of the kernel, if it has one: its place and its text between <<<
     * and >>>. `block` is that launch's, where it is made only of numbers and `constants`. */
    const char *launch_path, *launch_text, *block;
    int launch_line;

    tsm_switches kernel_switches, amd_switches;
} tsm_draft;

/* `kernel` is a name or a template instance; NULL means the program's only kernel. The program's
 * headers are found again by any spec that has the same include folders. All lives in the arena. */
tsm_status tsm_draft_kernel(const tsm_program *program, const char *kernel, tsm_arena *arena,
                            tsm_draft *draft, tsm_error *error);

#endif
