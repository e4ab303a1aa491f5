/* Makes a listing of a code object that was compiled with line tables, through comgr. */
#ifndef TSM_COMPILER_HIP_LISTING_H
#define TSM_COMPILER_HIP_LISTING_H

#include "tuner/compiler/compiler.h"
#include "tuner/driver/hip/api.h"

/* Lists the request's kernels in `binary->listing`. */
tsm_status tsm_hip_list(const tsm_hip_comgr *comgr, const tsm_compile_request *request,
                        tsm_binary *binary, tsm_error *error);

#endif
