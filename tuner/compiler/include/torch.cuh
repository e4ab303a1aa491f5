// What the kernels of a PyTorch extension use of PyTorch, whose own headers are the host's. The
// types have PyTorch's layouts, and round where PyTorch's do.
// clang-format off
#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_RESTRICT __restrict__
#define C10_UNUSED [[maybe_unused]]
#define C10_WARP_SIZE TSM_WARP_SIZE
#define C10_LAUNCH_BOUNDS_0
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__((threads) <= 1024 ? (threads) : 256)
#define C10_LAUNCH_BOUNDS_2(threads, blocks)                                                       \
    __launch_bounds__((threads) <= 1024 ? (threads) : 256,                                         \
                      (threads) * (blocks) <= 2048 ? (blocks) : (2047 + (threads)) / (threads))
#define CUDA_KERNEL_ASSERT(...) assert(__VA_ARGS__)
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                                                         \
    int64_t tsm_index_##i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;                        \
    for (Index i = tsm_index_##i; tsm_index_##i < (n);                                             \
         tsm_index_##i += blockDim.x * gridDim.x, i = tsm_index_##i)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

namespace c10 {

// Two of a kind, or one and an integer, give that kind. A float or a double gives its own.
#define TSM_TORCH_OPERATOR(T, op)                                                                  \
    TSM_INLINE T operator op(const T &a, const T &b) { return (float)a op (float)b; }              \
    TSM_INLINE T &operator op##=(T &a, const T &b) { return a = a op b; }                          \
    TSM_INLINE float &operator op##=(float &a, const T &b) { return a op##= (float)b; }            \
    TSM_INLINE float operator op(T a, float b) { return (float)a op b; }                           \
    TSM_INLINE float operator op(float a, T b) { return a op (float)b; }                           \
    TSM_INLINE double operator op(T a, double b) { return (float)a op b; }                         \
    TSM_INLINE double operator op(double a, T b) { return a op (float)b; }                         \
    TSM_INLINE T operator op(T a, int b) { return a op T((float)b); }                              \
    TSM_INLINE T operator op(int a, T b) { return T((float)a) op b; }                              \
    TSM_INLINE T operator op(T a, int64_t b) { return a op T((float)b); }                          \
    TSM_INLINE T operator op(int64_t a, T b) { return T((float)a) op b; }

#define TSM_TORCH_FLOAT(T, Native, name, ...)                                                      \
    struct alignas(2) T {                                                                          \
        unsigned short x;                                                                          \
        struct from_bits_t {};                                                                     \
        static TSM_CONSTEXPR from_bits_t from_bits() { return {}; }                                \
        T() = default;                                                                             \
        TSM_CONSTEXPR T(unsigned short bits, from_bits_t) : x(bits) {}                             \
        TSM_INLINE T(float value) : x(__##name##_as_ushort(__float2##name(value))) {}              \
        TSM_INLINE T(const Native &value) : x(__##name##_as_ushort(value)) {}                      \
        TSM_INLINE operator float() const { return __##name##2float(__ushort_as_##name(x)); }      \
        __VA_ARGS__ TSM_INLINE operator Native() const { return __ushort_as_##name(x); }           \
    };                                                                                             \
    TSM_INLINE T __ldg(const T *from) { return {::__ldg(&from->x), T::from_bits()}; }              \
    TSM_TORCH_OPERATOR(T, +) TSM_TORCH_OPERATOR(T, -)                                              \
    TSM_TORCH_OPERATOR(T, *) TSM_TORCH_OPERATOR(T, /)

TSM_TORCH_FLOAT(Half, __half, half)
TSM_TORCH_FLOAT(BFloat16, __nv_bfloat16, bfloat16, explicit)
TSM_INLINE Half operator-(const Half &a) { return __hneg(__ushort_as_half(a.x)); }
TSM_INLINE BFloat16 operator-(const BFloat16 &a) { return -(float)a; }

} // namespace c10

namespace std {
#define TSM_TORCH_LIMITS(T, digits, least, most, last_place)                                       \
    template <> struct numeric_limits<T> : tsm_limits<T, true, false, true, digits> {              \
        static TSM_CONSTEXPR T of(int bits) { return T(bits, T::from_bits()); }                    \
        TSM_LIMIT(T, min, of(least)) TSM_LIMIT(T, max, of(most))                                   \
        TSM_LIMIT(T, lowest, of(0x8000 | most)) TSM_LIMIT(T, epsilon, of(last_place))              \
        TSM_LIMIT(T, infinity, of(most + 1)) TSM_LIMIT(T, quiet_NaN, of(0x7fff))                   \
        TSM_LIMIT(T, denorm_min, of(1))                                                            \
    };
TSM_TORCH_LIMITS(c10::Half, 11, 0x0400, 0x7bff, 0x1400)
TSM_TORCH_LIMITS(c10::BFloat16, 8, 0x0080, 0x7f7f, 0x3c00)
} // namespace std

namespace at {
using c10::Half, c10::BFloat16;

template <class T>
using opmath_type =
    std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>, float, T>;
template <class T, bool OnGpu>
using acc_type =
    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t,
                       std::conditional_t<!OnGpu && std::is_same_v<T, float>, double, opmath_type<T>>>;

template <class T> struct numeric_limits {
    typedef std::numeric_limits<T> Standard;
    static TSM_INLINE T lowest() { return Standard::lowest(); }
    static TSM_INLINE T max() { return Standard::max(); }
    static TSM_INLINE T upper_bound() { return Standard::has_infinity ? Standard::infinity() : max(); }
    static TSM_INLINE T lower_bound() { return Standard::has_infinity ? T(-upper_bound()) : lowest(); }
};

template <class T> TSM_CONSTEXPR T ceil_div(T a, T b) { return (a + b - 1) / b; }
namespace cuda { template <class T> TSM_CONSTEXPR T ATenCeilDiv(T a, T b) { return ceil_div(a, b); } }

template <class T> struct DefaultPtrTraits { typedef T *PtrType; };
template <class T> struct RestrictPtrTraits { typedef T *__restrict__ PtrType; };

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct TensorAccessor {
    typename Traits<T>::PtrType data_;
    const Index *sizes_, *strides_;

    TSM_INLINE T *data() const { return data_; }
    TSM_INLINE Index size(Index axis) const { return sizes_[axis]; }
    TSM_INLINE Index stride(Index axis) const { return strides_[axis]; }
    TSM_INLINE decltype(auto) operator[](Index i) const {
        if constexpr (N == 1)
            return data_[strides_[0] * i];
        else
            return TensorAccessor<T, N - 1, Traits, Index>{data_ + strides_[0] * i, sizes_ + 1, strides_ + 1};
    }
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
    typename Traits<T>::PtrType data_;
    Index sizes_[N], strides_[N];

    TSM_INLINE T *data() const { return data_; }
    TSM_INLINE Index size(Index axis) const { return sizes_[axis]; }
    TSM_INLINE Index stride(Index axis) const { return strides_[axis]; }
    TSM_INLINE decltype(auto) operator[](Index i) const {
        return TensorAccessor<T, N, Traits, Index>{data_, sizes_, strides_}[i];
    }
};
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;
} // namespace at

namespace torch { using namespace at; }

// A conversion to this lets a source's own shuffle of the same name win.
struct TsmLanes {
    int count;
    TSM_INLINE TsmLanes(int count) : count(count) {}
};
#define TSM_TORCH_SHUFFLE(name, shuffle)                                                           \
    template <class T>                                                                             \
    TSM_INLINE T name(T value, TsmLanes by, int width = TSM_WARP_SIZE, unsigned mask = 0xffffffff) { \
        if constexpr (std::is_same_v<T, at::Half> || std::is_same_v<T, at::BFloat16>)              \
            return T(shuffle(mask, (unsigned)value.x, by.count, width), T::from_bits());           \
        else                                                                                       \
            return shuffle(mask, value, by.count, width);                                          \
    }
TSM_TORCH_SHUFFLE(WARP_SHFL, __shfl_sync) TSM_TORCH_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync)
TSM_TORCH_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync) TSM_TORCH_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync)

// The pack does the same for these.
template <class T, class Value, class... None>
TSM_INLINE T gpuAtomicAdd(T *address, Value value, None...) {
    if constexpr (std::is_same_v<T, at::Half>)
        return atomicAdd((__half *)address, __ushort_as_half(T(value).x));
    else if constexpr (std::is_same_v<T, at::BFloat16>)
        return atomicAdd((__nv_bfloat16 *)address, __ushort_as_bfloat16(T(value).x));
    else if constexpr (std::is_integral_v<T> && sizeof(T) == 8)
        return atomicAdd((unsigned long long *)address, (unsigned long long)T(value));
    else
        return atomicAdd(address, T(value));
}
template <class T, class Value, class... None>
TSM_INLINE void gpuAtomicAddNoReturn(T *address, Value value, None...) { gpuAtomicAdd(address, value); }
TSM_INLINE at::Half atomicAdd(at::Half *address, at::Half value) { return gpuAtomicAdd(address, value); }
TSM_INLINE at::BFloat16 atomicAdd(at::BFloat16 *address, at::BFloat16 value) {
    return gpuAtomicAdd(address, value);
}
// clang-format on
