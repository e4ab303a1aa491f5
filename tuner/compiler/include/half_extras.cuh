// The rarer functions of <cuda_fp16.h> and <cuda_bf16.h>, made from the common ones, for AMD and
// the cpu device. They are templates, so that a back end's own function wins where it has one.
// clang-format off
#define TSM_EXTRA(Result, name, parameters, ...)                                                   \
    template <class = void> TSM_INLINE Result name parameters { return __VA_ARGS__; }

#define TSM_EXTRA_UNARY(H, one, two, result)                                                       \
    TSM_EXTRA(H, one, (H a), H(result)) TSM_EXTRA(H##2, two, (H##2 a), H##2(one(a.x), one(a.y)))
#define TSM_EXTRA_BINARY(H, one, two, result)                                                      \
    TSM_EXTRA(H, one, (H a, H b), H(result))                                                       \
    TSM_EXTRA(H##2, two, (H##2 a, H##2 b), H##2(one(a.x, b.x), one(a.y, b.y)))
#define TSM_EXTRA_FMA(H, ending, result)                                                           \
    TSM_EXTRA(H, __hfma##ending, (H a, H b, H c), H(result))                                       \
    TSM_EXTRA(H##2, __hfma2##ending, (H##2 a, H##2 b, H##2 c),                                     \
              H##2(__hfma##ending(a.x, b.x, c.x), __hfma##ending(a.y, b.y, c.y)))
#define TSM_EXTRA_ARITHMETIC(H, name)                                                              \
    TSM_EXTRA_BINARY(H, name##_rn, name##2_rn, name(a, b))                                         \
    TSM_EXTRA_BINARY(H, name##_sat, name##2_sat, __saturatef(name(a, b)))
#define TSM_EXTRA_TESTS(H, name)                                                                   \
    TSM_EXTRA(H##2, __h##name##2, (H##2 a, H##2 b),                                                \
              H##2(H((float)__h##name(a.x, b.x)), H((float)__h##name(a.y, b.y))))                  \
    TSM_EXTRA(bool, __hb##name##2, (H##2 a, H##2 b), __h##name(a.x, b.x) && __h##name(a.y, b.y))   \
    TSM_EXTRA(unsigned, __h##name##2_mask, (H##2 a, H##2 b),                                       \
              0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y))
#define TSM_EXTRA_TEST(H, name)                                                                    \
    TSM_EXTRA(bool, __h##name##u, (H a, H b), __hisnan(a) || __hisnan(b) || __h##name(a, b))       \
    TSM_EXTRA_TESTS(H, name) TSM_EXTRA_TESTS(H, name##u)
#define TSM_EXTRA_ROUNDING(H, name, whole, Whole, way)                                             \
    TSM_EXTRA(Whole, __##name##2##whole##way, (H a), __float2##whole##way(a))
#define TSM_EXTRA_WHOLE(H, name, whole, Whole)                                                     \
    TSM_EXTRA(H, __##whole##2##name##_rn, (Whole a), __double2##name(a))                           \
    TSM_EXTRA_ROUNDING(H, name, whole, Whole, _rn) TSM_EXTRA_ROUNDING(H, name, whole, Whole, _rz)  \
    TSM_EXTRA_ROUNDING(H, name, whole, Whole, _rd) TSM_EXTRA_ROUNDING(H, name, whole, Whole, _ru)

// The nearest value, moved one step if that lies on the wrong side.
#define TSM_EXTRA_DIRECTED(H, name, way, overshot, step)                                           \
    template <class = void> TSM_INLINE H __float2##name##way(float a) {                            \
        const H near = __float2##name(a);                                                          \
        const float b = near;                                                                      \
        return overshot ? __ushort_as_##name(__##name##_as_ushort(near) + (step)) : near;          \
    }

#define TSM_HALF_EXTRAS(H, name)                                                                   \
    TSM_EXTRA_UNARY(H, htanh, h2tanh, tanhf(a)) TSM_EXTRA_UNARY(H, hexp10, h2exp10, exp10f(a))     \
    TSM_EXTRA_UNARY(H, hlog10, h2log10, log10f(a))                                                 \
    TSM_EXTRA_UNARY(H, htanh_approx, h2tanh_approx, tanhf(a))                                      \
    TSM_EXTRA(H##2, __hmax2, (H##2 a, H##2 b), H##2(__hmax(a.x, b.x), __hmax(a.y, b.y)))           \
    TSM_EXTRA(H##2, __hmin2, (H##2 a, H##2 b), H##2(__hmin(a.x, b.x), __hmin(a.y, b.y)))           \
    TSM_EXTRA_BINARY(H, __hmax_nan, __hmax2_nan, __hisnan(a) || __hgt(a, b) ? a : b)               \
    TSM_EXTRA_BINARY(H, __hmin_nan, __hmin2_nan, __hisnan(a) || __hlt(a, b) ? a : b)               \
    TSM_EXTRA_ARITHMETIC(H, __hadd) TSM_EXTRA_ARITHMETIC(H, __hsub)                                \
    TSM_EXTRA_ARITHMETIC(H, __hmul) TSM_EXTRA_FMA(H, _sat, __saturatef(__hfma(a, b, c)))           \
    TSM_EXTRA_FMA(H, _relu, __hmax_nan(__hfma(a, b, c), H(0.0f)))                                  \
    TSM_EXTRA_TEST(H, eq) TSM_EXTRA_TEST(H, ne) TSM_EXTRA_TEST(H, lt) TSM_EXTRA_TEST(H, le)        \
    TSM_EXTRA_TEST(H, gt) TSM_EXTRA_TEST(H, ge)                                                    \
    TSM_EXTRA(H##2, __hisnan2, (H##2 a), __hneu2(a, a))                                            \
    TSM_EXTRA_WHOLE(H, name, int, int) TSM_EXTRA_WHOLE(H, name, uint, unsigned)                    \
    TSM_EXTRA_WHOLE(H, name, ll, long long) TSM_EXTRA_WHOLE(H, name, ull, unsigned long long)      \
    TSM_EXTRA(H, __short2##name##_rn, (short a), __float2##name(a))                                \
    TSM_EXTRA(H, __ushort2##name##_rn, (unsigned short a), __float2##name(a))                      \
    TSM_EXTRA(H, __float2##name##_rn, (float a), __float2##name(a))                                \
    TSM_EXTRA_DIRECTED(H, name, _rz, fabsf(b) > fabsf(a), -1)                                      \
    TSM_EXTRA_DIRECTED(H, name, _rd, b > a, a > 0 ? -1 : 1)                                        \
    TSM_EXTRA_DIRECTED(H, name, _ru, b < a, a > 0 ? 1 : -1)                                        \
    TSM_EXTRA(H##2, make_##name##2, (H a, H b), H##2(a, b))                                        \
    TSM_EXTRA(H##2, __floats2##name##2_rn, (float a, float b), H##2(H(a), H(b)))                   \
    TSM_EXTRA(H##2, __float2##name##2_rn, (float a), H##2(H(a), H(a)))                             \
    TSM_EXTRA(H##2, __low2##name##2, (H##2 a), H##2(a.x, a.x))                                     \
    TSM_EXTRA(H##2, __high2##name##2, (H##2 a), H##2(a.y, a.y))                                    \
    TSM_EXTRA(H##2, __lows2##name##2, (H##2 a, H##2 b), H##2(a.x, b.x))                            \
    TSM_EXTRA(H##2, __highs2##name##2, (H##2 a, H##2 b), H##2(a.y, b.y))
// clang-format on
