/* Knows a HIP program's kernels. The runtime tells nothing of a kernel's parameters, so this stands
 * in front of the calls that hand it code, and reads the code objects itself. */
#ifndef TSM_CAPTURE_INJECTED_HIP_CODE_H
#define TSM_CAPTURE_INJECTED_HIP_CODE_H

#include "tuner/capture/injected/snapshot.h"

/* `function` is a hipFunction_t or a kernel's host stub. The name lasts; NULL if it is unknown. */
const char *tsm_hip_code_name(const void *function);

/* Gives the snapshot the launch's parameters and the variables of the kernel's module. */
void tsm_hip_code_describe(const void *function, void **arguments, void **extra,
                           tsm_snapshot *snapshot);

#endif
