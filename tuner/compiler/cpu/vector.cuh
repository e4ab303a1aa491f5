// Vector types, with CUDA's sizes and alignments. uint3 is in core.cuh.
template <class T> struct tsm_cpu_vector1 { T x; };
template <class T> struct alignas(2 * sizeof(T)) tsm_cpu_vector2 { T x, y; };
template <class T> struct tsm_cpu_vector3 { T x, y, z; };
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) tsm_cpu_vector4 {
    T x, y, z, w;
};

// The makers are templates so that only the types in use are instantiated.
#define TSM_VECTORS_BUT_3(name, T)                                                                 \
    typedef tsm_cpu_vector1<T> name##1;                                                            \
    typedef tsm_cpu_vector2<T> name##2;                                                            \
    typedef tsm_cpu_vector4<T> name##4;                                                            \
    template <class V = name##1> constexpr V make_##name##1(T x) {                                 \
        return {x};                                                                                \
    }                                                                                              \
    template <class V = name##2> constexpr V make_##name##2(T x, T y) {                            \
        return {x, y};                                                                             \
    }                                                                                              \
    template <class V = name##3> constexpr V make_##name##3(T x, T y, T z) {                       \
        return {x, y, z};                                                                          \
    }                                                                                              \
    template <class V = name##4> constexpr V make_##name##4(T x, T y, T z, T w) {                  \
        return {x, y, z, w};                                                                       \
    }
#define TSM_VECTORS(name, T)                                                                       \
    typedef tsm_cpu_vector3<T> name##3;                                                            \
    TSM_VECTORS_BUT_3(name, T)

// clang-format off
TSM_VECTORS(char, signed char) TSM_VECTORS(uchar, unsigned char)
TSM_VECTORS(short, short) TSM_VECTORS(ushort, unsigned short)
TSM_VECTORS(int, int) TSM_VECTORS_BUT_3(uint, unsigned)
TSM_VECTORS(long, long) TSM_VECTORS(ulong, unsigned long)
TSM_VECTORS(longlong, long long) TSM_VECTORS(ulonglong, unsigned long long)
TSM_VECTORS(float, float) TSM_VECTORS(double, double)
    // clang-format on
