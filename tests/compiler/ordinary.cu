// What real device code uses of the standard library and the vendors' headers. Every check holds on
// each back end, at 32 and at 64 lanes; a thread that fails one leaves the line's number. Each
// kernel takes one block of 64 threads.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdint.h>

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuComplex.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#define CHECK(...)                                                                                 \
    if (!(__VA_ARGS__)) *failed_line = __LINE__

namespace cg = cooperative_groups;

struct Padded {
    char tag;
    double weight;
    int cells[3];
};
enum class Colour : unsigned char { red };

static_assert(offsetof(Padded, weight) == 8 && offsetof(Padded, cells[1]) == 20, "");
static_assert(std::is_same_v<std::decay_t<const int (&)[3]>, const int *>, "");
static_assert(std::is_same<std::make_unsigned_t<int64_t>, std::uint64_t>::value, "");
static_assert(std::is_same_v<std::common_type_t<char, short, float>, float>, "");
static_assert(std::is_same_v<std::underlying_type_t<Colour>, uint8_t>, "");
static_assert(std::is_same_v<std::conditional_t<std::is_signed_v<uint>, int, void>, void>, "");
static_assert(std::is_convertible_v<int, float> && !std::is_convertible_v<int *, float *>, "");
static_assert(std::is_trivially_copyable_v<Padded> && std::extent_v<int[2][5], 1> == 5, "");
static_assert(std::is_pointer_v<int *const> && !std::is_arithmetic_v<__half>, "");
static_assert(std::disjunction_v<std::false_type, std::is_integral<const bool>>, "");
static_assert(std::numeric_limits<float>::lowest() == -FLT_MAX, "");
static_assert(std::numeric_limits<double>::infinity() > DBL_MAX && -INFINITY < -FLT_MAX, "");
static_assert(std::numeric_limits<int16_t>::min() == -32768, "");
static_assert(std::numeric_limits<size_t>::digits10 == 19, "");
static_assert(std::max({3, 9, 4}) == 9 && std::clamp(7, 0, 5) == 5 && std::lcm(4, 6) == 12, "");
static_assert(__builtin_clz(5u) == 29 && __builtin_ctz(8u) == 3 && __builtin_popcount(7) == 3, "");

template <size_t... Index> __device__ int sum_of(std::index_sequence<Index...>) {
    return (Index + ...);
}

__global__ void standard_library(int *failed_line) {
    const int one = blockDim.x / 64;
    std::array<int, 5> values = {4, 1, 5 * one, 2, 3};
    std::sort(values.begin(), values.end(), std::greater<int>());
    CHECK(values == std::array<int, 5>{5, 4, 3, 2, 1} && std::get<1>(values) == 4);
    std::reverse(std::begin(values), std::end(values));
    CHECK(std::lower_bound(values.begin(), values.end(), 3) - values.data() == 2);
    CHECK(std::upper_bound(values.begin(), values.end(), 3) - values.data() == 3);
    CHECK(std::accumulate(values.begin(), values.end(), 1, std::multiplies<>()) == 120);
    CHECK(std::all_of(values.begin(), values.end(), [=](int value) { return value >= one; }));
    CHECK(sum_of(std::make_index_sequence<11>()) == 55);

    const auto [count, share, letter] = std::make_tuple(one, 0.5f, 'c');
    CHECK(count == 1 && share == 0.5f && letter == 'c');
    int low = 0, high = 0;
    std::tie(low, high) = std::make_pair(8, 3 * one);
    std::swap(low, high);
    CHECK(low == 3 && high == 8 && std::exchange(low, std::move(high)) == 3 && low == 8);
    CHECK(std::min<size_t>(values.size(), 9) == 5 && std::max(int64_t(one), 2l) == 2);
    CHECK(std::isinf(std::numeric_limits<float>::infinity() * one) && std::sqrt(4.0f * one) == 2);
    CHECK(std::log1p(0.0 * one) == 0 && std::abs(-3 * one) == 3 && CUDART_PI_F == (float)M_PI);
    CHECK(__builtin_clz(one) == 31 && __builtin_ctzll(1024ull * one) == 10);
}

