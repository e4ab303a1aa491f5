#include "tools/cli/check_output.h"

#include <stdio.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tuner/base/json.h"

enum { FAILURES_SHOWN = 3 }; /* of each status in each column */

static const char lane_finding[] = "right at 32 and wrong at 64";

static void add_figure(tsm_text *json, const char *key, double figure) {
    if (figure >= 0)
        tsm_json_number(json, key, figure);
    else
        tsm_json_raw(json, key, "null");
}

void tsm_check_resources_json(const tsm_resources *resources, const char *limit, tsm_text *json) {
    add_figure(json, "registers", resources->registers);
    add_figure(json, "scalar_registers", resources->scalar_registers);
    add_figure(json, "shared_bytes", resources->shared_bytes);
    add_figure(json, "spill_bytes", resources->spill_bytes);
    add_figure(json, "occupancy", resources->occupancy);
    tsm_json_string(json, "limited_by", limit);
}

void tsm_check_lines_json(const tsm_lane_diagnosis *diagnosis, tsm_text *json) {
    tsm_json_open(json, "likely_lines", '[');
    for (size_t i = 0; i < diagnosis->line_count; i++) {
        const tsm_suspect_line *line = &diagnosis->lines[i];
        tsm_json_open(json, NULL, '{');
        tsm_json_string(json, "file", line->file);
        tsm_json_integer(json, "line", line->line);
        tsm_json_string(json, "text", line->text);
        tsm_json_string(json, "reason", line->reason);
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
}

static void add_json(const tsm_check *check, const tsm_check_column *column, size_t position,
                     const tsm_lane_diagnosis *diagnosis, tsm_text *json) {
    const tsm_check_result *result = &column->results[position];
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "kernel", check->spec->name);
    if (column->lanes)
        tsm_json_integer(json, "lanes", column->lanes);
    else
        tsm_json_string(json, "target", column->name);
    tsm_config_json(&check->spec->parameters, &check->configs[position], json, "config");
    tsm_json_string(json, "status", tsm_check_status(result));
    tsm_shape_json(check->spec, result->shape, json, "shape");
    if (!column->lanes) tsm_check_resources_json(&result->resources, result->limit, json);
    tsm_json_string(json, "message", *result->message ? result->message : NULL);
    if (column->lanes == 64 && tsm_check_assumes_32_lanes(check, position)) {
        tsm_json_string(json, "finding", lane_finding);
        tsm_check_lines_json(diagnosis, json);
    }
    tsm_json_close(json, '}');
}

tsm_status tsm_check_print_json(const tsm_check *check, const tsm_lane_diagnosis *diagnosis,
                                tsm_error *error) {
    tsm_text line = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; i < check->column_count; i++) {
        for (size_t j = 0; j < check->config_count && !status; j++) {
            if (!check->columns[i].results[j].shape) continue;
            add_json(check, &check->columns[i], j, diagnosis, &line);
            status = tsm_cli_print(&line, error);
        }
    }
    tsm_text_free(&line);
    return status;
}

/* A target's name, with the shape values that reach the source. */
static void add_title(const tsm_spec *spec, const tsm_check_column *column, tsm_text *text) {
    tsm_text_add(text, column->name);
    for (size_t i = 0; i < spec->dimension_count && !column->lanes; i++) {
        if (!spec->dimensions[i].is_define) continue;
        tsm_text_format(text, " %s=", spec->dimensions[i].name);
        tsm_value_format(column->problems->shape.values[i], text);
    }
}

/* Moves the text into a cell. */
static void flush_cell(tsm_table *table, tsm_text *text) {
    tsm_table_cell(table, "%s", tsm_text_string(text));
    table->cells.failed |= text->failed;
    tsm_text_free(text);
}

static tsm_status print_runs(const tsm_check *check, tsm_error *error) {
    const tsm_parameters *parameters = &check->spec->parameters;
    tsm_table table = {0};
    tsm_table_cell(&table, "#");
    for (size_t i = 0; i < parameters->count; i++)
        tsm_table_cell(&table, "%s", parameters->items[i].name);
    for (size_t i = 0; i < check->column_count && check->columns[i].lanes; i++)
        tsm_table_cell(&table, "%s", check->columns[i].name);
    tsm_table_end_row(&table);
    for (size_t row = 0; row < check->config_count; row++) {
        tsm_table_cell(&table, "%zu", row + 1);
        for (size_t i = 0; i < parameters->count; i++) {
            tsm_text value = {0};
            tsm_value_format(parameters->items[i].values[check->configs[row].index[i]], &value);
            flush_cell(&table, &value);
        }
        for (size_t i = 0; i < check->column_count && check->columns[i].lanes; i++) {
            const tsm_check_result *result = &check->columns[i].results[row];
            tsm_table_cell(&table, "%s", result->shape ? tsm_check_status(result) : "-");
        }
        if (tsm_check_assumes_32_lanes(check, row)) tsm_table_cell(&table, "%s", lane_finding);
        tsm_table_end_row(&table);
    }
    return tsm_table_print(&table, error);
}

static void add_resource_cells(const tsm_check_result *result, tsm_table *table) {
    const tsm_resources resources = result->shape ? result->resources : TSM_RESOURCES_UNKNOWN;
    tsm_table_cell(table, "|");
    tsm_table_count(table, resources.registers);
    tsm_table_count(table, resources.spill_bytes);
    tsm_table_count(table, resources.shared_bytes);
    tsm_table_percent(table, resources.occupancy);
    if (result->verdict != TSM_TRIAL_OK)
        tsm_table_cell(table, "(%s)", tsm_check_status(result));
    else
        tsm_table_cell(table, "%s", result->limit ? result->limit : "-");
}

