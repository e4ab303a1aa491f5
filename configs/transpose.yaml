# out (cols x rows) = in (rows x cols) transposed. The source says what each parameter does.
kernel: transpose
source: ../templates/transpose.cu
shapes:
  - {rows: 8192, cols: 8192}
check_shapes:
  - {rows: 260, cols: 136}
  - {rows: 67, cols: 131}
  - {rows: 1, cols: 300}
  - {rows: 300, cols: 3}
parameters:
  BLOCK: [128, 256, 512]
  TILE_ROWS: {from: 1, to: 2048, times: 2}
  TILE_COLS: {from: 1, to: 2048, times: 2}
  VEC: [1, 2, 4]
  PAD: [0, 1]
  SKEW: [0, 8]
  BAND: [1, 16, 256]
  STREAM: [0, 1]
  REGS: [0, 32]
default:
  {BLOCK: 256, TILE_ROWS: 32, TILE_COLS: 32, VEC: 1, PAD: 1, SKEW: 0, BAND: 1, STREAM: 0, REGS: 0}
constraints:
  - 4 <= TILE_ROWS * TILE_COLS / BLOCK <= 32
  - 4 * (SKEW + TILE_ROWS) * (TILE_COLS + PAD) <= 48 * 1024
  - not SKEW or VEC == 1 and 32 <= TILE_ROWS <= BLOCK and TILE_COLS <= BLOCK <= SKEW * TILE_COLS
  - REGS == 0 or TILE_ROWS * TILE_COLS / BLOCK == 16 # fewer fit the budget anyway, and more spill
hints:
  - PAD == (TILE_COLS > 1) and TILE_ROWS * TILE_COLS / BLOCK >= 8 and REGS == 0
  - BAND == 1 or rows > TILE_ROWS and cols > TILE_COLS
  - SKEW == 0 or rows % SKEW != 0 and rows > TILE_ROWS
  - SKEW or rows % 4 == 0 or rows < 1024 or cols < 64
  - "SKEW or (VEC == 1 ? rows % 4 != 0 or cols % 4 != 0 : rows % VEC == 0 or cols % VEC == 0)"
  # A tile is thin only to match a thin matrix.
  - "rows <= 16 ? rows <= TILE_ROWS < 2 * rows : 32 <= TILE_ROWS <= 128 or cols <= 16"
  - "cols <= 16 ? cols <= TILE_COLS < 2 * cols : 32 <= TILE_COLS <= 128 or rows <= 16"
launch:
  block: [BLOCK]
  grid: ["ceil_div(rows + SKEW, TILE_ROWS) * ceil_div(cols, TILE_COLS)"]
  registers: REGS
arguments:
  - {name: out, type: f32, count: rows * cols, role: out}
  - {name: in, type: f32, count: rows * cols}
  - {name: rows, type: i32, value: rows}
  - {name: cols, type: i32, value: cols}
verify:
  reference: transpose_reference
  source: ../templates/references/transpose.cu
  threads: rows * cols
  # Nothing is computed, so every bit must be right.
  rtol: 0
  atol: 0
work: {bytes: 8 * rows * cols}
