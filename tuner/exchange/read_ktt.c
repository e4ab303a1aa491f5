/* The JSON results of KTT, the Kernel Tuning Toolkit. Every time is in the unit of the metadata. A
 * result covers all of a kernel's launches, which are its "ComputationResults". */
#include <stdint.h>
#include <string.h>

#include "tuner/base/number.h"
#include "tuner/exchange/reader.h"

static const struct {
    const char *word;
    tsm_verdict verdict;
} statuses[] = {
    {"Ok", TSM_TRIAL_OK},
    {"CompilationFailed", TSM_TRIAL_COMPILE_FAILED},
    {"ComputationFailed", TSM_TRIAL_LAUNCH_FAILED},
    {"DeviceLimitsExceeded", TSM_TRIAL_LAUNCH_FAILED},
    {"ValidationFailed", TSM_TRIAL_WRONG_RESULT},
};

static bool has_head(const tsm_node *head) {
    return tsm_node_member(head, "Metadata") != NULL;
}

static tsm_status read_head(const tsm_node *head, tsm_arena *arena, void **context,
                            tsm_record *record, tsm_error *error) {
    const tsm_node *metadata = tsm_node_member(head, "Metadata");
    const char *unit = tsm_node_text(metadata, "TimeUnit");
    const char *device = tsm_node_text(metadata, "Device");
    long double *unit_us = *context = tsm_arena_array(arena, 1, sizeof *unit_us);
    if (!unit_us) return tsm_fail_memory(error);
    if (!unit || !*unit)
        return tsm_fail(error, TSM_ERROR_INPUT, "KTT's \"Metadata\" has no \"TimeUnit\"");
    if (device && *device) record->problem.key.device = device;
    return tsm_read_time_unit(unit, unit_us, error);
}

static tsm_status collect(const tsm_node *pairs, tsm_collector *collector, tsm_error *error) {
    if (!pairs || pairs->kind != TSM_NODE_ARRAY)
        return tsm_fail(error, TSM_ERROR_INPUT, "a KTT result has no \"Configuration\" list");
    for (const tsm_node *pair = pairs->first; pair; pair = pair->next) {
        const char *name = tsm_node_text(pair, "Name"), *value = tsm_node_text(pair, "Value");
        if (!name || !value)
            return tsm_fail(error, TSM_ERROR_INPUT, "a parameter lacks its \"Name\" or \"Value\"");
        TSM_TRY(tsm_collect_text(collector, name, value, error));
    }
    return TSM_OK;
}

static tsm_status read_outcome(const tsm_node *item, long double unit_us, tsm_record *record,
                               tsm_error *error) {
    const char *status = tsm_node_text(item, "Status");
    if (!status) return tsm_fail(error, TSM_ERROR_INPUT, "a KTT result has no \"Status\"");
    for (size_t i = 0; i < TSM_COUNT(statuses); i++) {
        if (strcmp(status, statuses[i].word) != 0) continue;
        record->verdict = statuses[i].verdict;
        if (record->verdict == TSM_TRIAL_OK)
            tsm_record_set_time(record, tsm_node_text(item, "TotalDuration"), unit_us);
        else
            record->message = status;
        return TSM_OK;
    }
    return tsm_fail(error, TSM_ERROR_INPUT, "'%.80s' is not one of KTT's statuses", status);
}

static void read_count(const tsm_node *object, const char *key, int32_t *count) {
    const char *text = tsm_node_text(object, key);
    int64_t value;
    if (text && tsm_parse_integer(text, &value) && value >= 0 && value <= INT32_MAX)
        *count = (int32_t)value;
}

/* A trial has room for one kernel's. KTT says "local" for shared memory, as OpenCL does. */
static void read_resources(const tsm_node *launches, tsm_resources *resources) {
    const tsm_node *launch = tsm_node_first(launches);
    if (!launch || launch->next) return;
    const tsm_node *compiled = tsm_node_member(launch, "CompilationData");
    read_count(compiled, "RegistersCount", &resources->registers);
    read_count(compiled, "LocalMemorySize", &resources->shared_bytes);
}

static tsm_status read_item(tsm_import_reader *reader, const void *context, const tsm_node *item,
                            tsm_record *record, tsm_error *error) {
    const long double unit_us = *(const long double *)context;
    tsm_collector collector = {0};
    const tsm_status status = collect(tsm_node_member(item, "Configuration"), &collector, error);
    TSM_TRY(tsm_collector_finish(&collector, status, &reader->config, error));
    record->config = reader->config.data;
    const char *kernel = tsm_node_text(item, "KernelName");
    if (kernel && *kernel) record->problem.key.kernel = kernel;
    record->compile_ms = (double)(unit_us / 1000) * tsm_node_real(item, "CompilationOverhead");
    read_resources(tsm_node_member(item, "ComputationResults"), &record->resources);
    return read_outcome(item, unit_us, record, error);
}

const tsm_json_format tsm_format_ktt = {
    .name = "ktt",
    .list = "Results",
    .has_head = has_head,
    .read_head = read_head,
    .read_item = read_item,
};
