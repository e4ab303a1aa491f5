#include "tuner/runner/workload.h"

#include "tuner/base/random.h"
#include "tuner/runner/array_file.h"

enum { NOTES_BYTES = TSM_TOLERANCE_SAMPLES * sizeof(double) };

_Static_assert(NOTES_BYTES >= 2 * sizeof(tsm_finding) * TSM_MAX_ALL_ARGUMENTS, "both must fit");

tsm_status tsm_buffer_allocate(const tsm_workload *workload, const tsm_buffer *buffer, size_t bytes,
                               tsm_address *address, tsm_error *error) {
    const tsm_support *support = workload->support;
    const tsm_status status =
        support->driver->allocate(support->context, bytes ? bytes : 1, address, error);
    if (status == TSM_OK) return TSM_OK;
    *address = 0;
    tsm_error_prefix(error, "cannot allocate %zu bytes for '%s' on %s: ", bytes,
                     buffer->argument->name, support->device.name);
    return status;
}

static void release(const tsm_support *support, tsm_address address, size_t offset) {
    if (address) support->driver->release(support->context, address - offset);
}

tsm_status tsm_workload_reserve(tsm_workload *workload, const tsm_call *call, tsm_error *error) {
    for (size_t i = 0; i < workload->buffer_count; i++) {
        tsm_buffer *buffer = &workload->buffers[i];
        tsm_array *live = &buffer->live;
        tsm_buffer_size size = {0};
        tsm_call_size(call, buffer->index, &size, NULL);
        if (live->address && size.elements <= live->count) continue;
        live->count = size.elements;
        if (buffer->argument->kind == TSM_ARGUMENT_SYMBOL) continue;
        release(workload->support, live->address, TSM_GUARD_BYTES);
        const size_t bytes = tsm_array_bytes(*live) + 2 * TSM_GUARD_BYTES;
        TSM_TRY(tsm_buffer_allocate(workload, buffer, bytes, &live->address, error));
        live->address += TSM_GUARD_BYTES;
    }
    return TSM_OK;
}

tsm_status tsm_workload_allocate(tsm_workload *workload, tsm_error *error) {
    const tsm_support *support = workload->support;
    TSM_TRY(support->driver->allocate(support->context, NOTES_BYTES, &workload->notes, error));
    TSM_TRY(tsm_workload_reserve(workload, &workload->reference.call, error));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        tsm_buffer *buffer = &workload->buffers[i];
        const tsm_role role = buffer->argument->role;
        const size_t bytes = tsm_array_bytes(buffer->live);
        if (role == TSM_ROLE_IN || role == TSM_ROLE_INOUT)
            TSM_TRY(tsm_buffer_allocate(workload, buffer, bytes, &buffer->initial, error));
        if (workload->options.verify != TSM_VERIFY_NONE && tsm_argument_is_output(buffer->argument))
            TSM_TRY(tsm_buffer_allocate(workload, buffer, bytes, &buffer->expected, error));
    }
    return TSM_OK;
}

void tsm_workload_clear(tsm_workload *workload) {
    tsm_support *support = workload->support;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        release(support, buffer->live.address, TSM_GUARD_BYTES);
        release(support, buffer->initial, 0);
        release(support, buffer->expected, 0);
        release(support, buffer->check.tolerance.allowances, 0);
    }
    release(support, workload->notes, 0);
    tsm_binary_free(&workload->setup.binary);
    tsm_binary_free(&workload->reference.binary);
    tsm_text_free(&workload->description);
    tsm_arena_free(&workload->arena);
    *workload = (tsm_workload){.support = support};
}

static tsm_status upload_file(const tsm_support *support, const char *path, tsm_array array,
                              tsm_error *error) {
    tsm_text contents = {0};
    size_t offset;
    tsm_status status =
        tsm_array_file_read(path, array.type, array.count, &contents, &offset, error);
    if (status == TSM_OK)
        status = support->driver->upload(support->context, array.address, contents.data + offset,
                                         tsm_array_bytes(array), error);
    if (status == TSM_OK) status = support->driver->synchronize(support->context, error);
    tsm_text_free(&contents);
    return status;
}

tsm_status tsm_buffer_fill(tsm_workload *workload, const tsm_buffer *buffer, tsm_array array,
                           tsm_error *error) {
    if (*buffer->fill_path) return upload_file(workload->support, buffer->fill_path, array, error);
    tsm_random seeds = {buffer->index};
    return tsm_support_fill(workload->support, array, tsm_random_next(&seeds), buffer->fill_low,
                            buffer->fill_high, error);
}

tsm_status tsm_workload_restore(tsm_workload *workload, tsm_error *error) {
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        if (buffer->initial && buffer->live.address)
            TSM_TRY(tsm_support_copy(workload->support, buffer->live, buffer->initial, error));
    }
    return TSM_OK;
}

tsm_status tsm_workload_fill(tsm_workload *workload, tsm_error *error) {
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        if (buffer->initial)
            TSM_TRY(tsm_buffer_fill(workload, buffer, tsm_array_at(buffer->live, buffer->initial),
                                    error));
        if (buffer->expected && *buffer->expected_path)
            TSM_TRY(upload_file(workload->support, buffer->expected_path,
                                tsm_array_at(buffer->live, buffer->expected), error));
    }
    return tsm_workload_restore(workload, error);
}

tsm_status tsm_workload_start_finding(tsm_workload *workload, tsm_error *error) {
    const tsm_array bytes = {workload->notes, sizeof(tsm_finding), TSM_U8};
    return tsm_support_set(workload->support, bytes, 0, error);
}

tsm_status tsm_workload_read_finding(tsm_workload *workload, tsm_finding *finding,
                                     tsm_error *error) {
    const tsm_support *support = workload->support;
    return support->driver->download(support->context, finding, workload->notes, sizeof *finding,
                                     error);
}
