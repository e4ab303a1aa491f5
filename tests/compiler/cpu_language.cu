// Kernels that check the cpu device's language from inside: a false assertion is a fault.
#include <cfloat>
#include <cmath>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <type_traits>

extern __shared__ __align__(16) unsigned char file_scope_dynamic[];
__shared__ int file_scope_static[4];

template <class A, class B> struct both {
    A first;
    B second;
    __device__ both() {
        return;
    }
};

template <class T> __device__ T *dynamic_as() {
    extern __shared__ T typed[];
    return typed;
}

template <int N> __device__ int *array_of() {
    static __shared__ int array[N];
    return array;
}

// clang-format off
__global__ void __launch_bounds__(64, 2) shared_declarations(int *__restrict__) {
    __shared__ char a, b[3][5], *c;
    __shared__ alignas(128) float after_keyword[2];
    __align__(256) __shared__ volatile short before_keyword;
    __shared__ union { int i; float f; } unnamed_type;
    __shared__ both<int, both<char, double>> with_commas[(2 > 1) + 1];
    __shared__ int (*pointer_to_array)[4], trailing __attribute__((aligned(64)));
    __shared__
    extern float rows[][4], flat[];
    const char *text = "__shared__ int x; return; asm(\"\")", *raw = R"x(")__shared__ int y;)x";

    static_assert(sizeof b == 15 && sizeof with_commas == 48 && sizeof *pointer_to_array == 16, "");
    assert((size_t)after_keyword % 128 + (size_t)&before_keyword % 256 + (size_t)&trailing % 64 == 0);
    assert(text[0] == '_' && text[18] == 'r' && raw[2] == '_' && raw[17] == 'y');
    assert((void *)rows == file_scope_dynamic && flat + 4 == rows[1] && flat == dynamic_as<float>());
    assert(array_of<1>() != array_of<2>() && __builtin_LINE() == __LINE__);
    if (threadIdx.x == 17) {
        a = 1, c = &a, unnamed_type.i = 2, file_scope_static[3] = 3;
        array_of<2>()[1] = 4, dynamic_as<int>()[5] = 5;
    }
    __syncthreads();
    const auto without_capture = [] { return *c + unnamed_type.i; };
    assert(without_capture() == 3 && file_scope_static[3] == 3 && array_of<2>()[1] == 4);
    assert(file_scope_dynamic[20] == 5);
}
// clang-format on

// Every value survives a round trip, and the point between two neighbours rounds to the even one.
template <class Half> __device__ void check_rounding(unsigned short infinity) {
    const auto value_of = [](unsigned short bits) { return (float)*(Half *)&bits; };
    const auto bits_of = [](Half value) { return *(unsigned short *)&value; };
    for (int bits = threadIdx.x; bits < infinity - 1; bits += blockDim.x) {
        const double low = value_of(bits), high = value_of(bits + 1), middle = (low + high) / 2;
        assert(low < high && bits_of(low) == bits && bits_of(-low) == (bits | 0x8000));
        assert(bits_of(middle) == bits + bits % 2);
        assert(bits_of(nextafter(middle, low)) == bits);
        assert(bits_of(nextafter(middle, high)) == bits + 1);
    }
    assert(bits_of(1e300) == infinity && bits_of(1e-300) == 0 && isinf(value_of(infinity)));
    assert(isnan(value_of(bits_of(NAN))));
}

__global__ void half_floats(int *) {
    check_rounding<half>(0x7c00);
    check_rounding<nv_bfloat16>(0x7f80);
    assert(__half_as_ushort(__float2half(65519.f)) == 0x7bff && __hisinf(__float2half(65520.f)));
    assert(__half2float(__ushort_as_half(1)) == 0x1p-24f);
    assert(__bfloat16_as_ushort(__float2bfloat16(1.f)) == 0x3f80);
    const half2 pair = __hfma2(__floats2half2_rn(1, 2), __float2half2_rn(3), make_half2(4, 5));
    assert(__low2float(pair) == 7 && __half22float2(-pair).y == -11);
    half sum = 2048;
    atomicAdd(&sum, __float2half(1));
    assert(sum == half(2048) && __hgt(hsqrt(sum), 45));
    assert(__high2float(__shfl_xor_sync(0xffffffff, __floats2bfloat162_rn(0, threadIdx.x), 1)) ==
           (threadIdx.x ^ 1));
}

