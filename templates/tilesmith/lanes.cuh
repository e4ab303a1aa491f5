// Part of <tilesmith.cuh>: warps of 32 or 64 lanes, and reductions over a warp or a block.
// Every lane of the warp, or thread of the block, must make the same call.
#ifndef TILESMITH_LANES_CUH
#define TILESMITH_LANES_CUH

namespace tsm {

constexpr int warp_size = TSM_WARP_SIZE;

#if TSM_WARP_SIZE == 64
using lane_mask = unsigned long long;
#else
using lane_mask = unsigned;
#endif

constexpr lane_mask all_lanes = ~lane_mask(0);

TSM_DEVICE unsigned thread_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// For launches in one dimension; it does not wrap at 2^32.
TSM_DEVICE long long thread_in_grid() {
    return (long long)blockIdx.x * blockDim.x + threadIdx.x;
}

TSM_DEVICE int lane_index() {
    return thread_in_block() % warp_size;
}

TSM_DEVICE int warp_index() {
    return thread_in_block() / warp_size;
}

TSM_DEVICE lane_mask lanes_below() {
    return (lane_mask(1) << lane_index()) - 1;
}

TSM_DEVICE int count_lanes(lane_mask lane_bits) {
    return warp_size == 64 ? __popcll(lane_bits) : __popc((unsigned)lane_bits);
}

#ifdef TSM_TARGET_HIP
#define TSM_ACROSS_LANES(operation, ...) operation(__VA_ARGS__)
#else
#define TSM_ACROSS_LANES(operation, ...) operation##_sync(0xffffffffu, __VA_ARGS__)
#endif

TSM_DEVICE lane_mask ballot(bool predicate) {
    return (lane_mask)TSM_ACROSS_LANES(__ballot, predicate);
}

template <class Value> TSM_DEVICE Value shuffle(Value operand, int from_lane) {
    return TSM_ACROSS_LANES(__shfl, operand, from_lane);
}

template <class Value> TSM_DEVICE Value shuffle_xor(Value operand, int lane_bits) {
    return TSM_ACROSS_LANES(__shfl_xor, operand, lane_bits);
}

#undef TSM_ACROSS_LANES

// Orders the warp's accesses to shared memory.
TSM_DEVICE void sync_warp() {
#ifdef TSM_TARGET_HIP
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
    __syncwarp();
#endif
}

struct plus {
    template <class Value> TSM_DEVICE Value operator()(Value first, Value second) const {
        return first + second;
    }
};

struct maximum {
    TSM_DEVICE float operator()(float first, float second) const {
        return fmaxf(first, second);
    }
    template <class Value> TSM_DEVICE Value operator()(Value first, Value second) const {
        return first < second ? second : first;
    }
};

struct minimum {
    TSM_DEVICE float operator()(float first, float second) const {
        return fminf(first, second);
    }
    template <class Value> TSM_DEVICE Value operator()(Value first, Value second) const {
        return second < first ? second : first;
    }
};

// Over each group of Lanes neighbours, a power of two. Every lane gets its group's result.
template <int Lanes = warp_size, class Value, class Combine>
TSM_DEVICE Value warp_reduce(Value operand, Combine combine) {
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
        operand = combine(operand, shuffle_xor(operand, distance));
    return operand;
}

// Every thread gets the result, which is the same on every run. The block is whole warps.
template <class Value, class Combine>
TSM_DEVICE Value block_reduce(Value operand, Combine combine) {
    constexpr int most_warps =
        ((TSM_BLOCK_THREADS > 0 ? TSM_BLOCK_THREADS : 1024) - 1) / warp_size + 1;
    operand = warp_reduce(operand, combine);
    if (most_warps == 1) return operand;

    __shared__ Value of_warp[most_warps];
    const int warp_count =
        TSM_BLOCK_THREADS > 0 ? most_warps : blockDim.x * blockDim.y * blockDim.z / warp_size;
    if (lane_index() == 0) of_warp[warp_index()] = operand;
    __syncthreads();
    operand = of_warp[0];
    for (int other = 1; other < warp_count; other++) operand = combine(operand, of_warp[other]);
    __syncthreads(); // the next call writes the same array
    return operand;
}

} // namespace tsm

#endif
