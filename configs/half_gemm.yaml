# c = a * transpose(b) in f16 or bf16 on the matrix units. templates/product/product.cuh says what
# each parameter does.
name: half_gemm
source: ../templates/half_gemm.cu
shapes:
  - {m: 4096, n: 4096, k: 4096, dtype: f16}
  - {m: 4096, n: 4096, k: 4096, dtype: bf16}
check_shapes:
  - {m: 130, n: 136, k: 72, dtype: bf16}
  - {m: 1, n: 67, k: 35, dtype: f16}
parameters:
  WGMMA: {nvidia: [0, 1], amd: [0], cpu: [0]}
  BM: {from: 16, to: 256, step: 16}
  BN: {from: 16, to: 256, step: 16}
  BK: [32, 64, 128, 256]
  WARPS_M: [1, 2, 4, 8, 12]
  WARPS_N: [1, 2, 4, 8, 12]
  PAD: [0, 8]
  SWIZZLE: [0, 1]
  STAGES: {from: 1, to: 8}
  CLUSTER: [1, 2]
  CLUSTER_N: [1, 2]
  SPLIT: [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64]
  LAUNCHES: [1, 2]
  REPACK: [0, 1]
  STREAM: [0, 1]
  BAND: [4, 8, 16, 32]
  DIES: {nvidia: [1], amd: [1, 8]}
  REGS: [0, 128]
default:
  {WGMMA: 0, BM: 128, BN: 128, BK: 32, WARPS_M: 2, WARPS_N: 2, PAD: 8, SWIZZLE: 0, STAGES: 2,
   CLUSTER: 1, CLUSTER_N: 1, SPLIT: 1, LAUNCHES: 1, REPACK: 0, STREAM: 0, BAND: 8, DIES: 1,
   REGS: 0}
constraints:
  - LAUNCHES == 1 or SPLIT > 1 and SPLIT * m * n <= 1 << 26
  - not REPACK or LAUNCHES == 1 and (m + n) * (k + 8) <= 1 << 29
  - BM in (16, 32, 64, 128, 192, 256) or WGMMA and WARPS_M == 1
  # Hopper's pipeline.
  - not WGMMA or arch == sm_90 and REGS == 0 and PAD == 0 and SWIZZLE == 0
  - >-
    not WGMMA or WARPS_M == 4 * ceil_div(BM, 64) and WARPS_N == 1
    or WARPS_M == 1 and 16 * WARPS_N == BN and BN % 64 == 0 and LAUNCHES == 1
  - not WGMMA or WARPS_M * WARPS_N <= 8 or max(BM, BN) <= 192
  - not WGMMA or BK >= 64 and STAGES >= 3 and CLUSTER * CLUSTER_N <= 2
  - >-
    not WGMMA or STAGES * 2 * BK * (BM + BN)
    + (WARPS_M * WARPS_N > 8 ? 2048 : 4096) * WARPS_M * WARPS_N + 1152 <= max_shared_bytes
  - >-
    LAUNCHES == 2 or SPLIT == 1
    or WGMMA and SPLIT * CLUSTER * CLUSTER_N <= 8 and 2 * BM * (BN + 8) <= STAGES * BK * (BM + BN)
  # The pipeline for any device.
  - WGMMA or STAGES <= 2 and CLUSTER == 1 and CLUSTER_N == 1 and STREAM == 0 and BAND == 8
  - WGMMA or WARPS_N <= 4 and (PAD == 0 or SWIZZLE == 0)
  - WGMMA or 2 <= WARPS_M * WARPS_N <= 8 and BM % (16 * WARPS_M) == 0 and BN % (16 * WARPS_N) == 0
  - "WGMMA or BM * BN / (WARPS_M * WARPS_N * warp_size) <= (REGS ? 64 : 128)"
  - WGMMA or (BM + BN) * BK <= 128 * WARPS_M * WARPS_N * warp_size # what waits in registers
  - WGMMA or STAGES * 2 * (BM + BN) * (BK + PAD) <= max_shared_bytes
