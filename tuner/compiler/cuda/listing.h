/* Makes a listing from PTX and its cubin, both compiled with -lineinfo. */
#ifndef TSM_COMPILER_CUDA_LISTING_H
#define TSM_COMPILER_CUDA_LISTING_H

#include "tuner/base/text.h"

void tsm_cuda_list(const char *ptx, const tsm_text *cubin, tsm_text *listing);

#endif
