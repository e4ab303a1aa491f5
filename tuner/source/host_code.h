/* Tells the declarations that device code may use from those that belong to the host. */
#ifndef TSM_SOURCE_HOST_CODE_H
#define TSM_SOURCE_HOST_CODE_H

#include "tuner/source/program.h"

/* Sets each declaration's is_device, host_word and is_usable, and leaves out the host's methods. A
 * program with no sign of host code loses nothing, as it may be meant for a compiler that takes
 * every function for the device's. */
void tsm_find_host_code(tsm_program *program);

#endif
