# Blackwell for data centres.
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
  bank_groups: # taken to be Hopper's
    - {bytes: 4, lanes: 32}
    - {bytes: 8, access: read, lanes: 16, pairs_merge: true}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, lanes: 8, pairs_merge: true}
    - {bytes: 16, lanes: 8}
cache_mib: 126 # jax-ml/scaling-book, "How to Think About GPUs"
models: [B100, B200, GB200]
devices:
  - names: [NVIDIA B200]
    compute_units: 148
    memory_gib: 180
    gigabytes_per_second: 8000
    teraflops: {f64: 37, f32: 75, f16: 2250, bf16: 2250, i8: 4500}
    source: jax-ml/scaling-book and stas00/ml-engineering; f32 and f64 are not confirmed.
