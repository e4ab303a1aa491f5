// What nvcc has and NVRTC lacks, and what the shared stand-ins need from a back end.
#define TSM_TARGET_CUDA 1
#define TSM_WARP_SIZE 32
#define TSM_INLINE __device__ __forceinline__
#define TSM_CONSTEXPR __host__ __device__ constexpr
#define TSM_OFFSET_OF(type, ...) ((size_t)__INTADDR__(&((type *)0)->__VA_ARGS__))

#define __extension__
#define register
#define __asm__ asm
#define __volatile__ volatile

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define TSM_FLOAT_OF_BITS(bits) __builtin_bit_cast(float, bits)
#define TSM_AT_RUN_TIME (!__builtin_is_constant_evaluated())
#else
#define TSM_FLOAT_OF_BITS(bits) __int_as_float(bits)
#define TSM_AT_RUN_TIME false
#endif

// GCC's built-in functions, which constant expressions may call too.
template <class Bits> TSM_CONSTEXPR int tsm_count_ones(Bits bits) {
    if (TSM_AT_RUN_TIME) return sizeof bits == 4 ? __popc(bits) : __popcll(bits);
    return bits ? 1 + tsm_count_ones<Bits>(bits & (bits - 1)) : 0;
}
template <class Bits> TSM_CONSTEXPR int tsm_count_leading_zeros(Bits bits) {
    if (TSM_AT_RUN_TIME) return sizeof bits == 4 ? __clz(bits) : __clzll(bits);
    return bits ? tsm_count_leading_zeros<Bits>(bits >> 1) - 1 : 8 * sizeof bits;
}
template <class Bits> TSM_CONSTEXPR int tsm_count_trailing_zeros(Bits bits) {
    return tsm_count_ones<Bits>(~bits & (bits - 1));
}

#define __builtin_popcount(...) tsm_count_ones<unsigned>(__VA_ARGS__)
#define __builtin_popcountl(...) tsm_count_ones<unsigned long long>(__VA_ARGS__)
#define __builtin_popcountll(...) tsm_count_ones<unsigned long long>(__VA_ARGS__)
#define __builtin_clz(...) tsm_count_leading_zeros<unsigned>(__VA_ARGS__)
#define __builtin_clzl(...) tsm_count_leading_zeros<unsigned long long>(__VA_ARGS__)
#define __builtin_clzll(...) tsm_count_leading_zeros<unsigned long long>(__VA_ARGS__)
#define __builtin_ctz(...) tsm_count_trailing_zeros<unsigned>(__VA_ARGS__)
#define __builtin_ctzl(...) tsm_count_trailing_zeros<unsigned long long>(__VA_ARGS__)
#define __builtin_ctzll(...) tsm_count_trailing_zeros<unsigned long long>(__VA_ARGS__)
#define __builtin_memcpy(...) memcpy(__VA_ARGS__)
#define __builtin_memset(...) memset(__VA_ARGS__)
#define __builtin_trap() __trap()
#define __builtin_inff() TSM_FLOAT_OF_BITS(0x7f800000)
#define __builtin_huge_valf() TSM_FLOAT_OF_BITS(0x7f800000)

// Launch bounds would override a register budget, so with a budget they become one. It must leave
// room for the blocks that they ask for: a multiprocessor has four files of 512 registers a lane.
TSM_CONSTEXPR int tsm_registers_within(int budget, int threads, int blocks = 1, int = 0) {
    const int warps = (threads + 31) / 32 * (blocks > 1 ? blocks : 1);
    const int room = warps > 0 && warps <= 64 ? 512 / ((warps + 3) / 4) / 8 * 8 : budget;
    return budget < room ? budget : room;
}
