// HIP's arithmetic on float4 and its kin, for vector types that are plain structs, as CUDA's are.
// An operator that the source defines itself is a better match than these templates.
// clang-format off
template <class V> struct tsm_vector {};
#define TSM_VECTOR(V, fields)                                                                      \
    template <> struct tsm_vector<V> {                                                             \
        typedef V type;                                                                            \
        typedef decltype(V::x) field;                                                              \
        static constexpr int count = fields;                                                       \
    };
#define TSM_VECTORS_OF(name) TSM_VECTOR(name##2, 2) TSM_VECTOR(name##3, 3) TSM_VECTOR(name##4, 4)
TSM_VECTORS_OF(char) TSM_VECTORS_OF(uchar) TSM_VECTORS_OF(short) TSM_VECTORS_OF(ushort)
TSM_VECTORS_OF(int) TSM_VECTORS_OF(uint) TSM_VECTORS_OF(float) TSM_VECTORS_OF(double)

#define TSM_VECTOR_OPERATOR(sign)                                                                  \
    template <class V> TSM_INLINE V &operator sign##=(V &a, typename tsm_vector<V>::type b) {      \
        for (int i = 0; i < tsm_vector<V>::count; i++) (&a.x)[i] sign##= (&b.x)[i];                \
        return a;                                                                                  \
    }                                                                                              \
    template <class V> TSM_INLINE V &operator sign##=(V &a, typename tsm_vector<V>::field b) {     \
        for (int i = 0; i < tsm_vector<V>::count; i++) (&a.x)[i] sign##= b;                        \
        return a;                                                                                  \
    }                                                                                              \
    template <class V> TSM_INLINE V operator sign(V a, const typename tsm_vector<V>::type &b) {    \
        for (int i = 0; i < tsm_vector<V>::count; i++) (&a.x)[i] sign##= (&b.x)[i];                \
        return a;                                                                                  \
    }                                                                                              \
    template <class V> TSM_INLINE V operator sign(V a, typename tsm_vector<V>::field b) {          \
        for (int i = 0; i < tsm_vector<V>::count; i++) (&a.x)[i] sign##= b;                        \
        return a;                                                                                  \
    }                                                                                              \
    template <class V> TSM_INLINE V operator sign(typename tsm_vector<V>::field a, V b) {          \
        for (int i = 0; i < tsm_vector<V>::count; i++) (&b.x)[i] = a sign (&b.x)[i];               \
        return b;                                                                                  \
    }
TSM_VECTOR_OPERATOR(+) TSM_VECTOR_OPERATOR(-) TSM_VECTOR_OPERATOR(*) TSM_VECTOR_OPERATOR(/)

template <class V> TSM_INLINE typename tsm_vector<V>::type operator-(V a) {
    for (int i = 0; i < tsm_vector<V>::count; i++) (&a.x)[i] = -(&a.x)[i];
    return a;
}
template <class V> TSM_INLINE bool operator==(const V &a, const typename tsm_vector<V>::type &b) {
    for (int i = 0; i < tsm_vector<V>::count; i++)
        if ((&a.x)[i] != (&b.x)[i]) return false;
    return true;
}
template <class V> TSM_INLINE bool operator!=(const V &a, const typename tsm_vector<V>::type &b) {
    return !(a == b);
}
// clang-format on
