// What the shared cooperative groups need, on the cpu device.
#define TSM_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()
#define TSM_AT_CALLER(function, ...) function(__VA_ARGS__, file, line)

inline unsigned tsm_lane() {
    return tsm_cpu.lane;
}

template <class T> T tsm_lanes_read(tsm_cpu_bits lanes, T value, unsigned lane, TSM_CALLER) {
    tsm_cpu_bits words[(sizeof value + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (tsm_cpu_bits &word : words)
        word = tsm_cpu_stop(TSM_CPU_SHUFFLE, file, line, word, lanes, lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

inline tsm_cpu_bits tsm_lanes_vote(tsm_cpu_bits lanes, int vote, TSM_CALLER) {
    return tsm_cpu_stop(TSM_CPU_BALLOT, file, line, vote != 0, lanes);
}

inline void tsm_lanes_sync(tsm_cpu_bits lanes, TSM_CALLER) {
    if (lanes)
        tsm_lanes_vote(lanes, 0, file, line);
    else
        __syncthreads(file, line);
}

// Blocks run in turn, so none can wait for another. These are never defined, and the link fails
// if a kernel can reach one.
extern "C" {
__attribute__((visibility("hidden"))) void tsm_grid_barrier();
__attribute__((visibility("hidden"))) void tsm_cpu_cluster();
}

namespace cooperative_groups {
// clang-format off
struct cluster_group {
    static void sync() {}
    static int barrier_arrive() { return 0; }
    static void barrier_wait(int = 0) {}
    static unsigned block_rank() { return 0; }
    static unsigned thread_rank() { return 0; }
    static unsigned num_blocks() { return 0; }
    static unsigned num_threads() { return 0; }
    static unsigned size() { return 0; }
    static dim3 block_index() { return {}; }
    static dim3 dim_blocks() { return {}; }
    template <class T> static T *map_shared_rank(T *address, int) { return address; }
};
inline cluster_group this_cluster() { return tsm_cpu_cluster(), cluster_group(); }
inline void sync(const cluster_group &) {}
// clang-format on
} // namespace cooperative_groups
