/* What an AMD code object says about a kernel, in the MessagePack note that the compiler leaves. */
#ifndef TSM_DRIVER_HIP_METADATA_H
#define TSM_DRIVER_HIP_METADATA_H

#include "tuner/model/spec.h"
#include "tuner/model/trial.h"

typedef struct tsm_hip_kernel {
    tsm_resources resources;
    uint32_t max_threads; /* per block, from its launch bounds */
    size_t argument_count;
    size_t argument_sizes[TSM_MAX_ARGUMENTS]; /* without those that the runtime supplies */
    size_t argument_offsets[TSM_MAX_ARGUMENTS];
} tsm_hip_kernel;

/* `name` is the linker's. False if the image is damaged or has no such kernel. */
bool tsm_hip_kernel_read(const void *image, size_t size, const char *name, tsm_hip_kernel *kernel);

#endif
