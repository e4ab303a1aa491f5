kernel: centre
source: centre.cu
shapes: [{n: 100003}]
parameters: {BLOCKS: [1, 2, 1000]} # for each compute unit; the last cannot all be resident
default: {BLOCKS: 1}
launch: {block: 128, grid: BLOCKS * compute_units, cooperative: true}
arguments:
  - {name: y, type: f32, count: n, role: out}
  - {name: x, type: f32, count: n, fill: [0, 1]}
  - {name: n, type: i32, value: n}
  - {name: total, type: f64, count: 1, role: scratch, fill: zero}
verify: {reference: plain_centre, threads: 1}
