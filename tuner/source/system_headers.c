#include "tuner/source/system_headers.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#include "tuner/base/status.h"

/* The first row that matches counts. */
static const tsm_system_header headers[] = {
    {"assert.h", TSM_PART_C},
    {"cassert", TSM_PART_C},
    {"float.h", TSM_PART_C},
    {"cfloat", TSM_PART_C},
    {"inttypes.h", TSM_PART_C},
    {"cinttypes", TSM_PART_C},
    {"limits.h", TSM_PART_C},
    {"climits", TSM_PART_C},
    {"math.h", TSM_PART_C},
    {"cmath", TSM_PART_C},
    {"stdalign.h", TSM_PART_C},
    {"stdbool.h", TSM_PART_C},
    {"stddef.h", TSM_PART_C},
    {"cstddef", TSM_PART_C},
    {"stdint.h", TSM_PART_C},
    {"cstdint", TSM_PART_C},
    {"stdio.h", TSM_PART_C},
    {"cstdio", TSM_PART_C},
    {"stdlib.h", TSM_PART_C},
    {"cstdlib", TSM_PART_C},
    {"string.h", TSM_PART_C},
    {"cstring", TSM_PART_C},
    {"sys/types.h", TSM_PART_C},
    {"time.h", TSM_PART_C},
    {"ctime", TSM_PART_C},
    {"builtin_types.h", TSM_PART_C},
    {"cuda.h", TSM_PART_C},
    {"cuda_runtime.h", TSM_PART_C},
    {"cuda_runtime_api.h", TSM_PART_C},
    {"device_atomic_functions.h", TSM_PART_C},
    {"device_functions.h", TSM_PART_C},
    {"device_launch_parameters.h", TSM_PART_C},
    {"math_constants.h", TSM_PART_C},
    {"math_functions.h", TSM_PART_C},
    {"vector_functions.h", TSM_PART_C},
    {"vector_types.h", TSM_PART_C},
    {"algorithm", TSM_PART_STANDARD},
    {"array", TSM_PART_STANDARD},
    {"bit", TSM_PART_STANDARD},
    {"functional", TSM_PART_STANDARD},
    {"initializer_list", TSM_PART_STANDARD},
    {"limits", TSM_PART_STANDARD},
    {"new", TSM_PART_STANDARD},
    {"numeric", TSM_PART_STANDARD},
    {"tuple", TSM_PART_STANDARD},
    {"type_traits", TSM_PART_STANDARD},
    {"utility", TSM_PART_STANDARD},
    {"cuda_fp16.h", TSM_PART_HALF},
    {"hip/hip_fp16.h", TSM_PART_HALF},
    {"cuda_bf16.h", TSM_PART_BFLOAT16},
    {"hip/hip_bf16.h", TSM_PART_BFLOAT16},
    {"hip/hip_bfloat16.h", TSM_PART_BFLOAT16},
    {"cuda_fp8.h", TSM_PART_FP8},
    {"hip/hip_fp8.h", TSM_PART_FP8},
    {"cuComplex.h", TSM_PART_COMPLEX},
    {"hip/hip_complex.h", TSM_PART_COMPLEX},
    {"cooperative_groups.h", TSM_PART_GROUPS},
    {"hip/hip_cooperative_groups.h", TSM_PART_GROUPS},
    {"cooperative_groups/memcpy_async.h", TSM_PART_GROUP_ALGORITHMS},
    {"cooperative_groups/reduce.h", TSM_PART_GROUP_ALGORITHMS},
    {"cooperative_groups/scan.h", TSM_PART_GROUP_ALGORITHMS},
    {"cuda_pipeline.h", TSM_PART_PIPELINE},
    {"cuda_pipeline_primitives.h", TSM_PART_PIPELINE},
    {"cuda/", TSM_PART_LIBCUDA},
    {"cub/cub.cuh", TSM_PART_CUB},
    {"cub/device/", TSM_PART_CUB},
    {"ATen/", TSM_PART_TORCH},
    {"THC/", TSM_PART_TORCH},
    {"c10/", TSM_PART_TORCH},
    {"torch/", TSM_PART_TORCH},
    {"hip/device_functions.h", TSM_PART_HIP},
    {"hip/hip_math_constants.h", TSM_PART_HIP},
    {"hip/hip_runtime.h", TSM_PART_HIP},
    {"hip/hip_runtime_api.h", TSM_PART_HIP},
    {"hip/hip_vector_types.h", TSM_PART_HIP},
    {"hip/math_functions.h", TSM_PART_HIP},
    {"cub/", TSM_PART_LIBRARY, "cub CUB_*"},
    {"nv/", TSM_PART_LIBRARY, "nv NV_*"},
    {"cute/", TSM_PART_LIBRARY, "cute CUTE_*"},
    {"cutlass/", TSM_PART_LIBRARY, "cutlass cute CUTLASS_* CUTE_*"},
    {"thrust/complex.h", TSM_PART_LIBRARY, "thrust"},
    {"thrust/functional.h", TSM_PART_LIBRARY, "thrust"},
    {"thrust/pair.h", TSM_PART_LIBRARY, "thrust"},
    {"thrust/tuple.h", TSM_PART_LIBRARY, "thrust"},
    {"mma.h", TSM_PART_LIBRARY, "nvcuda"},
    {"curand_kernel.h", TSM_PART_LIBRARY, "curand*"},
    {"cuda_awbarrier_primitives.h", TSM_PART_LIBRARY, "__mbarrier*"},
    {"cuda_fp4.h", TSM_PART_LIBRARY, "__nv_fp4* __nv_cvt*"},
    {"cuda_fp6.h", TSM_PART_LIBRARY, "__nv_fp6* __nv_cvt*"},
    {"hipcub/", TSM_PART_LIBRARY, "hipcub HIPCUB_*"},
    {"rocprim/", TSM_PART_LIBRARY, "rocprim ROCPRIM_*"},
    {"rocwmma/", TSM_PART_LIBRARY, "rocwmma ROCWMMA_*"},
    {"hiprand/hiprand_kernel.h", TSM_PART_LIBRARY, "hiprand*"},
    {"ck/", TSM_PART_LIBRARY, "ck CK_*"},
    {"ck_tile/", TSM_PART_LIBRARY, "ck_tile CK_*"},
};

/* Many projects have a folder named cuda, but libcu++'s public headers have no ending. ATen/native
 * holds PyTorch's own kernels and their helpers, which are read like the user's. */
static bool is_exception(const char *name) {
    if (fnmatch("cuda/@(__|std/|experimental/)*", name, FNM_EXTMATCH) == 0) return false;
    return fnmatch("cuda/*.*", name, 0) == 0 || fnmatch("ATen/native/*", name, 0) == 0;
}

const tsm_system_header *tsm_system_header_find(const char *name) {
    if (is_exception(name)) return NULL;
    for (size_t i = 0; i < TSM_COUNT(headers); i++) {
        const size_t length = strlen(headers[i].name);
        if (strncmp(name, headers[i].name, length) != 0) continue;
        if (!name[length] || name[length - 1] == '/') return &headers[i];
    }
    return NULL;
}

const tsm_system_header *tsm_system_header_at(size_t index) {
    return index < TSM_COUNT(headers) ? &headers[index] : NULL;
}
