// What a CUDA kernel expects and hipRTC lacks or means otherwise. It precedes the parameters, so a
// macro here must expand to no word that a parameter could be named.

#define TSM_TARGET_HIP 1
#define TSM_INLINE __device__ inline __attribute__((always_inline))
#define TSM_CONSTEXPR __host__ __device__ constexpr
#define TSM_OFFSET_OF __builtin_offsetof
#define TSM_FLOAT_OF_BITS(bits) __builtin_bit_cast(float, bits)

// As HIP 6 predefines them.
#define TSM_INT64 long long
#define TSM_INTPTR long

// As in CUDA, mixed integers give an integer. HIP's own would give a double.
#define TSM_HIP_ORDER(name, sign)                                                                  \
    TSM_INLINE int name(int a, int b) {                                                            \
        return a sign b ? a : b;                                                                   \
    }                                                                                              \
    TSM_INLINE float name(float a, float b) {                                                      \
        return __builtin_f##name##f(a, b);                                                         \
    }                                                                                              \
    TSM_INLINE double name(double a, double b) {                                                   \
        return __builtin_f##name(a, b);                                                            \
    }                                                                                              \
    template <class A, class B, class Result = decltype(true ? A() : B()),                         \
              class = decltype(Result() < Result())>                                               \
    TSM_INLINE Result name(A a, B b) {                                                             \
        if constexpr (__is_floating_point(Result)) return name((Result)a, (Result)b);              \
        return (Result)a sign(Result) b ? (Result)a : (Result)b;                                   \
    }
TSM_HIP_ORDER(min, <)
TSM_HIP_ORDER(max, >)

#define TSM_HIP_ORDER_OF(prefix, T)                                                                \
    template <class = void> TSM_INLINE T prefix##min(T a, T b) {                                   \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    template <class = void> TSM_INLINE T prefix##max(T a, T b) {                                   \
        return a > b ? a : b;                                                                      \
    }
TSM_HIP_ORDER_OF(u, unsigned)
TSM_HIP_ORDER_OF(ll, long long)
TSM_HIP_ORDER_OF(ull, unsigned long long)

typedef hipTextureObject_t cudaTextureObject_t;

// NVRTC has these without a header.
#ifndef NULL
#define NULL __null
#endif
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())
#endif

// ---- Block size and registers ----

// Where vector and accumulator registers share one file, the attribute counts pairs.
#if defined(__gfx90a__) || defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) ||    \
    defined(__gfx950__) || defined(__gfx9_4_generic__)
#define __maxnreg__(count) __attribute__((__amdgpu_num_vgpr__((count) / 2)))
#else
#define __maxnreg__(count) __attribute__((__amdgpu_num_vgpr__(count)))
#endif

// A register budget redefines the first. Configurations that share a unit redefine the second.
#define TSM_HIP_BUDGET
#define TSM_UNBOUNDED_THREADS(limit)
#define TSM_HIP_THREADS(count) __attribute__((__amdgpu_flat_work_group_size__(1, count)))
#undef __global__
#define __global__ __attribute__((__global__)) TSM_HIP_BUDGET TSM_UNBOUNDED_THREADS(TSM_HIP_THREADS)

// CUDA's second bound is blocks on a multiprocessor; HIP's is waves on each of four SIMDs.
constexpr int tsm_waves_per_simd(int threads, int blocks) {
    const int most = TSM_WARP_SIZE == 64 ? 8 : 16;
    const int waves = (blocks * ((threads + TSM_WARP_SIZE - 1) / TSM_WARP_SIZE) + 3) / 4;
    return waves < 1 ? 1 : waves > most ? most : waves;
}
#define TSM_HIP_BOUNDS(threads, blocks, ...)                                                       \
    __attribute__((__amdgpu_flat_work_group_size__(1, threads),                                    \
                   __amdgpu_waves_per_eu__(tsm_waves_per_simd(threads, blocks))))
#undef __launch_bounds__
#define __launch_bounds__(...) TSM_HIP_BOUNDS(__VA_ARGS__, 1, 1)

// Arguments are in constant memory anyway.
#undef __grid_constant__
#define __grid_constant__

// ---- Warps ----
// HIP 6 hides the _sync functions, and HIP 7 rejects a 32-bit mask, so ours take their names.

// Lanes that only receive may pass a variable that was never set.
#define TSM_HIP_UNSET __attribute__((maybe_undef))

TSM_INLINE unsigned long long tsm_lanes_of(unsigned long long mask) {
    return mask == 0xffffffffu ? ~0ull : mask;
}

template <class T> TSM_INLINE T tsm_read_lane(TSM_HIP_UNSET T value, unsigned lane) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (int &word : words) word = __builtin_amdgcn_ds_bpermute(lane * 4, word);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}

template <class T>
TSM_INLINE T tsm_shfl_sync(unsigned long long, TSM_HIP_UNSET T value, int source,
                           int width = TSM_WARP_SIZE) {
    return tsm_read_lane(value, (__lane_id() & ~(width - 1)) + (source & (width - 1)));
}

