// Attention in float, one thread a query.
#include <tilesmith.cuh>

using Element = tsm::dtype;

// locate(key) gives that key's offset in k and in v. With no keys the result is zero.
template <class Locate>
__device__ void attend(Element *out, const Element *q, const Element *k, const Element *v,
                       long long keys, float scale, Locate locate) {
    float query[head_size], sums[head_size] = {}, peak = tsm::lowest_float;
    double total = 0.0;
#pragma unroll
    for (int d = 0; d < head_size; d++) query[d] = q[d];
    for (long long key = 0; key < keys; key++) {
        const long long offset = locate(key);
        float score = 0.0f;
#pragma unroll
        for (int d = 0; d < head_size; d++) score += query[d] * k[offset + d];
        const float higher = fmaxf(peak, score * scale);
        const float fade = expf(peak - higher), weight = expf(score * scale - higher);
#pragma unroll
        for (int d = 0; d < head_size; d++) sums[d] = sums[d] * fade + weight * v[offset + d];
        total = total * fade + weight;
        peak = higher;
    }
#pragma unroll
    for (int d = 0; d < head_size; d++) out[d] = Element(keys > 0 ? sums[d] / float(total) : 0.0f);
}

#ifndef page_size

__global__ void attention_reference(Element *out, const Element *q, const Element *k,
                                    const Element *v, int batch, int heads, int kv_heads,
                                    int q_length, int kv_length, float scale, TSM_TENSOR_MAP,
                                    TSM_TENSOR_MAP, TSM_TENSOR_MAP, TSM_TENSOR_MAP) {
    const long long i = tsm::thread_in_grid(), head = i / q_length, query = i % q_length;
    if (head >= (long long)batch * heads) return;
    const long long first_key = head / (heads / kv_heads) * kv_length;
    const long long keys = causal ? query + 1 + kv_length - q_length : kv_length;
    attend(out + i * head_size, q + i * head_size, k, v, keys, scale,
           [=](long long key) { return (first_key + key) * head_size; });
}

#else

// Scatters the pages, and makes the lengths ragged: short ones fall evenly to 0, and long ones stay
// near `length`, so that the spec's count of bytes holds. Entries past a length point nowhere.
__global__ void paged_attention_setup(int *page_table, int *lengths, int batch, int table_width,
                                      int length) {
    constexpr long long PRIME = 1999999973;
    const long long i = tsm::thread_in_grid(), sequence = i / table_width;
    if (sequence >= batch) return;
    const int missing = length <= 512 ? sequence * length / max(batch - 1, 1) : sequence * 13 % 32;
    const bool is_used = i % table_width * page_size < length - missing;
    page_table[i] = is_used ? i * PRIME % ((long long)batch * table_width) : PRIME;
    if (i % table_width == 0) lengths[sequence] = length - missing;
}

__global__ void paged_attention_reference(Element *out, const Element *q, const Element *k_cache,
                                          const Element *v_cache, const int *page_table,
                                          const int *lengths, int batch, int heads, int kv_heads,
                                          int table_width, float scale) {
    const long long i = tsm::thread_in_grid(), sequence = i / heads;
    if (sequence >= batch) return;
    const int kv_head = i % heads / (heads / kv_heads);
    attend(out + i * head_size, q + i * head_size, k_cache, v_cache, lengths[sequence], scale,
           [=](long long key) {
               const long long page = page_table[sequence * table_width + key / page_size];
               return ((page * page_size + key % page_size) * kv_heads + kv_head) * head_size;
           });
}

#endif
