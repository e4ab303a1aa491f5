# c = alpha * a * b in float. The source says what each parameter does.
name: gemm
source: ../templates/gemm.cu
shapes:
  - {m: 4096, n: 4096, k: 4096}
check_shapes:
  - {m: 130, n: 260, k: 76}
  - {m: 1, n: 67, k: 35}
parameters:
  BM: [8, 16, 32, 64, 128, 256]
  BN: [32, 64, 128, 256]
  BK: [8, 16, 32]
  TM: [4, 8, 16]
  TN: [4, 8, 16]
  LANES_N: [4, 8, 16]
  VEC: [1, 4]
  PAD: [0, 4]
  STAGES: [2, 3, 4]
  ASYNC: {nvidia: [0, 1], amd: [0], cpu: [0, 1]}
  STREAM: [0, 1]
  SPLIT: {from: 1, to: 256, times: 2}
  LAUNCHES: [1, 2]
  BAND: [1, 8]
  DIES: {nvidia: [1], amd: [1, 8]}
  ORDER: [0, 1, 2, 3]
  REGS: [0, 128]
default:
  {BM: 64, BN: 64, BK: 8, TM: 4, TN: 4, LANES_N: 8, VEC: 1, PAD: 4, STAGES: 2, ASYNC: 0, STREAM: 0,
   SPLIT: 1, LAUNCHES: 1, BAND: 1, DIES: 1, ORDER: 0, REGS: 0}
constraints:
  - 64 <= (BM / TM) * (BN / TN) <= 256 and TM * TN <= 128
  - BM % (warp_size / LANES_N * TM) == 0 and BN % (LANES_N * TN) == 0
  - BN / VEC <= (BM / TM) * (BN / TN) <= BN * BK / VEC # threads share a slice of b evenly
  - ASYNC or STAGES == 2
  - ORDER == 0 or TM * TN >= 64 # smaller parts wait for shared memory, in any order
  - REGS == 0 or TM * TN == 64
  - BK * TM * TN <= 2048 # the unrolled slice fits the instruction cache
  - 4 * STAGES * BK * (BM + PAD + BN) <= max_shared_bytes
  - >-
    LAUNCHES == 2 or SPLIT == 1
    or SPLIT <= 8 and arch in (sm_90, sm_100, sm_120) and BM * BN <= 16384
  - LAUNCHES == 1 or SPLIT > 1 and SPLIT * m * n <= 1 << 26
hints:
  - min(m, 32) <= BM < max(2 * m, 17) and min(n, 64) <= BN < max(2 * n, 33)
  # There are blocks for the whole device, and small tiles only where large ones would give too few.
  - >-
    4 * ceil_div(m, BM) * ceil_div(n, BN) * SPLIT >= 3 * compute_units
    or BM * BN <= 2048 and k < 128 * SPLIT
  - >-
    ceil_div(m, BM) * ceil_div(n, BN) * SPLIT <= (BM <= 32 or SPLIT == 1 ? 6 : 2) * compute_units
    or SPLIT == 1 and BM * BN >= min(m, 128) * min(n, 128) / 2 and BM >= min(m, 64)
  - SPLIT == 1 or k >= 64 * SPLIT
  - LAUNCHES == 1 or SPLIT >= 8 or vendor != nvidia or arch not in (sm_90, sm_100, sm_120)
  - "TM * TN >= (BM * BN >= 8192 ? 64 : 16) and TM <= 2 * TN and TN <= 2 * TM"
  - (BM / TM) * (BN / TN) >= 128 or BM <= 16
  - (VEC == 4) == (n % 4 == 0 and (ASYNC or k % 4 == 0))
  - ASYNC == (vendor == nvidia and arch != sm_75) or vendor == cpu or VEC == 1
  - "STAGES == (not ASYNC or TM * TN == 128 ? 2 : BM <= 16 ? 4 : 3)"
  - "BK == 16 or BK == (TM * TN >= 64 ? 8 : 32)"
  - "LANES_N == (BM < warp_size / 8 * TM ? 16 : 8) or LANES_N == 4 and BN < 8 * TN"
  - STREAM == (m <= BM)
  - PAD == 4 or vendor == amd
  - ORDER == 0 and TM * TN < 64 or ORDER == 3 or ORDER == 2 and SPLIT == 1
  - BAND == 1 and DIES == 1 or ceil_div(m, BM) * ceil_div(n, BN) > 2 * compute_units
steps:
  - kernel: gemm
    when: LAUNCHES == 1
    launch: &launch
      block: (BM / TM) * (BN / TN)
      grid: ["ceil_div(m, BM) * ceil_div(n, BN)", SPLIT]
      # A cluster's partial sums take the ring's place.
      shared_bytes: >-
        4 * max(STAGES * BK * (BM + PAD + BN), (SPLIT > 1 and LAUNCHES == 1) * BM * (BN + 8))
      registers: REGS
    arguments: [c, a, b, m, n, k, alpha]
  - kernel: gemm
    when: LAUNCHES == 2
    launch: *launch
    arguments: [partials, a, b, m, n, k, alpha]
  - kernel: gemm_finish
    when: LAUNCHES == 2
    launch: {block: 64, grid: "ceil_div(m * ceil_div(n, 4) * (SPLIT >= 32 ? 8 : 1), 64)"}
    arguments: [c, partials, m, n]
arguments:
  - {name: c, type: f32, count: m * n, role: out}
  - {name: a, type: f32, count: m * k}
  - {name: b, type: f32, count: k * n}
  - {name: m, type: i32, value: m}
  - {name: n, type: i32, value: n}
  - {name: k, type: i32, value: k}
  - {name: alpha, type: f32, value: 0.5}
  - {name: partials, type: f32, role: scratch,
     count: "(LAUNCHES - 1) * SPLIT * m * ceil_div(n, 4) * 4"}
verify:
  reference: gemm_reference
  source: ../templates/references/gemm.cu
  threads: m * n
work: {flops: 2 * m * n * k, bytes: 4 * (m * k + k * n + m * n)}
