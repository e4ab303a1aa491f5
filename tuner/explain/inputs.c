#include "tuner/explain/inputs.h"

#include <string.h>

#include "tuner/base/random.h"
#include "tuner/operation/queue.h"
#include "tuner/runner/array_file.h"

/* Each argument has addresses for the largest buffer, and as many again for its array of pointers.
 */
#define ARGUMENT_SPAN (2 * (uint64_t)TSM_MAX_BUFFER_BYTES)

enum { LARGEST_FILE = 256 << 20 };

typedef struct tsm_made_up_buffer {
    bool has_values;
    tsm_type type;
    tsm_buffer_size size;
    tsm_address given;
    double low, high;
    tsm_text path, contents; /* of a file, which is read when it is first needed */
    size_t offset;
} made_up_buffer;

static tsm_address address_of(size_t argument) {
    return (argument + 1) * ARGUMENT_SPAN;
}

/* What a setup kernel or a step writes is not known. */
static tsm_status describe_buffer(const tsm_problem *problem, const tsm_call *call, size_t index,
                                  made_up_buffer *buffer, tsm_error *error) {
    const tsm_argument *argument = &call->operation->arguments[index];
    const bool is_written =
        argument->role == TSM_ROLE_OUT || (argument->role != TSM_ROLE_IN && call->launch_count > 1);
    buffer->type = tsm_call_type(call, index);
    tsm_call_size(call, index, &buffer->size, NULL);
    buffer->given = address_of(index) + (buffer->size.pointers ? TSM_MAX_BUFFER_BYTES : 0);
    buffer->has_values = !is_written && !problem->spec->setup.step_count;
    if (argument->fill.kind != TSM_FILL_FILE)
        return tsm_problem_fill(problem, index, &buffer->low, &buffer->high, error);
    buffer->has_values &= buffer->size.elements * tsm_type_size(buffer->type) <= LARGEST_FILE;
    tsm_shape_path(problem->spec, &problem->shape, argument->fill.path, &buffer->path);
    return tsm_text_status(&buffer->path, error);
}

static tsm_status keep_launch(void *user, size_t step, const tsm_launch *launch, void **arguments,
                              tsm_error *error) {
    tsm_inputs *inputs = user;
    tsm_step_inputs *kept = &inputs->steps[step];
    const tsm_step *own = &inputs->call.operation->steps[step];
    if (kept->launch_count++) return TSM_OK;
    kept->kernel = own->kernel;
    kept->launch = *launch;
    for (size_t i = 0; i < own->arguments.count; i++) {
        const size_t size = tsm_call_layout(&inputs->call, own->arguments.items[i]).size;
        const char *copy = tsm_arena_text(&inputs->arena, arguments[i], size);
        if (!copy) return tsm_fail_memory(error);
        kept->arguments[kept->argument_count++] = (tsm_argument_bytes){copy, size};
    }
    return TSM_OK;
}

/* Only the hardware reads a tensor map. */
static tsm_status leave_map_zero(void *user, const tsm_tensor_map *map, tsm_address buffer,
                                 void *encoded, tsm_error *error) {
    (void)user, (void)map, (void)buffer, (void)encoded, (void)error;
    return TSM_OK;
}

tsm_status tsm_inputs_make(const tsm_problem *problem, const tsm_config *config, tsm_inputs *inputs,
                           tsm_error *error) {
    TSM_TRY(tsm_problem_bind(problem, config, &inputs->call, error));
    const tsm_operation *operation = inputs->call.operation;
    const void *given[TSM_MAX_ALL_ARGUMENTS] = {0};
    inputs->steps = tsm_arena_array(&inputs->arena, operation->step_count, sizeof *inputs->steps);
    inputs->buffers =
        tsm_arena_array(&inputs->arena, operation->argument_count + 1, sizeof *inputs->buffers);
    if (!inputs->steps || !inputs->buffers) return tsm_fail_memory(error);
    inputs->step_count = operation->step_count;
    inputs->buffer_count = operation->argument_count;
    for (size_t i = 0; i < operation->argument_count; i++) {
        if (operation->arguments[i].kind != TSM_ARGUMENT_BUFFER) continue;
        TSM_TRY(describe_buffer(problem, &inputs->call, i, &inputs->buffers[i], error));
        given[i] = &inputs->buffers[i].given;
    }
    return tsm_queue_call(&inputs->call, given,
                          &(tsm_launcher){keep_launch, leave_map_zero, inputs}, error);
}

void tsm_inputs_free(tsm_inputs *inputs) {
    for (size_t i = 0; i < inputs->buffer_count; i++) {
        tsm_text_free(&inputs->buffers[i].path);
        tsm_text_free(&inputs->buffers[i].contents);
    }
    tsm_arena_free(&inputs->arena);
}

static bool read_file(made_up_buffer *buffer, uint64_t offset, size_t size, void *bytes) {
    if (!buffer->contents.length)
        buffer->has_values =
            tsm_array_file_read(buffer->path.data, buffer->type, buffer->size.elements,
                                &buffer->contents, &buffer->offset, NULL) == TSM_OK;
    if (buffer->has_values) memcpy(bytes, buffer->contents.data + buffer->offset + offset, size);
    return buffer->has_values;
}

/* The same for the same address. */
static uint64_t element_at(const made_up_buffer *buffer, tsm_address address) {
    double above = (buffer->high - buffer->low) * tsm_random_unit(&(tsm_random){address});
    if (!tsm_type_is_float(buffer->type)) above = floor(above);
    return tsm_encode_number(tsm_type_facts_of(buffer->type)->encoding, buffer->low + above);
}

bool tsm_inputs_read(const void *user, uint64_t address, size_t size, void *bytes) {
    const tsm_inputs *inputs = user;
    const uint64_t index = address / ARGUMENT_SPAN - 1, offset = address % ARGUMENT_SPAN;
    if (index >= inputs->buffer_count || !inputs->buffers[index].given) return false;
    made_up_buffer *buffer = &inputs->buffers[index];
    const size_t element_size = tsm_type_size(buffer->type);
    const uint64_t whole = buffer->size.elements * element_size;
    if (buffer->size.pointers && address >= buffer->given) {
        const uint64_t number = (address - buffer->given) / sizeof(tsm_address);
        const tsm_address pointer = address_of(index) + number * (whole / buffer->size.pointers);
        memcpy(bytes, &(uint64_t){pointer >> 8 * (address % sizeof pointer)}, size);
        return true;
    }
    if (!buffer->has_values || offset + size > whole) return false;
    if (buffer->path.length) return read_file(buffer, offset, size, bytes);
    for (size_t done = 0; done < size; done += element_size) {
        const uint64_t within = (address + done) % element_size;
        const uint64_t bits = element_at(buffer, address + done - within) >> 8 * within;
        memcpy((char *)bytes + done, &bits,
               size - done < element_size ? size - done : element_size);
    }
    return true;
}
