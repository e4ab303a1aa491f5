// CUB's reductions, scans, loads and stores, for AMD and the cpu device. Each has one algorithm,
// whichever is asked for. As in CUB, a reduction's result is right in its first thread alone, the
// operands keep their order, and a barrier must come between two uses of one TempStorage.
// clang-format off
namespace cub {

#define TSM_CUB_OPERATOR(name, result)                                                             \
    struct name {                                                                                  \
        template <class A, class B> TSM_INLINE auto operator()(const A &a, const B &b) const { return result; } \
    };
TSM_CUB_OPERATOR(Sum, a + b) TSM_CUB_OPERATOR(Max, b > a ? b : a) TSM_CUB_OPERATOR(Min, b < a ? b : a)
TSM_CUB_OPERATOR(ArgMax, b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a)
TSM_CUB_OPERATOR(ArgMin, b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a)

template <class K, class V> struct KeyValuePair {
    typedef K Key;
    typedef V Value;
    Key key;
    Value value;
    KeyValuePair() = default;
    TSM_CONSTEXPR KeyValuePair(const Key &key, const Value &value) : key(key), value(value) {}
};

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
#define TSM_CUB_ALGORITHMS(A) A##_DIRECT, A##_STRIPED, A##_VECTORIZE, A##_TRANSPOSE, A##_WARP_TRANSPOSE, A##_WARP_TRANSPOSE_TIMESLICED
enum BlockLoadAlgorithm { TSM_CUB_ALGORITHMS(BLOCK_LOAD) };
enum BlockStoreAlgorithm { TSM_CUB_ALGORITHMS(BLOCK_STORE) };

// Shared memory can hold no type that has a constructor.
template <class T, int Count> struct tsm_slots {
    alignas(T) unsigned char bytes[Count * sizeof(T)];
    TSM_INLINE T &operator[](int index) { return reinterpret_cast<T *>(bytes)[index]; }
};

TSM_INLINE int tsm_thread() { return cooperative_groups::thread_block::thread_rank(); }

// Neighbouring lanes of a warp, among which this thread has the given rank.
struct tsm_run {
    int rank, size;

    template <class T> TSM_INLINE T read(T value, int from) const {
        const unsigned first = tsm_lane() - rank;
        return tsm_lanes_read(cooperative_groups::tsm_low_lanes(size) << first, value,
                              first + (0 <= from && from < size ? from : rank));
    }
    template <int Most, class T, class Op> TSM_INLINE T reduce(T value, Op op, int valid) const {
        for (int by = 1; by < Most; by *= 2) {
            const T above = read(value, rank + by);
            if (rank + by < valid && rank + by < size) value = op(value, above);
        }
        return value;
    }
    template <int Most, class T, class Op> TSM_INLINE T scan(T value, Op op) const {
        for (int by = 1; by < Most; by *= 2) {
            const T below = read(value, rank - by);
            if (rank >= by) value = op(below, value);
        }
        return value;
    }
};

template <int Lanes> TSM_INLINE tsm_run tsm_logical_warp() { return {(int)tsm_lane() % Lanes, Lanes}; }

// The block's last warp may be short.
template <int Threads> TSM_INLINE tsm_run tsm_warp_of_block() {
    const int left = Threads - tsm_thread() / TSM_WARP_SIZE * TSM_WARP_SIZE;
    return {(int)tsm_lane(), Threads % TSM_WARP_SIZE && left < TSM_WARP_SIZE ? left : TSM_WARP_SIZE};
}

// ---- Warps ----

template <class T, int Lanes = TSM_WARP_SIZE, int = 0> struct WarpReduce {
    struct TempStorage {};
    TSM_INLINE WarpReduce(TempStorage &) {}
    template <class Op> TSM_INLINE T Reduce(T value, Op op, int valid = Lanes) {
        return tsm_logical_warp<Lanes>().template reduce<Lanes>(value, op, valid);
    }
    TSM_INLINE T Sum(T value, int valid = Lanes) { return Reduce(value, cub::Sum(), valid); }
};

template <class T, int Lanes = TSM_WARP_SIZE, int = 0> struct WarpScan {
    struct TempStorage {};
    const tsm_run run = tsm_logical_warp<Lanes>();
    TSM_INLINE WarpScan(TempStorage &) {}
    TSM_INLINE T Broadcast(T value, int from) { return run.read(value, from); }
    template <class Op> TSM_INLINE void InclusiveScan(T in, T &out, Op op) { out = run.scan<Lanes>(in, op); }
    template <class Op> TSM_INLINE void InclusiveScan(T in, T &out, Op op, T &total) {
        InclusiveScan(in, out, op);
        total = Broadcast(out, Lanes - 1);
    }
    TSM_INLINE void InclusiveSum(T in, T &out) { InclusiveScan(in, out, Sum()); }
    TSM_INLINE void InclusiveSum(T in, T &out, T &total) { InclusiveScan(in, out, Sum(), total); }
    TSM_INLINE void ExclusiveSum(T in, T &out, T &total) {
        InclusiveSum(in, out, total);
        const T below = run.read(out, run.rank - 1);
        out = run.rank ? below : T();
    }
    TSM_INLINE void ExclusiveSum(T in, T &out) { ExclusiveSum(in, out, in); }
};

// ---- Blocks ----

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1, int = 0>
struct BlockReduce {
    static constexpr int threads = X * Y * Z, warps = (threads - 1) / TSM_WARP_SIZE + 1;
    struct TempStorage : tsm_slots<T, warps> {};
    TempStorage &totals;
    TSM_INLINE BlockReduce(TempStorage &storage) : totals(storage) {}

