// Follows a slice, and holds a kernel's parameters against what a spec gives it. Where they differ,
// the compiler's error shows tsm_signature with a code for each parameter, which signature.c reads.
// It is C++11, and every name has our prefix, since tuning parameters are macros here.
template <int tsm_v> struct tsm_probe_value {
    enum { tsm_value = tsm_v };
};
template <bool tsm_is_enum, class tsm_t> struct tsm_probe_other : tsm_probe_value<0> {};
template <class tsm_t> struct tsm_probe_kind : tsm_probe_other<__is_enum(tsm_t), tsm_t> {};
#define TSM_PROBE_KIND(tsm_t, tsm_v)                                                               \
    template <> struct tsm_probe_kind<tsm_t> : tsm_probe_value<tsm_v> {};
TSM_PROBE_KIND(bool, 1)
TSM_PROBE_KIND(char, 2)
TSM_PROBE_KIND(signed char, 2)
TSM_PROBE_KIND(unsigned char, 3)
TSM_PROBE_KIND(short, 4)
TSM_PROBE_KIND(unsigned short, 5)
TSM_PROBE_KIND(int, 6)
TSM_PROBE_KIND(unsigned, 7)
TSM_PROBE_KIND(long, 8)
TSM_PROBE_KIND(long long, 8)
TSM_PROBE_KIND(unsigned long, 9)
TSM_PROBE_KIND(unsigned long long, 9)
TSM_PROBE_KIND(float, 12)
TSM_PROBE_KIND(double, 13)
template <class tsm_t> struct tsm_probe_other<true, tsm_t> : tsm_probe_value<14> {};
template <class tsm_t> struct tsm_probe_kind<const tsm_t> : tsm_probe_kind<tsm_t> {};
template <class tsm_t> struct tsm_probe_kind<volatile tsm_t> : tsm_probe_kind<tsm_t> {};
template <class tsm_t> struct tsm_probe_kind<const volatile tsm_t> : tsm_probe_kind<tsm_t> {};
template <class tsm_t> struct tsm_probe_kind<tsm_t *> {
    enum { tsm_inner = tsm_probe_kind<tsm_t>::tsm_value };
    enum { tsm_value = tsm_inner < 32 ? tsm_inner + 16 : tsm_inner };
};
template <class tsm_t> struct tsm_probe_kind<tsm_t &> : tsm_probe_kind<tsm_t *> {};
template <class tsm_t> struct tsm_probe_size : tsm_probe_value<sizeof(tsm_t)> {};
template <class tsm_t> struct tsm_probe_size<tsm_t &> : tsm_probe_value<sizeof(void *)> {};

template <class... tsm_t> struct tsm_probe_list {};
template <class tsm_r, class... tsm_t>
tsm_probe_list<tsm_t...> tsm_probe_parameters(tsm_r (*)(tsm_t...));

// Each of tsm_given has a bit for every kind that fits, then the size, and at the top whether the
// kernel may end before it.
template <class tsm_list, unsigned long long... tsm_given>
struct tsm_probe_fits : tsm_probe_value<0> {};
template <> struct tsm_probe_fits<tsm_probe_list<>> : tsm_probe_value<1> {};
template <unsigned long long tsm_first, unsigned long long... tsm_given>
struct tsm_probe_fits<tsm_probe_list<>, tsm_first, tsm_given...>
    : tsm_probe_value<(tsm_first >> 63)> {};
template <class tsm_t, class... tsm_rest, unsigned long long tsm_first,
          unsigned long long... tsm_given>
struct tsm_probe_fits<tsm_probe_list<tsm_t, tsm_rest...>, tsm_first, tsm_given...>
    : tsm_probe_value<((tsm_first >> tsm_probe_kind<tsm_t>::tsm_value) & 1) &&
                      ((tsm_first >> 48) & 0x7fff) == tsm_probe_size<tsm_t>::tsm_value &&
                      tsm_probe_fits<tsm_probe_list<tsm_rest...>, tsm_given...>::tsm_value> {};

template <int... tsm_codes> struct tsm_signature;
template <bool tsm_fits, int tsm_step, class tsm_list> struct tsm_probe_report {};
template <int tsm_step, class... tsm_t>
struct tsm_probe_report<false, tsm_step, tsm_probe_list<tsm_t...>>
    : tsm_signature<tsm_step,
                    (tsm_probe_size<tsm_t>::tsm_value * 64 + tsm_probe_kind<tsm_t>::tsm_value)...> {
};
template <int tsm_step, class tsm_list, unsigned long long... tsm_given>
struct tsm_probe
    : tsm_probe_report<tsm_probe_fits<tsm_list, tsm_given...>::tsm_value != 0, tsm_step, tsm_list> {
};
