// Part of <tilesmith.cuh>: thread-block clusters, which NVIDIA has from Hopper on. The blocks of a
// cluster run together, and may use each other's shared memory.
#ifndef TILESMITH_CLUSTER_CUH
#define TILESMITH_CLUSTER_CUH
#ifdef TSM_HAS_CLUSTERS

#include "lanes.cuh"
#include "memory.cuh"

namespace tsm {

// A barrier for every thread of the cluster, which orders their accesses as __syncthreads does.
TSM_DEVICE void sync_cluster() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The two halves of a barrier that orders nothing. It tells that the other blocks have started, or
// that they have finished with this one's memory.
TSM_DEVICE void arrive_in_cluster() {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

TSM_DEVICE void wait_for_cluster() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

// The same place in the shared memory of another block, which must be running. Ranks count along x
// first.
template <class Object> TSM_DEVICE Object *in_block(Object *shared, unsigned rank) {
    Object *twin;
    asm("mapa.u64 %0, %1, %2;" : "=l"(twin) : "l"(shared), "r"(rank));
    return twin;
}

// In shared memory, a value of whole words from each block of a cluster. Each block waits only for
// the values, which is a microsecond sooner than sync_cluster(). Every thread calls open(), as
// early as it can, and later share(), once.
template <class Value, int Blocks> struct cluster_values {
    Value of_rank[Blocks];
    unsigned long long landed;

    TSM_DEVICE void open() {
        if (thread_in_block() == 0)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                         "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         "fence.mbarrier_init.release.cluster;" ::"r"(shared_address(&landed)),
                         "n"((int)sizeof of_rank)
                         : "memory");
        arrive_in_cluster();
    }

    // The block's first Blocks threads must agree on `own`.
    TSM_DEVICE void share(const Value &own, unsigned own_rank) {
        constexpr int word_count = sizeof(Value) / 4;
        unsigned words[word_count];
        memcpy(words, &own, sizeof words);
        wait_for_cluster();
#pragma unroll
        for (int at = 0; at < word_count && thread_in_block() < Blocks; at++)
            asm volatile(
                "{ .reg .b32 place, barrier; mapa.shared::cluster.u32 place, %0, %2;"
                "mapa.shared::cluster.u32 barrier, %1, %2;"
                "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32"
                " [place], %3, [barrier]; }" ::"r"(shared_address(of_rank + own_rank) + 4 * at),
                "r"(shared_address(&landed)), "r"(thread_in_block()), "r"(words[at])
                : "memory");
        asm volatile("{ .reg .pred ended; again:"
                     "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 ended, [%0], 0;"
                     "@!ended bra again; }" ::"r"(shared_address(&landed))
                     : "memory");
    }
};

} // namespace tsm

#endif
#endif
