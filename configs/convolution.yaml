# A 2-D convolution with a square filter. The source says what each parameter does.
kernel: convolution
source: ../templates/convolution.cu
shapes:
  - {rows: 4096, cols: 4096, filter_size: 15}
check_shapes:
  - {rows: 70, cols: 132, filter_size: 15}
  - {rows: 1, cols: 67, filter_size: 3}
defines: [filter_size]
parameters:
  BLOCK_X: [2, 4, 8, 16]
  BLOCK_Y: [8, 16, 32, 64]
  RUN: [4, 8, 16]
  LINES: [1, 2, 4]
  VEC: [1, 2, 4]
  PAD: [0, 1]
  REGS: [0, 64]
default: {BLOCK_X: 16, BLOCK_Y: 16, RUN: 4, LINES: 1, VEC: 1, PAD: 1, REGS: 0}
constraints:
  - 128 <= BLOCK_X * BLOCK_Y <= 256
  - 32 <= BLOCK_X * RUN <= 128 and 16 <= BLOCK_Y * LINES <= 128
  - RUN * LINES <= 32
  - REGS == 0 or RUN * LINES == 32 # fewer fit the budget anyway
  - >-
    4 * (BLOCK_Y * LINES + filter_size - 1) * (BLOCK_X * RUN + filter_size + (PAD + 1) * VEC)
    + 4 * filter_size * (filter_size + VEC) <= 48 * 1024
launch:
  block: [BLOCK_X * BLOCK_Y]
  grid: ["ceil_div(cols, BLOCK_X * RUN) * ceil_div(rows, BLOCK_Y * LINES)"]
  registers: REGS
arguments:
  - {name: out, type: f32, count: rows * cols, role: out}
  - {name: in, type: f32, count: rows * cols}
  - {name: filter, type: f32, count: filter_size * filter_size}
  - {name: rows, type: i32, value: rows}
  - {name: cols, type: i32, value: cols}
verify:
  reference: convolution_reference
  source: ../templates/references/convolution.cu
  threads: rows * cols
work: {flops: 2 * rows * cols * filter_size * filter_size, bytes: 8 * rows * cols}
