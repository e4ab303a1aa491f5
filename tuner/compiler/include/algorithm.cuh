// What one thread can use of <algorithm> and <numeric>.
// clang-format off
namespace std {

template <class I, class Less = less<>> TSM_CONSTEXPR I min_element(I at, I end, Less less = {}) {
    I best = at;
    for (; at != end; ++at)
        if (less(*at, *best)) best = at;
    return best;
}
template <class I, class Less = less<>> TSM_CONSTEXPR I max_element(I at, I end, Less less = {}) {
    I best = at;
    for (; at != end; ++at)
        if (less(*best, *at)) best = at;
    return best;
}

// int64_t is long on Linux but long long to some of the vendors' headers, so the two may mix.
template <class A, class B>
using tsm_if_alike = enable_if_t<!is_same_v<A, B> && is_integral_v<A> && is_integral_v<B> &&
                                 sizeof(A) + sizeof(B) == 16 && is_signed_v<A> == is_signed_v<B>, A>;

#define TSM_CHOICE(name, left, right)                                                              \
    template <class T> TSM_CONSTEXPR const T &name(const T &a, const T &b) {                       \
        return left < right ? b : a;                                                               \
    }                                                                                              \
    template <class T, class Less>                                                                 \
    TSM_CONSTEXPR const T &name(const T &a, const T &b, Less less) {                               \
        return less(left, right) ? b : a;                                                          \
    }                                                                                              \
    template <class A, class B> TSM_CONSTEXPR tsm_if_alike<A, B> name(const A &a, const B &b) {    \
        return left < right ? b : a;                                                               \
    }                                                                                              \
    template <class T> TSM_CONSTEXPR T name(initializer_list<T> all) {                             \
        return *std::name##_element(all.begin(), all.end());                                       \
    }
TSM_CHOICE(min, b, a) TSM_CHOICE(max, a, b)

template <class T> TSM_CONSTEXPR const T &clamp(const T &value, const T &least, const T &most) {
    return value < least ? least : most < value ? most : value;
}
template <class T> TSM_CONSTEXPR pair<T, T> minmax(const T &a, const T &b) {
    return b < a ? pair<T, T>(b, a) : pair<T, T>(a, b);
}

template <class I> TSM_CONSTEXPR ptrdiff_t distance(I from, I to) { return to - from; }
template <class I, class T> TSM_CONSTEXPR void fill(I at, I end, const T &value) {
    for (; at != end; ++at) *at = value;
}
template <class I, class N, class T> TSM_CONSTEXPR I fill_n(I at, N count, const T &value) {
    return std::fill(at, at + count, value), at + count;
}
template <class I, class T> TSM_CONSTEXPR void iota(I at, I end, T value) {
    for (; at != end; ++at) *at = value++;
}
template <class I, class O> TSM_CONSTEXPR O copy(I at, I end, O to) {
    for (; at != end; ++at) *to++ = *at;
    return to;
}
template <class I, class N, class O> TSM_CONSTEXPR O copy_n(I at, N count, O to) {
    return std::copy(at, at + count, to);
}
template <class I, class O, class F> TSM_CONSTEXPR O transform(I at, I end, O to, F change) {
    for (; at != end; ++at) *to++ = change(*at);
    return to;
}
template <class I, class J, class O, class F>
TSM_CONSTEXPR O transform(I at, I end, J other, O to, F combine) {
    for (; at != end; ++at) *to++ = combine(*at, *other++);
    return to;
}
template <class I, class F> TSM_CONSTEXPR F for_each(I at, I end, F visit) {
    for (; at != end; ++at) visit(*at);
    return visit;
}
template <class I> TSM_CONSTEXPR void reverse(I at, I end) {
    while (at != end && at != --end) std::swap(*at++, *end);
}

template <class I, class T> TSM_CONSTEXPR I find(I at, I end, const T &value) {
    while (at != end && !(*at == value)) ++at;
    return at;
}
template <class I, class F> TSM_CONSTEXPR I find_if(I at, I end, F holds) {
    while (at != end && !holds(*at)) ++at;
    return at;
}
template <class I, class F> TSM_CONSTEXPR ptrdiff_t count_if(I at, I end, F holds) {
    ptrdiff_t found = 0;
    for (; at != end; ++at) found += bool(holds(*at));
    return found;
}
template <class I, class T> TSM_CONSTEXPR ptrdiff_t count(I at, I end, const T &value) {
    return std::count_if(at, end, [&](const auto &item) { return item == value; });
}
template <class I, class F> TSM_CONSTEXPR bool any_of(I at, I end, F holds) {
    return std::find_if(at, end, holds) != end;
}
template <class I, class F> TSM_CONSTEXPR bool none_of(I at, I end, F holds) {
    return !std::any_of(at, end, holds);
}
template <class I, class F> TSM_CONSTEXPR bool all_of(I at, I end, F holds) {
    return std::none_of(at, end, [&](const auto &item) { return !holds(item); });
}
template <class I, class J> TSM_CONSTEXPR bool equal(I at, I end, J other) {
    while (at != end && *at == *other) ++at, ++other;
    return at == end;
}

template <class I, class F> TSM_CONSTEXPR I partition_point(I at, I end, F is_before) {
    while (at != end) {
        const I middle = at + (end - at) / 2;
        if (is_before(*middle)) at = middle + 1; else end = middle;
    }
    return at;
}
template <class I, class T, class Less = less<>>
TSM_CONSTEXPR I lower_bound(I at, I end, const T &value, Less less = {}) {
    return std::partition_point(at, end, [&](const auto &item) { return less(item, value); });
}
template <class I, class T, class Less = less<>>
TSM_CONSTEXPR I upper_bound(I at, I end, const T &value, Less less = {}) {
    return std::partition_point(at, end, [&](const auto &item) { return !less(value, item); });
}
template <class I, class T> TSM_CONSTEXPR bool binary_search(I at, I end, const T &value) {
    at = std::lower_bound(at, end, value);
    return at != end && !(value < *at);
}

// By insertion, which needs no stack and suits the few items that a thread holds.
template <class I, class Less = less<>> TSM_CONSTEXPR void sort(I first, I end, Less less = {}) {
    for (I next = first; next != end; ++next)
        for (I at = next; at != first && less(*at, *(at - 1)); --at) std::swap(*at, *(at - 1));
}

template <class I, class T, class F = plus<>>
TSM_CONSTEXPR T accumulate(I at, I end, T total, F combine = {}) {
    for (; at != end; ++at) total = combine(total, *at);
    return total;
}
template <class I, class J, class T> TSM_CONSTEXPR T inner_product(I at, I end, J other, T total) {
    for (; at != end; ++at) total = total + *at * *other++;
    return total;
}
template <class A, class B> TSM_CONSTEXPR common_type_t<A, B> gcd(A first, B second) {
    common_type_t<A, B> a = first < 0 ? -first : first, b = second < 0 ? -second : second;
    while (b) a = std::exchange(b, a % b);
    return a;
}
template <class A, class B> TSM_CONSTEXPR common_type_t<A, B> lcm(A a, B b) {
    return a && b ? (a < 0 ? -a : a) / std::gcd(a, b) * (b < 0 ? -b : b) : 0;
}

} // namespace std
// clang-format on
