kernel: cluster_sum
source: cluster_sum.cu
shapes: [{n: 301}]
parameters: {CLUSTER: [2, 4, 16]}
default: {CLUSTER: 2}
launch: {block: 64, grid: n * CLUSTER, cluster: CLUSTER}
arguments:
  - {name: sums, type: f32, count: n, role: out}
  - {name: x, type: f32, count: 1000 * n}
  - {name: n, type: i32, value: n}
verify: {reference: plain_row_sum}
