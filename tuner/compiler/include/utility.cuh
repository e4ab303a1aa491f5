// <initializer_list>, <utility>, <array>, <tuple>, <functional> and <iterator>.
// clang-format off
#ifdef TSM_TARGET_CPU
inline void *operator new(size_t, void *place) noexcept { return place; }
inline void *operator new[](size_t, void *place) noexcept { return place; }
#elif defined(TSM_TARGET_HIP)
// A template, since some releases of HIP have their own.
template <class T> __device__ void *operator new(size_t, T *place) noexcept { return place; }
template <class T> __device__ void *operator new[](size_t, T *place) noexcept { return place; }
#endif

namespace std {

// NVRTC has these built in.
#ifndef TSM_TARGET_CUDA
template <class T> class initializer_list {
    const T *first;
    size_t count;
    TSM_CONSTEXPR initializer_list(const T *first, size_t count) : first(first), count(count) {}

  public:
    using value_type = T;
    TSM_CONSTEXPR initializer_list() : first(nullptr), count(0) {}
    TSM_CONSTEXPR size_t size() const { return count; }
    TSM_CONSTEXPR const T *begin() const { return first; }
    TSM_CONSTEXPR const T *end() const { return first + count; }
};
template <class T> TSM_CONSTEXPR remove_reference_t<T> &&move(T &&value) noexcept {
    return static_cast<remove_reference_t<T> &&>(value);
}
template <class T> TSM_CONSTEXPR T &&forward(remove_reference_t<T> &value) noexcept {
    return static_cast<T &&>(value);
}
template <class T> TSM_CONSTEXPR T &&forward(remove_reference_t<T> &&value) noexcept {
    return static_cast<T &&>(value);
}
#endif

template <class T, class U = T> TSM_CONSTEXPR T exchange(T &place, U &&value) {
    T old = static_cast<T &&>(place);
    place = static_cast<U &&>(value);
    return old;
}
template <class T> TSM_CONSTEXPR void swap(T &a, T &b) {
    b = std::exchange(a, static_cast<T &&>(b));
}
template <class T, size_t N> TSM_CONSTEXPR void swap(T (&a)[N], T (&b)[N]) {
    for (size_t i = 0; i < N; i++) swap(a[i], b[i]);
}
template <class T> TSM_CONSTEXPR const T &as_const(T &value) { return value; }
template <class T> TSM_CONSTEXPR T *addressof(T &value) { return __builtin_addressof(value); }

template <class T, T... Values> struct integer_sequence {
    using value_type = T;
    static TSM_CONSTEXPR size_t size() { return sizeof...(Values); }
};
template <class Low, class High> struct tsm_join;
template <class T, T... Low, T... High>
struct tsm_join<integer_sequence<T, Low...>, integer_sequence<T, High...>> {
    using type = integer_sequence<T, Low..., T(sizeof...(Low) + High)...>;
};
template <class T, size_t N> struct tsm_count
    : tsm_join<typename tsm_count<T, N / 2>::type, typename tsm_count<T, N - N / 2>::type> {};
template <class T> struct tsm_count<T, 0> { using type = integer_sequence<T>; };
template <class T> struct tsm_count<T, 1> { using type = integer_sequence<T, 0>; };
template <class T, T N> using make_integer_sequence = typename tsm_count<T, N>::type;
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... Types> using index_sequence_for = make_index_sequence<sizeof...(Types)>;

// ---- Ranges ----

template <class T, size_t N> TSM_CONSTEXPR T *begin(T (&items)[N]) { return items; }
template <class T, size_t N> TSM_CONSTEXPR T *end(T (&items)[N]) { return items + N; }
template <class T, size_t N> TSM_CONSTEXPR size_t size(const T (&)[N]) { return N; }
template <class R> TSM_CONSTEXPR auto begin(R &all) -> decltype(all.begin()) { return all.begin(); }
template <class R> TSM_CONSTEXPR auto end(R &all) -> decltype(all.end()) { return all.end(); }
template <class R> TSM_CONSTEXPR auto size(R &all) -> decltype(all.size()) { return all.size(); }

#define TSM_ARRAY_ACCESS(qualifier)                                                                \
    TSM_CONSTEXPR qualifier T &operator[](size_t i) qualifier { return tsm_items[i]; }             \
    TSM_CONSTEXPR qualifier T &at(size_t i) qualifier { return tsm_items[i]; }                     \
    TSM_CONSTEXPR qualifier T &front() qualifier { return tsm_items[0]; }                          \
    TSM_CONSTEXPR qualifier T &back() qualifier { return tsm_items[N - 1]; }                       \
    TSM_CONSTEXPR qualifier T *data() qualifier { return tsm_items; }                              \
    TSM_CONSTEXPR qualifier T *begin() qualifier { return tsm_items; }                             \
    TSM_CONSTEXPR qualifier T *end() qualifier { return tsm_items + N; }                           \
    template <size_t I> TSM_CONSTEXPR qualifier T &tsm_get() qualifier { return tsm_items[I]; }

template <class T, size_t N> struct array {
    using value_type = T;
    using size_type = size_t;
    using iterator = T *;
    using const_iterator = const T *;
    T tsm_items[N ? N : 1];
    TSM_ARRAY_ACCESS() TSM_ARRAY_ACCESS(const)
    TSM_CONSTEXPR size_t size() const { return N; }
    TSM_CONSTEXPR bool empty() const { return N == 0; }
    TSM_CONSTEXPR void fill(const T &value) { for (T &item : *this) item = value; }
    TSM_CONSTEXPR bool operator!=(const array &other) const { return !(*this == other); }
    TSM_CONSTEXPR bool operator==(const array &other) const {
        for (size_t i = 0; i < N; i++)
            if (!(tsm_items[i] == other[i])) return false;
        return true;
    }
};
template <class T, class... Rest>
__host__ __device__ array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

// ---- Pairs and tuples ----

template <class A, class B> struct pair {
    using first_type = A;
    using second_type = B;
    A first;
    B second;
    TSM_CONSTEXPR pair() : first(), second() {}
    TSM_CONSTEXPR pair(const A &a, const B &b) : first(a), second(b) {}
    template <class C, class D>
    TSM_CONSTEXPR pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    template <size_t I> TSM_CONSTEXPR auto &tsm_get() {
        if constexpr (I == 0) return first; else return second;
    }
    template <size_t I> TSM_CONSTEXPR auto &tsm_get() const {
        if constexpr (I == 0) return first; else return second;
    }
    TSM_CONSTEXPR bool operator==(const pair &b) const {
        return first == b.first && second == b.second;
    }
    TSM_CONSTEXPR bool operator<(const pair &b) const {
        return first < b.first || (!(b.first < first) && second < b.second);
    }
    TSM_CONSTEXPR bool operator!=(const pair &b) const { return !(*this == b); }
    TSM_CONSTEXPR bool operator>(const pair &b) const { return b < *this; }
};
template <class A, class B> TSM_CONSTEXPR pair<A, B> make_pair(A a, B b) { return {a, b}; }

// They take any number of types because libcu++ and CuTe declare them so under NVRTC.
template <class... T> struct tuple_size;
template <size_t I, class... T> struct tuple_element;
template <class T> inline constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t I, class T> using tuple_element_t = typename tuple_element<I, T>::type;

template <size_t I, class T> struct tsm_slot { T value; };
template <size_t I, class T> __host__ __device__ type_identity<T> tsm_type_at(tsm_slot<I, T> *);
template <class Positions, class... T> struct tsm_slots;
template <size_t... I, class... T> struct tsm_slots<index_sequence<I...>, T...> : tsm_slot<I, T>... {
    TSM_CONSTEXPR tsm_slots(int, const T &...values) : tsm_slot<I, T>{values}... {}
    template <class From> TSM_CONSTEXPR void tsm_assign(const From &from) {
        ((tsm_slot<I, T>::value = from.template tsm_get<I>()), ...);
    }
};

template <class... T> struct tuple : tsm_slots<index_sequence_for<T...>, T...> {
    using tsm_base = tsm_slots<index_sequence_for<T...>, T...>;
    template <size_t I> using tsm_at = tsm_slot<I, tuple_element_t<I, tuple>>;
    template <class = void> TSM_CONSTEXPR tuple() : tsm_base(0, T()...) {}
    TSM_CONSTEXPR tuple(const T &...values) : tsm_base(0, values...) {}
    template <class From, class = decltype(tuple_size<From>::value)>
    TSM_CONSTEXPR tuple &operator=(const From &from) { return this->tsm_assign(from), *this; }
    template <size_t I> TSM_CONSTEXPR auto &tsm_get() {
        return static_cast<tsm_at<I> &>(*this).value;
    }
    template <size_t I> TSM_CONSTEXPR auto &tsm_get() const {
        return static_cast<const tsm_at<I> &>(*this).value;
    }
};
template <class... T> TSM_CONSTEXPR tuple<T...> make_tuple(T... values) { return {values...}; }
template <class... T> TSM_CONSTEXPR tuple<T &...> tie(T &...places) { return {places...}; }
struct tsm_ignore {
    template <class T> TSM_CONSTEXPR void operator=(const T &) const {}
};
static constexpr __device__ tsm_ignore ignore{};

template <class T> struct tuple_size<const T> : tuple_size<T> {};
template <class... T> struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <size_t I, class T> struct tuple_element<I, const T> : add_const<tuple_element_t<I, T>> {};
template <size_t I, class... T> struct tuple_element<I, tuple<T...>>
    : decltype(tsm_type_at<I>((tsm_slots<index_sequence_for<T...>, T...> *)nullptr)) {};
template <size_t I, class A, class B>
struct tuple_element<I, pair<A, B>> : conditional<I == 0, A, B> {};
template <size_t I, class T, size_t N> struct tuple_element<I, array<T, N>> { using type = T; };

template <size_t I, class T>
TSM_CONSTEXPR auto get(T &all) -> decltype(all.template tsm_get<I>()) {
    return all.template tsm_get<I>();
}
template <size_t I, class T, class = decltype(declval<T>().template tsm_get<I>())>
TSM_CONSTEXPR tuple_element_t<I, T> &&get(T &&all) {
    return static_cast<tuple_element_t<I, T> &&>(all.template tsm_get<I>());
}
template <class F, class T, size_t... I>
TSM_CONSTEXPR decltype(auto) tsm_apply(F &function, T &all, index_sequence<I...>) {
    return function(all.template tsm_get<I>()...);
}
template <class F, class T> TSM_CONSTEXPR decltype(auto) apply(F &&function, T &&all) {
    return tsm_apply(function, all, make_index_sequence<tuple_size_v<remove_cvref_t<T>>>());
}

// ---- Function objects ----

#define TSM_FUNCTOR(name, Result, sign)                                                            \
    template <class T = void> struct name {                                                        \
        TSM_CONSTEXPR Result operator()(const T &a, const T &b) const { return a sign b; }         \
    };                                                                                             \
    template <> struct name<void> {                                                                \
        template <class A, class B>                                                                \
        TSM_CONSTEXPR auto operator()(const A &a, const B &b) const { return a sign b; }           \
    };
TSM_FUNCTOR(plus, T, +) TSM_FUNCTOR(minus, T, -) TSM_FUNCTOR(multiplies, T, *)
TSM_FUNCTOR(divides, T, /) TSM_FUNCTOR(modulus, T, %) TSM_FUNCTOR(bit_and, T, &)
TSM_FUNCTOR(bit_or, T, |) TSM_FUNCTOR(bit_xor, T, ^) TSM_FUNCTOR(equal_to, bool, ==)
TSM_FUNCTOR(not_equal_to, bool, !=) TSM_FUNCTOR(less, bool, <) TSM_FUNCTOR(greater, bool, >)
TSM_FUNCTOR(less_equal, bool, <=) TSM_FUNCTOR(greater_equal, bool, >=)
TSM_FUNCTOR(logical_and, bool, &&) TSM_FUNCTOR(logical_or, bool, ||)

// ---- Iterators ----

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};
template <class Iterator> struct iterator_traits {
    typedef typename Iterator::value_type value_type;
    typedef typename Iterator::difference_type difference_type;
    typedef typename Iterator::pointer pointer;
    typedef typename Iterator::reference reference;
    typedef typename Iterator::iterator_category iterator_category;
};
template <class T> struct iterator_traits<T *> {
    typedef remove_cv_t<T> value_type;
    typedef ptrdiff_t difference_type;
    typedef T *pointer;
    typedef T &reference;
    typedef random_access_iterator_tag iterator_category;
};

} // namespace std
// clang-format on
