# Layer normalisation of each row. templates/row.cuh says what each parameter does.
name: layer_norm
source: ../templates/layer_norm.cu
shapes:
  - {rows: 8192, cols: 8192, dtype: f32}
  - {rows: 8192, cols: 8192, dtype: bf16}
check_shapes:
  - {rows: 3, cols: 1000, dtype: f32}
  - {rows: 2, cols: 8200, dtype: bf16}
  - {rows: 5, cols: 333, dtype: f16}
parameters:
  BLOCK: [64, 96, 128, 160, 192, 224, 256, 320, 384, 448, 512, 640, 768, 896, 1024]
  LANES: [0, 1, 2, 4, 8, 16, 32, 64]
  SPLIT: {from: 1, to: 256, times: 2}
  LAUNCHES: [1, 2]
  VEC: [1, 2, 4, 8]
  ITEMS: [1, 2, 3, 4, 5, 6, 7, 8, 16]
  ROWS: [0, 1, 2, 4]
  STREAM: [0, 1]
  EARLY: [0, 1]
  REGS: [0, 32, 64, 80, 128]
default:
  {BLOCK: 256, LANES: 0, SPLIT: 1, LAUNCHES: 1, VEC: 4, ITEMS: 2, ROWS: 0, STREAM: 0,
   EARLY: 1, REGS: 0}
constraints:
  - VEC <= 4 or dtype != f32
  - BLOCK % warp_size == 0 and BLOCK * REGS <= 65536
  - max(ROWS, 1) * VEC * ITEMS <= 64 and (ROWS == 0 or SPLIT == 1)
  - REGS == 0 or VEC * ITEMS <= REGS <= 4 * VEC * ITEMS # the budgets that come near what is held
  - LANES == 0 or LANES <= warp_size and SPLIT == 1
  - LAUNCHES == 2 or SPLIT == 1 or SPLIT <= 16 and arch in (sm_90, sm_100, sm_120)
  - LAUNCHES == 1 or SPLIT > 1 and rows * SPLIT <= 1 << 20
hints:
  # What is held just covers a block's part of the row, or is as much as can be.
  - ITEMS == 16 or ITEMS <= ceil_div(cols, SPLIT * (LANES or BLOCK) * VEC)
  - >-
    cols <= SPLIT * (LANES or BLOCK) * VEC * ITEMS < 2 * cols
    or BLOCK == 1024 and VEC * ITEMS == 32 and cols > 32768 * SPLIT
  - >-
    VEC == (dtype == f32 ? 4 : 8) or cols < 256 and cols % 8 != 0
    or VEC == 4 and ROWS == 1 and LANES == 0 and BLOCK <= 128
  - "ROWS ? cols == (LANES or BLOCK) * VEC * ITEMS and REGS == 0 : 1024 % BLOCK == 0"
  - ROWS < 2 or ROWS * ITEMS <= 4 and rows > 4 * compute_units
  - LANES == 0 or BLOCK in (64, 128) and REGS == 0
  - REGS == 0 or VEC * ITEMS >= 24 and BLOCK >= 256 and (REGS != 80 or BLOCK == 256 and ITEMS >= 7)
  - SPLIT == 1 or BLOCK >= 256 and (rows * SPLIT <= 4 * compute_units or cols > 16384)
  - LAUNCHES == 1 or rows * SPLIT <= 8 * compute_units and ITEMS in (2, 4, 8) and REGS == 0
  - "EARLY ? ITEMS <= 4 and cols % VEC == 0 : ITEMS > 2 or LANES > 0 or cols % VEC != 0"
steps:
  - kernel: layer_norm
    when: LAUNCHES == 1
    launch: &launch
      block: BLOCK
      grid: ["ceil_div(rows, BLOCK / (LANES or BLOCK) * max(ROWS, 1))", SPLIT]
      # The source declares its cluster, but one past 8 blocks must be asked for too.
      cluster: [1, "LAUNCHES == 1 and SPLIT > 8 ? SPLIT : 1"]
      registers: REGS
    arguments: [out, in, gamma, beta, rows, cols, epsilon]
  - kernel: layer_norm_parts
    when: LAUNCHES == 2
    launch: *launch
    arguments: [summaries, in, rows, cols]
  - kernel: layer_norm_finish
    when: LAUNCHES == 2
    launch: *launch
    arguments: [out, in, gamma, beta, rows, cols, epsilon, summaries]
arguments:
  - {name: out, type: dtype, count: rows * cols, role: out}
  - {name: in, type: dtype, count: rows * cols, fill: {from: -1, to: 3}}
  - {name: gamma, type: dtype, count: cols}
  - {name: beta, type: dtype, count: cols}
  - {name: rows, type: i32, value: rows}
  - {name: cols, type: i32, value: cols}
  - {name: epsilon, type: f32, value: 1.0e-5}
  - {name: summaries, type: f32, count: (LAUNCHES - 1) * 3 * rows * SPLIT, role: scratch}
verify:
  reference: layer_norm_reference
  source: ../templates/references/rows.cu
  threads: rows
work: {bytes: "2 * rows * cols * (dtype == f32 ? 4 : 2)"}
