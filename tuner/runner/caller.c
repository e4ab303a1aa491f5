#include "tuner/runner/caller.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/base/json.h"

enum { CHUNK_BYTES = 4 << 20 };

typedef struct conversation {
    tsm_workload *workload;
    int socket;
    char *chunk;
    tsm_error *error;
} conversation;

static tsm_status lost(const conversation *self) {
    return tsm_fail(self->error, TSM_ERROR_IO, "the calling program stopped answering");
}

static tsm_status receive(const conversation *self, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = read(self->socket, (char *)bytes + done, size - done);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return lost(self);
        done += (size_t)got;
    }
    return TSM_OK;
}

/* JSON has no infinity, but a number past the range of doubles is read as one. */
static void add_scalar(const tsm_call *call, size_t index, tsm_text *json) {
    const tsm_type type = tsm_call_type(call, index);
    uint64_t bits = 0;
    tsm_call_scalar(call, index, &bits, NULL);
    if (tsm_type_size(type) < sizeof bits) bits &= (UINT64_C(1) << 8 * tsm_type_size(type)) - 1;
    const double value = tsm_decode_number(tsm_type_facts_of(type)->encoding, bits);
    char text[32];
    if (isinf(value))
        snprintf(text, sizeof text, "%s1e999", value < 0 ? "-" : "");
    else if (tsm_type_is_float(type))
        snprintf(text, sizeof text, "%.17e", value);
    else
        snprintf(text, sizeof text, "%lld",
                 tsm_type_size(type) == sizeof bits ? (long long)bits : (long long)value);
    tsm_json_string(json, "role", "scalar");
    tsm_json_raw(json, "value", text);
}

static void describe(const tsm_workload *workload, tsm_text *json) {
    static const char *const roles[] = {"in", "out", "inout", "scratch"};
    const tsm_call *call = &workload->reference.call;
    const tsm_operation *operation = &workload->recipes[TSM_PART_TUNED].operation;
    tsm_json_open(json, NULL, '{');
    tsm_json_raw(json, "shape", workload->shape_json);
    tsm_json_open(json, "arguments", '[');
    for (size_t i = 0; i < operation->argument_count; i++) {
        const tsm_argument *argument = &operation->arguments[i];
        const bool is_array = tsm_argument_is_array(argument);
        if (argument->is_inline || (!is_array && argument->kind != TSM_ARGUMENT_SCALAR)) continue;
        tsm_json_open(json, NULL, '{');
        tsm_json_integer(json, "index", (int64_t)i);
        tsm_json_string(json, "name", argument->name);
        tsm_json_string(json, "type", tsm_type_facts_of(tsm_call_type(call, i))->name);
        tsm_buffer_size size = {0};
        if (is_array) {
            tsm_call_size(call, i, &size, NULL);
            tsm_json_string(json, "role", roles[argument->role]);
            tsm_json_integer(json, "count", (int64_t)size.elements);
            tsm_json_string(json, "count_text", argument->count.text);
        } else {
            add_scalar(call, i, json);
        }
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
    tsm_json_close(json, '}');
}

static tsm_status introduce(const conversation *self) {
    tsm_text json = {0};
    describe(self->workload, &json);
    const uint64_t length = json.length;
    tsm_status status = tsm_text_status(&json, self->error);
    if (status == TSM_OK && !(tsm_write_all(self->socket, (const char *)&length, sizeof length) &&
                              tsm_write_all(self->socket, json.data, json.length)))
        status = lost(self);
    tsm_text_free(&json);
    return status;
}

static tsm_status move_chunk(const conversation *self, bool to_caller, tsm_address address,
                             size_t size) {
    const tsm_support *support = self->workload->support;
    if (to_caller) {
        TSM_TRY(
            support->driver->download(support->context, self->chunk, address, size, self->error));
        return tsm_write_all(self->socket, self->chunk, size) ? TSM_OK : lost(self);
    }
    TSM_TRY(receive(self, self->chunk, size));
    TSM_TRY(support->driver->upload(support->context, address, self->chunk, size, self->error));
    return support->driver->synchronize(support->context, self->error);
}

static tsm_status move_buffer(const conversation *self, const tsm_caller_command *command) {
    const tsm_workload *workload = self->workload;
    const bool to_caller = command->verb == TSM_CALLER_GET;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const tsm_address address =
            command->verb == TSM_CALLER_EXPECT ? buffer->expected : buffer->initial;
        const size_t size = tsm_array_bytes(buffer->live);
        if (buffer->index != command->index || !address || command->size != (to_caller ? 0 : size))
            continue;
        for (size_t done = 0; done < size; done += CHUNK_BYTES)
            TSM_TRY(move_chunk(self, to_caller, address + done,
                               size - done < CHUNK_BYTES ? size - done : CHUNK_BYTES));
        return TSM_OK;
    }
    return tsm_fail(self->error, TSM_ERROR_INTERNAL,
                    "the calling program named no buffer of that size");
}

static tsm_status converse(const conversation *self) {
    TSM_TRY(introduce(self));
    for (tsm_caller_command command;;) {
        TSM_TRY(receive(self, &command, sizeof command));
        if (command.verb == TSM_CALLER_DONE)
            return tsm_workload_restore(self->workload, self->error);
        if (command.verb != TSM_CALLER_REFUSE) {
            TSM_TRY(move_buffer(self, &command));
            continue;
        }
        const size_t length = command.size < CHUNK_BYTES ? command.size : CHUNK_BYTES;
        TSM_TRY(receive(self, self->chunk, length));
        return tsm_fail(self->error, TSM_ERROR_INPUT, "%.*s", (int)length, self->chunk);
    }
}

tsm_status tsm_ask_caller(tsm_workload *workload, tsm_error *error) {
    if (!*workload->caller_socket) return TSM_OK;
    struct sockaddr_un address = {AF_UNIX};
    tsm_copy_string(address.sun_path, sizeof address.sun_path, workload->caller_socket);
    const conversation self = {workload, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0),
                               malloc(CHUNK_BYTES), error};
    tsm_status status = self.chunk ? TSM_OK : tsm_fail_memory(error);
    if (self.socket < 0 || connect(self.socket, (const struct sockaddr *)&address, sizeof address))
        status = lost(&self);
    if (status == TSM_OK) status = converse(&self);
    if (self.socket >= 0) close(self.socket);
    free(self.chunk);
    return status;
}
