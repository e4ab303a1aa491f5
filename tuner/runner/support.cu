// The kernels with which the runner fills, compares and times. They run on every device, so they
// use no header, and they stride over their data with whatever grid they are given. They follow
// tuner/operation/encoding.cuh and tuner/runner/comparison.cuh.

typedef unsigned long long u64;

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

__device__ inline double load_value(const void *data, u64 i, tsm_encoding type) {
    return tsm_decode_number(type, load_bits(data, i, type.size));
}

__device__ inline bool is_number(double value) {
    return fabs(value) <= 1.7976931348623157e308;
}

// It depends on the seed and on i alone, so every device gets the same data.
__device__ inline u64 random_bits(u64 seed, u64 i) {
    u64 bits = seed + (i + 1) * 0x9e3779b97f4a7c15ull;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    return bits ^ bits >> 31;
}

// ---- Filling ----

extern "C" __global__ void tsm_fill(void *data, u64 count, tsm_encoding type, u64 seed, double low,
                                    double high) {
    const double width = high > low ? high - low : 0;
    const u64 lowest = tsm_encode_number(type, low);
    FOR_EACH(i, count) {
        const double offset = width * ((double)(random_bits(seed, i) >> 11) * 0x1p-53);
        u64 bits = lowest + (u64)offset;
        if (type.fraction_bits) {
            bits = tsm_encode_number(type, low + offset);
            if (tsm_decode_number(type, bits) >= high) bits = lowest;
        }
        store_bits(data, i, type.size, bits);
    }
}

// Makes every element wrong: an integer the complement of what is expected, and a float NaN, or
// zero where NaN is expected.
extern "C" __global__ void tsm_poison(void *data, const void *expected, u64 count,
                                      tsm_encoding type) {
    FOR_EACH(i, count) {
        u64 bits = ~load_bits(expected, i, type.size);
        if (type.fraction_bits) {
            const double wanted = load_value(expected, i, type);
            bits = wanted == wanted ? tsm_rare_nan_bits(type) : 0;
        }
        store_bits(data, i, type.size, bits);
    }
}

// Multiplies one element in two, at random, by `factor`, unless that takes it out of [low, high].
extern "C" __global__ void tsm_shrink(void *data, u64 count, tsm_encoding type, u64 seed,
                                      double factor, double low, double high) {
    FOR_EACH(i, count) {
        const double value = load_value(data, i, type);
        if (random_bits(seed, i) >> 63 || !is_number(value)) continue;
        const u64 bits = tsm_encode_number(type, value * factor);
        const double shrunk = tsm_decode_number(type, bits);
        const bool leaves = (value >= low && shrunk < low) || (value <= high && shrunk >= high);
        if (!leaves) store_bits(data, i, type.size, bits);
    }
}

// ---- Learning what is expected ----

// Sample s is a magnitude from the s-th part of the array that is neither zero nor what `before`
// (which may be null) holds; or 0 if a few hundred tries find none.
extern "C" __global__ void tsm_sample(double *samples, u64 sample_count, const void *data,
                                      const void *before, u64 count, tsm_encoding type) {
    FOR_EACH(s, sample_count) {
        const u64 first = count * s / sample_count, length = count * (s + 1) / sample_count - first;
        const u64 start = random_bits(0, s) % length, stride = length / 256 | 1;
        double found = 0;
        for (u64 turn = 0; turn < 256 && turn < length && found == 0; turn++) {
            const u64 i = first + (start + turn * stride) % length;
            const double value = load_value(data, i, type);
            if (is_number(value) && (!before || value != load_value(before, i, type)))
                found = fabs(value);
        }
        samples[s] = found;
    }
}

// Elements of one sign show no cancellation, so their errors are in proportion to themselves.
struct Signs {
    int all, positive, negative;
    __device__ void add(double value) {
        all++, positive += value > 0, negative += value < 0;
    }
    __device__ bool agree() const {
        return positive == all || negative == all;
    }
};

// Widens each run's allowance to `gain` times how far `moved` is from what is expected.
extern "C" __global__ void tsm_widen(tsm_allowance *allowances, const void *moved,
                                     const void *expected, u64 count, tsm_encoding type,
                                     double gain) {
    FOR_EACH(run, (count + TSM_NEIGHBOURS - 1) / TSM_NEIGHBOURS) {
        tsm_allowance allowance = allowances[run];
        Signs signs = {0, 0, 0};
        for (u64 i = run * TSM_NEIGHBOURS; i < (run + 1) * TSM_NEIGHBOURS && i < count; i++) {
            const double wanted = load_value(expected, i, type);
            const double change = gain * fabs(load_value(moved, i, type) - wanted);
            if (!is_number(change)) continue;
            signs.add(wanted);
            allowance.absolute = fmax(allowance.absolute, change);
            if (wanted != 0) allowance.relative = fmax(allowance.relative, change / fabs(wanted));
        }
        if (!signs.agree()) allowance.relative = -1;
        allowances[run] = allowance;
    }
}

// ---- Checking ----

__device__ inline void note(tsm_finding &finding, u64 i, double error) {
    finding.count++;
    if (~i > finding.first_inverted) finding.first_inverted = ~i;
    if (error > finding.worst.value) finding.worst.value = error;
}

__device__ inline void report(tsm_finding *total, const tsm_finding &finding) {
    if (finding.bias) atomicAdd(&total->bias, finding.bias);
    if (!finding.count) return;
    atomicAdd(&total->count, finding.count);
    atomicMax(&total->first_inverted, finding.first_inverted);
    atomicMax(&total->worst.bits, finding.worst.bits);
}

