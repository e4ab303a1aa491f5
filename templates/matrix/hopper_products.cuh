// Hopper's warpgroup matrix product: 64 rows of a by 32 bytes of depth, started now and awaited
// later. The PTX manual describes each instruction under the name in its asm statement.
#ifndef TILESMITH_MATRIX_HOPPER_PRODUCTS_CUH
#define TILESMITH_MATRIX_HOPPER_PRODUCTS_CUH

#include "hopper_copies.cuh"

constexpr int GROUP_ROWS = 64, STEP_DEPTH = 2 * PACK;

// For a kernel whose warpgroups trade registers, which the compiler allows only under this bound.
#define HOPPER_KERNEL(threads) __global__ void __launch_bounds__(threads, 1)

template <int Count> TSM_DEVICE void shrink_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count> TSM_DEVICE void grow_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

// The warp's number, counted from the second warpgroup. The shuffle shows the compiler that the
// lanes agree, so that it may use uniform registers.
TSM_DEVICE int warp_after_loaders() {
    return tsm::shuffle((int)threadIdx.x / tsm::warp_size, 0) - WARPGROUP / tsm::warp_size;
}

// Describes an operand that starts in a box; adding 1 moves it 16 bytes on. Where it is read
// transposed and is wider than a box, the boxes are `box_bytes` apart.
TSM_DEVICE unsigned long long describe_operand(const void *start, unsigned box_bytes = 0) {
    constexpr unsigned long long swizzle_128 = 1ull << 62, eight_rows = 1024ull / 16 << 32;
    return swizzle_128 | eight_rows | box_bytes / 16 << 16 | (shared_address(start) & 0x3ffff) / 16;
}

// An asm statement must spell out each of its accumulators, so each width has a list of their
// numbers and a list of the registers themselves.
#define SUMS_8(i)                                                                                  \
    "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]),     \
        "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define NUMBERS_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define NUMBERS_32 NUMBERS_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define NUMBERS_48 NUMBERS_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define NUMBERS_64 NUMBERS_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define NUMBERS_80 NUMBERS_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define NUMBERS_96 NUMBERS_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define NUMBERS_112 NUMBERS_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define NUMBERS_128 NUMBERS_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define NUMBERS_144 NUMBERS_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define NUMBERS_160 NUMBERS_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define NUMBERS_176 NUMBERS_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define NUMBERS_192 NUMBERS_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define NUMBERS_208 NUMBERS_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define NUMBERS_224 NUMBERS_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define NUMBERS_240 NUMBERS_224 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define NUMBERS_256 NUMBERS_240 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define WIDTH_16 SUMS_8(0)
#define WIDTH_32 WIDTH_16, SUMS_8(8)
#define WIDTH_48 WIDTH_32, SUMS_8(16)
#define WIDTH_64 WIDTH_48, SUMS_8(24)
#define WIDTH_80 WIDTH_64, SUMS_8(32)
#define WIDTH_96 WIDTH_80, SUMS_8(40)
#define WIDTH_112 WIDTH_96, SUMS_8(48)
#define WIDTH_128 WIDTH_112, SUMS_8(56)
#define WIDTH_144 WIDTH_128, SUMS_8(64)
#define WIDTH_160 WIDTH_144, SUMS_8(72)
#define WIDTH_176 WIDTH_160, SUMS_8(80)
#define WIDTH_192 WIDTH_176, SUMS_8(88)
#define WIDTH_208 WIDTH_192, SUMS_8(96)
#define WIDTH_224 WIDTH_208, SUMS_8(104)
#define WIDTH_240 WIDTH_224, SUMS_8(112)
#define WIDTH_256 WIDTH_240, SUMS_8(120)

#define FROM_SHARED(width, depth, type, modifiers, operands, keep_operand)                         \
    asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " keep_operand ", 0;"                       \
                 "wgmma.mma_async.sync.aligned.m64n" #width depth ".f32." type "." type            \
                 " {" NUMBERS_##width "}, " operands ", keep, " modifiers "; }"                    \
                 : WIDTH_##width                                                                   \
                 : "l"(a), "l"(b), "r"((int)keep))

#define PRODUCT_OF_WIDTH(width, ...)                                                               \
    template <class Item = Element>                                                                \
    TSM_DEVICE void start_product(float(&sums)[width / 2], unsigned long long a,                   \
                                  unsigned long long b, bool keep) {                               \
        if constexpr (tsm::is_same<Item, tsm::half>)                                               \
            FROM_SHARED(width, "k16", "f16", "1, 1, 0, 0", __VA_ARGS__);                           \
        else if constexpr (tsm::is_same<Item, tsm::bfloat16>)                                      \
            FROM_SHARED(width, "k16", "bf16", "1, 1, 0, 0", __VA_ARGS__);                          \
        else                                                                                       \
            FROM_SHARED(width, "k32", "e4m3", "1, 1", __VA_ARGS__);                                \
    }

// start_product(sums, a, b, keep) starts sums = a * transpose(b), plus the old sums if `keep`.
PRODUCT_OF_WIDTH(16, "%8, %9", "%10")
PRODUCT_OF_WIDTH(32, "%16, %17", "%18")
PRODUCT_OF_WIDTH(48, "%24, %25", "%26")
PRODUCT_OF_WIDTH(64, "%32, %33", "%34")
PRODUCT_OF_WIDTH(80, "%40, %41", "%42")
PRODUCT_OF_WIDTH(96, "%48, %49", "%50")
PRODUCT_OF_WIDTH(112, "%56, %57", "%58")
PRODUCT_OF_WIDTH(128, "%64, %65", "%66")
PRODUCT_OF_WIDTH(144, "%72, %73", "%74")
PRODUCT_OF_WIDTH(160, "%80, %81", "%82")
PRODUCT_OF_WIDTH(176, "%88, %89", "%90")
PRODUCT_OF_WIDTH(192, "%96, %97", "%98")
PRODUCT_OF_WIDTH(208, "%104, %105", "%106")
PRODUCT_OF_WIDTH(224, "%112, %113", "%114")
PRODUCT_OF_WIDTH(240, "%120, %121", "%122")
PRODUCT_OF_WIDTH(256, "%128, %129", "%130")

#define FROM_REGISTERS(width, type, operands)                                                      \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #width "k16.f32." type "." type               \
                 " {" NUMBERS_##width "}, " operands ", 1, 1, 1, 1;"                               \
                 : WIDTH_##width                                                                   \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b))

#define CHAINED_PRODUCT_OF_WIDTH(width, operands)                                                  \
    template <class Item = Element>                                                                \
    TSM_DEVICE void start_chained_product(float(&sums)[width / 2],                                 \
                                          const tsm::pack<unsigned, 4> &a, unsigned long long b) { \
        if constexpr (tsm::is_same<Item, tsm::half>)                                               \
            FROM_REGISTERS(width, "f16", operands);                                                \
        else                                                                                       \
            FROM_REGISTERS(width, "bf16", operands);                                               \
    }

// start_chained_product(sums, a, b) starts sums += a * b, where a is a piece of earlier results,
// rounded to 16 bits.
CHAINED_PRODUCT_OF_WIDTH(64, "{%32, %33, %34, %35}, %36")
CHAINED_PRODUCT_OF_WIDTH(128, "{%64, %65, %66, %67}, %68")

TSM_DEVICE void open_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

TSM_DEVICE void commit_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending> TSM_DEVICE void wait_for_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The compiler does not know that products finish late. This keeps it from moving a use of sums
// across the statement.
template <int Count> TSM_DEVICE void pin(float (&sums)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; i++) asm volatile("" : "+f"(sums[i])::"memory");
}

#endif
