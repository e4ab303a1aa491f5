# RDNA 3. A compute unit here is what HIP counts and a block runs on: a work-group processor, which
# is two of AMD's CUs.
# Register files, LDS and caches: ROCm's "GPU specifications". Waves, units and banks: the HIP
# runtime's source (rocclr's device tables, and its occupancy function).
vendor: amd
warp_size: 32
max_threads: 1024
max_shared_bytes: 65536
compute_unit:
  simds: 4
  warps: 64
  blocks: 64
  registers: {per_lane: 1536, unit: 24, per_thread: 256}
  shared: {bytes: 131072, unit: 1024, banks: 32} # 32 banks for each CU
memory:
  sector_bytes: 64
  bank_groups: # reads: "Empirical LDS Measurements" (W7900); writes: taken to be CDNA 3's
    - {bytes: 4, lanes: 32}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, groups: [0-3 20-23, 4-7 16-19, 8-11 28-31, 12-15 24-27]}
    - {bytes: 16, lanes: 8}
cache_mib: 96 # the largest Infinity Cache of the family, which the driver does not report
models: [RX 7900, W7800, W7900]
devices:
  - names: [AMD Radeon RX 7900 XTX]
    compute_units: 48
    memory_gib: 24
    gigabytes_per_second: 960
    teraflops: {f64: 1.9, f32: 61.4, f16: 123, bf16: 123, i8: 123}
    source: gpu_specs.yaml of perfxpert in AMD's rocm-systems.
  - names: [AMD Radeon PRO W7900, AMD Radeon PRO W7900 Dual Slot]
    gigabytes_per_second: 864
    teraflops: {f32: 61.3, f16: 122.6, bf16: 122.6}
    source: Not confirmed.
  - names: [AMD Radeon PRO W7800]
    gigabytes_per_second: 576
    teraflops: {f32: 45.2, f16: 90.5, bf16: 90.5}
    source: Not confirmed.
