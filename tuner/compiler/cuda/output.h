/* Reads what NVRTC produced: its log and its cubin. */
#ifndef TSM_COMPILER_CUDA_OUTPUT_H
#define TSM_COMPILER_CUDA_OUTPUT_H

#include "tuner/compiler/compiler.h"

/* The figures that ptxas -v printed for one kernel. */
tsm_resources tsm_cuda_read_resources(const char *log, const char *kernel);

/* Appends the log's errors, without its warnings and statistics. */
void tsm_cuda_read_errors(const char *log, tsm_text *errors);

/* Whether the errors are of making or using a precompiled header. */
bool tsm_cuda_blames_precompiling(const char *errors);

/* A hash of what the GPU runs, without the notes that record how it was compiled. */
tsm_hash tsm_cuda_identity(const void *cubin, size_t size);

/* Whether the PTX refers to any variable in global or constant memory. It declares every constant,
 * used or not. */
bool tsm_cuda_uses_variables(const char *ptx);

/* The toolchain's `identify`. */
bool tsm_cuda_identify(const tsm_compile_request *request, tsm_binary *binary);

#endif
