// Ordinary CUDA that uses what the hip back end's prelude and headers supply. Every check holds at
// 32 and at 64 lanes; a thread that fails one leaves the line's number.
#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#define CHECK(...)                                                                                 \
    if (!(__VA_ARGS__)) out->failed_line = __LINE__

struct Outcome {
    int failed_line;
    __half halves[2];
    __nv_bfloat16 bfloats[2];
    int count;
};
struct Constants {
    int one;
    float tie; // 1 + 2^-8, halfway between two bfloat16 values
};

__device__ constexpr int twice(int value) {
    return 2 * value;
}
constexpr int MOST_LANES = twice(32);

static __device__ void check_warps(Outcome *out) {
    const unsigned all = 0xffffffff;
    const int lane = threadIdx.x;
    int unset;
    if (lane == 0) unset = 7;
    CHECK(__shfl_sync(all, unset, 0) == 7);
    CHECK(__shfl_sync(all, lane, 9, 8) == lane / 8 * 8 + 1);
    CHECK(__shfl_down_sync(all, lane, 3, 16) == (lane % 16 < 13 ? lane + 3 : lane));
    CHECK(__shfl_xor_sync(all, lane, 8, 8) == (lane & 8 ? lane - 8 : lane));
    CHECK(__shfl_xor_sync(all, (int64_t)lane << 40, 1) == (int64_t)(lane ^ 1) << 40);
    CHECK(__half2float(__shfl_up_sync(all, __float2half(lane), 1)) == max(lane - 1, 0));
    CHECK(__popcll(__activemask()) == warpSize);
    CHECK(__match_any_sync(all, lane / 4) == 0xfull << lane / 4 * 4);
    int same = 0;
    CHECK(__popcll(__match_all_sync(all, 2.5f, &same)) == warpSize && same);
    CHECK(__match_all_sync(all, lane, &same) == 0 && !same);
    CHECK(__reduce_add_sync(all, lane) == warpSize * (warpSize - 1) / 2);
    CHECK(__reduce_min_sync(all, 5 - lane) == 6 - warpSize);
    if (lane < 5) {
        CHECK(__ballot_sync(0x1f, lane != 1) == 0x1d);
        CHECK(__all_sync(0x1f, lane < 5) && !__any_sync(0x1f, lane > 4));
        CHECK(__reduce_add_sync(0x1f, lane) == 10 && __reduce_or_sync(0x1f, 2u << lane) == 0x3e);
    }
    __shared__ int passed[MOST_LANES];
    passed[lane] = lane;
    __syncwarp();
    CHECK(passed[lane ^ 1] == (lane ^ 1));
}

static __device__ void check_small_floats(Outcome *out, int one, float tie) {
    const __nv_bfloat16 two = __float2bfloat16(2 * one), three = __float2bfloat16_rn(3.0f);
    CHECK(__bfloat16_as_ushort(__float2bfloat16(tie)) == 0x3f80);
    CHECK(__bfloat16_as_ushort(__float2bfloat16(tie + 0x1p-7f)) == 0x3f82);
    CHECK(__bfloat16_as_ushort(__float2bfloat16(FLT_MAX * one)) == 0x7f80);
    CHECK(__nv_bfloat16_raw(two).x == 0x4000 && __bfloat162int_rn(three) == 3);
    CHECK(__hisnan(__float2bfloat16(__int_as_float(0x7f800000 + one))));
    CHECK((float)(two * three - two / two) == 5 && two < three && __hgt(three, two));
    CHECK(__bfloat162float(__hfma(two, three, __hneg(__hmax(two, three)))) == 3);
    __nv_bfloat162 pair = __floats2bfloat162_rn(one, 4);
    pair += __hmul2(pair, make_bfloat162(two, three));
    CHECK(__low2float(pair) == 3 && __bfloat1622float2(pair).y == 16);
    const half2 larger = __hmax2(__floats2half2_rn(one, 5), __floats2half2_rn(2, 3));
    CHECK(__low2float(larger) == 2 && __high2float(larger) == 5);
    CHECK(__half2float(__double2half(one * 0.5) + __float2half(1)) == 1.5f);
    atomicAdd(&out->halves[threadIdx.x % 2], __float2half(one));
    atomicAdd(&out->bfloats[threadIdx.x % 2], two);
    __syncthreads();
    CHECK(__half2float(__ldcg(&out->halves[1])) == warpSize / 2);
    CHECK(__bfloat162float(__ldcg(&out->bfloats[0])) == warpSize);
}

// As in the helper_math.h of NVIDIA's samples.
static __device__ float4 make_float4(float all) {
    return make_float4(all, all, all, all);
}
static __device__ void operator+=(float4 &sum, float4 more) {
    sum = {sum.x + more.x, sum.y + more.y, sum.z + more.z, sum.w + more.w};
}
static __device__ float2 operator*(float2 a, float2 b) {
    return make_float2(a.x * b.x, a.y * b.y);
}

static __device__ void check_vectors(Outcome *out, int one) {
    static_assert(sizeof(float4) == 16 && alignof(float4) == 16 && sizeof(float3) == 12, "");
    __shared__ float4 row[64];
    row[threadIdx.x] = {1, 2, 3, (float)one};
    row[threadIdx.x] += make_float4(0.5f);
    CHECK(row[threadIdx.x].y == 2.5f && (&row[threadIdx.x].x)[3 * one] == 1.5f);
    const float2 pair = __half22float2(__float22half2_rn(make_float2(one, 3)));
    CHECK((pair * pair).y == 9);
}

// One block of one warp.
__global__ void __launch_bounds__(64, 2) k(Outcome *out, const __grid_constant__ Constants given) {
    static_assert(sizeof(uint8_t) == 1 && sizeof(uintptr_t) == 8 && INT_MIN < 0, "");
    assert(given.one == 1 && out != NULL);
    check_warps(out);
    check_vectors(out, given.one);
    check_small_floats(out, given.one, given.tie);
    CHECK(__dp4a(0x01ff0203 * given.one, 0x0101ff02, 10) == 14);
    CHECK(__dp4a(0x01ff0203u * given.one, 0x01010102u, 0u) == 264);
    CHECK(given.one * INFINITY > FLT_MAX);
    if (threadIdx.x == 0) __stcs(&out->count, 0);
    __syncthreads();
    atomicAdd_block(&out->count, 1);
    __nanosleep(50);
    __syncthreads();
    CHECK(__ldcs(&out->count) == warpSize && __ldcv(&out->count) == warpSize);
}
