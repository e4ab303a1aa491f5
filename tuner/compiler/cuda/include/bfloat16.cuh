// <cuda_bf16.h>, under HIP's names too.
#include <cuda_bf16.h>

typedef __nv_bfloat16 __hip_bfloat16, hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
