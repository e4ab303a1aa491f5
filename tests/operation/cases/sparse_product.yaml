kernel: multiply
name: sparse_product
source: sparse_product.cu
shapes: [{n: 100003}]
check_shapes: [{n: 301}]
parameters: {ROWS: [1, 2]}
default: {ROWS: 1}
launch: {block: 64, grid: ceil_div(n, 64 * ROWS)}
arguments:
  - {name: y, type: f32, count: n, role: out}
  - name: matrix
    type: struct
    fields:
      - {name: rows, type: i32, value: n}
      - {name: starts, type: i32, count: n + 1}
      - {name: spread, type: u16, value: 37}
      - {name: columns, type: i32, count: 4 * n}
      - {name: values, type: f32, count: 4 * n}
      - {name: scale, type: f32, value: 0.5}
  - {name: x, type: f32, count: n}
setup: {kernel: make_matrix, threads: n + 1}
verify: {reference: multiply_backwards}
