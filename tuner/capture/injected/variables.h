/* The __constant__ and __device__ variables of a cubin or an AMD code object. */
#ifndef TSM_CAPTURE_INJECTED_VARIABLES_H
#define TSM_CAPTURE_INJECTED_VARIABLES_H

#include "tuner/base/text.h"

/* Appends each linker name that `names` lacks, with its NUL. Those of the compilers and of
 * their libraries are left out. */
void tsm_list_variables(const void *image, size_t size, tsm_text *names);

#endif
