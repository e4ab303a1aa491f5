#include "tuner/exchange/node.h"

#include <json-c/json.h>
#include <math.h>
#include <string.h>

#include "tuner/base/number.h"

enum { MOST_TEXT_BYTES = 1 << 20 };

static tsm_node_kind kind_of(json_object *value) {
    switch (json_object_get_type(value)) {
    case json_type_null: return TSM_NODE_NULL;
    case json_type_array: return TSM_NODE_ARRAY;
    case json_type_object: return TSM_NODE_OBJECT;
    case json_type_double:
        return isfinite(json_object_get_double(value)) ? TSM_NODE_SCALAR : TSM_NODE_NULL;
    default: return TSM_NODE_SCALAR;
    }
}

static tsm_status copy_text(const char *text, tsm_arena *arena, const char **copy,
                            tsm_error *error) {
    if (!text) return tsm_fail_memory(error);
    const size_t length = strlen(text);
    if (length > MOST_TEXT_BYTES)
        return tsm_fail(error, TSM_ERROR_INPUT, "a value is longer than %d MB",
                        MOST_TEXT_BYTES >> 20);
    *copy = length ? tsm_arena_text(arena, text, length) : "";
    return *copy ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status copy_items(json_object *array, tsm_arena *arena, tsm_node **link,
                             tsm_error *error) {
    for (size_t i = 0; i < json_object_array_length(array); i++) {
        TSM_TRY(tsm_node_copy("", json_object_array_get_idx(array, i), arena, link, error));
        link = &(*link)->next;
    }
    return TSM_OK;
}

static tsm_status copy_members(json_object *object, tsm_arena *arena, tsm_node **link,
                               tsm_error *error) {
    struct json_object_iterator member = json_object_iter_begin(object);
    const struct json_object_iterator end = json_object_iter_end(object);
    for (; !json_object_iter_equal(&member, &end); json_object_iter_next(&member)) {
        TSM_TRY(tsm_node_copy(json_object_iter_peek_name(&member),
                              json_object_iter_peek_value(&member), arena, link, error));
        link = &(*link)->next;
    }
    return TSM_OK;
}

tsm_status tsm_node_copy(const char *key, json_object *value, tsm_arena *arena, tsm_node **node,
                         tsm_error *error) {
    tsm_node *copy = *node = tsm_arena_array(arena, 1, sizeof *copy);
    if (!copy) return tsm_fail_memory(error);
    copy->kind = kind_of(value);
    TSM_TRY(copy_text(key, arena, &copy->key, error));
    switch (copy->kind) {
    case TSM_NODE_SCALAR:
        return copy_text(json_object_get_string(value), arena, &copy->text, error);
    case TSM_NODE_ARRAY: return copy_items(value, arena, &copy->first, error);
    case TSM_NODE_OBJECT: return copy_members(value, arena, &copy->first, error);
    default: return TSM_OK;
    }
}

const tsm_node *tsm_node_first(const tsm_node *node) {
    return node ? node->first : NULL;
}

const tsm_node *tsm_node_member(const tsm_node *node, const char *key) {
    const tsm_node *member = tsm_node_first(node);
    while (member && strcmp(member->key, key) != 0) member = member->next;
    return member;
}

const char *tsm_node_text(const tsm_node *node, const char *key) {
    const tsm_node *member = tsm_node_member(node, key);
    return member ? member->text : NULL;
}

double tsm_node_real(const tsm_node *node, const char *key) {
    const char *text = tsm_node_text(node, key);
    double value;
    return text && tsm_parse_real(text, &value) ? value : NAN;
}
