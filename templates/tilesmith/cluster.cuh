// Part of <tilesmith.cuh>: thread-block clusters, which NVIDIA has from Hopper on. The blocks of a
// cluster run together, and may use each other's shared memory.
#ifndef TILESMITH_CLUSTER_CUH
#define TILESMITH_CLUSTER_CUH
#ifdef TSM_HAS_CLUSTERS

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

} // namespace tsm

#endif
#endif
