# Blackwell for graphics and inference.
# Limits: arch_traits.h in NVIDIA's CCCL. Allocation units: cuda_occupancy.h in CUDA 13.0.
# Banks: not confirmed against a source.
vendor: nvidia
warp_size: 32
max_threads: 1024
max_shared_bytes: 101376
compute_unit:
  simds: 4
  warps: 48
  blocks: 24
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
cache_mib: 96 # not confirmed
models: [RTX 5060, RTX 5070, RTX 5080, RTX 5090, RTX PRO 6000]
devices:
  - names: [NVIDIA GeForce RTX 5090]
    compute_units: 170
    memory_gib: 32
    gigabytes_per_second: 1792
    teraflops: {f32: 104.8}
    source: Not confirmed.
