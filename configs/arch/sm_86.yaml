# Ampere for graphics and inference.
# Limits: arch_traits.h in NVIDIA's CCCL. Allocation units: cuda_occupancy.h in CUDA 13.0.
# Banks: not confirmed against a source.
vendor: nvidia
warp_size: 32
max_threads: 1024
max_shared_bytes: 101376
compute_unit:
  simds: 4
  warps: 48
  blocks: 16
  registers: {per_lane: 512, unit: 8, per_thread: 255}
  shared: {bytes: 102400, unit: 128, reserved_per_block: 1024, banks: 32}
memory:
  sector_bytes: 32
  bank_groups: # taken to be Hopper's
    - {bytes: 4, lanes: 32}
    - {bytes: 8, access: read, lanes: 16, pairs_merge: true}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, lanes: 8, pairs_merge: true}
    - {bytes: 16, lanes: 8}
cache_mib: 6 # not confirmed
models: [A10, A10G, A16, A40, A2000, A4000, A4500, A5000, A6000, RTX 3050, RTX 3060, RTX 3070,
         RTX 3080, RTX 3090]
devices:
  - names: [NVIDIA GeForce RTX 3090]
    compute_units: 82
    memory_gib: 24
    gigabytes_per_second: 936
    teraflops: {f32: 35.6, i8: 284}
    source: Rates from the data sheet as PyTorch Lightning quotes it; the rest is not confirmed.
