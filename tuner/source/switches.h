/* The macros by which a project's own build turns on its code for AMD, such as USE_ROCM. */
#ifndef TSM_SOURCE_SWITCHES_H
#define TSM_SOURCE_SWITCHES_H

#include "tuner/source/slice.h"

enum { TSM_MAX_SWITCHES = 8 };

/* Lists, as -D options in the arena, those that the slice tests and that nothing defines. Returns
 * how many. */
size_t tsm_find_amd_switches(const tsm_slice *slice, tsm_arena *arena,
                             const char *options[TSM_MAX_SWITCHES]);

#endif