__global__ void numbers(int *zero) {
    const int one = __ldg(zero) + 1;
    static_assert(alignof(float4) == 16 && alignof(uchar4) == 4 && alignof(double2) == 16 &&
                  alignof(int2) == 8 && sizeof(float3) == 12 && sizeof(uint3) == 12);
    static_assert(std::is_same<decltype(sqrt(1.f)), float>::value &&
                  std::is_same<decltype(sqrt(1)), double>::value &&
                  std::is_same<decltype(pow(1.f, 2)), float>::value &&
                  std::is_same<decltype(min(1, 2u)), unsigned>::value);
    assert(make_int4(1, 2, 3, one).w == 1 && dim3(5).z == 1 && (char)(200 * one) < 0);
    assert(__popc(0xf0 * one) == 4 && __clz(one) == 31 && __clz(0) == 32 && __ffs(8 * one) == 4);
    assert(__brev(one) == 0x80000000 && __byte_perm(0x33221100, 0x77665544, 0x0527) == 0x00552277);
    assert(__umulhi(1u << 31, 6) == 3 && __mul24(-2, 0x1000003) == -6);
    assert(__funnelshift_l(0x80000000, one, 1) == 3 && __funnelshift_r(0, one, 1) == 0x80000000);
    assert(__dp4a(0x01ff0203, 0x04050607, one) == 4 - 5 + 12 + 21 + 1);
    assert(__float_as_uint(one) == 0x3f800000 && __longlong_as_double(1ll << 62) == 2);
    assert(__float2int_rn(2.5f) == 2 && __float2int_rd(-0.5f) == -1 && __float2uint_rz(-3.f) == 0);
    assert(__float2int_rz(1e20f) == INT32_MAX && __float2ll_rn(-1e30f) == INT64_MIN);
    assert(rsqrtf(4 * one) == 0.5f && fabsf(__expf(one) - 2.7182818f) < 2 * FLT_EPSILON);
    assert(std::abs(-1.5f) == 1.5f && std::exp2(3.0 * one) == 8 && fmaf(one, 2, 3) == 5);
    assert(max(NAN, 1.f) == 1 && min(1.f, NAN) == 1 && max(-1ll, 2ll) == 2 && __saturatef(7) == 1);
    unsigned cell = 2;
    assert(atomicInc(&cell, 2) == 2 && atomicDec(&cell, 9) == 0 && atomicMax(&cell, 4) == 9);
    assert(atomicCAS(&cell, 8, 1) == 9 && atomicExch(&cell, 3) == 9 && cell == 3);
    asm volatile("" ::: "memory");
    if (one > 1) printf("%d %f\n", one, 2.f);
}

__global__ void groups(int *) {
    namespace cg = cooperative_groups;
    const cg::thread_block block = cg::this_thread_block();
    const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::tiled_partition<32>(block));
    const int rank = block.thread_rank(), first = rank - tile.thread_rank();
    cg::sync(block);
    assert(tile.meta_group_rank() == rank / 8 % 4 && tile.meta_group_size() == 4);
    if (tile.meta_group_rank() == 1) return;
    assert(cg::reduce(tile, rank, cg::plus<int>()) == 8 * first + 28);
    assert(tile.shfl(rank, 2) == first + 2 && tile.ballot(rank % 4 == 0) == 0x11);
}

// No kernel that is asked for can reach this.
__global__ void with_assembly(int *out) {
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(*out));
}
