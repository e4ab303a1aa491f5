kernel: scale
source: scale.cu
shapes: [{n: 256}, {n: 2048}]
parameters: {WAIT: [3, 0, -1, -2], BLOCK: [64]}
default: {WAIT: 3, BLOCK: 64}
constraints: [n != 999]
launch: {block: BLOCK, grid: "ceil_div(n, BLOCK)"}
arguments:
  - {name: y, type: f32, count: n, role: out}
  - {name: x, type: f32, count: n}
  - {name: n, type: i32, value: n}
verify: {reference: scale_reference, threads: n}
work: {bytes: 8 * n}
