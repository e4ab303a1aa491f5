// <type_traits>, on the built-in traits that NVRTC, Clang and GCC all have.
// clang-format off
namespace std {

template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    using value_type = T;
    using type = integral_constant;
    TSM_CONSTEXPR operator T() const noexcept { return Value; }
    TSM_CONSTEXPR T operator()() const noexcept { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;

template <class T> struct type_identity { using type = T; };
template <class T> using type_identity_t = typename type_identity<T>::type;
template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool If, class T = void> using enable_if_t = typename enable_if<If, T>::type;
template <bool, class T, class F> struct conditional { using type = T; };
template <class T, class F> struct conditional<false, T, F> { using type = F; };
template <bool If, class T, class F> using conditional_t = typename conditional<If, T, F>::type;

// ---- Transformations ----

#define TSM_CHANGE(name, ...)                                                                      \
    template <class T> struct name { using type = __VA_ARGS__; };                                  \
    template <class T> using name##_t = typename name<T>::type;
#define TSM_CHANGE_FOR(name, pattern) template <class T> struct name<pattern> { using type = T; };

TSM_CHANGE(remove_const, T) TSM_CHANGE_FOR(remove_const, const T)
TSM_CHANGE(remove_volatile, T) TSM_CHANGE_FOR(remove_volatile, volatile T)
TSM_CHANGE(remove_cv, remove_const_t<remove_volatile_t<T>>)
TSM_CHANGE(remove_reference, T)
TSM_CHANGE_FOR(remove_reference, T &) TSM_CHANGE_FOR(remove_reference, T &&)
TSM_CHANGE(remove_cvref, remove_cv_t<remove_reference_t<T>>)
TSM_CHANGE(remove_pointer, T)
TSM_CHANGE_FOR(remove_pointer, T *) TSM_CHANGE_FOR(remove_pointer, T *const)
TSM_CHANGE_FOR(remove_pointer, T *volatile) TSM_CHANGE_FOR(remove_pointer, T *const volatile)
TSM_CHANGE(remove_extent, T) TSM_CHANGE_FOR(remove_extent, T[])
template <class T, size_t N> struct remove_extent<T[N]> { using type = T; };
TSM_CHANGE(remove_all_extents, T)
template <class T> struct remove_all_extents<T[]> : remove_all_extents<T> {};
template <class T, size_t N> struct remove_all_extents<T[N]> : remove_all_extents<T> {};
TSM_CHANGE(add_const, const T) TSM_CHANGE(add_volatile, volatile T)
TSM_CHANGE(add_cv, const volatile T) TSM_CHANGE(add_pointer, remove_reference_t<T> *)
TSM_CHANGE(add_lvalue_reference, T &) TSM_CHANGE(add_rvalue_reference, T &&)
template <> struct add_lvalue_reference<void> { using type = void; };
template <> struct add_rvalue_reference<void> { using type = void; };
TSM_CHANGE(underlying_type, __underlying_type(T))

template <class T> __host__ __device__ add_rvalue_reference_t<T> declval() noexcept;

// ---- Properties ----

#define TSM_TRAIT(name, ...)                                                                       \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {};                              \
    template <class T> inline constexpr bool name##_v = name<T>::value;
#define TSM_TRAIT_FOR(name, pattern) template <class T> struct name<pattern> : true_type {};
#define TSM_RELATION(name, ...)                                                                    \
    template <class A, class B> struct name : bool_constant<(__VA_ARGS__)> {};                     \
    template <class A, class B> inline constexpr bool name##_v = name<A, B>::value;

TSM_RELATION(is_same, false)
template <class T> struct is_same<T, T> : true_type {};
template <class T, class... Kinds>
inline constexpr bool tsm_is_among = (is_same_v<remove_cv_t<T>, Kinds> || ...);

TSM_TRAIT(is_void, tsm_is_among<T, void>) TSM_TRAIT(is_null_pointer, tsm_is_among<T, nullptr_t>)
TSM_TRAIT(is_integral, tsm_is_among<T, bool, char, signed char, unsigned char, wchar_t, char16_t,
                                    char32_t, short, unsigned short, int, unsigned, long,
                                    unsigned long, long long, unsigned long long>)
TSM_TRAIT(is_floating_point, tsm_is_among<T, float, double, long double>)
TSM_TRAIT(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
TSM_TRAIT(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
TSM_TRAIT(is_const, false) TSM_TRAIT_FOR(is_const, const T)
TSM_TRAIT(is_volatile, false) TSM_TRAIT_FOR(is_volatile, volatile T)
TSM_TRAIT(is_lvalue_reference, false) TSM_TRAIT_FOR(is_lvalue_reference, T &)
TSM_TRAIT(is_rvalue_reference, false) TSM_TRAIT_FOR(is_rvalue_reference, T &&)
TSM_TRAIT(is_reference, is_lvalue_reference_v<T> || is_rvalue_reference_v<T>)
TSM_TRAIT(is_pointer, !is_same_v<T, remove_pointer_t<T>>)
TSM_TRAIT(is_array, !is_same_v<T, remove_extent_t<T>>)
TSM_TRAIT(is_function, !is_const_v<const T> && !is_reference_v<T>)
TSM_TRAIT(is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>)
TSM_TRAIT(is_class, __is_class(T)) TSM_TRAIT(is_enum, __is_enum(T))
TSM_TRAIT(is_union, __is_union(T)) TSM_TRAIT(is_empty, __is_empty(T))
TSM_TRAIT(is_pod, __is_pod(T)) TSM_TRAIT(is_trivial, __is_trivial(T))
TSM_TRAIT(is_final, __is_final(T)) TSM_TRAIT(is_abstract, __is_abstract(T))
TSM_TRAIT(is_polymorphic, __is_polymorphic(T))
TSM_TRAIT(is_standard_layout, __is_standard_layout(T))
TSM_TRAIT(is_trivially_copyable, __is_trivially_copyable(T))
TSM_TRAIT(is_trivially_destructible, __has_trivial_destructor(T))
TSM_TRAIT(is_trivially_default_constructible, __is_trivially_constructible(T))
TSM_TRAIT(is_default_constructible, __is_constructible(T))
TSM_TRAIT(is_copy_constructible, __is_constructible(T, const T &))
TSM_TRAIT(is_move_constructible, __is_constructible(T, T &&))
TSM_TRAIT(is_copy_assignable, __is_assignable(T &, const T &))
TSM_TRAIT(is_move_assignable, __is_assignable(T &, T &&))
TSM_TRAIT(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_null_pointer_v<T>)
TSM_TRAIT(is_signed, is_floating_point_v<T> || tsm_is_among<T, char, signed char, wchar_t, short,
                                                            int, long, long long>)
TSM_TRAIT(is_unsigned, is_integral_v<T> && !is_signed_v<T>)
TSM_RELATION(is_base_of, __is_base_of(A, B)) TSM_RELATION(is_assignable, __is_assignable(A, B))

template <class To> __host__ __device__ void tsm_accept(To);
template <class From, class To, class = void>
struct tsm_converts : bool_constant<is_void_v<From> && is_void_v<To>> {};
template <class From, class To>
struct tsm_converts<From, To, decltype(tsm_accept<To>(declval<From>()))> : true_type {};
TSM_RELATION(is_convertible, tsm_converts<A, B>::value)

template <class T, class... From>
struct is_constructible : bool_constant<__is_constructible(T, From...)> {};
template <class T, class... From>
inline constexpr bool is_constructible_v = is_constructible<T, From...>::value;

TSM_TRAIT(negation, !T::value)
template <class... All> struct conjunction : true_type {};
template <class First, class... Rest> struct conjunction<First, Rest...>
    : conditional_t<bool(First::value), conjunction<Rest...>, false_type> {};
template <class... All> inline constexpr bool conjunction_v = conjunction<All...>::value;
template <class... Any> struct disjunction : false_type {};
template <class First, class... Rest> struct disjunction<First, Rest...>
    : conditional_t<bool(First::value), true_type, disjunction<Rest...>> {};
template <class... Any> inline constexpr bool disjunction_v = disjunction<Any...>::value;

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> inline constexpr size_t alignment_of_v = alignof(T);
template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T, size_t N> struct rank<T[N]> : integral_constant<size_t, rank<T>::value + 1> {};
template <class T> inline constexpr size_t rank_v = rank<T>::value;
template <class T, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, size_t N, unsigned Axis> struct extent<T[N], Axis>
    : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : N> {};
template <class T, unsigned Axis = 0> inline constexpr size_t extent_v = extent<T, Axis>::value;

// ---- Transformations that need the properties ----

TSM_CHANGE(decay, conditional_t<is_array_v<remove_reference_t<T>> ||
                                    is_function_v<remove_reference_t<T>>,
                                add_pointer_t<remove_extent_t<remove_reference_t<T>>>,
                                remove_cvref_t<T>>)

#define TSM_INTEGER_LIKE(T, sign)                                                                  \
    conditional_t<sizeof(T) == 1, sign char, conditional_t<sizeof(T) == 2, sign short,             \
    conditional_t<sizeof(T) == 4, sign int,                                                        \
    conditional_t<tsm_is_among<T, long long, unsigned long long>, sign long long, sign long>>>>
template <class From, class To>
using tsm_keep_const = conditional_t<is_const_v<From>, const To, To>;
TSM_CHANGE(make_signed, tsm_keep_const<T, TSM_INTEGER_LIKE(T, signed)>)
TSM_CHANGE(make_unsigned, tsm_keep_const<T, TSM_INTEGER_LIKE(T, unsigned)>)

template <class... All> struct common_type {};
template <class... All> using common_type_t = typename common_type<All...>::type;
template <class T> struct common_type<T> : decay<T> {};
template <class A, class B> struct common_type<A, B>
    : decay<decltype(true ? declval<A>() : declval<B>())> {};
template <class A, class B, class C, class... Rest> struct common_type<A, B, C, Rest...>
    : common_type<common_type_t<A, B>, C, Rest...> {};

template <class F, class... With>
using invoke_result_t = decltype(declval<F>()(declval<With>()...));
template <class F, class... With> struct invoke_result { using type = invoke_result_t<F, With...>; };
template <class, class F, class... With> struct tsm_calls : false_type {};
template <class F, class... With>
struct tsm_calls<void_t<invoke_result_t<F, With...>>, F, With...> : true_type {};
template <class F, class... With> struct is_invocable : tsm_calls<void, F, With...> {};
template <class F, class... With>
inline constexpr bool is_invocable_v = is_invocable<F, With...>::value;

template <size_t Size, size_t Alignment = 16> struct aligned_storage {
    struct alignas(Alignment) type { unsigned char bytes[Size]; };
};
template <size_t Size, size_t Alignment = 16>
using aligned_storage_t = typename aligned_storage<Size, Alignment>::type;

} // namespace std
// clang-format on
