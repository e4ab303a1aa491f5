// out = softmax(scale * q * transpose(k)) * v for each head, in f16 or bf16 on the matrix units.
// q and out are [batch][heads][q_length][head_size], and k and v are
// [batch][kv_heads][kv_length][head_size]; all start at multiples of 16 bytes. Each run of
// heads / kv_heads query heads shares a head of k and v. With `causal`, the last query sees every
// key, and each before it one fewer. A query that sees none gives zeros. `scale` is positive.
//
//   WGMMA   1 is attention/hopper.cuh; 0 runs on every device (attention/tiled.cuh), with MFMA on
//           CDNA and mma from Ampere on
//   BM, BN  the queries of a block, and the keys of one of its steps
//   WARPS   the warps that share those queries
//   STAGES  steps whose keys and values are in shared memory
//   TURNS   1 makes Hopper's warpgroups take turns at the matrix units
//   DIES    dies that the tile order allows for: 8 on an MI300X
//
// matrix/panel.cuh has PAD and SWIZZLE. dtype, head_size and causal come from the shape.
#include <tilesmith.cuh>

using Element = tsm::dtype;

// Heads are numbered through the whole batch.
struct Attention {
    Element *out;
    const Element *q, *k, *v;
    unsigned heads, group;
    int q_length, kv_length;
    float scale; // includes log2(e)
    const tsm::tensor_map *out_map, *q_map, *k_map, *v_map;

    TSM_DEVICE int keys_seen_by(unsigned query) const {
        if (!causal || query >= (unsigned)q_length) return kv_length;
        return max(kv_length - (q_length - 1 - (int)query), 0);
    }

    // Of the tile of queries from `top` on. There is always one.
    TSM_DEVICE int steps_of(unsigned top) const {
        return max(tsm::ceil_div(keys_seen_by(top + BM - 1), BN), 1);
    }
};

#if WGMMA
#include "attention/hopper.cuh"
#else
#include "attention/tiled.cuh"
#endif

ATTENTION_KERNEL attention(Element *__restrict__ out, const Element *__restrict__ q,
                           const Element *__restrict__ k, const Element *__restrict__ v, int batch,
                           int heads, int kv_heads, int q_length, int kv_length, float scale,
                           TSM_TENSOR_MAP out_map, TSM_TENSOR_MAP q_map, TSM_TENSOR_MAP k_map,
                           TSM_TENSOR_MAP v_map) {
    extern __shared__ __align__(16) unsigned char memory[];
    attend({out, q, k, v, unsigned(batch * heads), unsigned(heads / kv_heads), q_length, kv_length,
            scale * tsm::log2_of_e, &out_map, &q_map, &k_map, &v_map},
           memory);
}
