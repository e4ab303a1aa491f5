// The kernel language's core on a CPU: indices, barriers, and how the back end enters a kernel.
// Like the other parts of the library, it never meets the user's macros and includes no header.
#define TSM_SITE const char *file = __builtin_FILE(), int line = __builtin_LINE()

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned uint;
typedef unsigned short ushort;
typedef unsigned long long tsm_cpu_bits;
typedef tsm_cpu_index uint3;

struct dim3 : uint3 {
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : uint3{x, y, z} {}
    constexpr dim3(uint3 index) : uint3(index) {}
};

extern "C" {
#pragma GCC visibility push(default)
tsm_cpu_state tsm_cpu __attribute__((used, externally_visible)) = {TSM_WARP_SIZE};
char tsm_dynamic_shared[TSM_CPU_DYNAMIC_SHARED_ROOM]
    __attribute__((used, externally_visible, aligned(1024)));
#pragma GCC visibility pop

int dprintf(int, const char *, ...);
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
void *malloc(size_t) noexcept;
void free(void *) noexcept;

// Stands for inline assembly. It is never defined, so the link fails if a kernel can reach it.
__attribute__((visibility("hidden"))) void tsm_cpu_inline_assembly();
}

static constexpr const uint3 &threadIdx = tsm_cpu.thread, &blockIdx = tsm_cpu.block;
static constexpr const uint3 &blockDim = tsm_cpu.block_size, &gridDim = tsm_cpu.grid_size;
static constexpr int warpSize = TSM_WARP_SIZE;

// Keeps an argument out of template deduction, so that it converts as it would for an overload.
template <class T> struct tsm_cpu_same { typedef T type; };
#define TSM_SAME(T) typename tsm_cpu_same<T>::type

template <class To, class From> inline To tsm_cpu_cast(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline tsm_cpu_bits tsm_cpu_stop(tsm_cpu_operation operation, const char *file, int line,
                                 tsm_cpu_bits value = 0, tsm_cpu_bits mask = 0, unsigned lane = 0) {
    const tsm_cpu_wait wait = {operation, line, file, mask, value, lane};
    return tsm_cpu.wait(tsm_cpu.scheduler, &wait);
}

inline int __syncthreads_count(int vote, TSM_SITE) {
    return tsm_cpu_stop(TSM_CPU_BARRIER, file, line, vote != 0);
}
inline int __syncthreads_or(int vote, TSM_SITE) {
    return __syncthreads_count(vote, file, line) != 0;
}
inline int __syncthreads_and(int vote, TSM_SITE) {
    return __syncthreads_count(!vote, file, line) == 0;
}
inline void __syncthreads(TSM_SITE) {
    __syncthreads_count(0, file, line);
}
inline void __trap(const char *reason = "__trap() was called", TSM_SITE) {
    tsm_cpu_stop(TSM_CPU_TRAP, file, line, (tsm_cpu_bits)reason);
}
inline void __nanosleep(unsigned) {
    tsm_cpu_stop(TSM_CPU_YIELD, "", 0);
}
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline long long clock64() {
    return tsm_cpu.nanoseconds();
}
inline long clock() {
    return clock64();
}

// Standard output carries the program's own results.
template <class... Values> int printf(const char *format, Values... values) {
    return dprintf(2, format, values...);
}

#define TSM_LOAD(name)                                                                             \
    template <class T> T name(const T *from) {                                                     \
        return *from;                                                                              \
    }
#define TSM_STORE(name)                                                                            \
    template <class T> void name(T *to, TSM_SAME(T) value) {                                       \
        *to = value;                                                                               \
    }
// clang-format off
TSM_LOAD(__ldg) TSM_LOAD(__ldca) TSM_LOAD(__ldcg) TSM_LOAD(__ldcs) TSM_LOAD(__ldlu) TSM_LOAD(__ldcv)
TSM_STORE(__stwb) TSM_STORE(__stcg) TSM_STORE(__stcs) TSM_STORE(__stwt)

// What rewrite.c puts in the place of `return;` and `extern __shared__`.
constexpr void tsm_cpu_note_return() {
    if (!__builtin_is_constant_evaluated()) tsm_cpu.returned = 1;
}
// clang-format on
template <class Reference> Reference tsm_cpu_dynamic_shared() {
    return reinterpret_cast<Reference>(tsm_dynamic_shared);
}

template <unsigned... I> struct tsm_cpu_positions {};
template <unsigned N, unsigned... I> struct tsm_cpu_count : tsm_cpu_count<N - 1, N - 1, I...> {};
template <unsigned... I> struct tsm_cpu_count<0, I...> { typedef tsm_cpu_positions<I...> type; };

template <auto Kernel, class... Arguments> struct tsm_cpu_entry {
    // The caller's copy of an argument need not be aligned.
    template <class T> struct alignas(T) copy {
        char bytes[sizeof(T)];
        copy(const void *from) {
            __builtin_memcpy(bytes, from, sizeof bytes);
        }
    };
    template <unsigned... I> static void spread(void **values, tsm_cpu_positions<I...>) {
        Kernel(*(Arguments *)copy<Arguments>(values[I]).bytes...);
    }
    static void call(void **values) {
        spread(values, typename tsm_cpu_count<sizeof...(Arguments)>::type());
    }
};

template <auto Kernel, class... Arguments>
constexpr tsm_cpu_kernel tsm_cpu_describe(void (*)(Arguments...)) {
    typedef tsm_cpu_entry<Kernel, Arguments...> entry;
    return {entry::call};
}
