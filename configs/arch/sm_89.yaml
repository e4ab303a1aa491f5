# Ada.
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
cache_mib: 48 # the L4's, not confirmed; the driver tells a real device's
models: [L4, L20, L40, L40S, Ada, RTX 4060, RTX 4070, RTX 4080, RTX 4090]
devices:
  - names: [NVIDIA L4]
    compute_units: 58
    memory_gib: 24
    gigabytes_per_second: 300
    teraflops: {f32: 30.3, f16: 121, bf16: 121, i8: 242}
    source: Rates from the data sheet as PyTorch Lightning quotes it; the rest is not confirmed.
  - names: [NVIDIA GeForce RTX 4090]
    gigabytes_per_second: 1008
    teraflops: {f32: 82.6, f16: 165, bf16: 165, i8: 660.6}
    source: f32 and i8 as PyTorch Lightning quotes them; the rest is not confirmed.
