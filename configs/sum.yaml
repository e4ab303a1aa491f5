# The sum of n floats. The source says what each parameter does.
kernel: sum
source: ../templates/sum.cu
shapes:
  - {n: 67108864} # 8192 x 8192
check_shapes:
  - {n: 70001}
  - {n: 1}
parameters:
  BLOCK: [128, 256, 512, 1024]
  VEC: [1, 2, 4]
  UNROLL: [1, 2, 4, 8]
  BLOCKS: [1, 2, 4, 8, 16, 32]
  STREAM: [0, 1]
  REGS: [0, 32]
default: {BLOCK: 256, VEC: 1, UNROLL: 4, BLOCKS: 4, STREAM: 0, REGS: 0}
constraints:
  - 512 <= BLOCK * BLOCKS <= 8192
  - REGS == 0 or VEC * UNROLL >= 16 # fewer fit the budget anyway
launch:
  block: [BLOCK]
  grid: ["min(ceil_div(n, BLOCK * VEC * UNROLL), BLOCKS * compute_units)"]
  registers: REGS
arguments:
  - {name: total, type: f32, count: 1, role: out}
  # With one sign nothing cancels, so that a tight relative tolerance suits every size.
  - {name: in, type: f32, count: n, fill: {from: 0, to: 1}}
  - {name: n, type: i64, value: n}
  # Not scratch: it is zeroed once and not for each launch, so that it is left zero is verified too.
  - {name: mailboxes, type: u64, count: 32 * compute_units, role: inout, fill: zero}
verify:
  reference: sum_reference
  source: ../templates/references/sum.cu
  threads: min(ceil_div(n, 256), 65536)
  # Tighter than the default, which allows for the rounding of one long chain of additions. This
  # kernel's chains are short, so a few missing terms can be told from rounding.
  rtol: 2.0e-6
  atol: 0
work: {bytes: 4 * n}
