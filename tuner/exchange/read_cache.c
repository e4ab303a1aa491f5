/* Kernel Tuner's cache files. An entry holds the parameters beside the times, in milliseconds, and
 * the user's metrics. The tuner closes the file's braces only when a run ends. */
#include <string.h>

#include "tuner/exchange/reader.h"

typedef struct parameter_names {
    const char *items[TSM_MAX_PARAMETERS];
    size_t count;
} parameter_names;

static bool has_head(const tsm_node *head) {
    return tsm_node_member(head, "kernel_name") && tsm_node_member(head, "device_name") &&
           tsm_node_member(head, "problem_size") && tsm_node_member(head, "tune_params_keys");
}

static tsm_status read_head(const tsm_node *head, tsm_arena *arena, void **context,
                            tsm_record *record, tsm_error *error) {
    parameter_names *names = *context = tsm_arena_array(arena, 1, sizeof *names);
    if (!names) return tsm_fail_memory(error);
    const tsm_node *keys = tsm_node_first(tsm_node_member(head, "tune_params_keys"));
    const tsm_node *name = keys ? keys : tsm_node_first(tsm_node_member(head, "tune_params"));
    for (; name; name = name->next) {
        if (names->count == TSM_MAX_PARAMETERS)
            return tsm_fail(error, TSM_ERROR_INPUT, "the cache has more than %d parameters",
                            TSM_MAX_PARAMETERS);
        names->items[names->count++] = keys && name->text ? name->text : name->key;
    }
    if (!names->count)
        return tsm_fail(error, TSM_ERROR_INPUT, "the cache has no \"tune_params_keys\"");
    return tsm_read_names(head, arena, record, error);
}

static tsm_status collect(const parameter_names *names, const tsm_node *item,
                          tsm_collector *collector, tsm_error *error) {
    for (size_t i = 0; i < names->count; i++) {
        const tsm_node *value = tsm_node_member(item, names->items[i]);
        if (!value)
            return tsm_fail(error, TSM_ERROR_INPUT, "the entry \"%.200s\" has no '%.80s'",
                            item->key, names->items[i]);
        TSM_TRY(tsm_collect_node(collector, value, error));
    }
    return TSM_OK;
}

/* The word for a failure stands in "__error__", or in place of the objective, whichever that is. */
static const char *failure_of(const tsm_node *item) {
    static const char *const words[] = {"CompilationFailedConfig", "RuntimeFailedConfig",
                                        "InvalidConfig", "ErrorConfig"};
    for (const tsm_node *member = item->first; member; member = member->next)
        for (size_t i = 0; member->text && i < TSM_COUNT(words); i++)
            if (!strcmp(member->text, words[i])) return words[i];
    return tsm_node_text(item, "__error__");
}

static tsm_status read_item(tsm_import_reader *reader, const void *context, const tsm_node *item,
                            tsm_record *record, tsm_error *error) {
    tsm_collector collector = {0};
    const tsm_status status = collect(context, item, &collector, error);
    TSM_TRY(tsm_collector_finish(&collector, status, &reader->config, error));
    record->config = reader->config.data;
    record->compile_ms = tsm_node_real(item, "compile_time");
    const char *failure = failure_of(item);
    if (failure && *failure)
        tsm_record_fail(record, failure);
    else
        tsm_record_set_time(record, tsm_node_text(item, "time"), 1000);
    if (record->verdict != TSM_TRIAL_OK) return TSM_OK;
    tsm_record_set_samples(record, tsm_node_member(item, "times"), 1000);
    for (const tsm_node *member = item->first; member; member = member->next)
        tsm_record_note_rate(record, member->key, member->text);
    return TSM_OK;
}

const tsm_json_format tsm_format_cache = {
    .name = "kernel-tuner",
    .list = "cache",
    .may_be_unclosed = true,
    .has_head = has_head,
    .read_head = read_head,
    .read_item = read_item,
};