    template <class Op> TSM_INLINE T Reduce(T value, Op op, int valid = threads) {
        const tsm_run run = tsm_warp_of_block<threads>();
        const int thread = tsm_thread();
        value = run.reduce<TSM_WARP_SIZE>(value, op, valid - (thread - run.rank));
        if (run.rank == 0) totals[thread / TSM_WARP_SIZE] = value;
        __syncthreads();
        for (int warp = 1; thread == 0 && warp < warps; warp++)
            if (warp * TSM_WARP_SIZE < valid) value = op(value, totals[warp]);
        return value;
    }
    template <int N, class Op> TSM_INLINE T Reduce(T (&items)[N], Op op) {
        T value = items[0];
        for (int i = 1; i < N; i++) value = op(value, items[i]);
        return Reduce(value, op);
    }
    TSM_INLINE T Sum(T value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
    template <int N> TSM_INLINE T Sum(T (&items)[N]) { return Reduce(items, cub::Sum()); }
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0>
struct BlockScan {
    static constexpr int threads = X * Y * Z, warps = (threads - 1) / TSM_WARP_SIZE + 1;
    struct TempStorage : tsm_slots<T, warps + 1> {};
    TempStorage &totals;
    TSM_INLINE BlockScan(TempStorage &storage) : totals(storage) {}

    // What comes before some item, which for the first may be nothing.
    struct Prefix {
        bool exists;
        T value;
        template <class Op> TSM_INLINE void add(const T &next, Op op) {
            if (exists) value = op(value, next); else value = next;
            exists = true;
        }
    };

    // The last argument of a scan takes the block's total, or else is called by the first warp with
    // that total, and gives the prefix of the whole block.
    TSM_INLINE void tsm_finish(Prefix &, const T &) {}
    TSM_INLINE void tsm_finish(Prefix &, const T &total, T &wanted) { wanted = total; }
    template <class Callback> TSM_INLINE void tsm_finish(Prefix &start, const T &total, Callback &callback) {
        if (tsm_thread() < TSM_WARP_SIZE) start.value = callback(total);
        if (tsm_thread() == 0) totals[warps] = start.value;
        __syncthreads();
        start = {true, totals[warps]};
    }

    template <bool Inclusive, int N, class Op, class... Last>
    TSM_INLINE void tsm_scan(const T *in, T *out, Prefix prefix, Op op, Last &...last) {
        const tsm_run run = tsm_warp_of_block<threads>();
        const int own_warp = tsm_thread() / TSM_WARP_SIZE;
        T value = in[0];
        for (int i = 1; i < N; i++) value = op(value, in[i]);
        value = run.scan<TSM_WARP_SIZE>(value, op);
        const T below = run.read(value, run.rank - 1);
        if (run.rank == run.size - 1) totals[own_warp] = value;
        __syncthreads();
        T total = totals[0];
        for (int warp = 1; warp < warps; warp++) total = op(total, totals[warp]);
        tsm_finish(prefix, total, last...);
        for (int warp = 0; warp < own_warp; warp++) prefix.add(totals[warp], op);
        if (run.rank) prefix.add(below, op);
        for (int i = 0; i < N; i++) {
            const T before = prefix.value;
            prefix.add(in[i], op);
            out[i] = Inclusive ? prefix.value : before;
        }
    }

#define TSM_CUB_SCANS(N, In, Out, from, to, ...)                                                   \
    template <__VA_ARGS__ class Op, class... Last> TSM_INLINE void InclusiveScan(In, Out, Op op, Last &...last) { \
        tsm_scan<true, N>(from, to, {}, op, last...);                                              \
    }                                                                                              \
    template <__VA_ARGS__ class Op, class... Last> TSM_INLINE void ExclusiveScan(In, Out, T first, Op op, Last &...last) { \
        tsm_scan<false, N>(from, to, {true, first}, op, last...);                                  \
    }                                                                                              \
    template <__VA_ARGS__ class... Last> TSM_INLINE void InclusiveSum(In, Out, Last &...last) {    \
        tsm_scan<true, N>(from, to, {}, Sum(), last...);                                           \
    }                                                                                              \
    template <__VA_ARGS__ class... Last> TSM_INLINE void ExclusiveSum(In, Out, Last &...last) {    \
        tsm_scan<false, N>(from, to, {true, T()}, Sum(), last...);                                 \
    }
    TSM_CUB_SCANS(1, T in, T &out, &in, &out)
    TSM_CUB_SCANS(N, T (&in)[N], T (&out)[N], in, out, int N,)
};

template <int Threads, int Items, bool Striped> TSM_INLINE int tsm_place(int item) {
    return Striped ? tsm_thread() + item * Threads : tsm_thread() * Items + item;
}

template <class T, int X, int Items, BlockLoadAlgorithm Way = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1, int = 0>
struct BlockLoad {
    struct TempStorage {};
    TSM_INLINE BlockLoad() {}
    TSM_INLINE BlockLoad(TempStorage &) {}
    template <class From> TSM_INLINE void Load(From from, T (&items)[Items], int valid = X * Y * Z * Items) {
        for (int i = 0; i < Items; i++) {
            const int place = tsm_place<X * Y * Z, Items, Way == BLOCK_LOAD_STRIPED>(i);
            if (place < valid) items[i] = from[place];
        }
    }
    template <class From, class Rest> TSM_INLINE void Load(From from, T (&items)[Items], int valid, Rest rest) {
        for (T &item : items) item = rest;
        Load(from, items, valid);
    }
};

template <class T, int X, int Items, BlockStoreAlgorithm Way = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1, int = 0>
struct BlockStore {
    struct TempStorage {};
    TSM_INLINE BlockStore() {}
    TSM_INLINE BlockStore(TempStorage &) {}
    template <class To> TSM_INLINE void Store(To to, T (&items)[Items], int valid = X * Y * Z * Items) {
        for (int i = 0; i < Items; i++) {
            const int place = tsm_place<X * Y * Z, Items, Way == BLOCK_STORE_STRIPED>(i);
            if (place < valid) to[place] = items[i];
        }
    }
};

} // namespace cub
// clang-format on
