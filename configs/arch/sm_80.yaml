# Ampere for data centres.
# Limits: arch_traits.h in NVIDIA's CCCL. Allocation units: cuda_occupancy.h in CUDA 13.0.
# Banks: not confirmed against a source.
vendor: nvidia
warp_size: 32
max_threads: 1024
max_shared_bytes: 166912
compute_unit:
  simds: 4
  warps: 64
  blocks: 32
  registers: {per_lane: 512, unit: 8, per_thread: 255}
  shared: {bytes: 167936, unit: 128, reserved_per_block: 1024, banks: 32}
memory:
  sector_bytes: 32
  bank_groups: # taken to be Hopper's
    - {bytes: 4, lanes: 32}
    - {bytes: 8, access: read, lanes: 16, pairs_merge: true}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, lanes: 8, pairs_merge: true}
    - {bytes: 16, lanes: 8}
cache_mib: 40 # jax-ml/scaling-book, "How to Think About GPUs"
models: [A100, A800, A30]
devices:
  - names: [NVIDIA A100-SXM4-80GB]
    compute_units: 108
    memory_gib: 80
    gigabytes_per_second: 2039
    teraflops: &a100 {f64: 19.5, f32: 19.5, f16: 312, bf16: 312, i8: 624}
    source: NVIDIA's data sheet as PyTorch (inductor's device_info.py) and PyTorch Lightning quote it.
  - names: [NVIDIA A100-PCIE-40GB, NVIDIA A100-SXM4-40GB]
    gigabytes_per_second: 1555
    teraflops: *a100
    source: The same; the bandwidth is a 5,120-bit bus at 1,215 MHz, which is not confirmed.
  - names: [NVIDIA A100 80GB PCIe]
    gigabytes_per_second: 1935
    teraflops: *a100
    source: The same; the bandwidth is not confirmed.
