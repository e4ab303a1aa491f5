#include "tuner/runner/support.h"

#include <string.h>

enum { FILL, POISON, SHRINK, SAMPLE, WIDEN, COMPARE, COMPARE_SCALED, FIND_NAN, GUARD, GATE, EMPTY };

static const char *const kernel_names[TSM_SUPPORT_KERNELS] = {
    "tsm_fill",           "tsm_poison",   "tsm_shrink", "tsm_sample", "tsm_widen", "tsm_compare",
    "tsm_compare_scaled", "tsm_find_nan", "tsm_guard",  "tsm_gate",   "tsm_empty"};

static const char encoding_source[] = {
#include "tuner/operation/encoding.cuh.inc"
};
static const char comparison_source[] = {
#include "tuner/runner/comparison.cuh.inc"
};
static const char kernel_source[] = {
#include "tuner/runner/support.cu.inc"
};

bool tsm_support_request(const tsm_driver *driver, const char *target, tsm_arena *arena,
                         tsm_compile_request *request) {
    tsm_text source = {0};
    tsm_text_format(&source, "#define TSM_ENCODING_FUNCTION __device__ inline\n%s%s%s%s",
                    driver->wall_clock_source, encoding_source, comparison_source, kernel_source);
    *request =
        (tsm_compile_request){.target = target,
                              .path = "/tilesmith/support.cu",
                              .source = source.failed ? NULL : tsm_arena_copy(arena, source.data),
                              .defines = "",
                              .kernels = {kernel_names, TSM_SUPPORT_KERNELS}};
    tsm_text_free(&source);
    return request->source;
}

tsm_status tsm_support_load(tsm_support *support, const tsm_binary *binary, tsm_error *error) {
    const tsm_driver *driver = support->driver;
    const char *name = binary->names.data;
    TSM_TRY(driver->load(support->context, binary->code.data, binary->code.length, &support->module,
                         error));
    for (int i = 0; i < TSM_SUPPORT_KERNELS; i++, name += strlen(name) + 1)
        TSM_TRY(
            driver->function(support->context, support->module, name, &support->kernels[i], error));
    return TSM_OK;
}

/* On the host, one thread that walks the data in order is quickest. */
static tsm_status run(tsm_support *support, int kernel, uint64_t items, void **arguments,
                      tsm_error *error) {
    enum { THREADS = 256, BLOCKS_PER_UNIT = 16, ITEMS_PER_BLOCK = THREADS * 8 };
    tsm_launch launch = {{1, 1, 1}, {1, 1, 1}, 0};
    if (!support->driver->is_host && kernel < GATE) {
        const uint64_t wanted = items / ITEMS_PER_BLOCK + 1;
        const uint64_t most = (uint64_t)support->device.compute_units * BLOCKS_PER_UNIT;
        launch.block[0] = THREADS;
        launch.grid[0] = (uint32_t)(wanted < most ? wanted : most);
    }
    return support->driver->launch(support->context, support->kernels[kernel], &launch, arguments,
                                   error);
}

static void *encoding_of(tsm_array array) {
    return (void *)&tsm_type_facts_of(array.type)->encoding;
}

tsm_status tsm_support_copy(tsm_support *support, tsm_array to, tsm_address from,
                            tsm_error *error) {
    return support->driver->copy(support->context, to.address, from, tsm_array_bytes(to), error);
}

tsm_status tsm_support_set(tsm_support *support, tsm_array array, unsigned char byte,
                           tsm_error *error) {
    return support->driver->fill(support->context, array.address, byte, tsm_array_bytes(array),
                                 error);
}

tsm_status tsm_support_fill(tsm_support *support, tsm_array array, uint64_t seed, double low,
                            double high, tsm_error *error) {
    if (low == 0 && high == 0) return tsm_support_set(support, array, 0, error);
    void *arguments[] = {&array.address, &array.count, encoding_of(array), &seed, &low, &high};
    return run(support, FILL, array.count, arguments, error);
}

tsm_status tsm_support_poison(tsm_support *support, tsm_array array, tsm_address expected,
                              tsm_error *error) {
    void *arguments[] = {&array.address, &expected, &array.count, encoding_of(array)};
    return run(support, POISON, array.count, arguments, error);
}

