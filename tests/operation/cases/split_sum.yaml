name: split_sum
source: split_sum.cu
shapes: [{n: 1000003}]
check_shapes: [{n: 3001}]
parameters: {BLOCK: [64], BLOCKS: [1, 6]}
default: {BLOCKS: 1}
arguments:
  - {name: total, type: f32, count: 1, role: out}
  - {name: x, type: f32, count: n, fill: [0, 1]}
  - {name: n, type: i64, value: n}
  - {name: shares, type: f32, count: BLOCKS, role: scratch}
steps:
  - {kernel: add_up, when: BLOCKS == 1, launch: {block: BLOCK, grid: 1}, arguments: [total, x, n]}
  - when: BLOCKS > 1
    steps:
      - {kernel: add_up, launch: {block: BLOCK, grid: BLOCKS}, arguments: [shares, x, n]}
      - kernel: add_up
        launch: {block: BLOCK, grid: 1}
        arguments: [total, shares, {type: i64, value: BLOCKS}]
verify: {reference: plain_sum, threads: 1}
