/* What a spec for a kernel can be drafted from: its signature, its constants and its variables. It
 * is read from the source alone, with #if guessed as for an NVIDIA GPU. */
#ifndef TSM_SOURCE_DRAFT_H
#define TSM_SOURCE_DRAFT_H

#include "tuner/source/kernels.h"
#include "tuner/source/switches.h"

/* A kernel's parameter, a struct's field, or a __constant__ or __device__ variable. */
typedef struct tsm_draft_variable {
    const char *name;
    const char *declared; /* its type as the source spells it */
    const char *type;     /* a spec's name for it or for what it points at; NULL if there is none */
    int pointers;         /* levels of them */
    int64_t length;       /* of an array: its elements, or -1 if not known; 0 for no array */
    bool is_const;        /* what it points at */
    bool is_read, is_written;                /* through the pointer; both if that cannot be told */
    const struct tsm_draft_variable *fields; /* of a struct, or of the one that it points at */
    size_t field_count;
} tsm_draft_variable;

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
    const char *amd_switches[TSM_MAX_SWITCHES];
    size_t amd_switch_count;
} tsm_draft;

/* `kernel` is a name or a template instance; NULL means the program's only kernel. The program's
 * headers are found again by any spec that has the same include folders. All lives in the arena. */
tsm_status tsm_draft_kernel(const tsm_program *program, const char *kernel, tsm_arena *arena,
                            tsm_draft *draft, tsm_error *error);

#endif
