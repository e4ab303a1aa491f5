#include "tuner/runner/entrant.h"

#include <string.h>

static size_t size_in_spec(const tsm_entrant *entrant, size_t i) {
    switch (entrant->workload->operands[i].facts.kind) {
    case TSM_ARGUMENT_SCALAR: return tsm_type_facts_of(entrant->call.arguments[i].type)->size;
    case TSM_ARGUMENT_TENSOR_MAP: return TSM_TENSOR_MAP_BYTES;
    default: return sizeof(tsm_address);
    }
}

/* A mismatch would otherwise show as garbage or a crash, far from its cause. */
static tsm_status check_signature(const tsm_entrant *entrant, tsm_error *error) {
    const tsm_workload *workload = entrant->workload;
    const tsm_service *service = workload->service;
    size_t sizes[TSM_MAX_ARGUMENTS], count, listed = 0;
    if (!service->driver->argument_sizes ||
        !service->driver->argument_sizes(service->context, entrant->function, sizes, &count))
        return TSM_OK;
    for (size_t i = 0; i < workload->facts.operand_count; i++)
        listed += workload->operands[i].facts.kind != TSM_ARGUMENT_SYMBOL;
    if (count != listed)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the kernel takes %zu arguments, and the spec lists %zu", count, listed);
    for (size_t i = 0; i < count; i++)
        if (sizes[i] != size_in_spec(entrant, i))
            return tsm_fail(error, TSM_ERROR_REFUSED,
                            "the argument '%s' has %zu bytes in the kernel, and %zu in the spec",
                            workload->operands[i].name, sizes[i], size_in_spec(entrant, i));
    return TSM_OK;
}

static tsm_status bind_symbol(tsm_entrant *entrant, size_t i, const char *name, tsm_error *error) {
    const tsm_service *service = entrant->workload->service;
    const tsm_operand *operand = &entrant->workload->operands[i];
    tsm_array *array = &entrant->arrays[i];
    size_t size = 0;
    if (!*name) return TSM_OK;
    TSM_TRY(service->driver->symbol(service->context, entrant->module, name, &array->address, &size,
                                    error));
    if (size < tsm_array_bytes(*array))
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the symbol '%s' has %zu bytes in the kernel, and %zu in the spec",
                        operand->name, size, tsm_array_bytes(*array));
    if (!operand->initial) return TSM_OK;
    return service->driver->copy(service->context, array->address, operand->initial,
                                 tsm_array_bytes(*array), error);
}

static tsm_status bind_map(tsm_entrant *entrant, size_t i, tsm_error *error) {
    const tsm_workload *workload = entrant->workload;
    const tsm_service *service = workload->service;
    const tsm_address buffer = workload->operands[workload->operands[i].facts.map_of].live;
    entrant->arguments[i] = entrant->maps[i];
    memset(entrant->maps[i], 0, TSM_TENSOR_MAP_BYTES);
    if (!service->driver->encode_tensor_map) return TSM_OK;
    return service->driver->encode_tensor_map(service->context, &entrant->call.arguments[i].map,
                                              buffer, entrant->maps[i], error);
}

tsm_status tsm_entrant_load(tsm_entrant *entrant, const tsm_binary *binary, tsm_error *error) {
    const tsm_workload *workload = entrant->workload;
    const tsm_driver *driver = workload->service->driver;
    tsm_context *context = workload->service->context;
    const char *name = binary->names.data;
    entrant->module = NULL;
    entrant->occupancy = -1;
    TSM_TRY(driver->load(context, binary->code.data, binary->code.length, &entrant->module, error));
    TSM_TRY(driver->function(context, entrant->module, name, &entrant->function, error));
    TSM_TRY(check_signature(entrant, error));
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        tsm_bound_argument *bound = &entrant->call.arguments[i];
        entrant->arrays[i] = (tsm_array){workload->operands[i].live, bound->count, bound->type};
        switch (workload->operands[i].facts.kind) {
        case TSM_ARGUMENT_SCALAR: entrant->arguments[i] = bound->scalar; break;
        case TSM_ARGUMENT_BUFFER: entrant->arguments[i] = &entrant->arrays[i].address; break;
        case TSM_ARGUMENT_TENSOR_MAP: TSM_TRY(bind_map(entrant, i, error)); break;
        case TSM_ARGUMENT_SYMBOL:
            name += strlen(name) + 1;
            TSM_TRY(bind_symbol(entrant, i, name, error));
            break;
        }
    }
    return driver->prepare(context, entrant->function, &entrant->call.launch, &entrant->occupancy,
                           error);
}

void tsm_entrant_unload(tsm_entrant *entrant) {
    const tsm_service *service = entrant->workload->service;
    if (!entrant->module) return;
    service->driver->synchronize(service->context, NULL);
    service->driver->unload(service->context, entrant->module);
    entrant->module = NULL;
}

tsm_status tsm_entrant_reset(const tsm_entrant *entrant, tsm_error *error) {
    tsm_workload *workload = entrant->workload;
    const tsm_service *service = workload->service;
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_operand *operand = &workload->operands[i];
        const tsm_array array = entrant->arrays[i];
        if (array.address && operand->facts.role == TSM_ROLE_INOUT)
            TSM_TRY(service->driver->copy(service->context, array.address, operand->initial,
                                          tsm_array_bytes(array), error));
        if (array.address && operand->facts.role == TSM_ROLE_SCRATCH)
            TSM_TRY(tsm_workload_fill_array(workload, i, array, error));
    }
    return TSM_OK;
}

tsm_status tsm_entrant_launch(tsm_entrant *entrant, tsm_error *error) {
    const tsm_service *service = entrant->workload->service;
    return service->driver->launch(service->context, entrant->function, &entrant->call.launch,
                                   entrant->arguments, error);
}
