# Turing.
# Limits: arch_traits.h in NVIDIA's CCCL. Allocation units: cuda_occupancy.h in CUDA 13.0.
# Banks: not confirmed against a source.
vendor: nvidia
warp_size: 32
max_threads: 1024
max_shared_bytes: 65536
compute_unit:
  simds: 4
  warps: 32
  blocks: 16
  registers: {per_lane: 512, unit: 8, per_thread: 255}
  shared: {bytes: 65536, unit: 256, reserved_per_block: 0, banks: 32}
memory:
  sector_bytes: 32
  bank_groups: # taken to be Hopper's
    - {bytes: 4, lanes: 32}
    - {bytes: 8, access: read, lanes: 16, pairs_merge: true}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, lanes: 8, pairs_merge: true}
    - {bytes: 16, lanes: 8}
cache_mib: 6 # not confirmed
models: [T4, Titan RTX, RTX 2060, RTX 2070, RTX 2080, Quadro RTX]
devices:
  - names: [Tesla T4]
    compute_units: 40
    memory_gib: 16
    gigabytes_per_second: 320
    teraflops: {f32: 8.1, f16: 65, i8: 130}
    source: Rates from the data sheet as PyTorch Lightning quotes it; the rest is not confirmed.
