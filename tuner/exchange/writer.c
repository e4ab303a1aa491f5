#include "tuner/exchange/writer.h"

#include <math.h>
#include <strings.h>

#include "tuner/base/csv.h"
#include "tuner/base/json.h"

static void begin_csv(const tsm_columns *columns, tsm_text *text) {
    for (size_t i = 0; i < columns->count; i++) {
        tsm_csv_add_cell(text, columns->names[i]);
        tsm_text_add(text, ",");
    }
    tsm_text_add(text, "status,time_ms");
    for (size_t i = 0; i < tsm_field_count(); i++) tsm_text_format(text, ",%s", tsm_field_name(i));
    tsm_text_add(text, "\n");
}

static void add_csv(const tsm_columns *columns, const tsm_record *record,
                    const tsm_settings *config, tsm_text *text) {
    for (size_t i = 0; i < columns->count; i++) {
        const tsm_value *value = tsm_settings_find(config, columns->names[i]);
        if (value && value->word) tsm_csv_add_cell(text, value->word);
        if (value && !value->word) tsm_value_format(*value, text);
        tsm_text_add(text, ",");
    }
    tsm_text_format(text, "%s,", tsm_verdict_name(record->verdict));
    tsm_scaled_format(record->timing.time_us, 1000, text);
    tsm_text cell = {0};
    for (size_t i = 0; i < tsm_field_count(); i++) {
        tsm_text_add(text, ",");
        tsm_text_truncate(&cell, 0);
        tsm_field_format(record, i, &cell);
        if (cell.length) tsm_csv_add_cell(text, cell.data);
    }
    text->failed |= cell.failed;
    tsm_text_free(&cell);
}

static void add_outcome(const tsm_record *record, tsm_text *json) {
    tsm_json_string(json, "status", tsm_verdict_name(record->verdict));
    tsm_json_number(json, "time_us", record->timing.time_us);
    tsm_fields_json(record, json);
}

static void begin_json(const tsm_columns *columns, tsm_text *text) {
    (void)columns;
    tsm_text_format(text, "{\"format\":\"tilesmith\",\"version\":%d,\"trials\":[\n",
                    TSM_EXPORT_VERSION);
}

static void add_json(const tsm_columns *columns, const tsm_record *record,
                     const tsm_settings *config, tsm_text *json) {
    (void)columns;
    tsm_json_open(json, NULL, '{');
    tsm_settings_json(config, json, "config");
    add_outcome(record, json);
    tsm_json_close(json, '}');
}

static void begin_t4(const tsm_columns *columns, tsm_text *text) {
    (void)columns;
    tsm_text_add(text, "{\"schema_version\":\"1.0.0\",\"metadata\":{\"timeunit\":\"milliseconds\"},"
                       "\"results\":[\n");
}

/* T4's tools expect Kernel Tuner's word in place of a failure's time. */
static const struct {
    const char *invalidity, *value;
} t4_verdicts[TSM_VERDICT_COUNT] = {
    [TSM_TRIAL_OK] = {"correct", "ErrorConfig"},
    [TSM_TRIAL_COMPILE_FAILED] = {"compile", "CompilationFailedConfig"},
    [TSM_TRIAL_LAUNCH_FAILED] = {"runtime", "RuntimeFailedConfig"},
    [TSM_TRIAL_CRASHED] = {"runtime", "RuntimeFailedConfig"},
    [TSM_TRIAL_TIMEOUT] = {"timeout", "RuntimeFailedConfig"},
    [TSM_TRIAL_WRONG_RESULT] = {"correctness", "RuntimeFailedConfig"},
};

static void add_t4(const tsm_columns *columns, const tsm_record *record, const tsm_settings *config,
                   tsm_text *json) {
    (void)columns;
    const bool timed = record->verdict == TSM_TRIAL_OK && isfinite(record->timing.time_us);
    tsm_json_open(json, NULL, '{');
    tsm_settings_json(config, json, "configuration");
    tsm_json_open(json, "times", '{');
    if (record->compile_ms >= 0 && isfinite(record->compile_ms))
        tsm_json_number(json, "compilation_time", record->compile_ms);
    tsm_json_open(json, "runtimes", '[');
    if (timed) tsm_scaled_format(record->timing.time_us, 1000, json);
    tsm_text_add(json, "]}");
    tsm_json_string(json, "invalidity", t4_verdicts[record->verdict].invalidity);
    tsm_json_integer(json, "correctness", record->verdict == TSM_TRIAL_OK);
    tsm_text_add(json, ",\"objectives\":[\"time\"],"
                       "\"measurements\":[{\"name\":\"time\",\"unit\":\"ms\",\"value\":");
    if (timed)
        tsm_scaled_format(record->timing.time_us, 1000, json);
    else
        tsm_text_format(json, "\"%s\"", t4_verdicts[record->verdict].value);
    tsm_text_add(json, "}]");
    tsm_json_open(json, "tilesmith", '{');
    add_outcome(record, json);
    tsm_text_add(json, "}}");
}

tsm_status tsm_writer_find(const char *name, const tsm_writer **writer, tsm_error *error) {
    static const tsm_writer writers[] = {
        {"csv", true, "\n", "\n", begin_csv, add_csv},
        {"t4", false, ",\n", "\n]}\n", begin_t4, add_t4},
        {"json", false, ",\n", "\n]}\n", begin_json, add_json},
    };
    for (*writer = writers; *writer < writers + TSM_COUNT(writers); ++*writer)
        if (!strcasecmp(name, (*writer)->name)) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "the format is csv, t4, json or c-header, not '%s'",
                    name);
}
