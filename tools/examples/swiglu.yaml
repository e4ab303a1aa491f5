# swiglu.py tunes this against PyTorch.
kernel: swiglu
source: swiglu.cu
shapes:
  - {n: 1 << 22}
parameters:
  BLOCK: {from: 64, to: 1024, times: 2}
  ITEMS: [1, 2, 4, 8]
default: {BLOCK: 256, ITEMS: 1}
launch: {block: BLOCK, grid: "ceil_div(n, BLOCK * ITEMS)"}
arguments:
  - {name: out, type: f32, count: n, role: out}
  - {name: gate, type: f32, count: n}
  - {name: up, type: f32, count: n}
  - {name: n, type: i32, value: n}
