/* The macros by which a project's own build turns code on, and that the source does not define. */
#ifndef TSM_SOURCE_SWITCHES_H
#define TSM_SOURCE_SWITCHES_H

#include "tuner/source/slice.h"

enum { TSM_MAX_SWITCHES = 8 };

typedef struct tsm_switches {
    const char *options[TSM_MAX_SWITCHES]; /* -DNAME or -DNAME=VALUE, in an arena */
    size_t count;
} tsm_switches;

/* Those for AMD that the slice tests, such as USE_ROCM. */
void tsm_add_amd_switches(const tsm_slice *slice, tsm_arena *arena, tsm_switches *switches);

/* Likewise for NVIDIA, such as WITH_CUDA. */
void tsm_add_nvidia_switches(const tsm_slice *slice, tsm_arena *arena, tsm_switches *switches);

/* Those without which the kernel is not compiled at all, as under #ifdef USE_CUDNN. */
void tsm_add_kernel_switches(const tsm_program *program, const tsm_declaration *kernel,
                             tsm_arena *arena, tsm_switches *switches);

/* Those without which the word is neither defined nor declared. Returns the definition that they
 * turn on, or NULL if none was added. */
const tsm_token *tsm_add_name_switches(const tsm_program *program, uint32_t word, tsm_arena *arena,
                                       tsm_switches *switches);

#endif
