/* The kernels of a program, under names that a compiler takes. */
#ifndef TSM_SOURCE_KERNELS_H
#define TSM_SOURCE_KERNELS_H

#include "tuner/source/instance.h"

enum { TSM_MAX_LISTED_KERNELS = 1024 };

typedef struct tsm_found_kernels {
    tsm_found_kernel *items;
    size_t count;
} tsm_found_kernels;

/* Lists the kernels in the source file, or if it has none those in its headers; or with `wanted`,
 * that one. A template gets the arguments in `wanted`, or else those of a launch in the program, or
 * else its defaults, or else a guess. Finding none is bad input. All lives in the arena. */
tsm_status tsm_find_kernels(const tsm_program *program, const char *wanted, tsm_arena *arena,
                            tsm_found_kernels *kernels, tsm_error *error);

#endif
