/* Messages between the coordinator and its workers. Both ends are the same program, so plain
 * structs cross as they are. A message is a header and then fields, each with its length. */
#ifndef TSM_WORKER_MESSAGE_H
#define TSM_WORKER_MESSAGE_H

#include "tuner/compiler/compiler.h"

typedef enum tsm_message_kind {
    TSM_MESSAGE_REQUEST,
    TSM_MESSAGE_REPLY,      /* a worker's first one is unasked, and says what it found */
    TSM_MESSAGE_LAST_REPLY, /* the worker can do no more, and must be replaced */
    TSM_MESSAGE_ERROR,      /* a tsm_error, in place of a reply */
    TSM_MESSAGE_REFUSAL,    /* the same, from a worker that goes on: its setup has failed */
    TSM_MESSAGE_ALIVE       /* restarts the timeout */
} tsm_message_kind;

typedef struct tsm_message_header {
    uint64_t kind, size;
} tsm_message_header;

/* Reading past the end, or a field of the wrong size, sets `failed` and gives zeros. */
typedef struct tsm_reader {
    const char *next, *end;
    bool failed;
} tsm_reader;

tsm_reader tsm_reader_of(const tsm_text *body);

void tsm_put(tsm_text *body, const void *bytes, size_t size);
void tsm_put_string(tsm_text *body, const char *string);
void tsm_put_strings(tsm_text *body, const tsm_strings *strings);
void tsm_put_binary(tsm_text *body, const tsm_binary *binary);
#define TSM_PUT(body, value) tsm_put(body, &(value), sizeof(value))

/* Strings point into the body. */
void tsm_get(tsm_reader *reader, void *bytes, size_t size);
const char *tsm_get_string(tsm_reader *reader);
tsm_strings tsm_get_strings(tsm_reader *reader, tsm_arena *arena);
void tsm_get_binary(tsm_reader *reader, tsm_binary *binary);
#define TSM_GET(reader, value) tsm_get(reader, &(value), sizeof(value))

tsm_status tsm_reader_status(const tsm_reader *reader, tsm_error *error);

/* Appends a whole message to a stream. */
void tsm_message_frame(tsm_text *stream, tsm_message_kind kind, const tsm_text *body);

/* A worker's side, which blocks. Both return false once the coordinator is gone. A failed `status`
 * sends `error` in place of the body. */
bool tsm_worker_receive(tsm_text *body);
bool tsm_worker_send(tsm_message_kind kind, const tsm_text *body, tsm_status status,
                     const tsm_error *error);

#endif
