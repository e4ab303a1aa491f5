/* NVRTC's options for a unit. They are gathered in one text, each ending in NUL. */
#ifndef TSM_COMPILER_CUDA_OPTIONS_H
#define TSM_COMPILER_CUDA_OPTIONS_H

#include "tuner/compiler/cuda/nvrtc.h"
#include "tuner/compiler/unit.h"

#define TSM_ADD_OPTION(options, ...)                                                               \
    (tsm_text_format(options, __VA_ARGS__), tsm_text_add_bytes(options, "", 1))

/* Appends those that a precompiled header depends on. `arch` is the number in sm_90. */
void tsm_cuda_options(const tsm_nvrtc *nvrtc, const tsm_compile_request *request,
                      const tsm_unit *unit, int arch, tsm_text *options);

#endif
