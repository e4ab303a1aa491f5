# Forward attention in f16 or bf16. The source says what each parameter does.
kernel: attention
source: ../templates/attention.cu
shapes:
  - {batch: 4, heads: 32, kv_heads: 8, q_length: 4096, kv_length: 4096, head_size: 128,
     causal: [0, 1], dtype: bf16}
check_shapes:
  - {batch: 2, heads: 2, kv_heads: 1, q_length: 70, kv_length: 150, head_size: 64, causal: 1,
     dtype: bf16}
  - {batch: 1, heads: 1, kv_heads: 1, q_length: 3, kv_length: 67, head_size: 128, causal: 0,
     dtype: f16}
defines: [head_size, causal]
parameters:
  WGMMA: {nvidia: [0, 1], amd: [0], cpu: [0]}
  BM: [64, 128, 192, 256]
  BN: [32, 64, 96, 128, 160, 176, 192]
  WARPS: [4, 8, 12]
  STAGES: [1, 2, 3, 4]
  TURNS: [0, 1]
  PAD: [0, 8]
  SWIZZLE: [0, 1]
  DIES: {nvidia: [1], amd: [1, 8]}
default: {WGMMA: 0, BM: 64, BN: 32, WARPS: 4, STAGES: 2, TURNS: 0, PAD: 0, SWIZZLE: 1, DIES: 1}
constraints:
  - heads % kv_heads == 0 and head_size in (64, 128) and causal in (0, 1)
  - batch * heads * ceil_div(q_length, 64) < 1 << 31
  # Hopper's pipeline. Sums, scores and weights must fit a warpgroup's registers.
  - not WGMMA or arch == sm_90 and WARPS * 16 == BM and PAD == 0 and SWIZZLE == 0
  - "not WGMMA or STAGES >= 2 and 64 <= BN and 2 * head_size + 3 * BN <= (BM == 192 ? 512 : 800)"
  - >-
    not WGMMA or 2 * head_size * (BM + 2 * STAGES * BN) + 2 * BM * (BN > 128 ? 64 : head_size)
    + 1280 <= max_shared_bytes
  - not TURNS or WGMMA and BM > 64
  # The pipeline for any device.
  - WGMMA or STAGES <= 2 and WARPS <= 8 and BM in (16 * WARPS, 32 * WARPS) and BN in (32, 64, 128)
  - WGMMA or BM * (head_size + BN) <= 160 * WARPS * warp_size
  - WGMMA or 4 * STAGES * BN * (head_size + PAD) <= max_shared_bytes and (PAD == 0 or SWIZZLE == 0)
hints:
  - WGMMA == (arch == sm_90)
  - BM < q_length + 64
  - BM > 64 or not WGMMA or q_length <= 64 or batch * heads * q_length < 128 * compute_units
  - not WGMMA or STAGES <= 3 and (BN >= 128 or BM == 192 and head_size == 128 or kv_length < 512)
  - WGMMA or (PAD != 0) != SWIZZLE
launch:
  block: (WARPS + 4 * WGMMA) * warp_size
  grid: >-
    WGMMA ? min(batch * heads * ceil_div(q_length, BM * (1 + causal)), compute_units)
    : batch * heads * ceil_div(q_length, BM)
  # WGMMA adds the queries, its outboxes, its barriers and room to align.
  shared_bytes: >-
    4 * STAGES * BN * (head_size + PAD)
    + WGMMA * (2 * BM * (head_size + (BN > 128 ? 64 : head_size)) + 1280)
arguments:
  - {name: out, type: dtype, count: batch * heads * q_length * head_size, role: out}
  # Scores this far apart make the running softmax move its peak.
  - {name: q, type: dtype, count: batch * heads * q_length * head_size, fill: {from: -8, to: 8}}
  - {name: k, type: dtype, count: batch * kv_heads * kv_length * head_size}
  - {name: v, type: dtype, count: batch * kv_heads * kv_length * head_size}
  - {name: batch, type: i32, value: batch}
  - {name: heads, type: i32, value: heads}
  - {name: kv_heads, type: i32, value: kv_heads}
  - {name: q_length, type: i32, value: q_length}
  - {name: kv_length, type: i32, value: kv_length}
  - {name: scale, type: f32, value: 0.125}
  - {name: out_map, type: tensor_map, of: out, dims: &queries [head_size, q_length, batch * heads],
     box: [64, 16, 1], swizzle: 128}
  - {name: q_map, type: tensor_map, of: q, dims: *queries, box: [64, BM, 1], swizzle: 128}
  - {name: k_map, type: tensor_map, of: k, dims: &keys [head_size, kv_length, batch * kv_heads],
     box: [64, BN, 1], swizzle: 128}
  - {name: v_map, type: tensor_map, of: v, dims: *keys, box: [64, BN, 1], swizzle: 128}
verify:
  reference: attention_reference
  source: ../templates/references/attention.cu
  threads: batch * heads * q_length
work:
  flops: >-
    2 * batch * heads * head_size * (causal
    ? min(q_length, kv_length) * (2 * kv_length - min(q_length, kv_length))
    : 2 * q_length * kv_length)
  bytes: 4 * batch * head_size * (heads * q_length + kv_heads * kv_length)