tsm_status tsm_support_shrink(tsm_support *support, tsm_array array, uint64_t seed, double factor,
                              double low, double high, tsm_error *error) {
    void *arguments[] = {&array.address, &array.count, encoding_of(array), &seed, &factor,
                         &low,           &high};
    return run(support, SHRINK, array.count, arguments, error);
}

tsm_status tsm_support_sample(tsm_support *support, tsm_array samples, tsm_array array,
                              tsm_address before, tsm_error *error) {
    void *arguments[] = {&samples.address, &samples.count, &array.address,
                         &before,          &array.count,   encoding_of(array)};
    return run(support, SAMPLE, 8 * samples.count, arguments, error);
}

tsm_status tsm_support_widen(tsm_support *support, tsm_address allowances, tsm_array moved,
                             tsm_address expected, double gain, tsm_error *error) {
    void *arguments[] = {&allowances,  &moved.address,     &expected,
                         &moved.count, encoding_of(moved), &gain};
    return run(support, WIDEN, moved.count, arguments, error);
}

tsm_status tsm_support_compare(tsm_support *support, tsm_array array, tsm_address expected,
                               tsm_tolerance tolerance, bool stops_early, tsm_address finding,
                               tsm_error *error) {
    void *arguments[] = {&array.address, &expected,           &array.count, encoding_of(array),
                         &tolerance,     &(int){stops_early}, &finding};
    return run(support, COMPARE, tsm_array_bytes(array) / 16, arguments, error);
}

tsm_status tsm_support_compare_scaled(tsm_support *support, double factor, tsm_array expected,
                                      tsm_tolerance tolerance, tsm_address finding,
                                      tsm_error *error) {
    void *arguments[] = {&factor,    &expected.address, &expected.count, encoding_of(expected),
                         &tolerance, &finding};
    return run(support, COMPARE_SCALED, expected.count, arguments, error);
}

tsm_status tsm_support_find_nan(tsm_support *support, tsm_array array, bool only_poison,
                                tsm_address finding, tsm_error *error) {
    void *arguments[] = {&array.address, &array.count, encoding_of(array), &(int){only_poison},
                         &finding};
    return run(support, FIND_NAN, array.count, arguments, error);
}

tsm_status tsm_support_guard(tsm_support *support, tsm_array array, uint64_t pattern,
                             tsm_address finding, tsm_error *error) {
    uint64_t bytes = tsm_array_bytes(array), zone = TSM_GUARD_BYTES;
    void *arguments[] = {&array.address, &bytes, &zone, &pattern, &finding};
    return run(support, GUARD, 2 * zone, arguments, error);
}

tsm_status tsm_support_gate(tsm_support *support, tsm_address rate, double microseconds,
                            tsm_error *error) {
    uint64_t nanoseconds = (uint64_t)(microseconds * 1e3);
    void *arguments[] = {&rate, &nanoseconds};
    return run(support, GATE, 1, arguments, error);
}

tsm_status tsm_support_empty(tsm_support *support, tsm_error *error) {
    return run(support, EMPTY, 1, (void *[]){NULL}, error);
}

tsm_status tsm_support_begin_batch(tsm_support *support, tsm_error *error) {
    if (support->in_batch) return TSM_OK;
    support->in_batch = true;
    return support->driver->record(support->context, TSM_BATCH_EVENT, error);
}

tsm_status tsm_support_end_batch(tsm_support *support, tsm_error *error) {
    const tsm_driver *driver = support->driver;
    double microseconds = 0;
    if (!support->in_batch) return TSM_OK;
    support->in_batch = false;
    TSM_TRY(driver->record(support->context, TSM_BATCH_EVENT + 1, error));
    TSM_TRY(driver->synchronize(support->context, error));
    TSM_TRY(driver->elapsed(support->context, TSM_BATCH_EVENT, TSM_BATCH_EVENT + 1, &microseconds,
                            error));
    support->busy_seconds += microseconds * 1e-6;
    return TSM_OK;
}
