/* Turns preprocessed CUDA into host C++, where a macro cannot. No line moves.
 *
 *   __shared__ T a[8];         a static named tsm_shared_a, and a reference to it named a; the
 *                              linker gathers these statics by name into one section
 *   extern __shared__ T a[];   a reference to the dynamic shared memory
 *   asm("...");                a call that does not link
 *   return;                    notes that the thread left on purpose
 *   #pragma unroll             nothing
 */
#ifndef TSM_COMPILER_CPU_REWRITE_H
#define TSM_COMPILER_CPU_REWRITE_H

#include "tuner/base/text.h"

void tsm_cpu_rewrite(const char *source, tsm_text *result);

/* What the source uses that only a GPU has, such as "matrix instructions", or NULL. */
const char *tsm_cpu_gpu_feature(const char *source, const char *log);

/* The feature whose stand-in, which is never defined, failed the link; or NULL. */
const char *tsm_cpu_unlinked_feature(const char *log);

#endif
