// What kernels commonly use of libcu++, for AMD and the cpu device: cuda::std, atomics, barriers,
// and a thread's own pipeline.
// clang-format off
namespace std {
enum memory_order {
    memory_order_relaxed = __ATOMIC_RELAXED, memory_order_consume = __ATOMIC_CONSUME,
    memory_order_acquire = __ATOMIC_ACQUIRE, memory_order_release = __ATOMIC_RELEASE,
    memory_order_acq_rel = __ATOMIC_ACQ_REL, memory_order_seq_cst = __ATOMIC_SEQ_CST
};
}

namespace cuda {

namespace std = ::std;
using std::memory_order, std::memory_order_relaxed, std::memory_order_consume;
using std::memory_order_acquire, std::memory_order_release, std::memory_order_acq_rel;
using std::memory_order_seq_cst;

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

template <class A, class B> TSM_CONSTEXPR auto ceil_div(A a, B b) { return a / b + (a % b != 0); }

// ---- Atomics, which all have the widest scope ----

#define TSM_ORDER memory_order order = memory_order_seq_cst
#define TSM_FETCH(name, result)                                                                    \
    TSM_INLINE T name(T value, TSM_ORDER) const {                                                  \
        T old = load(memory_order_relaxed);                                                        \
        while (!compare_exchange_weak(old, result, order)) {}                                      \
        return old;                                                                                \
    }
#define TSM_FETCH_BITS(name)                                                                       \
    TSM_INLINE T name(T value, TSM_ORDER) const { return __atomic_##name(place(), value, order); }

template <class T, class Holder> struct tsm_atomic {
    TSM_INLINE T *place() const { return static_cast<const Holder *>(this)->address(); }
    TSM_INLINE T load(TSM_ORDER) const {
        T value;
        tsm_let_others_run();
        __atomic_load(place(), &value, order);
        return value;
    }
    TSM_INLINE void store(T value, TSM_ORDER) const { __atomic_store(place(), &value, order); }
    TSM_INLINE bool compare_exchange_strong(T &expected, T value, TSM_ORDER,
                                            memory_order = memory_order_seq_cst) const {
        tsm_let_others_run();
        return __atomic_compare_exchange(place(), &expected, &value, false, order, __ATOMIC_RELAXED);
    }
    TSM_INLINE bool compare_exchange_weak(T &expected, T value, TSM_ORDER,
                                          memory_order = memory_order_seq_cst) const {
        return compare_exchange_strong(expected, value, order);
    }
    TSM_INLINE T fetch_add(T value, TSM_ORDER) const {
        if constexpr (std::is_integral_v<T>) return __atomic_fetch_add(place(), value, order);
        else return tsm_add_real(value, order);
    }
    TSM_INLINE T fetch_sub(T value, TSM_ORDER) const { return fetch_add(-value, order); }
    TSM_FETCH(tsm_add_real, old + value) TSM_FETCH(exchange, value)
    TSM_FETCH(fetch_min, value < old ? value : old) TSM_FETCH(fetch_max, old < value ? value : old)
    TSM_FETCH_BITS(fetch_and) TSM_FETCH_BITS(fetch_or) TSM_FETCH_BITS(fetch_xor)
    TSM_INLINE operator T() const { return load(); }
    TSM_INLINE T operator=(T value) const { return store(value), value; }
    TSM_INLINE T operator+=(T value) const { return fetch_add(value) + value; }
    TSM_INLINE T operator-=(T value) const { return fetch_sub(value) - value; }
    TSM_INLINE T operator++() const { return *this += 1; }
    TSM_INLINE T operator--() const { return *this -= 1; }
    TSM_INLINE T operator++(int) const { return fetch_add(1); }
    TSM_INLINE T operator--(int) const { return fetch_sub(1); }
};

template <class T, thread_scope Scope = thread_scope_system>
struct atomic_ref : tsm_atomic<T, atomic_ref<T, Scope>> {
    T *target;
    TSM_INLINE explicit atomic_ref(T &target) : target(&target) {}
    TSM_INLINE T *address() const { return target; }
    using tsm_atomic<T, atomic_ref>::operator=;
};

template <class T, thread_scope Scope = thread_scope_system>
struct atomic : tsm_atomic<T, atomic<T, Scope>> {
    mutable T held;
    atomic() = default;
    TSM_CONSTEXPR atomic(T value) : held(value) {}
    TSM_INLINE T *address() const { return &held; }
    using tsm_atomic<T, atomic>::operator=;
};

// ---- Barriers and copies ----

template <thread_scope Scope> struct barrier {
    using arrival_token = unsigned;
    atomic<unsigned> waiting, phase;
    unsigned expected;

    friend TSM_INLINE void init(barrier *fresh, ptrdiff_t count) {
        fresh->expected = count;
        fresh->waiting.store(count);
        fresh->phase.store(0);
    }
    TSM_INLINE arrival_token arrive(ptrdiff_t count = 1) {
        const unsigned during = phase.load();
        if (waiting.fetch_sub(count) == count) {
            waiting.store(expected);
            phase.store(during + 1);
        }
        return during;
    }
    TSM_INLINE void wait(arrival_token during) const {
        // A wave's last arrival must not be moved after its other lanes' wait.
        tsm_keep_order();
        while (phase.load() == during) __nanosleep(32);
    }
    TSM_INLINE void arrive_and_wait() { wait(arrive()); }
};

template <size_t Alignment> struct aligned_size_t {
    size_t value;
    TSM_CONSTEXPR explicit aligned_size_t(size_t value) : value(value) {}
    TSM_CONSTEXPR operator size_t() const { return value; }
};

template <thread_scope Scope> struct pipeline {
    static_assert(Scope == thread_scope_thread, "only NVIDIA has pipelines that threads share");
    TSM_INLINE void producer_acquire() {}
    TSM_INLINE void producer_commit() {}
    TSM_INLINE void consumer_wait() {}
    TSM_INLINE void consumer_release() {}
};
TSM_INLINE pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <int Stages, class Pipeline> TSM_INLINE void pipeline_consumer_wait_prior(Pipeline &) {}

template <class Waiter>
TSM_INLINE void memcpy_async(void *to, const void *from, size_t bytes, Waiter &) {
    tsm_copy_share(to, from, bytes, 0, 1);
}
template <size_t Alignment, class Waiter>
TSM_INLINE void memcpy_async(void *to, const void *from, aligned_size_t<Alignment> bytes, Waiter &) {
    __builtin_memcpy(__builtin_assume_aligned(to, Alignment),
                     __builtin_assume_aligned(from, Alignment), bytes);
}
template <class Group, class Waiter>
TSM_INLINE void memcpy_async(const Group &group, void *to, const void *from, size_t bytes, Waiter &) {
    tsm_copy_share(to, from, bytes, group.thread_rank(), group.size());
}

} // namespace cuda
#undef TSM_ORDER
// clang-format on
