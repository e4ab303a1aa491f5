/* The kernel language's built-in types and functions, as C++ for the host. Parsing them all would
 * take longer than compiling most kernels, so a kernel gets only the parts that it mentions. */
#ifndef TSM_COMPILER_CPU_LIBRARY_H
#define TSM_COMPILER_CPU_LIBRARY_H

#include "tuner/base/hash.h"
#include "tuner/base/text.h"

/* Appends the macros that go before the user's source. */
void tsm_cpu_library_macros(int lanes, tsm_text *text);

/* Appends the declarations that a preprocessed source needs. */
void tsm_cpu_library_for(const char *source, int lanes, tsm_text *text);

/* Folds in all of the library's text. */
void tsm_cpu_library_hash(tsm_hash *hash);

#endif
