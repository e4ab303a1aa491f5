// Code written for CUDA 12 uses these, which CUDA 13 removed.
#include <cub/version.cuh>
#if CUB_VERSION >= 300000
#include <cuda/functional>
namespace cub {
using Sum = ::cuda::std::plus<>;
using Min = ::cuda::minimum<>;
using Max = ::cuda::maximum<>;
} // namespace cub
#endif