__global__ void built_in(int *failed_line) {
    const int one = blockDim.x / 64;
    static_assert(std::is_same_v<decltype(min(one, threadIdx.x)), unsigned>, "");
    CHECK(min(70 * one, threadIdx.x) == threadIdx.x && max(1.5f, 2.0 * one) == 2);
    cudaGridDependencySynchronize();
    CHECK(umin(one, -1) == 1 && llmax(-one, 0) == 0 && ullmin(one, 0) == 0);
    unsigned room[2];
    CHECK(*new (room) unsigned(5) == 5 && new (room) unsigned[2] == room);
    __shared__ unsigned turns;
    turns = 0;
    __syncthreads();
    atomicInc_system(&turns, 9);
    __syncthreads();
    CHECK(turns == 4);
    float4 zero = {0};
    const uint2 pair = {7};
    CHECK(zero.w == 0 && pair.x == 7 && pair.y == 0);
    const auto twice = [&] __device__(int value) { return 2 * one * value; };
    register int kept = __extension__ twice(4);
    CHECK(kept == 8);
    CHECK(__vaddss4(0x7f80ff01u * one, 0x01ff0101) == 0x7f800002);
    CHECK(__vsub4(0x00010203u * one, 0x01010101) == 0xff000102);
    CHECK(__vcmpgtu2(0x8000'0001u * one, 0x0001'0002) == 0xffff0000);
    CHECK(__vsadu4(0x0a000005u * one, 0x00030001) == 17);
    CHECK(__dp2a_hi(0x0002ffff * one, 0x03040000, 10) == 12);
    const cuFloatComplex turned = cuCmulf(make_cuComplex(one, 2), make_cuComplex(3, 4));
    CHECK(cuCrealf(turned) == -5 && cuCimagf(turned) == 10);

    __shared__ int staged[64];
    __pipeline_memcpy_async(&staged[threadIdx.x], failed_line + 1, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    CHECK(staged[threadIdx.x] == 42);
}

template <class Fp8> __device__ void check_every_code(int *failed_line, unsigned largest) {
    for (unsigned code = threadIdx.x; code < largest; code += blockDim.x) {
        Fp8 low, high;
        low.__x = code;
        high.__x = code + 1;
        const float middle = (float(low) + float(high)) / 2;
        CHECK(float(low) < float(high) && Fp8(-float(high)).__x == (high.__x | 0x80));
        CHECK(Fp8(middle).__x == code + code % 2);
        CHECK(Fp8(nextafter((double)middle, 1e9)).__x == code + 1);
        CHECK(Fp8(nextafterf(middle, 0)).__x == code);
    }
}

__global__ void small_floats(int *failed_line) {
    const float one = blockDim.x / 64;
    check_every_code<__nv_fp8_e4m3>(failed_line, 0x7e);
    check_every_code<__nv_fp8_e5m2>(failed_line, 0x7b);
    CHECK(__nv_fp8_e4m3(one).__x == 0x38 && __nv_fp8_e5m2(one).__x == 0x3c);
    CHECK(float(__nv_fp8_e4m3(1e9f * one)) == 448 && float(__nv_fp8_e5m2(-1e9f * one)) == -57344);
    CHECK(__nv_cvt_float_to_fp8(500 * one, __NV_NOSAT, __NV_E4M3) == 0x7f);
    CHECK(__nv_cvt_float_to_fp8(1e9f * one, __NV_NOSAT, __NV_E5M2) == 0x7c);
    CHECK(__half2float(__nv_cvt_fp8_to_halfraw(1, __NV_E4M3)) == 0x1p-9f);
    CHECK(float4(__nv_fp8x4_e4m3(make_float4(one, 2, -3, 4))).z == -3);
    CHECK(__high2float(__half2(__nv_fp8x2_e5m2(make_float2(one, 6)))) == 6);
    CHECK(float(__nv_fp8_e4m3(__float2bfloat16(3 * one))) == 3);

    const half2 left = __floats2half2_rn(one, -2), right = __floats2half2_rn(0, 3);
    CHECK(__hgt2_mask(left, right) == 0xffff && __hbne2(left, right));
    CHECK(__half22float2(__hfma2_relu(left, right, left)).y == 0);
    CHECK(__half_as_ushort(__float2half_ru(1.0001f * one)) == 0x3c01);
    CHECK(__bfloat16_as_ushort(__float2bfloat16_rd(-1.001f * one)) == 0xbf81);
    CHECK(__bfloat162int_rz(__float2bfloat16(2.75f * one)) == 2);
    CHECK(__bfloat162float(__hadd_sat(__int2bfloat16_rn(3), __float2bfloat16(one))) == 1);
}

__device__ unsigned size_after_sync(cg::thread_group group) {
    group.sync();
    return group.size();
}

__global__ void directed_rounding(int *failed_line) {
    const float one = blockDim.x / 64, tiny = 1e-30f * one, above = 1 + FLT_EPSILON;
    CHECK(__fadd_ru(one, tiny) == above && __fadd_rd(one, tiny) == 1);
    CHECK(__fsub_rz(one, tiny) == 1 - FLT_EPSILON / 2 && __fsub_rz(-one, tiny) == -1);
    CHECK(__float_as_uint(__fsub_rd(one, one)) == 0x80000000 &&
          __float_as_uint(__fsub_ru(one, one)) == 0);
    CHECK(__fmaf_ru(tiny, tiny, one) == above && __fmaf_rd(tiny, -tiny, -one) == -above);
    CHECK(__fmul_rz(FLT_MAX, 2 * one) == FLT_MAX && __fmul_ru(FLT_MAX, 2 * one) == INFINITY);
    CHECK(__float_as_uint(__fmul_ru(tiny, tiny)) == 1 && __frcp_rz(0 * one) == INFINITY);
    CHECK(__fsqrt_rd(4 * one) == 2 && __fsqrt_ru(4 * one) == 2 && __fdiv_ru(one, 4.f) == 0.25f);
    // The two directions are neighbours that enclose the exact value.
    const float odd = 2 * threadIdx.x + 3, down = __frcp_rd(odd), up = __fdiv_ru(one, odd);
    CHECK((double)down * odd < 1 && (double)up * odd > 1);
    CHECK(__float_as_int(up) == __float_as_int(down) + 1 && __frcp_rz(-odd) == -down);
}

__global__ void groups(int *failed_line) {
    const cg::thread_block block = cg::this_thread_block();
    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const auto eight = cg::tiled_partition<8>(warp);
    const int rank = block.thread_rank(), first = rank / 32 * 32;
    CHECK(cg::reduce(warp, rank, cg::plus<int>()) == 32 * first + 496);
    CHECK(cg::reduce(eight, 0.5 * rank, cg::greater<double>()) == 0.5 * (rank | 7));
    CHECK(cg::inclusive_scan(eight, 1) == rank % 8 + 1 &&
          cg::exclusive_scan(warp, 2) == rank % 32 * 2);
    CHECK(warp.meta_group_rank() == rank / 32 && eight.meta_group_size() == 4);
    CHECK(warp.ballot(rank % 32 < 3) == 7 && eight.match_any(rank / 2) == 3 << (rank & 6));
    CHECK(eight.shfl_up(rank, 3) == (rank % 8 < 3 ? rank : rank - 3));
    CHECK(warp.shfl(make_double2(rank, -rank), 5).y == -first - 5);
    CHECK(size_after_sync(block) == 64 && size_after_sync(cg::tiled_partition(block, 4)) == 4);
    CHECK(cg::this_grid().thread_rank() == rank && cg::this_grid().size() == 64);

    const auto third = cg::labeled_partition(warp, rank % 32 % 3);
    CHECK(third.thread_rank() == rank % 32 / 3 && third.shfl(rank, 0) == first + rank % 32 % 3);
    CHECK(cg::reduce(third, 1, cg::plus<int>()) == (rank % 32 % 3 == 2 ? 10 : 11));
    CHECK(cg::binary_partition(warp, rank % 32 < 5).size() == (rank % 32 < 5 ? 5 : 27));

    __shared__ int staged[1];
    cg::memcpy_async(block, staged, failed_line + 1, sizeof staged);
    cg::wait(block);
    CHECK(staged[0] == 42);
}
