// The product on the matrix units, which half_gemm and fp8_gemm share. It gives PRODUCT_KERNEL to
// declare a kernel with, and multiply(matrices) as its body.
//
//   WGMMA             1 is hopper.cuh; 0 runs on every device (tiled.cuh), with MFMA on CDNA and
//                     mma from Ampere on
//   BM, BN, BK        the block's tile, and the depth of a slice
//   WARPS_M, WARPS_N  the warps that share the tile
//   STAGES            slices in shared memory
//   CLUSTER           blocks, one below the other, that share each slice of b
//   CLUSTER_N         blocks, side by side, that share each slice of a
//   BAND              tiles that consecutive blocks take downwards before they move right
//   STREAM            1 tells Hopper's cache that b is read only once
//   REPACK            1 first copies a and b to scratch, with each row aligned to 16 bytes
//   DIES              dies that the tile order allows for: 8 on an MI300X
//
// split_k.cuh has SPLIT and LAUNCHES, and matrix/panel.cuh has PAD and SWIZZLE.
#ifndef TILESMITH_PRODUCT_PRODUCT_CUH
#define TILESMITH_PRODUCT_PRODUCT_CUH

#if WGMMA
#include "hopper.cuh"
#else
#include "tiled.cuh"
#endif

#if REPACK
// A thread copies one pack of a, or of b after that. Zeros fill each row's last pack.
__global__ void repack_operands(Element *__restrict__ a_copy, Element *__restrict__ b_copy,
                                const Element *__restrict__ a, const Element *__restrict__ b, int m,
                                int n, int k) {
    const unsigned across = tsm::ceil_div(k, PACK), thread = tsm::thread_in_grid();
    const bool is_of_a = thread < m * across;
    const unsigned at = is_of_a ? thread : thread - m * across;
    const Source source = {is_of_a ? a : b, unsigned(is_of_a ? m : n), (unsigned)k};
    if (at / across >= source.rows) return;
    tsm::store((is_of_a ? a_copy : b_copy) + (size_t)at * PACK,
               source.gather(at / across, at % across * PACK));
}
#endif

#endif
