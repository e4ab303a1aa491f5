// Cooperative groups for AMD and the cpu device. A back end supplies tsm_lane, tsm_lanes_read,
// tsm_lanes_vote (no lanes: those that are here), tsm_lanes_sync (no lanes: the block) and
// tsm_grid_barrier. TSM_CALLER and TSM_AT_CALLER hand on the user's line, by which the cpu device
// reports a barrier that diverges.
// clang-format off
namespace cooperative_groups {

typedef unsigned long long tsm_mask;
#define TSM_STATIC static TSM_INLINE

TSM_INLINE tsm_mask tsm_low_lanes(unsigned count) { return ~0ull >> (64 - count); }

// ---- Blocks and grids ----

struct thread_block {
    TSM_STATIC void sync(TSM_CALLER) { TSM_AT_CALLER(tsm_lanes_sync, 0); }
    TSM_STATIC dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    TSM_STATIC dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    TSM_STATIC dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    TSM_STATIC dim3 group_dim() { return dim_threads(); }
    TSM_STATIC unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    TSM_STATIC unsigned num_threads() { return size(); }
    TSM_STATIC unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
    TSM_STATIC bool is_valid() { return true; }
};

struct grid_group {
    TSM_STATIC void sync() { tsm_grid_barrier(); }
    TSM_STATIC dim3 block_index() { return thread_block::group_index(); }
    TSM_STATIC dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    TSM_STATIC dim3 group_dim() { return dim_blocks(); }
    TSM_STATIC tsm_mask num_blocks() { return (tsm_mask)gridDim.x * gridDim.y * gridDim.z; }
    TSM_STATIC tsm_mask block_rank() {
        return ((tsm_mask)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    TSM_STATIC tsm_mask size() { return num_blocks() * thread_block::size(); }
    TSM_STATIC tsm_mask num_threads() { return size(); }
    TSM_STATIC tsm_mask thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    TSM_STATIC bool is_valid() { return true; }
};

template <unsigned MostThreads = 1024> struct block_tile_memory {};
TSM_INLINE thread_block this_thread_block() { return {}; }
template <unsigned N> TSM_INLINE thread_block this_thread_block(block_tile_memory<N> &) { return {}; }
TSM_INLINE grid_group this_grid() { return {}; }

// ---- Groups within a warp ----

// `Group` gives lanes(), size(), thread_rank(), lane_of(rank) and ranks_of(lanes).
template <class Group> struct tsm_lane_group {
    TSM_INLINE const Group &self() const { return static_cast<const Group &>(*this); }
    TSM_INLINE void sync(TSM_CALLER) const { TSM_AT_CALLER(tsm_lanes_sync, self().lanes()); }
    TSM_INLINE tsm_mask ballot(int vote, TSM_CALLER) const {
        return self().ranks_of(TSM_AT_CALLER(tsm_lanes_vote, self().lanes(), vote));
    }
    TSM_INLINE int any(int vote, TSM_CALLER) const { return TSM_AT_CALLER(ballot, vote) != 0; }
    TSM_INLINE int all(int vote, TSM_CALLER) const { return TSM_AT_CALLER(ballot, !vote) == 0; }
    template <class T> TSM_INLINE T shfl(T value, unsigned rank, TSM_CALLER) const {
        const unsigned lane = self().lane_of(rank % self().size());
        return TSM_AT_CALLER(tsm_lanes_read, self().lanes(), value, lane);
    }
    // A thread whose source is outside the group keeps its own value.
    template <class T> TSM_INLINE T tsm_from(T value, unsigned rank, TSM_CALLER) const {
        return TSM_AT_CALLER(shfl, value, rank < self().size() ? rank : self().thread_rank());
    }
    template <class T> TSM_INLINE T shfl_down(T value, unsigned by, TSM_CALLER) const {
        return TSM_AT_CALLER(tsm_from, value, self().thread_rank() + by);
    }
    template <class T> TSM_INLINE T shfl_up(T value, unsigned by, TSM_CALLER) const {
        return TSM_AT_CALLER(tsm_from, value, self().thread_rank() - by);
    }
    template <class T> TSM_INLINE T shfl_xor(T value, unsigned by, TSM_CALLER) const {
        return TSM_AT_CALLER(tsm_from, value, self().thread_rank() ^ by);
    }
    template <class T> TSM_INLINE tsm_mask match_any(T value, TSM_CALLER) const {
        tsm_mask equal = 0;
        for (unsigned rank = 0; rank < self().size(); rank++)
            equal |= (tsm_mask)(TSM_AT_CALLER(shfl, value, rank) == value) << rank;
        return equal;
    }
    template <class T> TSM_INLINE tsm_mask match_all(T value, int &same, TSM_CALLER) const {
        same = TSM_AT_CALLER(all, TSM_AT_CALLER(shfl, value, 0) == value);
        return same ? tsm_low_lanes(self().size()) : 0;
    }
    TSM_STATIC bool is_valid() { return true; }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile : tsm_lane_group<thread_block_tile<Size, Parent>> {
    static_assert(Size <= TSM_WARP_SIZE, "a tile is wider than a warp, which only NVIDIA allows");
    unsigned parent_rank, parent_size;

    TSM_INLINE thread_block_tile(unsigned rank, unsigned size)
        : parent_rank(rank), parent_size(size) {}
    template <class Other> TSM_INLINE thread_block_tile(const thread_block_tile<Size, Other> &tile)
        : parent_rank(tile.parent_rank), parent_size(tile.parent_size) {}
    static TSM_CONSTEXPR unsigned size() { return Size; }
    static TSM_CONSTEXPR unsigned num_threads() { return Size; }
    TSM_STATIC unsigned thread_rank() { return tsm_lane() % Size; }
    TSM_STATIC unsigned lane_of(unsigned rank) { return (tsm_lane() & -Size) + rank; }
    TSM_STATIC tsm_mask lanes() { return tsm_low_lanes(Size) << lane_of(0); }
    TSM_STATIC tsm_mask ranks_of(tsm_mask chosen) { return chosen >> lane_of(0); }
    TSM_INLINE unsigned meta_group_rank() const { return parent_rank / Size; }
    TSM_INLINE unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
};

struct coalesced_group : tsm_lane_group<coalesced_group> {
    tsm_mask members;

    TSM_INLINE explicit coalesced_group(tsm_mask members) : members(members) {}
    TSM_INLINE tsm_mask lanes() const { return members; }
    TSM_INLINE unsigned size() const { return __builtin_popcountll(members); }
    TSM_INLINE unsigned num_threads() const { return size(); }
    TSM_INLINE unsigned thread_rank() const {
        return __builtin_popcountll(members & ((1ull << tsm_lane()) - 1));
    }
    TSM_INLINE unsigned lane_of(unsigned rank) const {
        tsm_mask left = members;
        while (rank--) left &= left - 1;
        return __builtin_ctzll(left);
    }
    TSM_INLINE tsm_mask ranks_of(tsm_mask chosen) const {
        tsm_mask ranks = 0, bit = 1;
        for (tsm_mask left = members; left; left &= left - 1, bit <<= 1)
            if (chosen & left & -left) ranks |= bit;
        return ranks;
    }
    TSM_INLINE unsigned meta_group_rank() const { return 0; }
    TSM_INLINE unsigned meta_group_size() const { return 1; }
};

// The block, or lanes of a warp.
struct thread_group {
    tsm_mask members;

    TSM_INLINE thread_group(thread_block) : members(0) {}
    template <class Group>
    TSM_INLINE thread_group(const tsm_lane_group<Group> &group) : members(group.self().lanes()) {}
    TSM_INLINE unsigned size() const {
        return members ? coalesced_group(members).size() : thread_block::size();
    }
    TSM_INLINE unsigned num_threads() const { return size(); }
    TSM_INLINE unsigned thread_rank() const {
        return members ? coalesced_group(members).thread_rank() : thread_block::thread_rank();
    }
    TSM_INLINE void sync(TSM_CALLER) const { TSM_AT_CALLER(tsm_lanes_sync, members); }
    TSM_STATIC bool is_valid() { return true; }
};

template <unsigned Size, class Group>
TSM_INLINE thread_block_tile<Size, Group> tiled_partition(const Group &group) {
    return {(unsigned)group.thread_rank(), (unsigned)group.size()};
}
TSM_INLINE coalesced_group tiled_partition(const thread_group &group, unsigned size) {
    if (!group.members) return coalesced_group(tsm_low_lanes(size) << (tsm_lane() & -size));
    tsm_mask members = 0, left = group.members;
    const unsigned tile = group.thread_rank() / size;
    for (unsigned rank = 0; left; left &= left - 1, rank++)
        if (rank / size == tile) members |= left & -left;
    return coalesced_group(members);
}
TSM_INLINE thread_block_tile<1> this_thread() { return {0, 1}; }
TSM_INLINE coalesced_group coalesced_threads(TSM_CALLER) {
    return coalesced_group(TSM_AT_CALLER(tsm_lanes_vote, 0, 1));
}
template <class Group, class Label>
TSM_INLINE coalesced_group labeled_partition(const Group &group, Label label, TSM_CALLER) {
    tsm_mask members = 0;
    for (unsigned rank = 0; rank < group.size(); rank++)
        if (TSM_AT_CALLER(group.shfl, label, rank) == label) members |= 1ull << group.lane_of(rank);
    return coalesced_group(members);
}
template <class Group>
TSM_INLINE coalesced_group binary_partition(const Group &group, bool side, TSM_CALLER) {
    const tsm_mask chosen = TSM_AT_CALLER(tsm_lanes_vote, group.lanes(), side);
    return coalesced_group(side ? chosen : group.lanes() & ~chosen);
}

template <class Group> TSM_INLINE void sync(const Group &group, TSM_CALLER) {
    TSM_AT_CALLER(tsm_lanes_sync, thread_group(group).members);
}
TSM_INLINE void sync(const grid_group &grid) { grid.sync(); }
template <class Group> TSM_INLINE auto group_size(const Group &group) { return group.size(); }
template <class Group> TSM_INLINE auto thread_rank(const Group &group) {
    return group.thread_rank();
}

// ---- Algorithms ----

#define TSM_GROUP_OPERATOR(name, result)                                                           \
    template <class T> struct name { TSM_INLINE T operator()(T a, T b) const { return result; } };
TSM_GROUP_OPERATOR(plus, a + b) TSM_GROUP_OPERATOR(less, b < a ? b : a)
TSM_GROUP_OPERATOR(greater, a < b ? b : a) TSM_GROUP_OPERATOR(bit_and, a & b)
TSM_GROUP_OPERATOR(bit_or, a | b) TSM_GROUP_OPERATOR(bit_xor, a ^ b)

template <class Group, class T, class Combine = plus<T>>
TSM_INLINE T inclusive_scan(const Group &group, T value, Combine combine = {}, TSM_CALLER) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        const T below = TSM_AT_CALLER(group.shfl_up, value, by);
        if (group.thread_rank() >= by) value = combine(below, value);
    }
    return value;
}
template <class Group, class T, class Combine = plus<T>>
TSM_INLINE T exclusive_scan(const Group &group, T value, Combine combine = {}, TSM_CALLER) {
    const T total = TSM_AT_CALLER(inclusive_scan, group, value, combine);
    const T below = TSM_AT_CALLER(group.shfl_up, total, 1);
    return group.thread_rank() ? below : T{};
}
template <unsigned Size, class Parent, class T, class Combine> TSM_INLINE T
reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine, TSM_CALLER) {
    for (unsigned by = Size / 2; by; by /= 2)
        value = combine(value, TSM_AT_CALLER(tile.shfl_xor, value, by));
    return value;
}
template <class T, class Combine>
TSM_INLINE T reduce(const coalesced_group &group, T value, Combine combine, TSM_CALLER) {
    const T total = TSM_AT_CALLER(inclusive_scan, group, value, combine);
    return TSM_AT_CALLER(group.shfl, total, group.size() - 1);
}
template <class Group, class F, class... With>
TSM_INLINE void invoke_one(const Group &group, F function, With... with) {
    if (group.thread_rank() == 0) function(with...);
}

// The copy is done on return, so waiting for it is only a barrier.
template <class Group>
TSM_INLINE void memcpy_async(const Group &group, void *to, const void *from, size_t bytes) {
    tsm_copy_share(to, from, bytes, group.thread_rank(), group.size());
}
template <class Group, class T>
TSM_INLINE void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
    memcpy_async(group, (void *)to, from, sizeof(T) * (room < count ? room : count));
}
template <class Group> TSM_INLINE void wait(const Group &group, TSM_CALLER) {
    TSM_AT_CALLER(sync, group);
}
template <unsigned Stages, class Group> TSM_INLINE void wait_prior(const Group &group, TSM_CALLER) {
    TSM_AT_CALLER(sync, group);
}

} // namespace cooperative_groups
// clang-format on
