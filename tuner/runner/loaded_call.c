#include "tuner/runner/loaded_call.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/operation/queue.h"

static tsm_status name_step(const tsm_loaded_call *loaded, size_t step, tsm_status status,
                            tsm_error *error) {
    if (status == TSM_ERROR_REFUSED && loaded->call.operation->step_count > 1)
        tsm_error_prefix(error, "step %zu: ", step + 1);
    return status;
}

/* Leaves `name` past the kernels' names. */
static tsm_status find_functions(tsm_loaded_call *loaded, const char **name, tsm_error *error) {
    const tsm_support *support = loaded->workload->support;
    for (size_t step = 0; step < loaded->call.operation->step_count; step++) {
        if (!(loaded->call.compiled_steps >> step & 1)) continue;
        TSM_TRY(support->driver->function(support->context, loaded->module, *name,
                                          &loaded->functions[step], error));
        *name += strlen(*name) + 1;
    }
    return TSM_OK;
}

static tsm_status bind_symbol(tsm_loaded_call *loaded, size_t i, const char *name,
                              tsm_error *error) {
    tsm_support *support = loaded->workload->support;
    const tsm_buffer *buffer = &loaded->workload->buffers[i];
    tsm_array *array = &loaded->arrays[i];
    size_t size = 0;
    if (!*name) return TSM_OK;
    TSM_TRY(support->driver->symbol(support->context, loaded->module, name, &array->address, &size,
                                    error));
    if (size < tsm_array_bytes(*array))
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the symbol '%s' has %zu bytes in the kernel, and %zu in the spec",
                        buffer->argument->name, size, tsm_array_bytes(*array));
    return buffer->initial ? tsm_support_copy(support, *array, buffer->initial, error) : TSM_OK;
}

/* The buffers that the pointers lead to lie one after another. */
static tsm_status make_table(tsm_loaded_call *loaded, size_t i, uint64_t count, tsm_error *error) {
    const tsm_support *support = loaded->workload->support;
    const tsm_array whole = loaded->arrays[i];
    const size_t bytes = count * sizeof(tsm_address);
    TSM_TRY(tsm_buffer_allocate(loaded->workload, &loaded->workload->buffers[i], bytes,
                                &loaded->tables[i], error));
    tsm_address *addresses = malloc(bytes);
    if (!addresses) return tsm_fail_memory(error);
    for (uint64_t j = 0; j < count; j++)
        addresses[j] = whole.address + j * (tsm_array_bytes(whole) / count);
    tsm_status status =
        support->driver->upload(support->context, loaded->tables[i], addresses, bytes, error);
    if (status == TSM_OK) status = support->driver->synchronize(support->context, error);
    free(addresses);
    return status;
}

static tsm_status bind_buffers(tsm_loaded_call *loaded, const char *name, tsm_error *error) {
    const tsm_workload *workload = loaded->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        tsm_buffer_size size = {0};
        tsm_call_size(&loaded->call, buffer->index, &size, NULL);
        loaded->arrays[i] = (tsm_array){buffer->live.address, size.elements, buffer->live.type};
        loaded->given[buffer->index] =
            size.pointers ? &loaded->tables[i] : &loaded->arrays[i].address;
        if (size.pointers) TSM_TRY(make_table(loaded, i, size.pointers, error));
        if (buffer->argument->kind != TSM_ARGUMENT_SYMBOL) continue;
        TSM_TRY(bind_symbol(loaded, i, name, error));
        name += strlen(name) + 1;
    }
    return TSM_OK;
}

static tsm_status prepare_launches(tsm_loaded_call *loaded, tsm_error *error) {
    const tsm_support *support = loaded->workload->support;
    tsm_launch_cursor cursor = {0};
    double later = 0;
    for (double *occupancy = &loaded->occupancy; tsm_call_next_launch(&loaded->call, &cursor, NULL);
         occupancy = &later) {
        const tsm_status status = support->driver->prepare(
            support->context, loaded->functions[cursor.step], &cursor.launch, occupancy, error);
        TSM_TRY(name_step(loaded, cursor.step, status, error));
    }
    return TSM_OK;
}

tsm_status tsm_loaded_call_load(tsm_loaded_call *loaded, tsm_workload *workload,
                                const tsm_compiled_call *compiled, tsm_error *error) {
    const tsm_support *support = workload->support;
    const tsm_binary *binary = &compiled->binary;
    const char *name = binary->names.data;
    *loaded = (tsm_loaded_call){workload, compiled->call, .occupancy = -1};
    TSM_TRY(support->driver->load(support->context, binary->code.data, binary->code.length,
                                  &loaded->module, error));
    TSM_TRY(find_functions(loaded, &name, error));
    TSM_TRY(bind_buffers(loaded, name, error));
    return prepare_launches(loaded, error);
}

void tsm_loaded_call_unload(tsm_loaded_call *loaded) {
    if (!loaded->module) return;
    const tsm_support *support = loaded->workload->support;
    support->driver->synchronize(support->context, NULL);
    support->driver->unload(support->context, loaded->module);
    for (size_t i = 0; i < loaded->workload->buffer_count; i++)
        if (loaded->tables[i]) support->driver->release(support->context, loaded->tables[i]);
    loaded->module = NULL;
}

tsm_status tsm_loaded_call_reset(const tsm_loaded_call *loaded, tsm_error *error) {
    tsm_workload *workload = loaded->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const tsm_array array = loaded->arrays[i];
        if (!array.address || !array.count) continue;
        if (buffer->argument->role == TSM_ROLE_INOUT)
            TSM_TRY(tsm_support_copy(workload->support, array, buffer->initial, error));
        if (buffer->argument->role == TSM_ROLE_SCRATCH)
            TSM_TRY(tsm_buffer_fill(workload, buffer, array, error));
    }
    return TSM_OK;
}

static tsm_status launch_step(void *user, size_t step, const tsm_launch *launch, void **arguments,
                              tsm_error *error) {
    const tsm_loaded_call *loaded = user;
    const tsm_support *support = loaded->workload->support;
    const tsm_status status = support->driver->launch(support->context, loaded->functions[step],
                                                      launch, arguments, error);
    return name_step(loaded, step, status, error);
}

static tsm_status encode_tensor_map(void *user, const tsm_tensor_map *map, tsm_address buffer,
                                    void *encoded, tsm_error *error) {
    const tsm_support *support = ((const tsm_loaded_call *)user)->workload->support;
    if (!support->driver->encode_tensor_map) return TSM_OK;
    return support->driver->encode_tensor_map(support->context, map, buffer, encoded, error);
}

tsm_status tsm_loaded_call_launch(tsm_loaded_call *loaded, tsm_error *error) {
    const tsm_launcher launcher = {launch_step, encode_tensor_map, loaded};
    return tsm_queue_call(&loaded->call, loaded->given, &launcher, error);
}
