// <cuComplex.h> and <hip/hip_complex.h>, where the back end lacks them.
// clang-format off
#define TSM_COMPLEX_OF(vendor, Name, f, Real)                                                      \
    typedef Real##2 vendor##Name;                                                                  \
    TSM_INLINE Real##2 make_##vendor##Name(Real x, Real y) { return make_##Real##2(x, y); }        \
    TSM_INLINE Real vendor##Creal##f(Real##2 a) { return a.x; }                                    \
    TSM_INLINE Real vendor##Cimag##f(Real##2 a) { return a.y; }                                    \
    TSM_INLINE Real vendor##Cabs##f(Real##2 a) { return hypot##f(a.x, a.y); }                      \
    TSM_INLINE Real##2 vendor##Conj##f(Real##2 a) { return make_##Real##2(a.x, -a.y); }            \
    TSM_INLINE Real##2 vendor##Cadd##f(Real##2 a, Real##2 b) {                                     \
        return make_##Real##2(a.x + b.x, a.y + b.y);                                               \
    }                                                                                              \
    TSM_INLINE Real##2 vendor##Csub##f(Real##2 a, Real##2 b) {                                     \
        return make_##Real##2(a.x - b.x, a.y - b.y);                                               \
    }                                                                                              \
    TSM_INLINE Real##2 vendor##Cmul##f(Real##2 a, Real##2 b) {                                     \
        return make_##Real##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                       \
    }                                                                                              \
    TSM_INLINE Real##2 vendor##Cfma##f(Real##2 a, Real##2 b, Real##2 c) {                          \
        return vendor##Cadd##f(vendor##Cmul##f(a, b), c);                                          \
    }                                                                                              \
    TSM_INLINE Real##2 vendor##Cdiv##f(Real##2 a, Real##2 b) {                                     \
        const Real length = vendor##Cabs##f(b);                                                    \
        const Real##2 turned = vendor##Cmul##f(a, make_##Real##2(b.x / length, -b.y / length));    \
        return make_##Real##2(turned.x / length, turned.y / length);                               \
    }
#define TSM_COMPLEX(vendor)                                                                        \
    TSM_COMPLEX_OF(vendor, FloatComplex, f, float) TSM_COMPLEX_OF(vendor, DoubleComplex, , double) \
    typedef float2 vendor##Complex;                                                                \
    TSM_INLINE float2 make_##vendor##Complex(float x, float y) { return make_float2(x, y); }       \
    TSM_INLINE float2 vendor##ComplexDoubleToFloat(double2 a) { return make_float2(a.x, a.y); }    \
    TSM_INLINE double2 vendor##ComplexFloatToDouble(float2 a) { return make_double2(a.x, a.y); }

#ifndef TSM_TARGET_CUDA
TSM_COMPLEX(cu)
#endif
#ifndef TSM_TARGET_HIP
TSM_COMPLEX(hip)
#endif
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef float2 cufftComplex, hipfftComplex;
typedef double2 cufftDoubleComplex, hipfftDoubleComplex;
// clang-format on
