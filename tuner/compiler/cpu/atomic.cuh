// Atomics. One thread runs at a time, so each is a plain update.

// A thread may be spinning on an atomic until another of its block acts, so it gives way at times.
inline void tsm_cpu_give_way() {
    static unsigned calls;
    if (++calls % 4096 == 0) __nanosleep(0);
}

#define TSM_UNPACK(...) __VA_ARGS__
#define TSM_ATOMIC_AS(name, operands, result)                                                      \
    template <class T> T name(T *address, TSM_UNPACK operands) {                                   \
        tsm_cpu_give_way();                                                                        \
        const T old = *address;                                                                    \
        *address = result;                                                                         \
        return old;                                                                                \
    }
#define TSM_ATOMIC_OF(name, operands, result)                                                      \
    TSM_ATOMIC_AS(name, operands, result)                                                          \
    TSM_ATOMIC_AS(name##_block, operands, result)                                                  \
    TSM_ATOMIC_AS(name##_system, operands, result)
#define TSM_ATOMIC(name, result) TSM_ATOMIC_OF(name, (TSM_SAME(T) value), result)

// clang-format off
TSM_ATOMIC(atomicAdd, old + value)
TSM_ATOMIC(atomicSub, old - value)
TSM_ATOMIC(atomicExch, value)
TSM_ATOMIC(atomicMin, value < old ? value : old)
TSM_ATOMIC(atomicMax, value > old ? value : old)
TSM_ATOMIC(atomicAnd, old & value)
TSM_ATOMIC(atomicOr, old | value)
TSM_ATOMIC(atomicXor, old ^ value)
TSM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
TSM_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
TSM_ATOMIC_OF(atomicCAS, (TSM_SAME(T) expected, TSM_SAME(T) value), old == expected ? value : old)
TSM_ATOMIC_AS(unsafeAtomicAdd, (TSM_SAME(T) value), old + value)
// clang-format on
