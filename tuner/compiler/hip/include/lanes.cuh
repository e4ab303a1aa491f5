// What the shared cooperative groups need, on AMD.
#define TSM_CALLER int = 0
#define TSM_AT_CALLER(function, ...) function(__VA_ARGS__)

TSM_INLINE unsigned tsm_lane() {
    return __lane_id();
}

template <class T> TSM_INLINE T tsm_lanes_read(unsigned long long, T value, unsigned lane) {
    return tsm_read_lane(value, lane);
}

TSM_INLINE unsigned long long tsm_lanes_vote(unsigned long long lanes, int vote) {
    return __ballot(vote) & (lanes ? lanes : ~0ull);
}

TSM_INLINE void tsm_lanes_sync(unsigned long long lanes) {
    if (lanes)
        tsm_syncwarp();
    else
        __syncthreads();
}

TSM_INLINE void tsm_grid_barrier() {
    __ockl_grid_sync();
}