template <class T>
TSM_INLINE T tsm_shfl_up_sync(unsigned long long, TSM_HIP_UNSET T value, unsigned delta,
                              int width = TSM_WARP_SIZE) {
    const unsigned lane = __lane_id();
    return tsm_read_lane(value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}

template <class T>
TSM_INLINE T tsm_shfl_down_sync(unsigned long long, TSM_HIP_UNSET T value, unsigned delta,
                                int width = TSM_WARP_SIZE) {
    const unsigned lane = __lane_id();
    return tsm_read_lane(value, (lane & (width - 1)) + delta < width ? lane + delta : lane);
}

template <class T>
TSM_INLINE T tsm_shfl_xor_sync(unsigned long long, TSM_HIP_UNSET T value, int flip,
                               int width = TSM_WARP_SIZE) {
    const unsigned lane = __lane_id(), source = lane ^ flip;
    return tsm_read_lane(value, source <= (lane | (width - 1)) ? source : lane);
}

TSM_INLINE unsigned long long tsm_activemask() {
    return __ballot(1);
}

TSM_INLINE unsigned long long tsm_ballot_sync(unsigned long long mask, int predicate) {
    return __ballot(predicate) & tsm_lanes_of(mask);
}

TSM_INLINE int tsm_any_sync(unsigned long long mask, int predicate) {
    return tsm_ballot_sync(mask, predicate) != 0;
}

TSM_INLINE int tsm_all_sync(unsigned long long mask, int predicate) {
    return tsm_ballot_sync(mask, !predicate) == 0;
}

// A wave runs in lockstep, so this need only keep the compiler from moving memory accesses.
TSM_INLINE void tsm_syncwarp(unsigned long long = ~0ull) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Calls visit(lane, that lane's value) for each lane of the mask that is here. Every lane takes
// each step, because one that has left the loop could not be read.
template <class T, class Visit>
TSM_INLINE void tsm_visit_lanes(unsigned long long mask, T value, Visit visit) {
    for (unsigned long long left = tsm_activemask(); left; left &= left - 1) {
        const unsigned lane = __builtin_ctzll(left);
        const T theirs = tsm_read_lane(value, lane);
        if (tsm_lanes_of(mask) >> lane & 1) visit(lane, theirs);
    }
}

template <class T>
TSM_INLINE unsigned long long tsm_match_any_sync(unsigned long long mask, T value) {
    unsigned long long bits = 0, matches = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    tsm_visit_lanes(mask, bits, [&](unsigned lane, unsigned long long theirs) {
        if (theirs == bits) matches |= 1ull << lane;
    });
    return matches;
}

template <class T>
TSM_INLINE unsigned long long tsm_match_all_sync(unsigned long long mask, T value, int *all) {
    const unsigned long long lanes = tsm_ballot_sync(mask, 1);
    *all = tsm_match_any_sync(mask, value) == lanes;
    return *all ? lanes : 0;
}

template <class T, class Combine>
TSM_INLINE T tsm_reduce_lanes(unsigned long long mask, T value, Combine combine) {
    T total = value;
    if (__ballot(tsm_lanes_of(mask) << (64 - TSM_WARP_SIZE) == ~0ull << (64 - TSM_WARP_SIZE)) ==
        ~0ull >> (64 - TSM_WARP_SIZE)) {
        for (int flip = 1; flip < TSM_WARP_SIZE; flip *= 2)
            total = combine(total, tsm_read_lane(total, __lane_id() ^ flip));
    } else {
        tsm_visit_lanes(mask, value, [&](unsigned lane, T theirs) {
            if (lane != __lane_id()) total = combine(total, theirs);
        });
    }
    return total;
}

#define TSM_HIP_REDUCTION(name, expression)                                                        \
    template <class T> TSM_INLINE auto name(unsigned long long mask, T value) {                    \
        return tsm_reduce_lanes(mask, +value, [](auto a, auto b) { return expression; });          \
    }
TSM_HIP_REDUCTION(tsm_reduce_add_sync, a + b)
TSM_HIP_REDUCTION(tsm_reduce_min_sync, (a < b ? a : b))
TSM_HIP_REDUCTION(tsm_reduce_max_sync, (a > b ? a : b))
TSM_HIP_REDUCTION(tsm_reduce_and_sync, (a & b))
TSM_HIP_REDUCTION(tsm_reduce_or_sync, a | b)
TSM_HIP_REDUCTION(tsm_reduce_xor_sync, a ^ b)

TSM_INLINE int tsm_uni_sync(unsigned long long mask, int predicate) {
    return tsm_all_sync(mask, predicate) || !tsm_any_sync(mask, predicate);
}

#define __uni_sync tsm_uni_sync
#define __shfl_sync tsm_shfl_sync
#define __shfl_up_sync tsm_shfl_up_sync
#define __shfl_down_sync tsm_shfl_down_sync
#define __shfl_xor_sync tsm_shfl_xor_sync
#define __activemask tsm_activemask
#define __ballot_sync tsm_ballot_sync
#define __any_sync tsm_any_sync
#define __all_sync tsm_all_sync
#define __syncwarp tsm_syncwarp
#define __match_any_sync tsm_match_any_sync
#define __match_all_sync tsm_match_all_sync
#define __reduce_add_sync tsm_reduce_add_sync
#define __reduce_min_sync tsm_reduce_min_sync
#define __reduce_max_sync tsm_reduce_max_sync
#define __reduce_and_sync tsm_reduce_and_sync
#define __reduce_or_sync tsm_reduce_or_sync
#define __reduce_xor_sync tsm_reduce_xor_sync

// ---- Other intrinsics ----
// These are templates so that HIP's own function wins in a release that has it.

template <class T> struct tsm_same { using type = T; };

// Cache hints do not change a result.
#define TSM_HIP_LOAD(name)                                                                         \
    template <class T> TSM_INLINE T name(const T *from) {                                          \
        return *from;                                                                              \
    }
#define TSM_HIP_STORE(name)                                                                        \
    template <class T> TSM_INLINE void name(T *to, typename tsm_same<T>::type value) {             \
        *to = value;                                                                               \
    }
TSM_HIP_LOAD(__ldg)
TSM_HIP_LOAD(__ldca)
TSM_HIP_LOAD(__ldcg)
TSM_HIP_LOAD(__ldcs)
TSM_HIP_LOAD(__ldlu)
TSM_HIP_STORE(__stwb)
TSM_HIP_STORE(__stcg)
TSM_HIP_STORE(__stcs)
TSM_HIP_STORE(__stwt)

// This hint does matter: it fetches again.
template <class T> TSM_INLINE T __ldcv(const T *from) {
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "");
    return *from;
}

// The device's scope covers the block's.
#define TSM_HIP_BLOCK_ATOMIC(name)                                                                 \
    template <class T, class... Values> TSM_INLINE T name##_block(T *to, Values... values) {       \
        return name(to, (T)values...);                                                             \
    }
