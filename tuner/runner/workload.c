#include "tuner/runner/workload.h"

#include <math.h>

#include "tuner/runner/array_file.h"

/* Small enough that sums and products of random integers stay in range. */
enum { RANDOM_INTEGER_LIMIT = 100 };

void tsm_put_workload(tsm_text *body, const tsm_problem *problem, const tsm_call *call,
                      const tsm_binary *reference, int64_t flush_bytes) {
    const tsm_spec *spec = problem->spec;
    const tsm_verify *verify = &spec->verify;
    const tsm_workload whole = {.facts = {verify->kind, spec->argument_count, flush_bytes}};
    TSM_PUT(body, whole.facts);
    tsm_put_string(body, spec->shown_path);
    TSM_PUT(body, *call);
    tsm_put_binary(body, reference);
    for (size_t i = 0; i < spec->argument_count; i++) {
        const tsm_argument *argument = &spec->arguments[i];
        const tsm_type_facts *type = tsm_type_facts_of(call->arguments[i].type);
        const tsm_operand operand = {.facts = {argument->kind, argument->role, argument->fill.kind,
                                               argument->map_of,
                                               isnan(verify->rtol) ? type->rtol : verify->rtol,
                                               isnan(verify->atol) ? type->atol : verify->atol}};
        TSM_PUT(body, operand.facts);
        tsm_put_string(body, argument->name);
        tsm_put_string(body, argument->fill.path);
        tsm_put_string(body, argument->expected_path);
    }
}

void tsm_get_workload(tsm_reader *reader, tsm_workload *workload) {
    TSM_GET(reader, workload->facts);
    workload->spec_path = tsm_get_string(reader);
    TSM_GET(reader, workload->call);
    tsm_get_binary(reader, &workload->reference);
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        tsm_operand *operand = &workload->operands[i];
        TSM_GET(reader, operand->facts);
        operand->name = tsm_get_string(reader);
        operand->fill_path = tsm_get_string(reader);
        operand->expected_path = tsm_get_string(reader);
    }
}

static tsm_array array_at(const tsm_call *call, size_t operand, tsm_address address) {
    return (tsm_array){address, call->arguments[operand].count, call->arguments[operand].type};
}

static tsm_status allocate(const tsm_workload *workload, const char *name, size_t bytes,
                           tsm_address *address, tsm_error *error) {
    const tsm_service *service = workload->service;
    const tsm_status status =
        service->driver->allocate(service->context, bytes ? bytes : 1, address, error);
    if (status == TSM_OK) return TSM_OK;
    *address = 0;
    tsm_error_prefix(error, "cannot allocate %zu bytes for '%s' on %s: ", bytes, name,
                     service->device.name);
    return status;
}

static void release(const tsm_service *service, tsm_address address, size_t offset) {
    if (address) service->driver->release(service->context, address - offset);
}

static tsm_status grow_live(const tsm_workload *workload, tsm_operand *operand, size_t bytes,
                            tsm_error *error) {
    if (operand->live && bytes <= operand->live_bytes) return TSM_OK;
    release(workload->service, operand->live, TSM_GUARD_BYTES);
    TSM_TRY(allocate(workload, operand->name, bytes + 2 * TSM_GUARD_BYTES, &operand->live, error));
    operand->live += TSM_GUARD_BYTES;
    operand->live_bytes = bytes;
    return TSM_OK;
}

tsm_status tsm_workload_reserve(tsm_workload *workload, const tsm_call *call, tsm_error *error) {
    for (size_t i = 0; i < workload->facts.operand_count; i++)
        if (workload->operands[i].facts.kind == TSM_ARGUMENT_BUFFER)
            TSM_TRY(grow_live(workload, &workload->operands[i],
                              tsm_array_bytes(array_at(call, i, 0)), error));
    return TSM_OK;
}

tsm_status tsm_workload_allocate(tsm_workload *workload, tsm_error *error) {
    const bool verifies = workload->facts.verify != TSM_VERIFY_NONE;
    TSM_TRY(allocate(workload, "findings", 2 * TSM_MAX_ARGUMENTS * sizeof(tsm_finding),
                     &workload->findings, error));
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        tsm_operand *operand = &workload->operands[i];
        if (!tsm_operand_is_array(operand)) continue;
        const size_t bytes = tsm_array_bytes(array_at(&workload->call, i, 0));
        if (operand->facts.role == TSM_ROLE_IN || operand->facts.role == TSM_ROLE_INOUT)
            TSM_TRY(allocate(workload, operand->name, bytes, &operand->initial, error));
        const bool has_file = *operand->expected_path != '\0';
        if (verifies && tsm_operand_is_output(operand) &&
            (has_file || workload->facts.verify != TSM_VERIFY_FILES))
            TSM_TRY(allocate(workload, operand->name, bytes, &operand->expected, error));
    }
    return tsm_workload_reserve(workload, &workload->call, error);
}

void tsm_workload_clear(tsm_workload *workload) {
    tsm_service *service = workload->service;
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        release(service, workload->operands[i].live, TSM_GUARD_BYTES);
        release(service, workload->operands[i].initial, 0);
        release(service, workload->operands[i].expected, 0);
    }
    release(service, workload->findings, 0);
    tsm_binary_free(&workload->reference);
    tsm_text_free(&workload->description);
    *workload = (tsm_workload){.service = service};
}

static tsm_status upload_file(const tsm_service *service, const char *path, tsm_array array,
                              tsm_error *error) {
    tsm_text contents = {0};
    size_t offset;
    tsm_status status =
        tsm_array_file_read(path, array.type, array.count, &contents, &offset, error);
    if (status == TSM_OK)
        status = service->driver->upload(service->context, array.address, contents.data + offset,
                                         tsm_array_bytes(array), error);
    tsm_text_free(&contents);
    return status;
}

tsm_status tsm_workload_fill_array(tsm_workload *workload, size_t index, tsm_array array,
                                   tsm_error *error) {
    const tsm_operand *operand = &workload->operands[index];
    const tsm_bound_argument *bound = &workload->call.arguments[index];
    const bool is_float = tsm_type_facts_of(array.type)->is_float;
    double low = bound->fill_low, high = bound->fill_high;
    switch (operand->facts.fill) {
    case TSM_FILL_FILE: return upload_file(workload->service, operand->fill_path, array, error);
    case TSM_FILL_CONSTANT: high = low; break;
    case TSM_FILL_RANGE: break;
    case TSM_FILL_RANDOM:
        low = is_float ? -1 : 0;
        high = is_float ? 1 : RANDOM_INTEGER_LIMIT;
        break;
    }
    tsm_random seeds = {index};
    return tsm_service_fill(workload->service, array, tsm_random_next(&seeds), low, high, error);
}

tsm_status tsm_workload_fill(tsm_workload *workload, tsm_error *error) {
    const tsm_service *service = workload->service;
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_operand *operand = &workload->operands[i];
        const tsm_array initial = array_at(&workload->call, i, operand->initial);
        if (operand->initial) TSM_TRY(tsm_workload_fill_array(workload, i, initial, error));
        if (operand->initial && operand->live)
            TSM_TRY(service->driver->copy(service->context, operand->live, operand->initial,
                                          tsm_array_bytes(initial), error));
        if (operand->expected && *operand->expected_path)
            TSM_TRY(upload_file(service, operand->expected_path,
                                array_at(&workload->call, i, operand->expected), error));
    }
    return TSM_OK;
}
