/* Every function that a driver must have and mock_driver.c does not define: it does nothing. */
#include "tuner/driver/cuda/api.h"
#include "tuner/driver/hip/api.h"

#define IDLE(name)                                                                                 \
    __attribute__((weak)) int(name)(void) {                                                        \
        return 0;                                                                                  \
    }
#define CUDA_ROW(name, ...) IDLE(name)
#define HIP_ROW(result, name, parameters) IDLE(name)

TSM_CUDA_FUNCTIONS(CUDA_ROW)
TSM_HIP_RUNTIME_FUNCTIONS(HIP_ROW)
