/* Tells one kernel's code from the rest of an AMD code object. */
#ifndef TSM_COMPILER_HIP_IDENTITY_H
#define TSM_COMPILER_HIP_IDENTITY_H

#include "tuner/compiler/compiler.h"

/* The toolchain's `identify`. */
bool tsm_hip_identify(const tsm_compile_request *request, tsm_binary *binary);

#endif
