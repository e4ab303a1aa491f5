# CDNA 2. Each of the two dies of an MI250 or MI250X is a device.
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
  bank_groups: # taken to be CDNA 3's
    - {bytes: 4, lanes: 32}
    - {bytes: 8, lanes: 16}
    - {bytes: 16, access: read, groups: [0-3 20-23, 4-7 16-19, 8-11 28-31, 12-15 24-27]}
    - {bytes: 16, lanes: 8}
cache_mib: 8
models: [MI210, MI250, MI250X]
devices:
  # Some drivers give both models the second name; a plain MI250 then reads 6% too high.
  - names: [AMD Instinct MI250X, AMD Instinct MI250X/MI250]
    compute_units: 110
    memory_gib: 64
    gigabytes_per_second: 1600
    teraflops: {f64: 47.9, f32: 47.9, f16: 191.5, bf16: 191.5, i8: 191.5}
    source: ROCm's "MI250 microarchitecture", its rates per clock for 110 units at 1.7 GHz.
  - names: [AMD Instinct MI250, AMD Instinct MI210]
    gigabytes_per_second: 1600
    teraflops: {f64: 45.3, f32: 45.3, f16: 181, bf16: 181, i8: 181}
    source: ROCm's "MI250 microarchitecture", for one die of 104 units.
