# CDNA 4.
# Register files, LDS and caches: ROCm's "GPU specifications". Waves, units and banks: the HIP
# runtime's source (rocclr's device tables, and its occupancy function); the register
# unit is taken to be CDNA 3's.
vendor: amd
warp_size: 64
max_threads: 1024
max_shared_bytes: 163840
compute_unit:
  simds: 4
  warps: 32
  blocks: 32
  registers: {per_lane: 512, unit: 8, per_thread: 512} # vector and accumulator together
  scalar_registers: {per_simd: 800, unit: 16}
  shared: {bytes: 163840, unit: 1280, banks: 64}
memory:
  sector_bytes: 64
  older_target: gfx942
  bank_groups: # reads: "Empirical LDS Measurements" (MI350X); writes: taken to be CDNA 3's
    - {bytes: 4, access: read, lanes: 64}
    - {bytes: 4, lanes: 32, banks: 32}
    - {bytes: 8, access: read, lanes: 32}
    - {bytes: 8, lanes: 16, banks: 32}
    - {bytes: 16, access: read, groups: [0-3 12-15 20-27, 4-11 16-19 28-31]}
    - {bytes: 16, lanes: 8, banks: 32}
cache_mib: 256 # the Infinity Cache, which the driver does not report
models: [MI350, MI350X, MI355X]
devices:
  - names: [AMD Instinct MI350X]
    compute_units: 256
    memory_gib: 288
    gigabytes_per_second: 8000
    teraflops: {f64: 72.1, f32: 144.2, f16: 2309.6, bf16: 2309.6, i8: 4614}
    source: AMD's brochure as PyTorch (inductor's device_info.py) quotes it.
  - names: [AMD Instinct MI355X]
    compute_units: 256
    gigabytes_per_second: 8000
    teraflops: {f64: 78.6, f32: 157.3, f16: 2500, bf16: 2500}
    source: rooflinenotes.dev/accelerators; f32 and f64 are not confirmed.
