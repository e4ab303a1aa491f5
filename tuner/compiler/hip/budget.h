/* Whether a kernel that is over its register budget is any the worse for it. */
#ifndef TSM_COMPILER_HIP_BUDGET_H
#define TSM_COMPILER_HIP_BUDGET_H

#include "tuner/driver/hip/api.h"
#include "tuner/driver/hip/metadata.h"

/* A budget buys occupancy. Where shared memory limits the waves anyway, ROCm 7's compiler raises
 * the budget to what those waves leave unused. True if the kernel's registers cost no wave beyond
 * those that its shared memory costs. comgr 7 understates gfx950's shared memory, which can only
 * let a sound kernel pass. */
bool tsm_hip_registers_are_spare(const tsm_hip_comgr *comgr, const char *target,
                                 const tsm_hip_kernel *kernel);

#endif
