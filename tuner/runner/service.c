#include "tuner/runner/service.h"

#include <string.h>

enum { FILL, INVERT, COMPARE, FIND_NAN, GUARD, GATE };

static const char *const kernel_names[TSM_SERVICE_KERNELS] = {
    "tsm_fill", "tsm_invert", "tsm_compare", "tsm_find_nan", "tsm_guard", "tsm_gate"};

static const char source[] = {
#include "tuner/runner/service.cu.inc"
};

void tsm_service_request(const tsm_driver *driver, const char *target,
                         tsm_compile_request *request) {
    *request = (tsm_compile_request){.target = target,
                                     .path = "/tilesmith/service.cu",
                                     .source = source,
                                     .defines = driver->wall_clock_source,
                                     .kernels = {kernel_names, TSM_SERVICE_KERNELS}};
}

tsm_status tsm_service_load(tsm_service *service, const tsm_binary *binary, tsm_error *error) {
    const tsm_driver *driver = service->driver;
    const char *name = binary->names.data;
    TSM_TRY(driver->load(service->context, binary->code.data, binary->code.length, &service->module,
                         error));
    for (int i = 0; i < TSM_SERVICE_KERNELS; i++, name += strlen(name) + 1)
        TSM_TRY(
            driver->function(service->context, service->module, name, &service->kernels[i], error));
    return TSM_OK;
}

/* On the host, one thread that walks the data in order is quickest. */
static tsm_status run(tsm_service *service, int kernel, uint64_t items, void **arguments,
                      tsm_error *error) {
    enum { THREADS = 256, BLOCKS_PER_UNIT = 16, ITEMS_PER_BLOCK = THREADS * 8 };
    tsm_launch launch = {{1, 1, 1}, {1, 1, 1}, 0};
    if (!service->driver->is_host && kernel != GATE) {
        const uint64_t wanted = items / ITEMS_PER_BLOCK + 1;
        const uint64_t most = (uint64_t)service->device.compute_units * BLOCKS_PER_UNIT;
        launch.block[0] = THREADS;
        launch.grid[0] = (uint32_t)(wanted < most ? wanted : most);
    }
    return service->driver->launch(service->context, service->kernels[kernel], &launch, arguments,
                                   error);
}

static int size_of(tsm_type type) {
    return (int)tsm_type_facts_of(type)->size;
}

tsm_status tsm_service_fill(tsm_service *service, tsm_array array, uint64_t seed, double low,
                            double high, tsm_error *error) {
    if (low == 0 && high == 0)
        return service->driver->fill(service->context, array.address, 0, tsm_array_bytes(array),
                                     error);
    int type = array.type, size = size_of(array.type);
    void *arguments[] = {&array.address, &array.count, &type, &size, &seed, &low, &high};
    return run(service, FILL, array.count, arguments, error);
}

tsm_status tsm_service_invert(tsm_service *service, tsm_array array, tsm_address expected,
                              tsm_error *error) {
    int size = size_of(array.type);
    void *arguments[] = {&array.address, &expected, &array.count, &size};
    return run(service, INVERT, array.count, arguments, error);
}

tsm_status tsm_service_compare(tsm_service *service, tsm_array array, tsm_address expected,
                               double rtol, double atol, tsm_address finding, tsm_error *error) {
    int type = array.type, size = size_of(array.type);
    void *arguments[] = {&array.address, &expected, &array.count, &type,
                         &size,          &rtol,     &atol,        &finding};
    return run(service, COMPARE, tsm_array_bytes(array) / 16, arguments, error);
}

tsm_status tsm_service_find_nan(tsm_service *service, tsm_array array, tsm_address finding,
                                tsm_error *error) {
    int type = array.type, size = size_of(array.type);
    void *arguments[] = {&array.address, &array.count, &type, &size, &finding};
    return run(service, FIND_NAN, array.count, arguments, error);
}

/* For floats it is a signalling NaN: a read outside the array spoils the result, and an update in
 * place quiets the NaN, which changes it. */
static uint64_t guard_pattern(tsm_type type, size_t owner) {
    const uint64_t mark = (owner + 1) * 0x0001000100010001u;
    switch (type) {
    case TSM_F64: return 0x7ff4a5a5a5a5a5a5u ^ (owner + 1);
    case TSM_F16: return 0x7d007d007d007d00u | mark;
    case TSM_BF16:
    case TSM_F32: return 0x7f807f807f807f80u | mark;
    default: return 0xa5a5a5a5a5a5a5a5u ^ mark * 0x101;
    }
}

tsm_status tsm_service_guard(tsm_service *service, tsm_array array, size_t owner,
                             tsm_address finding, tsm_error *error) {
    uint64_t bytes = tsm_array_bytes(array), zone = TSM_GUARD_BYTES;
    uint64_t pattern = guard_pattern(array.type, owner);
    void *arguments[] = {&array.address, &bytes, &zone, &pattern, &finding};
    return run(service, GUARD, 2 * zone, arguments, error);
}

tsm_status tsm_service_gate(tsm_service *service, tsm_address rate, double microseconds,
                            tsm_error *error) {
    uint64_t nanoseconds = (uint64_t)(microseconds * 1e3);
    void *arguments[] = {&rate, &nanoseconds};
    return run(service, GATE, 1, arguments, error);
}

tsm_status tsm_service_begin_batch(tsm_service *service, tsm_error *error) {
    if (service->in_batch) return TSM_OK;
    service->in_batch = true;
    return service->driver->record(service->context, TSM_BATCH_EVENT, error);
}

tsm_status tsm_service_end_batch(tsm_service *service, tsm_error *error) {
    const tsm_driver *driver = service->driver;
    double microseconds = 0;
    if (!service->in_batch) return TSM_OK;
    service->in_batch = false;
    TSM_TRY(driver->record(service->context, TSM_BATCH_EVENT + 1, error));
    TSM_TRY(driver->synchronize(service->context, error));
    TSM_TRY(driver->elapsed(service->context, TSM_BATCH_EVENT, TSM_BATCH_EVENT + 1, &microseconds,
                            error));
    service->busy_seconds += microseconds * 1e-6;
    return TSM_OK;
}
