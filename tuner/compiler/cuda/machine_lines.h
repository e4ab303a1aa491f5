/* What ptxas made of each line of PTX. It merges neighbouring accesses to shared memory and adds
 * the spills, so neither shows in the PTX. */
#ifndef TSM_COMPILER_CUDA_MACHINE_LINES_H
#define TSM_COMPILER_CUDA_MACHINE_LINES_H

#include <stdint.h>

#include "tuner/base/text.h"

typedef struct tsm_machine_line {
    uint8_t shared_widths; /* the OR of the bytes of its loads and stores of shared memory */
    bool uses_local;
} tsm_machine_line;

/* Adds to `lines`, which are numbered from 1 as in the PTX. Returns whether any access to shared
 * memory was found, which it is not if the cubin lacks a line table or has an unknown encoding. */
bool tsm_cuda_machine_lines(const tsm_text *cubin, tsm_machine_line *lines, size_t count);

#endif
