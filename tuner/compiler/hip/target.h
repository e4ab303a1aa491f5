/* AMD targets, such as gfx942:sramecc+:xnack-. hipRTC 6 crashes on one that it does not know. */
#ifndef TSM_COMPILER_HIP_TARGET_H
#define TSM_COMPILER_HIP_TARGET_H

#include "tuner/driver/hip/api.h"

/* TSM_ERROR_UNAVAILABLE, with the targets that there are, unless `comgr` compiles for this one. */
tsm_status tsm_hip_target_check(const tsm_hip_comgr *comgr, const char *compiler,
                                const char *target, tsm_error *error);

/* A number from comgr's description of the target, such as EUsPerCU, or 0. */
long tsm_hip_target_fact(const tsm_hip_comgr *comgr, const char *target, const char *key);

/* The lanes of a wavefront in HIP code for the target. */
int tsm_hip_target_lanes(const char *target);

#endif
