/* Our own JSON: {"format": "tilesmith", "version": 1, "trials": [...]}. */
#include <string.h>

#include "tuner/exchange/reader.h"

static tsm_status read_member(tsm_import_reader *reader, const tsm_node *member, tsm_record *record,
                              tsm_error *error) {
    size_t field;
    if (!tsm_field_find(member->key, &field) || member->kind == TSM_NODE_NULL) return TSM_OK;
    if (member->text) return tsm_field_parse(record, field, member->text, error);
    const bool is_shape = !strcmp(member->key, "shape");
    if (member->kind != TSM_NODE_OBJECT || (!is_shape && strcmp(member->key, "default") != 0))
        return tsm_fail(error, TSM_ERROR_INPUT, "\"%s\" is not a single value", member->key);
    tsm_text *text = is_shape ? &reader->shape : &reader->default_config;
    TSM_TRY(tsm_read_settings(member, text, error));
    return tsm_field_parse(record, field, text->data, error);
}

tsm_status tsm_read_fields(tsm_import_reader *reader, const tsm_node *object, tsm_record *record,
                           tsm_error *error) {
    const char *status = tsm_node_text(object, "status");
    if (status && !tsm_verdict_parse(status, &record->verdict))
        return tsm_fail(error, TSM_ERROR_INPUT, "'%.80s' is not a trial's status", status);
    for (const tsm_node *member = object->first; member; member = member->next)
        TSM_TRY(read_member(reader, member, record, error));
    if (record->verdict == TSM_TRIAL_OK)
        tsm_record_set_time(record, tsm_node_text(object, "time_us"), 1);
    else
        record->timing.time_us = tsm_node_real(object, "time_us");
    return TSM_OK;
}

static bool has_head(const tsm_node *head) {
    return tsm_node_member(head, "version") != NULL;
}

static tsm_status read_head(const tsm_node *head, tsm_arena *arena, void **context,
                            tsm_record *record, tsm_error *error) {
    (void)arena, (void)context, (void)record;
    if (tsm_node_real(head, "version") > TSM_EXPORT_VERSION)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "it is of version %.20s, and this Tilesmith reads up to %d",
                        tsm_node_text(head, "version"), TSM_EXPORT_VERSION);
    return TSM_OK;
}

static tsm_status read_item(tsm_import_reader *reader, const void *context, const tsm_node *item,
                            tsm_record *record, tsm_error *error) {
    (void)context;
    const tsm_node *config = tsm_node_member(item, "config");
    if (!config || config->kind != TSM_NODE_OBJECT)
        return tsm_fail(error, TSM_ERROR_INPUT, "a trial has no \"config\" object");
    TSM_TRY(tsm_read_settings(config, &reader->config, error));
    record->config = reader->config.data;
    return tsm_read_fields(reader, item, record, error);
}

const tsm_json_format tsm_format_native = {
    .name = "json",
    .list = "trials",
    .has_head = has_head,
    .read_head = read_head,
    .read_item = read_item,
};
