#include "tuner/worker/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "tuner/base/process.h"

tsm_reader tsm_reader_of(const tsm_text *body) {
    const char *start = tsm_text_string(body);
    return (tsm_reader){start, start + body->length, body->failed};
}

void tsm_put(tsm_text *body, const void *bytes, size_t size) {
    tsm_text_add_bytes(body, &size, sizeof size);
    tsm_text_add_bytes(body, bytes, size);
}

void tsm_put_string(tsm_text *body, const char *string) {
    if (!string) string = "";
    tsm_put(body, string, strlen(string) + 1);
}

void tsm_put_strings(tsm_text *body, const tsm_strings *strings) {
    TSM_PUT(body, strings->count);
    for (size_t i = 0; i < strings->count; i++) tsm_put_string(body, strings->items[i]);
}

void tsm_put_binary(tsm_text *body, const tsm_binary *binary) {
    TSM_PUT(body, binary->compiled);
    TSM_PUT(body, binary->unsupported);
    TSM_PUT(body, binary->is_renamed);
    TSM_PUT(body, binary->identity);
    TSM_PUT(body, binary->resources);
    const tsm_text *const texts[] = {&binary->code, &binary->names, &binary->log, &binary->listing};
    for (size_t i = 0; i < TSM_COUNT(texts); i++) {
        tsm_put(body, texts[i]->data, texts[i]->length);
        body->failed |= texts[i]->failed;
    }
}

static const char *next_field(tsm_reader *reader, size_t *size) {
    const size_t left = (size_t)(reader->end - reader->next);
    *size = 0;
    if (left >= sizeof *size) memcpy(size, reader->next, sizeof *size);
    if (reader->failed || left < sizeof *size || *size > left - sizeof *size) {
        reader->failed = true;
        *size = 0;
        return "";
    }
    reader->next += sizeof *size + *size;
    return reader->next - *size;
}

void tsm_get(tsm_reader *reader, void *bytes, size_t size) {
    size_t found;
    const char *field = next_field(reader, &found);
    reader->failed |= found != size;
    if (found == size)
        memcpy(bytes, field, size);
    else
        memset(bytes, 0, size);
}

const char *tsm_get_string(tsm_reader *reader) {
    size_t size;
    const char *field = next_field(reader, &size);
    reader->failed |= !size || field[size - 1];
    return reader->failed ? "" : field;
}

tsm_strings tsm_get_strings(tsm_reader *reader, tsm_arena *arena) {
    size_t count;
    TSM_GET(reader, count);
    const char **items = tsm_arena_array(arena, count, sizeof *items);
    reader->failed |= !items;
    for (size_t i = 0; items && i < count; i++) items[i] = tsm_get_string(reader);
    return (tsm_strings){items, items ? count : 0};
}

void tsm_get_binary(tsm_reader *reader, tsm_binary *binary) {
    tsm_binary_free(binary);
    TSM_GET(reader, binary->compiled);
    TSM_GET(reader, binary->unsupported);
    TSM_GET(reader, binary->is_renamed);
    TSM_GET(reader, binary->identity);
    TSM_GET(reader, binary->resources);
    tsm_text *const texts[] = {&binary->code, &binary->names, &binary->log, &binary->listing};
    for (size_t i = 0; i < TSM_COUNT(texts); i++) {
        size_t size;
        const char *field = next_field(reader, &size);
        tsm_text_add_bytes(texts[i], field, size);
        reader->failed |= texts[i]->failed;
    }
}

tsm_status tsm_reader_status(const tsm_reader *reader, tsm_error *error) {
    if (!reader->failed) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_MEMORY, "out of memory, or a worker's message was damaged");
}

void tsm_message_frame(tsm_text *stream, tsm_message_kind kind, const tsm_text *body) {
    const tsm_message_header header = {kind, body->length};
    tsm_text_add_bytes(stream, &header, sizeof header);
    tsm_text_add_bytes(stream, body->data, body->length);
    stream->failed |= body->failed;
}

static bool transfer(void *bytes, size_t size, bool sending) {
    for (char *next = bytes; size;) {
        const ssize_t moved = sending ? send(TSM_WORKER_SOCKET, next, size, MSG_NOSIGNAL)
                                      : recv(TSM_WORKER_SOCKET, next, size, 0);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        next += moved;
        size -= (size_t)moved;
    }
    return true;
}

bool tsm_worker_receive(tsm_text *body) {
    tsm_message_header header = {0};
    tsm_text_truncate(body, 0);
    if (!transfer(&header, sizeof header, false)) return false;
    char *room = tsm_text_extend(body, header.size);
    if (!room) tsm_worker_send(TSM_MESSAGE_ERROR, body, TSM_OK, NULL);
    return room && transfer(room, header.size, false);
}

bool tsm_worker_send(tsm_message_kind kind, const tsm_text *body, tsm_status status,
                     const tsm_error *error) {
    tsm_error failure = {0};
    if (status != TSM_OK)
        tsm_error_set(&failure, status, "%s", error->message);
    else
        status = tsm_text_status(body, &failure);
    const bool failed = status != TSM_OK;
    if (failed && kind != TSM_MESSAGE_REFUSAL) kind = TSM_MESSAGE_ERROR;
    tsm_message_header header = {kind, failed ? sizeof failure : body->length};
    return transfer(&header, sizeof header, true) &&
           transfer(failed ? (void *)&failure : body->data, header.size, true);
}
