# Every template, at the shapes that its spec lists. A budget counts the trials of one shape.
budget: 200
specs:
  - transpose.yaml
  - {spec: sum.yaml, budget: 300}
  - {spec: softmax.yaml, budget: 150}
  - {spec: layer_norm.yaml, budget: 150}
  - {spec: rms_norm.yaml, budget: 150}
  - stencil.yaml
  - {spec: convolution.yaml, budget: 150}
  - {spec: gemm.yaml, budget: 300}
  - half_gemm.yaml
  - fp8_gemm.yaml
  - attention.yaml
  - paged_attention.yaml
