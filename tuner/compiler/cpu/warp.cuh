// Shuffles, votes and reductions among a warp's lanes.
#if TSM_WARP_SIZE == 64
typedef unsigned long long tsm_cpu_lanes;
#else
typedef unsigned tsm_cpu_lanes;
#endif

inline tsm_cpu_bits tsm_cpu_meet(tsm_cpu_operation operation, tsm_cpu_bits mask, tsm_cpu_bits value,
                                 const char *file, int line, unsigned source = 0) {
    return tsm_cpu_stop(operation, file, line, value, mask == 0xffffffff ? ~0ull : mask, source);
}

// `source` is the lane to read, from this `lane` and the `first` of its group of `width`.
#define TSM_SHUFFLE(name, source)                                                                  \
    template <class T>                                                                             \
    T name##_sync(tsm_cpu_bits mask, T value, unsigned by, int width = warpSize, TSM_SITE) {       \
        static_assert(sizeof value <= 8, "a shuffle moves at most 8 bytes");                       \
        const unsigned lane = tsm_cpu.lane, first = lane & -width;                                 \
        return tsm_cpu_cast<T>(tsm_cpu_meet(                                                       \
            TSM_CPU_SHUFFLE, mask, tsm_cpu_cast<tsm_cpu_bits>(value), file, line, source));        \
    }                                                                                              \
    template <class T> T name(T value, unsigned by, int width = warpSize, TSM_SITE) {              \
        return name##_sync(0, value, by, width, file, line);                                       \
    }

#define TSM_VOTE(Result, name, result)                                                             \
    inline Result name##_sync(tsm_cpu_bits mask, int vote, TSM_SITE) {                             \
        return result;                                                                             \
    }                                                                                              \
    inline Result name(int vote, TSM_SITE) {                                                       \
        return name##_sync(0, vote, file, line);                                                   \
    }

#define TSM_REDUCE(name, operation)                                                                \
    template <class T> T name(tsm_cpu_bits mask, T value, TSM_SITE) {                              \
        return tsm_cpu_meet(operation, mask, (long long)value, file, line);                        \
    }

// clang-format off
TSM_SHUFFLE(__shfl, first + (by & (width - 1)))
TSM_SHUFFLE(__shfl_up, by <= lane - first ? lane - by : lane)
TSM_SHUFFLE(__shfl_down, by < first + width - lane ? lane + by : lane)
TSM_SHUFFLE(__shfl_xor, (lane ^ by) < first + width ? lane ^ by : lane)
TSM_VOTE(tsm_cpu_lanes, __ballot, tsm_cpu_meet(TSM_CPU_BALLOT, mask, vote != 0, file, line))
TSM_VOTE(int, __any, __ballot_sync(mask, vote, file, line) != 0)
TSM_VOTE(int, __all, __ballot_sync(mask, !vote, file, line) == 0)
TSM_VOTE(int, __uni, __all_sync(mask, vote, file, line) | !__any_sync(mask, vote, file, line))
TSM_REDUCE(__reduce_add_sync, TSM_CPU_ADD)
TSM_REDUCE(__reduce_min_sync, TSM_CPU_MIN)
TSM_REDUCE(__reduce_max_sync, TSM_CPU_MAX)
TSM_REDUCE(__reduce_and_sync, TSM_CPU_AND)
TSM_REDUCE(__reduce_or_sync, TSM_CPU_OR)
TSM_REDUCE(__reduce_xor_sync, TSM_CPU_XOR)

inline void __syncwarp(tsm_cpu_bits mask = ~0ull, TSM_SITE) {
    __ballot_sync(mask, 0, file, line);
}
// clang-format on
inline tsm_cpu_lanes __activemask(TSM_SITE) {
    return __ballot(1, file, line);
}
inline unsigned __lane_id() {
    return tsm_cpu.lane;
}
template <class T> tsm_cpu_lanes __match_any_sync(tsm_cpu_bits mask, T value, TSM_SITE) {
    return tsm_cpu_meet(TSM_CPU_MATCH, mask, tsm_cpu_cast<tsm_cpu_bits>(value), file, line);
}
template <class T> tsm_cpu_lanes __match_all_sync(tsm_cpu_bits mask, T value, int *same, TSM_SITE) {
    const tsm_cpu_lanes matching = __match_any_sync(mask, value, file, line);
    *same = matching == __ballot_sync(mask, 1, file, line);
    return *same ? matching : 0;
}
