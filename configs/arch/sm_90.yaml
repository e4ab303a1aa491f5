# Hopper.
# Limits: arch_traits.h in NVIDIA's CCCL. Allocation units: cuda_occupancy.h in CUDA 13.0.
# Banks: not confirmed against a source.
vendor: nvidia
warp_size: 32
max_threads: 1024
max_shared_bytes: 232448
compute_unit:
  simds: 4
  warps: 64
  blocks: 32
  registers: {per_lane: 512, unit: 8, per_thread: 255}
  shared: {bytes: 233472, unit: 128, reserved_per_block: 1024, banks: 32}
memory:
  sector_bytes: 32
  bank_groups: # compared with ncu on an H100
    - {bytes: 4, lanes: 32}
    - {bytes: 8, access: read, lanes: 16, pairs_merge: true}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, lanes: 8, pairs_merge: true}
    - {bytes: 16, lanes: 8}
cache_mib: 50 # jax-ml/scaling-book, "How to Think About GPUs"
models: [H100, H200, H800, H20, GH200]
devices:
  - names: [NVIDIA H100 80GB HBM3]
    compute_units: 132
    memory_gib: 80
    gigabytes_per_second: 3350
    teraflops: &sxm {f64: 66.9, f32: 66.9, f16: 989.4, bf16: 989.4, i8: 1978.9}
    source: NVIDIA's figures as glennklockwood.com/garden/processors/h100 and PyTorch Lightning quote them.
  - names: [NVIDIA H200]
    gigabytes_per_second: 4800
    teraflops: *sxm
    source: jax-ml/scaling-book, which gives it the H100's arithmetic.
  - names: [NVIDIA H100 PCIe]
    gigabytes_per_second: 2000
    teraflops: {f64: 51.2, f32: 51.2, f16: 756, bf16: 756, i8: 1513}
    source: NVIDIA's figures as PyTorch Lightning quotes them; f64 and bandwidth are not confirmed.
