/* NVRTC's functions, loaded at run time. */
#ifndef TSM_COMPILER_CUDA_NVRTC_H
#define TSM_COMPILER_CUDA_NVRTC_H

#include "tuner/base/text.h"

enum {
    NVRTC_SUCCESS = 0,
    NVRTC_ERROR_OUT_OF_MEMORY = 1,
    NVRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7
};

#define TSM_NVRTC_FUNCTIONS(F)                                                                     \
    F(nvrtcVersion, int *, int *)                                                                  \
    F(nvrtcGetNumSupportedArchs, int *)                                                            \
    F(nvrtcGetSupportedArchs, int *)                                                               \
    F(nvrtcCreateProgram, void **, const char *, const char *, int, const char *const *,           \
      const char *const *)                                                                         \
    F(nvrtcDestroyProgram, void **)                                                                \
    F(nvrtcAddNameExpression, void *, const char *)                                                \
    F(nvrtcCompileProgram, void *, int, const char *const *)                                       \
    F(nvrtcGetLoweredName, void *, const char *, const char **)                                    \
    F(nvrtcGetProgramLogSize, void *, size_t *)                                                    \
    F(nvrtcGetProgramLog, void *, char *)                                                          \
    F(nvrtcGetPTXSize, void *, size_t *)                                                           \
    F(nvrtcGetPTX, void *, char *)                                                                 \
    F(nvrtcGetCUBINSize, void *, size_t *)                                                         \
    F(nvrtcGetCUBIN, void *, char *)

typedef struct tsm_nvrtc {
#define MEMBER(name, ...) int (*(name))(__VA_ARGS__);
    TSM_NVRTC_FUNCTIONS(MEMBER)
#undef MEMBER
    int version;     /* 1209 is 12.9 */
    tsm_text folder; /* that holds the library */
} tsm_nvrtc;

tsm_status tsm_nvrtc_load(tsm_nvrtc *nvrtc, tsm_error *error);

/* Gives the number in a target such as sm_90, if this NVRTC compiles for it. */
tsm_status tsm_nvrtc_check_target(const tsm_nvrtc *nvrtc, const char *target, int *number,
                                  tsm_error *error);

#endif
