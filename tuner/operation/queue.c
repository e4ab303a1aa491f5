#include "tuner/operation/queue.h"

#include <stdalign.h>
#include <string.h>

/* The arguments of one launch that are worked out here. */
typedef struct launch_frame {
    alignas(TSM_TENSOR_MAP_ALIGNMENT) unsigned char room[8192];
    const tsm_call *call;
    const void *const *given;
    const tsm_launcher *launcher;
    tsm_error *error;
} launch_frame;

static tsm_status fail_with(const tsm_objection *objection, tsm_error *error) {
    tsm_objection_describe(objection, error);
    return TSM_ERROR_REFUSED;
}

static tsm_status address_of(const launch_frame *frame, size_t buffer, tsm_address *address) {
    if (!frame->given[buffer])
        return tsm_fail(frame->error, TSM_ERROR_INPUT, "the argument %s must be given",
                        frame->call->operation->arguments[buffer].name);
    memcpy(address, frame->given[buffer], sizeof *address);
    return TSM_OK;
}

static tsm_status write_map(const launch_frame *frame, size_t index, unsigned char *bytes) {
    tsm_objection objection;
    tsm_tensor_map map;
    tsm_address buffer = 0;
    if (!tsm_call_map(frame->call, index, &map, &objection))
        return fail_with(&objection, frame->error);
    TSM_TRY(address_of(frame, frame->call->operation->arguments[index].of, &buffer));
    return frame->launcher->encode_tensor_map(frame->launcher->user, &map, buffer, bytes,
                                              frame->error);
}

/* A scalar, or an address. */
static tsm_status word_of(const launch_frame *frame, size_t index, uint64_t *word) {
    const tsm_argument *argument = &frame->call->operation->arguments[index];
    tsm_objection objection;
    tsm_address buffer = 0;
    if (argument->kind == TSM_ARGUMENT_BUFFER) return address_of(frame, index, word);
    if (argument->kind == TSM_ARGUMENT_VIEW) TSM_TRY(address_of(frame, argument->of, &buffer));
    const bool bound = argument->kind == TSM_ARGUMENT_VIEW
                           ? tsm_call_view(frame->call, index, word, &objection)
                           : tsm_call_scalar(frame->call, index, word, &objection);
    if (!bound) return fail_with(&objection, frame->error);
    *word += buffer;
    return TSM_OK;
}

/* `bytes` is `size` zeros. */
static tsm_status write_value(const launch_frame *frame, size_t index, unsigned char *bytes,
                              size_t size) {
    const tsm_argument *argument = &frame->call->operation->arguments[index];
    if (frame->given[index]) {
        memcpy(bytes, frame->given[index], size);
        return TSM_OK;
    }
    if (argument->kind == TSM_ARGUMENT_TENSOR_MAP) return write_map(frame, index, bytes);
    if (argument->kind != TSM_ARGUMENT_STRUCT) {
        uint64_t word = 0;
        TSM_TRY(word_of(frame, index, &word));
        memcpy(bytes, &word, size);
        return TSM_OK;
    }
    for (size_t i = 0, end = 0; i < argument->fields.count; i++) {
        const size_t field = argument->fields.items[i];
        const size_t offset = tsm_call_place_field(frame->call, field, &end);
        TSM_TRY(write_value(frame, field, bytes + offset, end - offset));
    }
    return TSM_OK;
}

tsm_status tsm_queue_launch(const tsm_call *call, const void *const *given, size_t step,
                            const tsm_launch *launch, const tsm_launcher *launcher,
                            tsm_error *error) {
    const tsm_argument_list passed = call->operation->steps[step].arguments;
    void *arguments[TSM_MAX_ARGUMENTS];
    launch_frame frame;
    frame.call = call;
    frame.given = given;
    frame.launcher = launcher;
    frame.error = error;
    for (size_t i = 0, end = 0; i < passed.count; i++) {
        arguments[i] = (void *)given[passed.items[i]];
        if (arguments[i]) continue;
        const size_t offset = tsm_call_place_field(call, passed.items[i], &end);
        if (end > sizeof frame.room)
            return tsm_fail(error, TSM_ERROR_REFUSED,
                            "a kernel's arguments take more than the limit of %zu bytes",
                            sizeof frame.room);
        arguments[i] = memset(frame.room + offset, 0, end - offset);
        TSM_TRY(write_value(&frame, passed.items[i], arguments[i], end - offset));
    }
    return launcher->launch(launcher->user, step, launch, arguments, error);
}

tsm_status tsm_queue_call(tsm_call *call, const void *const *given, const tsm_launcher *launcher,
                          tsm_error *error) {
    tsm_launch_cursor cursor = {0};
    tsm_objection objection;
    while (tsm_call_next_launch(call, &cursor, &objection))
        TSM_TRY(tsm_queue_launch(call, given, cursor.step, &cursor.launch, launcher, error));
    return cursor.failed ? fail_with(&objection, error) : TSM_OK;
}

void tsm_give_fields(const tsm_call *call, size_t index, const void **given) {
    const tsm_argument_list fields = call->operation->arguments[index].fields;
    for (size_t i = 0, end = 0; i < fields.count; i++) {
        const size_t offset = tsm_call_place_field(call, fields.items[i], &end);
        given[fields.items[i]] = (const char *)given[index] + offset;
        tsm_give_fields(call, fields.items[i], given);
    }
}