__device__ __noinline__ double local_tolerance(const void *expected, u64 count, tsm_encoding type,
                                               const tsm_tolerance &tolerance, u64 at) {
    const u64 run = at / TSM_NEIGHBOURS;
    Signs signs = {0, 0, 0};
    double sum = 0, allowed = 0;
    for (u64 i = run * TSM_NEIGHBOURS; i < (run + 1) * TSM_NEIGHBOURS && i < count; i++) {
        const double value = load_value(expected, i, type);
        if (!(fabs(value) <= tolerance.largest_neighbour)) continue;
        signs.add(value);
        sum += fabs(value);
    }
    if (tolerance.allowances) {
        const tsm_allowance own = ((const tsm_allowance *)tolerance.allowances)[run];
        allowed = own.absolute;
        if (own.relative >= 0)
            allowed = fmin(allowed, own.relative * fabs(load_value(expected, at, type)));
    }
    return signs.agree() ? allowed : fmax(allowed, tolerance.share * sum / signs.all);
}

// For an element whose bits are not those expected.
__device__ inline void judge(u64 bits, const void *expected, u64 count, tsm_encoding type,
                             const tsm_tolerance &tolerance, u64 i, tsm_finding &finding) {
    const double found = tsm_decode_number(type, bits), wanted = load_value(expected, i, type);
    if (tolerance.equal_nan && found != found && wanted != wanted) return;
    double error = fabs(found - wanted);
    if (!type.fraction_bits && error < 1) error = 1; // 64-bit integers that one double stands for
    const double excess = error - tolerance.rtol * fabs(wanted);
    bool passes = is_number(error) && excess <= tolerance.atol;
    if (!passes && is_number(error) && tolerance.share > 0)
        passes = excess <= local_tolerance(expected, count, type, tolerance, i);
    if (!passes)
        note(finding, i, error);
    else if (tolerance.bias_floor > 0 && fabs(wanted) >= tolerance.bias_floor)
        finding.bias +=
            (u64)(int)(fmax(-1.0, fmin((found - wanted) / wanted, 1.0)) / TSM_BIAS_UNIT);
}

// Equal bits pass, since what is expected has been searched for NaN. With no tolerance, only they
// do, and the two zeros of a float. With `stops_early`, the count is only whether there are any.
extern "C" __global__ void tsm_compare(const void *found, const void *expected, u64 count,
                                       tsm_encoding type, tsm_tolerance tolerance, int stops_early,
                                       tsm_finding *total) {
    const u64 group = 16 / type.size;
    const bool aligned = (((u64)found | (u64)expected) & 15) == 0;
    tsm_finding finding = {};
    FOR_EACH(g, (count + group - 1) / group) {
        if (stops_early && finding.count) break;
        if (aligned && (g + 1) * group <= count) {
            const uint4 a = ((const uint4 *)found)[g], b = ((const uint4 *)expected)[g];
            if (a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w) continue;
        }
        for (u64 i = g * group; i < (g + 1) * group && i < count; i++) {
            const u64 bits = load_bits(found, i, type.size);
            if (bits != load_bits(expected, i, type.size))
                judge(bits, expected, count, type, tolerance, i, finding);
        }
    }
    report(total, finding);
}

// As tsm_compare that stops early, for an answer that is `factor` times the expected one.
extern "C" __global__ void tsm_compare_scaled(double factor, const void *expected, u64 count,
                                              tsm_encoding type, tsm_tolerance tolerance,
                                              tsm_finding *total) {
    tsm_finding finding = {};
    FOR_EACH(i, count) {
        if (finding.count) break;
        const u64 wanted = load_bits(expected, i, type.size);
        const double value = tsm_decode_number(type, wanted);
        u64 bits = factor == 0 ? 0 : wanted;
        if (factor != 0 && is_number(value)) bits = tsm_encode_number(type, factor * value);
        if (bits != wanted) judge(bits, expected, count, type, tolerance, i, finding);
    }
    report(total, finding);
}

extern "C" __global__ void tsm_find_nan(const void *data, u64 count, tsm_encoding type,
                                        int only_poison, tsm_finding *total) {
    tsm_finding finding = {};
    FOR_EACH(i, count) {
        const u64 bits = load_bits(data, i, type.size);
        const double value = tsm_decode_number(type, bits);
        if (only_poison ? bits == tsm_rare_nan_bits(type) : value != value) note(finding, i, 0);
    }
    report(total, finding);
}

// Lays the pattern in the zones before and after a buffer or, given `total`, checks it. Byte i
// counts through the first zone and then the second.
extern "C" __global__ void tsm_guard(unsigned char *data, u64 bytes, u64 zone, u64 pattern,
                                     tsm_finding *total) {
    tsm_finding finding = {};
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

// ---- Timing ----

// Holds the stream while the host queues the launch to be timed, and reads the core's clock rate.
extern "C" __global__ void tsm_gate(double *rate, u64 nanoseconds) {
    const u64 start = tsm_wall_nanoseconds();
    long long last_cycle = clock64();
    u64 passed = 0, cycles = 0;
    for (u64 turn = 0; turn < nanoseconds / 4 && passed < nanoseconds; turn++) {
        passed = tsm_wall_nanoseconds() - start;
        const long long cycle = clock64();
        cycles += (cycle - last_cycle) & 0xfffff; // RDNA 3's counter has only 20 bits
        last_cycle = cycle;
    }
    *rate = passed ? (double)cycles / (double)passed : 0;
}

extern "C" __global__ void tsm_empty() {}
