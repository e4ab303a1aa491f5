// The kernels with which the runner fills, compares and times. They run on every back end, so they
// use no header, and they stride over their data with whatever grid they are given.

typedef unsigned long long u64;

// In the order of tsm_type.
enum { I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

// As tsm_finding in service.h.
struct Finding {
    u64 count, first_inverted, worst_bits;
};

#define FOR_EACH(i, count)                                                                         \
    for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < (count);                          \
         i += (u64)gridDim.x * blockDim.x)

__device__ inline u64 load_bits(const void *data, u64 i, int size) {
    if (size == 1) return ((const unsigned char *)data)[i];
    if (size == 2) return ((const unsigned short *)data)[i];
    return size == 4 ? ((const unsigned *)data)[i] : ((const u64 *)data)[i];
}

__device__ inline void store_bits(void *data, u64 i, int size, u64 bits) {
    if (size == 1) ((unsigned char *)data)[i] = (unsigned char)bits;
    if (size == 2) ((unsigned short *)data)[i] = (unsigned short)bits;
    if (size == 4) ((unsigned *)data)[i] = (unsigned)bits;
    if (size == 8) ((u64 *)data)[i] = bits;
}

__device__ inline float half_value(unsigned bits) {
    const unsigned sign = (bits & 0x8000) << 16, rest = bits & 0x7fff;
    if (rest >= 0x7c00) return __uint_as_float(sign | 0x7f800000 | (rest & 0x3ff) << 13);
    if (rest < 0x400) return (sign ? -0x1p-24f : 0x1p-24f) * rest;
    return __uint_as_float(sign | ((rest << 13) + 0x38000000));
}

__device__ inline double value_of(u64 bits, int type, int size) {
    if (type == F32) return __uint_as_float((unsigned)bits);
    if (type == BF16) return __uint_as_float((unsigned)bits << 16);
    if (type == F16) return half_value((unsigned)bits);
    if (type == F64) return __longlong_as_double((long long)bits);
    if (type >= U8) return (double)bits;
    return (double)((long long)(bits << (64 - 8 * size)) >> (64 - 8 * size));
}

__device__ inline unsigned half_bits(float value) {
    const unsigned bits = __float_as_uint(value), sign = bits >> 16 & 0x8000;
    const unsigned rest = bits & 0x7fffffff;
    if (rest >= 0x477ff000) return sign | 0x7c00;
    if (rest < 0x38800000) return sign | (unsigned)(fabsf(value) * 0x1p24f + 0.5f);
    return sign | (rest - 0x38000000 + 0xfff + (rest >> 13 & 1)) >> 13;
}

__device__ inline u64 float_bits(double value, int type) {
    if (type == F64) return (u64)__double_as_longlong(value);
    if (type == F16) return half_bits((float)value);
    const unsigned bits = __float_as_uint((float)value);
    return type == F32 ? bits : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Element i depends on the seed and on i alone, so every device gets the same data.
extern "C" __global__ void tsm_fill(void *data, u64 count, int type, int size, u64 seed, double low,
                                    double high) {
    FOR_EACH(i, count) {
        u64 bits = seed + (i + 1) * 0x9e3779b97f4a7c15ull;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
        const double offset = (high - low) * ((double)((bits ^ bits >> 31) >> 11) * 0x1p-53);
        if (type < F16) {
            bits = (low < 0 ? (u64)(long long)low : (u64)low) + (u64)offset;
        } else {
            bits = float_bits(low + offset, type);
            if (value_of(bits, type, size) >= high) bits = float_bits(low, type);
        }
        store_bits(data, i, size, bits);
    }
}

// Integers have no NaN, so their poison is the complement of what is expected.
extern "C" __global__ void tsm_invert(void *data, const void *expected, u64 count, int size) {
    FOR_EACH(i, count) store_bits(data, i, size, ~load_bits(expected, i, size));
}

__device__ inline void note(Finding &finding, u64 i, double error) {
    const u64 error_bits = error == error ? (u64)__double_as_longlong(error) : 0;
    finding.count++;
    if (~i > finding.first_inverted) finding.first_inverted = ~i;
    if (error_bits > finding.worst_bits) finding.worst_bits = error_bits;
}

__device__ inline void report(Finding *total, const Finding &finding) {
    if (!finding.count) return;
    atomicAdd(&total->count, finding.count);
    atomicMax(&total->first_inverted, finding.first_inverted);
    atomicMax(&total->worst_bits, finding.worst_bits);
}

// Equal bits pass, since what is expected has been searched for NaN. With no tolerance, only they
// do, and the two zeros of a float.
extern "C" __global__ void tsm_compare(const void *found, const void *expected, u64 count, int type,
                                       int size, double rtol, double atol, Finding *total) {
    const u64 group = 16 / size;
    const bool aligned = (((u64)found | (u64)expected) & 15) == 0;
    Finding finding = {0, 0, 0};
    FOR_EACH(g, (count + group - 1) / group) {
        if (aligned && (g + 1) * group <= count) {
            const uint4 a = ((const uint4 *)found)[g], b = ((const uint4 *)expected)[g];
            if (a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w) continue;
        }
        for (u64 i = g * group; i < (g + 1) * group && i < count; i++) {
            const u64 a = load_bits(found, i, size), b = load_bits(expected, i, size);
            if (a == b) continue;
            const double wanted = value_of(b, type, size);
            double error = fabs(value_of(a, type, size) - wanted);
            if (type < F16 && error < 1) error = 1; // 64-bit integers that one double stands for
            if (!(error <= atol + rtol * fabs(wanted)) || error > 1.7e308) note(finding, i, error);
        }
    }
    report(total, finding);
}

extern "C" __global__ void tsm_find_nan(const void *data, u64 count, int type, int size,
                                        Finding *total) {
    Finding finding = {0, 0, 0};
    FOR_EACH(i, count) {
        const double value = value_of(load_bits(data, i, size), type, size);
        if (value != value) note(finding, i, 0);
    }
    report(total, finding);
}

// Lays the pattern in the zones before and after a buffer or, given `total`, checks it. Byte i
// counts through the first zone and then the second.
extern "C" __global__ void tsm_guard(unsigned char *data, u64 bytes, u64 zone, u64 pattern,
                                     Finding *total) {
    Finding finding = {0, 0, 0};
    FOR_EACH(i, 2 * zone) {
        unsigned char *byte = i < zone ? data - zone + i : data + bytes + (i - zone);
        const unsigned char wanted = (unsigned char)(pattern >> ((u64)byte & 7) * 8);
        if (!total)
            *byte = wanted;
        else if (*byte != wanted)
            note(finding, i, 0);
    }
    report(total, finding);
}

// Holds the stream while the host queues the launch to be timed, and reads the core's clock rate.
extern "C" __global__ void tsm_gate(double *rate, u64 nanoseconds) {
    const u64 start = tsm_wall_nanoseconds();
    const long long first_cycle = clock64();
    u64 passed = 0;
    for (u64 turn = 0; turn < nanoseconds / 4 && passed < nanoseconds; turn++)
        passed = tsm_wall_nanoseconds() - start;
    *rate = passed ? (double)(clock64() - first_cycle) / (double)passed : 0;
}
