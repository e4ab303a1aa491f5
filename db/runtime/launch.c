/* Launches a choice: takes the application's arguments, supplies the rest, and queues the call. */
#include <string.h>

#include "db/runtime/fit.h"
#include "db/runtime/ready.h"
#include "tuner/operation/queue.h"

enum { SCRATCH_ALIGNMENT = 256 };

/* One call's arguments, as tsm_queue_call takes them. */
typedef struct call_frame {
    tsm_call call;
    size_t used_count; /* of the passed arguments; a plain call leaves the scratch after them */
    const void *given[TSM_MAX_ALL_ARGUMENTS];
    tsm_address supplied[TSM_MAX_ARGUMENTS];
} call_frame;

static const tsm_operation *operation_of(const tsm_choice *choice) {
    return &((const tsm_build *)choice->internal.build)->recipe->operation;
}

static tsm_launch first_launch(const tsm_choice *choice) {
    const uint32_t *grid = choice->grid, *block = choice->block;
    return (tsm_launch){
        {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, choice->shared_bytes};
}

static inline tsm_status launch_step(void *user, size_t step, const tsm_launch *launch,
                                     void **arguments, tsm_error *error) {
    tsm_ready_choice *ready = user;
    tsm_function *function;
    TSM_TRY(tsm_ready_function(ready, step, launch, &function, error));
    return ready->gpu->driver->launch(&ready->context, function, launch, arguments, error);
}

static tsm_status encode_tensor_map(void *user, const tsm_tensor_map *map, tsm_address buffer,
                                    void *encoded, tsm_error *error) {
    tsm_ready_choice *ready = user;
    const tsm_driver *driver = ready->gpu->driver;
    if (!driver->encode_tensor_map) return TSM_OK;
    return driver->encode_tensor_map(&ready->context, map, buffer, encoded, error);
}

/* ---- Scratch memory ---- */

static size_t bytes_of(const tsm_call *call, size_t index) {
    tsm_buffer_size size = {0};
    tsm_call_size(call, index, &size, NULL);
    return size.elements * tsm_type_size(call->operation->arguments[index].type);
}

/* Takes one block for all the scratch that is not given. `*block` stays 0 if that needs none. */
static tsm_status supply_scratch(tsm_ready_choice *ready, call_frame *frame, tsm_address *block,
                                 tsm_error *error) {
    const tsm_argument *arguments = frame->call.operation->arguments;
    size_t total = 0;
    for (size_t i = 0; i < frame->used_count; i++) {
        if (frame->given[i] || arguments[i].role != TSM_ROLE_SCRATCH) continue;
        const size_t bytes = bytes_of(&frame->call, i) + SCRATCH_ALIGNMENT - 1;
        frame->supplied[i] = total;
        frame->given[i] = &frame->supplied[i];
        if (__builtin_add_overflow(total, bytes - bytes % SCRATCH_ALIGNMENT, &total))
            return tsm_fail_memory(error);
    }
    if (!total) return TSM_OK;
    tsm_memory_pool *pool;
    TSM_TRY(tsm_ready_pool(ready, &pool, error));
    TSM_TRY(ready->gpu->driver->pool_take(&ready->context, pool, total, block, error));
    for (size_t i = 0; i < frame->used_count; i++)
        if (frame->given[i] == &frame->supplied[i]) frame->supplied[i] += *block;
    return TSM_OK;
}

static tsm_status clear_scratch(tsm_ready_choice *ready, const call_frame *frame,
                                tsm_error *error) {
    const tsm_operation *operation = frame->call.operation;
    for (size_t i = 0; i < operation->argument_count; i++) {
        if (!frame->given[i] || !tsm_is_cleared(&operation->arguments[i])) continue;
        const size_t bytes = bytes_of(&frame->call, i);
        tsm_address address;
        memcpy(&address, frame->given[i], sizeof address);
        if (bytes) TSM_TRY(ready->gpu->driver->fill(&ready->context, address, 0, bytes, error));
    }
    return TSM_OK;
}

/* ---- Launching ---- */

static tsm_status take_arguments(const tsm_choice *choice, void *const *arguments, size_t count,
                                 call_frame *frame, tsm_error *error) {
    const tsm_operation *operation = operation_of(choice);
    tsm_fit_choice(choice, &frame->call);
    frame->used_count = choice->is_plain ? operation->plain_count : operation->passed_count;
    memset(frame->given, 0, operation->argument_count * sizeof *frame->given);
    for (size_t i = 0; i < frame->used_count; i++) {
        const tsm_argument *argument = &operation->arguments[i];
        frame->given[i] = i < count ? arguments[i] : NULL;
        if (!frame->given[i] && !tsm_argument_is_supplied(argument))
            return tsm_fail(error, TSM_ERROR_INPUT, "the argument %s must be given",
                            argument->name);
        if (argument->kind == TSM_ARGUMENT_STRUCT) tsm_give_fields(&frame->call, i, frame->given);
    }
    return TSM_OK;
}

static tsm_status queue(tsm_ready_choice *ready, call_frame *frame, tsm_error *error) {
    const tsm_choice *choice = ready->choice;
    const tsm_launcher launcher = {launch_step, encode_tensor_map, ready};
    TSM_TRY(clear_scratch(ready, frame, error));
    if (!choice->is_plain) return tsm_queue_call(&frame->call, frame->given, &launcher, error);
    const tsm_launch launch = first_launch(choice);
    return tsm_queue_launch(&frame->call, frame->given, choice->internal_steps.first, &launch,
                            &launcher, error);
}

/* Its frame is large, and must not become that of every launch. */
__attribute__((noinline)) static tsm_status complete_and_queue(tsm_ready_choice *ready,
                                                               void *const *arguments, size_t count,
                                                               tsm_error *error) {
    call_frame frame;
    tsm_address scratch = 0;
    TSM_TRY(take_arguments(ready->choice, arguments, count, &frame, error));
    TSM_TRY(supply_scratch(ready, &frame, &scratch, error));
    const tsm_status status = queue(ready, &frame, error);
    if (!scratch) return status;
    const tsm_status returned =
        ready->gpu->driver->pool_return(&ready->context, scratch, status == TSM_OK ? error : NULL);
    return status == TSM_OK ? returned : status;
}

/* Whether the arguments can go to the kernel as they are, with nothing to work out. */
static bool is_complete(const tsm_choice *choice, void *const *arguments, size_t count) {
    const tsm_build *build = choice->internal.build;
    const size_t plain_count = build->recipe->operation.plain_count;
    bool complete = choice->is_plain && build->takes_arguments_as_given && count >= plain_count;
    for (size_t i = 0; complete && i < plain_count; i++) complete = arguments[i];
    return complete;
}

static tsm_status launch(const tsm_choice *choice, void *stream, void *const *arguments,
                         size_t count, tsm_error *error) {
    tsm_ready_choice ready;
    TSM_TRY(tsm_make_ready(choice, stream, &ready, error));
    const tsm_operation *operation = operation_of(choice);
    const bool is_counted =
        count == operation->passed_count ||
        (count < operation->passed_count && count >= tsm_operation_needed_count(operation));
    if (!is_counted || (count && !arguments))
        return tsm_fail(error, TSM_ERROR_INPUT, "the kernel takes %u arguments, and %zu are given",
                        choice->argument_count, arguments ? count : 0);
    if (!is_complete(choice, arguments, count))
        return complete_and_queue(&ready, arguments, count, error);
    const tsm_launch only = first_launch(choice);
    return launch_step(&ready, choice->internal_steps.first, &only, (void **)arguments, error);
}

tsm_result tsm_choice_launch(const tsm_choice *choice, void *stream, void *const *arguments,
                             size_t count, tsm_message *message) {
    tsm_error error;
    const tsm_status status = launch(choice, stream, arguments, count, &error);
    return status == TSM_OK ? TSM_SUCCESS : tsm_result_of(status, &error, message);
}

/* ---- Loading, and symbols ---- */

static tsm_status load(const tsm_choice *choice, void **function, tsm_error *error) {
    tsm_ready_choice ready;
    TSM_TRY(tsm_make_ready(choice, NULL, &ready, error));
    const tsm_launch launch = first_launch(choice);
    return tsm_ready_function(&ready, choice->internal_steps.first, &launch, function, error);
}

tsm_result tsm_choice_load(const tsm_choice *choice, void **function, tsm_message *message) {
    tsm_error error;
    void *found = NULL;
    const tsm_status status = load(choice, &found, &error);
    if (function) *function = status == TSM_OK ? found : NULL;
    return tsm_result_of(status, &error, message);
}

static tsm_status set_symbol(const tsm_choice *choice, void *stream, const char *name,
                             const void *bytes, size_t size, tsm_error *error) {
    if (!name || !bytes) return tsm_fail(error, TSM_ERROR_INPUT, "the name or the data is NULL");
    tsm_ready_choice ready;
    TSM_TRY(tsm_make_ready(choice, stream, &ready, error));
    const tsm_driver *driver = ready.gpu->driver;
    tsm_operand operand;
    for (size_t i = 0; tsm_choice_operand(choice, i, &operand) == TSM_SUCCESS; i++) {
        if (!operand.symbol || strcmp(operand.name, name) != 0) continue;
        tsm_address address;
        size_t room;
        TSM_TRY(driver->symbol(&ready.context, ready.loaded->module, operand.symbol, &address,
                               &room, error));
        if (size > room)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s holds %zu bytes, not %zu", name, room,
                            size);
        return driver->upload(&ready.context, address, bytes, size, error);
    }
    return tsm_fail(error, TSM_ERROR_INPUT, "the spec has no symbol %s", name);
}

tsm_result tsm_choice_set_symbol(const tsm_choice *choice, void *stream, const char *name,
                                 const void *bytes, size_t size, tsm_message *message) {
    tsm_error error;
    return tsm_result_of(set_symbol(choice, stream, name, bytes, size, &error), &error, message);
}
