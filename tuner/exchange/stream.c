/* json-c parses every key and value. It can only build whole trees, so this file steps over the
 * punctuation of the top object and of the list, and gives json-c one item at a time. */
#include "tuner/exchange/stream.h"

#include <json-c/json.h>
#include <string.h>

enum { MOST_DEPTH = 32, MOST_TREE_BYTES = 256 << 20 };

/* About what json-c allocates, from which a tree's size is known before it is whole. */
enum { OBJECT_BYTES = 1024, VALUE_BYTES = 160 };

typedef struct scanner {
    tsm_stream *stream;
    tsm_input *input;
    json_tokener *tokener;
    const char *unread; /* of the input's last chunk */
    size_t unread_size;
    size_t line, entry_line; /* where it is, and where the last entry began */
    size_t tree_bytes;       /* of the head, or inside the list, of its current item */
    bool in_list, at_end;
    tsm_node **head_link; /* where the head's next member goes */
    tsm_error *error;
} scanner;

typedef tsm_status entry_reader(scanner *self, const char *key);

static tsm_status at_line(const scanner *self, size_t line, tsm_status status) {
    if (status == TSM_ERROR_INPUT)
        tsm_error_prefix(self->error, "%s:%zu: ", tsm_input_name(self->input), line);
    return status;
}

static tsm_status not_json(const scanner *self, const char *cause) {
    return at_line(self, self->line,
                   tsm_fail(self->error, TSM_ERROR_INPUT, "not valid JSON (%s)", cause));
}

/* The end of the file stops the reading as a failure would, and `at_end` tells them apart. */
static tsm_status refill(scanner *self) {
    if (self->unread_size) return TSM_OK;
    TSM_TRY(tsm_input_next(self->input, &self->unread, &self->unread_size, self->error));
    self->at_end = !self->unread_size;
    return self->at_end ? TSM_ERROR_NOT_FOUND : TSM_OK;
}

static void advance(scanner *self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char byte = self->unread[i];
        if (byte == '\n') self->line++;
        if (byte == '{') self->tree_bytes += OBJECT_BYTES;
        if (byte == '[' || byte == ',') self->tree_bytes += VALUE_BYTES;
    }
    self->tree_bytes += count;
    self->unread += count;
    self->unread_size -= count;
}

/* Afterwards *self->unread is a character of the file. */
static tsm_status skip(scanner *self, const char *characters) {
    do {
        TSM_TRY(refill(self));
        advance(self, strspn(self->unread, characters));
    } while (!self->unread_size);
    return TSM_OK;
}

static tsm_status skip_blanks(scanner *self) {
    return skip(self, " \t\n");
}

/* The caller releases `value`, whatever the status. */
static tsm_status parse_value(scanner *self, json_object **value) {
    enum json_tokener_error cause = json_tokener_continue;
    json_tokener_reset(self->tokener);
    while (cause == json_tokener_continue) {
        TSM_TRY(refill(self));
        *value = json_tokener_parse_ex(self->tokener, self->unread, (int)self->unread_size);
        cause = json_tokener_get_error(self->tokener);
        advance(self, (size_t)self->tokener->char_offset); /* RHEL 8 has no get_parse_end */
        if (self->tree_bytes > MOST_TREE_BYTES)
            return at_line(self, self->line,
                           tsm_fail(self->error, TSM_ERROR_INPUT, "%s takes more than %d MB",
                                    self->in_list ? "one result" : "what is not a list of results",
                                    MOST_TREE_BYTES >> 20));
    }
    if (cause == json_tokener_error_depth)
        return at_line(
            self, self->line,
            tsm_fail(self->error, TSM_ERROR_INPUT, "brackets nest more than %d deep", MOST_DEPTH));
    return cause == json_tokener_success ? TSM_OK : not_json(self, json_tokener_error_desc(cause));
}

static tsm_status read_node(scanner *self, const char *key, tsm_arena *arena, tsm_node **node) {
    json_object *value = NULL;
    tsm_status status = parse_value(self, &value);
    if (status == TSM_OK)
        status =
            at_line(self, self->entry_line, tsm_node_copy(key, value, arena, node, self->error));
    json_object_put(value);
    return status;
}