hints:
  - WGMMA == (arch == sm_90)
  - not REPACK or k % 8 != 0
  - min(m, 64) <= BM < max(min(2 * m, m + 64), 17) and BN < n + 16
  - SPLIT == 1 or k >= 512 * SPLIT and (BM >= 64 or BN <= 128)
  - DIES == 1 or ceil_div(m, BM) * ceil_div(n, BN) > compute_units
  # Hopper's slices are 12 to 32 KB where the tile allows, and the ring is as long as fits.
  - not WGMMA or (BM + BN) * BK >= 6144 and (BK == 64 or (BM + BN) * BK <= 16384)
  - >-
    not WGMMA or STAGES == 8 or (STAGES + 1) * 2 * BK * (BM + BN)
    + (WARPS_M * WARPS_N > 8 ? 2048 : 4096) * WARPS_M * WARPS_N + 1152 > max_shared_bytes
  - not WGMMA or BAND == 16 or BAND == 8 and m > 16 * BM
  - not WGMMA or STREAM == (m <= BM * CLUSTER) or STREAM and m <= 8 * BM
  - not WGMMA or LAUNCHES == 2 or SPLIT * CLUSTER * CLUSTER_N <= 4
  - not WGMMA or LAUNCHES == 1 or SPLIT > 2 and k >= 4 * max(m, n) and CLUSTER * CLUSTER_N == 1
  - CLUSTER == 1 or m > BM
  - CLUSTER_N == 1 or 64 <= BM and m <= 4 * BM and 2 * BM >= BN
  # Sharing slices pays only where there is much to load.
  - >-
    not WGMMA or CLUSTER * CLUSTER_N > 1 or m <= BM or SPLIT > 1 or k <= 1024
    or k <= 4096 and ceil_div(m, BM) * ceil_div(n, BN) <= compute_units
  # A transposed tile has a height that no other has, and is the lowest that takes so few waves.
  - >-
    not WGMMA or WARPS_M > 1 or BM > 32 and BM % 64 != 0
    and ceil_div(ceil_div(m, BM) * ceil_div(n, BN) * SPLIT, compute_units)
    < min(ceil_div(ceil_div(m, BM - 16) * ceil_div(n, BN) * SPLIT, compute_units), 5)
  # The other pipeline keeps to even tiles, and to one way of avoiding bank conflicts.
  - WGMMA or BN in (16, 32, 64, 128, 256) and BM != 192 and SPLIT in (1, 2, 4, 8, 16, 32, 64)
  - WGMMA or WARPS_M * WARPS_N >= min(4, BM * BN / 256) and (PAD != 0) != SWIZZLE
  - WGMMA or (BM + BN) * BK >= 4096 and (REGS == 0 or BM * BN == 64 * WARPS_M * WARPS_N * warp_size)
  - WGMMA or BM < 64 or BM <= 2 * BN <= 4 * BM or n < BM
  - WGMMA or BM < 64 or BM / WARPS_M <= 2 * BN / WARPS_N <= 4 * BM / WARPS_M or n < BM
  - WGMMA or BM * BN >= 1024 * WARPS_M * WARPS_N or WARPS_M * WARPS_N <= 4
  # Only large tiles take several waves, and the last wave is well filled.
  - >-
    ceil_div(m, BM) * ceil_div(n, BN) * SPLIT <= (WGMMA ? 1 : 2) * compute_units
    or SPLIT == 1 and BM >= min(m, 128) and BN >= min(n, WGMMA ? 128 : 64)
  - >-
    (WGMMA ? 5 + (m <= 128) : 8) * ceil_div(m, BM) * ceil_div(n, BN) * SPLIT
    >= 4 * compute_units * ceil_div(
    ceil_div(m, BM * CLUSTER) * ceil_div(n, BN * CLUSTER_N) * CLUSTER * CLUSTER_N * SPLIT,
    compute_units)
    or BM <= 64 and BN in (16, 32, 64) and k <= 1024 * SPLIT
    and ceil_div(m, BM) * ceil_div(n, BN) * SPLIT <= compute_units
steps:
  - kernel: half_gemm
    when: LAUNCHES == 1 and not REPACK
    launch: &launch
      block: (WARPS_M * WARPS_N + 4 * WGMMA) * warp_size
      grid:
        - >-
          CLUSTER * CLUSTER_N * min(ceil_div(m, BM * CLUSTER) * ceil_div(n, BN * CLUSTER_N),
          WGMMA and SPLIT == 1 ? compute_units / (CLUSTER * CLUSTER_N) : m * n)
        - SPLIT
      # WGMMA adds its outboxes, its barriers and room to align.
      shared_bytes: >-
        STAGES * 2 * (BM + BN) * (BK + PAD)
        + WGMMA * ((WARPS_M * WARPS_N > 8 ? 2048 : 4096) * WARPS_M * WARPS_N + 1152)
      registers: REGS
    arguments: [c, a, b, m, n, k, c_map, a_map, b_map]
  - kernel: half_gemm
    when: LAUNCHES == 2
    launch: *launch
    arguments: [partials, a, b, m, n, k, c_map, a_map, b_map]
  - kernel: half_gemm_finish
    when: LAUNCHES == 2
    launch: {block: 64, grid: "ceil_div(m * ceil_div(n, 4) * (SPLIT >= 32 ? 8 : 1), 64)"}
    arguments: [c, partials, m, n]
  - kernel: repack_operands
    when: REPACK
    launch: {block: 128, grid: "ceil_div((m + n) * ceil_div(k, 8), 128)"}
    arguments: [a_copy, b_copy, a, b, m, n, k]
  - kernel: half_gemm
    when: REPACK
    launch: *launch
    arguments:
      - c
      - a_copy
      - b_copy
      - m
      - n
      - {type: i32, value: &pitch "ceil_div(k, 8) * 8"}
      - c_map
      - {type: tensor_map, of: a_copy, dims: [*pitch, m], box: [64, BM / CLUSTER_N], swizzle: 128}
      - {type: tensor_map, of: b_copy, dims: [*pitch, n], box: [64, BN / CLUSTER], swizzle: 128}
arguments:
  - {name: c, type: dtype, count: m * n, role: out}
  - {name: a, type: dtype, count: m * k}
  - {name: b, type: dtype, count: n * k}
  - {name: m, type: i32, value: m}
  - {name: n, type: i32, value: n}
  - {name: k, type: i32, value: k}
  - {name: c_map, type: tensor_map, of: c, dims: [n, m], box: [64, 16], swizzle: 128}
  - {name: a_map, type: tensor_map, of: a, dims: [k, m], box: [64, BM / CLUSTER_N], swizzle: 128}
  - {name: b_map, type: tensor_map, of: b, dims: [k, n], box: [64, BN / CLUSTER], swizzle: 128}
  - {name: partials, type: f32, role: scratch,
     count: "(LAUNCHES - 1) * SPLIT * m * ceil_div(n, 4) * 4"}
  - {name: a_copy, type: dtype, count: "REPACK * m * ceil_div(k, 8) * 8", role: scratch}
  - {name: b_copy, type: dtype, count: "REPACK * n * ceil_div(k, 8) * 8", role: scratch}
verify:
  reference: half_gemm_reference
  source: ../templates/references/half_gemm.cu
  threads: m * n
work: {flops: 2 * m * n * k, bytes: 2 * (m * k + k * n + m * n)}
