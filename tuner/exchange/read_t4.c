/* T4, the open format for autotuning results. It need name no kernel, shape or device; our own
 * exports add those, and all else that T4 lacks, in a member "tilesmith" of each result. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tuner/exchange/reader.h"

static bool has_head(const tsm_node *head) {
    return tsm_node_member(head, "metadata") != NULL;
}

static tsm_status read_head(const tsm_node *head, tsm_arena *arena, void **context,
                            tsm_record *record, tsm_error *error) {
    const tsm_node *metadata = tsm_node_member(head, "metadata");
    long double *unit_us = *context = tsm_arena_array(arena, 1, sizeof *unit_us);
    if (!unit_us) return tsm_fail_memory(error);
    TSM_TRY(tsm_read_time_unit(tsm_node_text(metadata, "timeunit"), unit_us, error));
    const char *device = tsm_node_text(metadata, "device"); /* as KTT writes it */
    if (device && *device) record->problem.key.device = device;
    TSM_TRY(tsm_read_names(head, arena, record, error));
    return tsm_read_names(metadata, arena, record, error);
}

static const tsm_node *find_measurement(const tsm_node *item, const char *wanted) {
    const tsm_node *measurement = tsm_node_first(tsm_node_member(item, "measurements"));
    for (; wanted && measurement; measurement = measurement->next) {
        const char *name = tsm_node_text(measurement, "name");
        if (name && !strcasecmp(name, wanted)) return measurement;
    }
    return NULL;
}

static long double unit_of(const tsm_node *measurement) {
    return tsm_time_unit(tsm_node_text(measurement, "unit"));
}

/* The measurement named time, or else an objective that is in a unit of time. */
static const tsm_node *find_time(const tsm_node *item) {
    const tsm_node *time = find_measurement(item, "time");
    const tsm_node *objective = tsm_node_first(tsm_node_member(item, "objectives"));
    for (; !time && objective; objective = objective->next) {
        const tsm_node *measurement = find_measurement(item, objective->text);
        if (unit_of(measurement)) time = measurement;
    }
    return time;
}

/* The unit of a result's "times". Where the file states none, they share that of its measurements.
 */
static long double unit_of_times(const tsm_node *item, long double file_unit_us) {
    if (file_unit_us) return file_unit_us;
    long double unit_us = unit_of(find_time(item));
    const tsm_node *measurement = tsm_node_first(tsm_node_member(item, "measurements"));
    for (; !unit_us && measurement; measurement = measurement->next) unit_us = unit_of(measurement);
    return unit_us ? unit_us : 1000;
}

/* The schema makes measurements optional: the mean of the runtimes then stands for the time. */
static tsm_status read_time(const tsm_node *item, long double times_unit_us, tsm_text *scratch,
                            tsm_record *record, tsm_error *error) {
    const tsm_node *runtimes = tsm_node_member(tsm_node_member(item, "times"), "runtimes");
    const tsm_node *measurements = tsm_node_member(item, "measurements");
    const tsm_node *time = find_time(item);
    if (time) {
        long double unit_us = times_unit_us;
        TSM_TRY(tsm_read_time_unit(tsm_node_text(time, "unit"), &unit_us, error));
        tsm_record_set_time(record, tsm_node_text(time, "value"), unit_us);
    } else {
        tsm_text_truncate(scratch, 0);
        tsm_scaled_format(tsm_record_set_samples(record, runtimes, times_unit_us), 1, scratch);
        tsm_record_set_time(record, tsm_text_string(scratch), 1);
    }
    if (record->verdict != TSM_TRIAL_OK) return TSM_OK;
    tsm_record_set_samples(record, runtimes, times_unit_us);
    for (const tsm_node *other = tsm_node_first(measurements); other; other = other->next) {
        const char *name = tsm_node_text(other, "name");
        if (name) tsm_record_note_rate(record, name, tsm_node_text(other, "value"));
    }
    return tsm_text_status(scratch, error);
}

static tsm_status read_outcome(tsm_import_reader *reader, const tsm_node *item, long double unit_us,
                               tsm_record *record, tsm_error *error) {
    const char *invalidity = tsm_node_text(item, "invalidity");
    if (invalidity && strcasecmp(invalidity, "correct") != 0) {
        if (!tsm_is_failure_word(invalidity))
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "'%.80s' is not one of T4's words for \"invalidity\"", invalidity);
        tsm_record_fail(record, invalidity);
    } else if (tsm_node_real(item, "correctness") == 0) {
        tsm_record_fail(record, "correctness");
    } else {
        TSM_TRY(read_time(item, unit_us, &reader->config, record, error));
        if (record->verdict != TSM_TRIAL_OK)
            reader->warning =
                "correct results with no usable \"time\" or \"runtimes\" count as failed";
    }
    return TSM_OK;
}

static tsm_status read_item(tsm_import_reader *reader, const void *context, const tsm_node *item,
                            tsm_record *record, tsm_error *error) {
    const long double unit_us = unit_of_times(item, *(const long double *)context);
    const tsm_node *configuration = tsm_node_member(item, "configuration");
    const tsm_node *times = tsm_node_member(item, "times");
    const tsm_node *own = tsm_node_member(item, "tilesmith");
    if (!configuration || configuration->kind != TSM_NODE_OBJECT)
        return tsm_fail(error, TSM_ERROR_INPUT, "a result has no \"configuration\" object");
    TSM_TRY(read_outcome(reader, item, unit_us, record, error));
    TSM_TRY(tsm_read_settings(configuration, &reader->config, error));
    record->config = reader->config.data;
    if (own) {
        record->message = NULL;
        return tsm_read_fields(reader, own, record, error);
    }
    const double compile_time = tsm_node_real(times, "compilation");
    record->compile_ms =
        (double)(unit_us / 1000) *
        (isnan(compile_time) ? tsm_node_real(times, "compilation_time") : compile_time);
    return TSM_OK;
}

const tsm_json_format tsm_format_t4 = {
    .name = "t4",
    .list = "results",
    .has_head = has_head,
    .read_head = read_head,
    .read_item = read_item,
};
