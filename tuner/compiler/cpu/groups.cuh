// Cooperative groups: the block, and tiles of a warp. Blocks run in turn, so there is no grid
// group.
// clang-format off
namespace cooperative_groups {

struct thread_block {
    static void sync(TSM_SITE) { __syncthreads(file, line); }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_index() { return blockIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
    static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned num_threads() { return size(); }
    static unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
};

#define TSM_TILE_SHUFFLE(name)                                                                     \
    template <class T> static T name(T value, unsigned by, TSM_SITE) {                             \
        return __##name##_sync(low << first(), value, by, Size, file, line);                       \
    }

template <unsigned Size, class Parent = void> struct thread_block_tile {
    static_assert(Size <= warpSize, "a tile is wider than a warp");
    static constexpr tsm_cpu_bits low = ~0ull >> (64 - Size);
    unsigned parent_rank, parent_size;

    static unsigned first() { return tsm_cpu.lane & -Size; }
    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
    static unsigned thread_rank() { return tsm_cpu.lane % Size; }
    unsigned meta_group_rank() const { return parent_rank / Size; }
    unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
    static void sync(TSM_SITE) { __syncwarp(low << first(), file, line); }
    static tsm_cpu_lanes ballot(int vote, TSM_SITE) {
        return __ballot_sync(low << first(), vote, file, line) >> first() & low;
    }
    static int any(int vote, TSM_SITE) { return ballot(vote, file, line) != 0; }
    static int all(int vote, TSM_SITE) { return ballot(!vote, file, line) == 0; }
    TSM_TILE_SHUFFLE(shfl) TSM_TILE_SHUFFLE(shfl_up)
    TSM_TILE_SHUFFLE(shfl_down) TSM_TILE_SHUFFLE(shfl_xor)
};

inline thread_block this_thread_block() { return {}; }
template <unsigned Size, class Group> thread_block_tile<Size> tiled_partition(const Group &group) {
    return {group.thread_rank(), group.size()};
}
template <class Group> void sync(const Group &group, TSM_SITE) { group.sync(file, line); }

#define TSM_GROUP_OPERATOR(name, result)                                                           \
    template <class T> struct name { T operator()(T a, T b) const { return result; } };
TSM_GROUP_OPERATOR(plus, a + b) TSM_GROUP_OPERATOR(less, b < a ? b : a)
TSM_GROUP_OPERATOR(greater, a < b ? b : a) TSM_GROUP_OPERATOR(bit_and, a & b)
TSM_GROUP_OPERATOR(bit_or, a | b) TSM_GROUP_OPERATOR(bit_xor, a ^ b)

template <class Tile, class T, class Combine>
T reduce(const Tile &tile, T value, Combine combine, TSM_SITE) {
    for (unsigned by = tile.size() / 2; by; by /= 2)
        value = combine(value, tile.shfl_xor(value, by, file, line));
    return value;
}

} // namespace cooperative_groups
// clang-format on
