/* Memory between guard zones, so that a kernel's stray access kills its process at once. */
#ifndef TSM_DRIVER_CPU_MEMORY_H
#define TSM_DRIVER_CPU_MEMORY_H

#include <stddef.h>

#include "tuner/base/status.h"

/* Zeroed bytes that end at a guard zone if `size` is a multiple of 256, and are aligned to 256. */
tsm_status tsm_guarded_allocate(size_t size, char **memory, tsm_error *error);
void tsm_guarded_free(char *memory, size_t size);

#endif
