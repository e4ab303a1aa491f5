/* Adds up the process's launches by kernel and geometry. Any thread may call these. */
#ifndef TSM_CAPTURE_INJECTED_TALLY_H
#define TSM_CAPTURE_INJECTED_TALLY_H

#include "tuner/operation/launch.h"

void tsm_tally_add(const char *linker_name, const tsm_launch *launch, uint64_t nanoseconds);

/* Replaces the process's profile with the sums so far. */
void tsm_tally_write(void);

#endif