static tsm_status print_resources(const tsm_check *check, const tsm_check_column *const *columns,
                                  size_t count, tsm_error *error) {
    static const char *const headings[] = {"|", "regs", "spill", "shared", "occupancy", "limit"};
    tsm_table table = {0};
    tsm_table_cell(&table, "#");
    for (size_t i = 0; i < count; i++) {
        tsm_text title = {0};
        tsm_text_add(&title, "| ");
        add_title(check->spec, columns[i], &title);
        flush_cell(&table, &title);
        for (size_t j = 1; j < TSM_COUNT(headings); j++) tsm_table_cell(&table, "%s", headings[j]);
    }
    tsm_table_end_row(&table);
    for (size_t row = 0; row < check->config_count; row++) {
        tsm_table_cell(&table, "%zu", row + 1);
        for (size_t i = 0; i < count; i++) add_resource_cells(&columns[i]->results[row], &table);
        tsm_table_end_row(&table);
    }
    putchar('\n');
    return tsm_table_print(&table, error);
}

/* Targets stand side by side, in one table for each way that the shapes compile. */
tsm_status tsm_check_print_tables(const tsm_check *check, tsm_error *error) {
    TSM_TRY(print_runs(check, error));
    const tsm_check_column *first = check->columns, *end = first + check->column_count;
    while (first < end && first->lanes) first++;
    size_t variants = 0;
    while (first + variants < end && strcmp(first[variants].name, first->name) == 0) variants++;
    for (size_t variant = 0; variant < variants; variant++) {
        const tsm_check_column *shown[3];
        size_t count = 0;
        for (size_t i = variant; first + i < end; i += variants) {
            if (!first[i].unavailable) shown[count++] = &first[i];
            if (!count || (count < TSM_COUNT(shown) && i + variants < (size_t)(end - first)))
                continue;
            TSM_TRY(print_resources(check, shown, count, error));
            count = 0;
        }
    }
    return TSM_OK;
}

void tsm_check_add_message(const char *message, tsm_text *text) {
    for (const char *line = message; *line; line += *line == '\n') {
        const int length = (int)strcspn(line, "\n");
        tsm_text_format(text, "\n    %.*s", length, line);
        line += length;
    }
    tsm_text_add(text, "\n");
}

static void add_failures(const tsm_check *check, const tsm_check_column *column, tsm_text *text) {
    size_t shown[TSM_VERDICT_COUNT] = {0};
    for (size_t i = 0; i < check->config_count && !column->unavailable; i++) {
        const tsm_check_result *result = &column->results[i];
        if (result->verdict == TSM_TRIAL_OK || shown[result->verdict] >= FAILURES_SHOWN) continue;
        shown[result->verdict] += result->not_runnable ? FAILURES_SHOWN : 1;
        tsm_text_format(text, "  %s with ", tsm_check_status(result));
        tsm_config_format(&check->spec->parameters, &check->configs[i], text);
        tsm_text_add(text, check->spec->dimension_count ? " at " : "");
        tsm_shape_format(check->spec, result->shape, text);
        tsm_check_add_message(result->message, text);
    }
}

static void add_counts(const tsm_check *check, const tsm_check_column *column, tsm_text *text) {
    size_t counts[TSM_VERDICT_COUNT] = {0}, not_runnable = 0, not_valid = 0;
    for (size_t i = 0; i < check->config_count; i++) {
        const tsm_check_result *result = &column->results[i];
        if (!result->shape)
            not_valid++;
        else if (result->not_runnable)
            not_runnable++;
        else
            counts[result->verdict]++;
    }
    tsm_text_format(text, "%zu ok", counts[TSM_TRIAL_OK]);
    for (tsm_verdict verdict = TSM_TRIAL_OK + 1; verdict < TSM_VERDICT_COUNT; verdict++)
        if (counts[verdict])
            tsm_text_format(text, ", %zu %s", counts[verdict], tsm_verdict_name(verdict));
    if (not_runnable) tsm_text_format(text, ", %zu not_runnable", not_runnable);
    if (not_valid) tsm_text_format(text, ", %zu ruled out by the constraints", not_valid);
}

void tsm_check_add_lines(const tsm_lane_diagnosis *diagnosis, const char *indent, tsm_text *text) {
    for (size_t i = 0; i < diagnosis->line_count; i++) {
        const tsm_suspect_line *line = &diagnosis->lines[i];
        tsm_text_format(text, "%s%s:%d: %s\n%s    %s\n", indent, line->file, line->line,
                        line->reason, indent, line->text);
    }
}

static void add_diagnosis(const tsm_lane_diagnosis *diagnosis, tsm_text *text) {
    tsm_text_format(text, "\nRight at 32 lanes and wrong at 64: %zu of %zu configurations%s%s.\n",
                    diagnosis->affected, diagnosis->compared,
                    *diagnosis->condition ? ", those with " : "", diagnosis->condition);
    tsm_text_add(text, "AMD's CDNA GPUs, such as MI300X, have 64 lanes.");
    tsm_text_add(text, diagnosis->line_count ? " The likely lines:\n" : "\n");
    tsm_check_add_lines(diagnosis, "  ", text);
}

void tsm_check_summarize(const tsm_check *check, const tsm_lane_diagnosis *diagnosis,
                         tsm_text *text) {
    for (size_t i = 0; i < check->column_count; i++) {
        const tsm_check_column *column = &check->columns[i];
        if (column->unavailable) continue;
        add_title(check->spec, column, text);
        tsm_text_add(text, ": ");
        add_counts(check, column, text);
        tsm_text_add(text, "\n");
        add_failures(check, column, text);
    }
    if (diagnosis->affected) add_diagnosis(diagnosis, text);
}
