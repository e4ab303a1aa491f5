/* Tells the JSON formats apart, and reads the one that a file is in. */
#include <string.h>

#include "tuner/exchange/reader.h"

static const tsm_json_format *const formats[] = {&tsm_format_cache, &tsm_format_t4, &tsm_format_ktt,
                                                 &tsm_format_native};

typedef struct reading {
    tsm_import_reader *reader;
    const tsm_json_format *format;
    bool awaits_head; /* so this pass stores nothing */
    void *context;
    tsm_record common;
} reading;

static const tsm_json_format *format_of(const char *list) {
    for (size_t i = 0; i < TSM_COUNT(formats); i++)
        if (!strcmp(list, formats[i]->list)) return formats[i];
    return NULL;
}

static bool is_list(const char *key) {
    return format_of(key) != NULL;
}

static tsm_status read_head(reading *self, const tsm_stream *stream, tsm_error *error) {
    self->awaits_head = false;
    self->reader->format = self->format->name;
    self->common = tsm_record_empty();
    return self->format->read_head(stream->head, stream->arena, &self->context, &self->common,
                                   error);
}

static tsm_status visit(tsm_stream *stream, const tsm_node *item, tsm_error *error) {
    reading *self = stream->user;
    if (!self->format) {
        self->format = format_of(stream->list);
        self->awaits_head = !self->format->has_head(stream->head);
        if (!self->awaits_head) TSM_TRY(read_head(self, stream, error));
    }
    if (self->awaits_head) return TSM_OK;
    if (item->kind != TSM_NODE_OBJECT)
        return tsm_fail(error, TSM_ERROR_INPUT, "an entry of \"%s\" is not an object",
                        stream->list);
    tsm_record record = self->common;
    TSM_TRY(self->format->read_item(self->reader, self->context, item, &record, error));
    return self->reader->accept(self->reader->user, &record, error);
}

static tsm_status check_whole(const tsm_stream *stream, tsm_import_reader *reader,
                              tsm_error *error) {
    const char *name = tsm_input_name(reader->input);
    if (stream->is_unclosed && !(stream->list && format_of(stream->list)->may_be_unclosed))
        return tsm_fail(error, TSM_ERROR_INPUT, "%s is cut short: its brackets are not closed",
                        name);
    if (tsm_node_member(stream->head, "ConfigurationSpace"))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s is a T1 problem, with no results; give it to 'space' or 'tune'", name);
    if (!stream->list)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s has no \"cache\" (Kernel Tuner), \"results\" (T4), \"Results\" (KTT) "
                        "or \"trials\" (Tilesmith)",
                        name);
    if (stream->lost_item) reader->warning = "it ends in the middle of an entry, which is left out";
    return TSM_OK;
}

static tsm_status read_passes(reading *self, tsm_stream *stream, tsm_error *error) {
    tsm_input *input = self->reader->input;
    TSM_TRY(tsm_stream_read(stream, input, error));
    TSM_TRY(check_whole(stream, self->reader, error));
    if (!self->awaits_head) return TSM_OK;
    const tsm_status status = read_head(self, stream, error);
    if (status != TSM_OK) tsm_error_prefix(error, "%s: ", tsm_input_name(input));
    TSM_TRY(status);
    TSM_TRY(tsm_input_rewind(input, error));
    return tsm_stream_read(stream, input, error);
}

tsm_status tsm_read_json(tsm_import_reader *reader, tsm_error *error) {
    tsm_arena arena = {0};
    reading self = {.reader = reader};
    tsm_stream stream = {.is_list = is_list, .visit = visit, .user = &self, .arena = &arena};
    const tsm_status status = read_passes(&self, &stream, error);
    tsm_arena_free(&arena);
    return status;
}
