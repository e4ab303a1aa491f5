name: factorise
source: factorise.cu
shapes: [{n: 301}]
check_shapes: [{n: 19}]
parameters: {TILE: [4, 8]}
default: {TILE: 4}
arguments:
  - {name: a, type: f32, count: n * n, role: inout}
  - {name: n, type: i32, value: n}
setup: {kernel: make_dominant, threads: n}
steps:
  - repeat: ceil_div(n, TILE)
    steps:
      - kernel: factor_diagonal
        launch: {block: TILE, grid: 1}
        arguments: &arguments [a, n, {type: i32, value: step_index * TILE}]
      - kernel: solve_edges
        when: &has_rest (step_index + 1) * TILE < n
        launch: {block: 64, grid: ceil_div(n - (step_index + 1) * TILE, 64)}
        arguments: *arguments
      - kernel: update_rest
        when: *has_rest
        launch:
          block: [TILE, TILE]
          grid: [ceil_div(n, TILE) - step_index - 1, ceil_div(n, TILE) - step_index - 1]
        arguments: *arguments
verify:
  reference:
    - {kernel: eliminate_column, repeat: n, threads: n, arguments: [a, n, {type: i32, value: step_index}]}
