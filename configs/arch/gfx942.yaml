# CDNA 3.
# Register files, LDS and caches: ROCm's "GPU specifications". Waves, units and banks: the HIP
# runtime's source (rocclr's device tables, and its occupancy function).
vendor: amd
warp_size: 64
max_threads: 1024
max_shared_bytes: 65536
compute_unit:
  simds: 4
  warps: 32
  blocks: 32
  registers: {per_lane: 512, unit: 8, per_thread: 512} # vector and accumulator together
  scalar_registers: {per_simd: 800, unit: 16}
  shared: {bytes: 65536, unit: 512, banks: 32}
memory:
  sector_bytes: 64
  bank_groups: # "Empirical LDS Measurements" (MI300X), and Composable Kernel's manual
    - {bytes: 4, lanes: 32}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, groups: [0-3 20-23, 4-7 16-19, 8-11 28-31, 12-15 24-27]}
    - {bytes: 16, lanes: 8}
cache_mib: 256 # the Infinity Cache; the driver reports only one die's 4 MiB of L2
models: [MI300, MI300A, MI300X, MI308X, MI325X]
devices:
  - names: [AMD Instinct MI300X]
    compute_units: 304
    memory_gib: 192
    gigabytes_per_second: 5300
    teraflops: &mi300x {f64: 163.4, f32: 163.4, f16: 1307.4, bf16: 1307.4, i8: 2614.9}
    source: ROCm's "MI300 series microarchitecture".
  - names: [AMD Instinct MI325X]
    compute_units: 304
    gigabytes_per_second: 6000
    teraflops: *mi300x
    source: rooflinenotes.dev/accelerators, which gives it the MI300X's arithmetic.
  - names: [AMD Instinct MI300A]
    compute_units: 228
    gigabytes_per_second: 5300
    teraflops: {f64: 122.6, f32: 122.6, f16: 980.6, bf16: 980.6, i8: 1961.2}
    source: AMD's data sheet as PyTorch (inductor's device_info.py) quotes it.
