# One step of decoding from a paged cache. The source says what each parameter does. `length` is the
# longest that a sequence may be, and a row of the page table has just the pages for that.
name: paged_attention
source: ../templates/paged_attention.cu
shapes:
  - {batch: 16, heads: 32, kv_heads: 8, length: 4096, head_size: 128, page_size: 16, dtype: bf16}
check_shapes:
  - {batch: 4, heads: 6, kv_heads: 2, length: 300, head_size: 128, page_size: 16, dtype: bf16}
  - {batch: 3, heads: 20, kv_heads: 1, length: 37, head_size: 64, page_size: 5, dtype: f16}
defines: [head_size, page_size]
parameters:
  WARPS: [1, 2, 4, 8]
  SPLIT: {from: 1, to: 256, times: 2}
  STREAM: [0, 1]
  PAD: [0, 8]
  SWIZZLE: [0, 1]
default: {WARPS: 4, SPLIT: 1, STREAM: 0, PAD: 0, SWIZZLE: 1}
constraints:
  - heads % kv_heads == 0 and head_size in (64, 128)
  - WARPS * 64 * (head_size + max(PAD, 4)) <= max_shared_bytes and (PAD == 0 or SWIZZLE == 0)
  - batch * ceil_div(length, page_size) * page_size < 1 << 32
  - SPLIT == 1 or batch * heads * SPLIT <= 1 << 19
hints:
  - SPLIT == 1 or 64 * WARPS * SPLIT <= length
  - SPLIT == 1 or batch * kv_heads * WARPS * SPLIT <= 32 * compute_units
  - batch * kv_heads * WARPS * SPLIT >= min(3 * compute_units, batch * kv_heads * length / 256)
  - (PAD != 0) != SWIZZLE and (SWIZZLE or vendor == amd)
steps:
  - kernel: paged_attention
    when: SPLIT == 1
    launch: &launch
      block: WARPS * warp_size
      grid: ["batch * kv_heads * ceil_div(heads / kv_heads, 16)", SPLIT]
      shared_bytes: WARPS * 64 * (head_size + max(PAD, 4))
    arguments:
      [out, q, k_cache, v_cache, page_table, lengths, batch, heads, kv_heads, table_width, scale]
  - kernel: paged_attention
    when: SPLIT > 1
    launch: *launch
    arguments:
      [partials, q, k_cache, v_cache, page_table, lengths, batch, heads, kv_heads, table_width,
       scale]
  - kernel: paged_attention_finish
    when: SPLIT > 1
    launch: {block: 32, grid: "ceil_div(batch * heads * head_size, 128)"}
    arguments: [out, partials, batch, heads]
arguments:
  - {name: out, type: dtype, count: batch * heads * head_size, role: out}
  - {name: q, type: dtype, count: batch * heads * head_size, fill: {from: -8, to: 8}}
  - {name: k_cache, type: dtype,
     count: &cache "batch * ceil_div(length, page_size) * page_size * kv_heads * head_size"}
  - {name: v_cache, type: dtype, count: *cache}
  - {name: page_table, type: i32, count: &pages "batch * ceil_div(length, page_size)"}
  - {name: lengths, type: i32, count: batch}
  - {name: batch, type: i32, value: batch}
  - {name: heads, type: i32, value: heads}
  - {name: kv_heads, type: i32, value: kv_heads}
  - {name: table_width, type: i32, value: "ceil_div(length, page_size)"}
  - {name: scale, type: f32, value: 0.125}
  - {name: partials, type: f32, role: scratch,
     count: (SPLIT > 1) * SPLIT * batch * heads * (head_size + 4)}
setup:
  kernel: paged_attention_setup
  source: ../templates/references/attention.cu
  threads: *pages
  arguments: [page_table, lengths, batch, table_width, {type: i32, value: length}]
verify:
  reference: paged_attention_reference
  source: ../templates/references/attention.cu
  threads: batch * heads
work: {bytes: 4 * batch * kv_heads * length * head_size}
