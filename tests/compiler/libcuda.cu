// libcu++ as kernels commonly use it, and HIP's spellings. It is checked as ordinary.cu is.
#include "hip/hip_runtime.h"
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <hip/hip_bf16.h>
#include <hip/hip_fp8.h>
#include <stdint.h>
#include <type_traits>

#define CHECK(...)                                                                                 \
    if (!(__VA_ARGS__)) *failed_line = __LINE__

static_assert(cuda::std::is_same<cuda::std::uint64_t, uint64_t>::value, "");
static_assert(cuda::std::numeric_limits<int>::max() == INT_MAX && std::is_signed_v<int>, "");

__global__ void synchronization(int *failed_line) {
    const auto block = cooperative_groups::this_thread_block();
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int count, staged[65];
    if (threadIdx.x == 0) {
        init(&barrier, block.size());
        count = 0;
    }
    block.sync();
    cuda::atomic_ref<int, cuda::thread_scope_block> counter(count);
    for (int round = 1; round <= 3; round++) {
        counter.fetch_add(2, cuda::memory_order_relaxed);
        barrier.arrive_and_wait();
        CHECK(counter.load() == 128 * round);
        barrier.arrive_and_wait();
    }
    cuda::memcpy_async(block, &staged[64], failed_line + 1, sizeof(int), barrier);
    barrier.arrive_and_wait();

    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(&staged[threadIdx.x], failed_line + 1, cuda::aligned_size_t<4>(4), pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    CHECK(staged[threadIdx.x] + staged[64] == 84);
}

__global__ void hip_spellings(int *failed_line) {
    __shared__ int lanes[warpSize];
    const int lane = hipThreadIdx_x % warpSize;
    lanes[lane] = lane;
    CHECK(__lane_id() == lane && hipBlockDim_x == 64 && lanes[lane] == lane);
    CHECK(__shfl_xor(lane, 1) == (lane ^ 1) && __shfl(lane, 2, 4) == (lane & ~3) + 2);
    CHECK(__ballot(lane < 2) == 3 && __any(lane == 1) && !__all(lane));
    float2 sum = make_float2(lane, 1) * 2.0f + make_float2(1, 1);
    sum -= make_float2(0, 1);
    CHECK(sum == make_float2(2 * lane + 1, 2));
    const __hip_bfloat16 three = __float2bfloat16(3);
    CHECK(float(__hip_fp8_e4m3_fnuz(__bfloat162float(three))) == 3);
    CHECK(__hip_fp8_e4m3_fnuz(1.0f).__x == 0x40 && __hip_fp8_e5m2_fnuz(-0.0f).__x == 0);
    CHECK(float(__hip_fp8_e4m3_fnuz(1e9f)) == 240 && __hip_fp8_e4m3_fnuz(NAN).__x == 0x80);
}
