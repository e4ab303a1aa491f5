/* Saves a CUDA launch, from CUPTI's callbacks around the driver's launch calls. */
#ifndef TSM_CAPTURE_INJECTED_CUDA_SAVE_H
#define TSM_CAPTURE_INJECTED_CUDA_SAVE_H

#include "tuner/base/status.h"
#include "tuner/capture/injected/cupti.h"

tsm_status tsm_cuda_save_prepare(tsm_error *error);
tsm_cupti_callback tsm_cuda_save_callback;

#endif