// clang-format off
TSM_HIP_BLOCK_ATOMIC(atomicAdd) TSM_HIP_BLOCK_ATOMIC(atomicSub) TSM_HIP_BLOCK_ATOMIC(atomicExch)
TSM_HIP_BLOCK_ATOMIC(atomicMin) TSM_HIP_BLOCK_ATOMIC(atomicMax) TSM_HIP_BLOCK_ATOMIC(atomicCAS)
TSM_HIP_BLOCK_ATOMIC(atomicAnd) TSM_HIP_BLOCK_ATOMIC(atomicOr) TSM_HIP_BLOCK_ATOMIC(atomicXor)
TSM_HIP_BLOCK_ATOMIC(atomicInc) TSM_HIP_BLOCK_ATOMIC(atomicDec)
// clang-format on

#define TSM_HIP_SYSTEM_ATOMIC(name, step)                                                          \
    template <class = void> TSM_INLINE unsigned name##_system(unsigned *at, unsigned limit) {      \
        return __builtin_amdgcn_atomic_##step##32(at, limit, __ATOMIC_RELAXED, "");                \
    }
                TSM_HIP_SYSTEM_ATOMIC(atomicInc, inc) TSM_HIP_SYSTEM_ATOMIC(atomicDec, dec)

    // For libcu++'s stand-in.
    TSM_INLINE void tsm_let_others_run() {
}
TSM_INLINE void tsm_keep_order() {
    __builtin_amdgcn_wave_barrier();
}

// Replaces a 16-bit or 32-bit value through the word that holds it, and returns the old one.
template <class T, class Change> TSM_INLINE T tsm_atomic_change(T *at, Change change) {
    const unsigned offset = (size_t)at & 3, field = ~0u >> (32 - 8 * sizeof(T)) << 8 * offset;
    unsigned *word = (unsigned *)((char *)at - offset);
    for (unsigned seen = __atomic_load_n(word, __ATOMIC_RELAXED);;) {
        unsigned bits = seen >> 8 * offset;
        T old;
        __builtin_memcpy(&old, &bits, sizeof(T));
        const T changed = change(old);
        __builtin_memcpy(&bits, &changed, sizeof(T));
        const unsigned found =
            atomicCAS(word, seen, (seen & ~field) | (bits << 8 * offset & field));
        if (found == seen) return old;
        seen = found;
    }
}

template <class = void>
TSM_INLINE unsigned short atomicCAS(unsigned short *at, unsigned short expected,
                                    unsigned short value) {
    return tsm_atomic_change(at, [=](unsigned short old) { return old == expected ? value : old; });
}

template <class T> TSM_INLINE T __dp4a(T a, T b, typename tsm_same<T>::type sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += ((T)((unsigned)a << shift) >> 24) * ((T)((unsigned)b << shift) >> 24);
    return sum;
}

template <class = void> TSM_INLINE float __tanhf(float x) {
    return tanhf(x);
}

template <class = void> TSM_INLINE void __nanosleep(unsigned nanoseconds) {
    for (unsigned slept = 0; slept < nanoseconds && slept < 1000000; slept += 32)
        __builtin_amdgcn_s_sleep(1); // 64 cycles
}

template <class = void> TSM_INLINE void __trap() {
    __builtin_trap();
}