static tsm_status skip_colon(scanner *self) {
    TSM_TRY(skip_blanks(self));
    if (*self->unread != ':') return not_json(self, "':' expected");
    advance(self, 1);
    return skip_blanks(self);
}

static tsm_status read_key_and_entry(scanner *self, entry_reader *read_entry) {
    if (*self->unread != '"') return not_json(self, "a quoted name expected");
    json_object *key = NULL;
    tsm_status status = parse_value(self, &key);
    if (status == TSM_OK) status = skip_colon(self);
    if (status == TSM_OK) status = read_entry(self, json_object_get_string(key));
    json_object_put(key);
    return status;
}

/* From an opening bracket to its closing one. Kernel Tuner leaves a comma after the last entry. */
static tsm_status read_entries(scanner *self, entry_reader *read_entry) {
    const bool has_keys = *self->unread == '{';
    const char closer = has_keys ? '}' : ']';
    do {
        advance(self, 1);
        TSM_TRY(skip_blanks(self));
        if (*self->unread == closer) break;
        self->entry_line = self->line;
        self->stream->lost_item = self->in_list;
        TSM_TRY(has_keys ? read_key_and_entry(self, read_entry) : read_entry(self, ""));
        self->stream->lost_item = false;
        TSM_TRY(skip_blanks(self));
    } while (*self->unread == ',');
    if (*self->unread != closer) return not_json(self, "',' or a closing bracket expected");
    advance(self, 1);
    return TSM_OK;
}

static tsm_status read_item(scanner *self, const char *key) {
    tsm_arena arena = {0};
    tsm_node *item;
    self->tree_bytes = 0;
    tsm_status status = read_node(self, key, &arena, &item);
    if (status == TSM_OK)
        status =
            at_line(self, self->entry_line, self->stream->visit(self->stream, item, self->error));
    tsm_arena_free(&arena);
    return status;
}

static tsm_status read_list(scanner *self, const char *key) {
    const size_t head_bytes = self->tree_bytes;
    self->stream->list = tsm_arena_copy(self->stream->arena, key);
    if (!self->stream->list) return tsm_fail_memory(self->error);
    self->in_list = true;
    TSM_TRY(read_entries(self, read_item));
    self->in_list = false;
    self->tree_bytes = head_bytes;
    return TSM_OK;
}

static tsm_status read_member(scanner *self, const char *key) {
    tsm_stream *stream = self->stream;
    const bool has_entries = *self->unread == '{' || *self->unread == '[';
    if (has_entries && !stream->list && stream->is_list(key)) return read_list(self, key);
    TSM_TRY(read_node(self, key, stream->arena, self->head_link));
    self->head_link = &(*self->head_link)->next;
    return TSM_OK;
}

static tsm_status read_file(scanner *self) {
    TSM_TRY(skip_blanks(self));
    if (*self->unread != '{') return not_json(self, "an object expected");
    self->stream->is_unclosed = true;
    TSM_TRY(read_entries(self, read_member));
    self->stream->is_unclosed = false;
    TSM_TRY(skip(self, " \t\n,"));
    return not_json(self, "more follows the last bracket");
}

tsm_status tsm_stream_read(tsm_stream *stream, tsm_input *input, tsm_error *error) {
    tsm_node *head = tsm_arena_array(stream->arena, 1, sizeof *head);
    json_tokener *tokener = head ? json_tokener_new_ex(MOST_DEPTH) : NULL;
    if (!tokener) return tsm_fail_memory(error);
    *head = (tsm_node){.kind = TSM_NODE_OBJECT, .key = ""};
    stream->head = head;
    stream->list = NULL;
    scanner self = {stream, input, tokener, .line = 1, .head_link = &head->first, .error = error};
    const tsm_status status = read_file(&self);
    json_tokener_free(tokener);
    return self.at_end ? TSM_OK : status;
}
