#include "tuner/exchange/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/array.h"
#include "tuner/base/csv.h"
#include "tuner/base/map.h"
#include "tuner/exchange/reader.h"
#include "tuner/model/space.h"

typedef struct reader {
    tsm_recording *recording;
    tsm_csv *csv;
    tsm_parameter *parameters;
    size_t status_column, time_column;
    size_t value_capacity[TSM_MAX_PARAMETERS], config_capacity, time_capacity;
    tsm_map values; /* a column and a value, to the value's index */
    tsm_map lines;  /* a configuration, to its line */
} reader;

static tsm_hash value_key(size_t column, tsm_value value) {
    return (tsm_hash){column, tsm_random_next(&(tsm_random){(uint64_t)value.number})};
}

static size_t find_column(const tsm_csv_row *header, size_t from, const char *name) {
    while (from < header->count && strcasecmp(header->cells[from], name) != 0) from++;
    return from;
}

static size_t find_parameter(const tsm_parameters *parameters, const char *name) {
    size_t i = 0;
    while (i < parameters->count && strcmp(parameters->items[i].name, name) != 0) i++;
    return i;
}

static tsm_status read_header(reader *in, const tsm_csv_row *header, tsm_error *error) {
    tsm_recording *recording = in->recording;
    const size_t count = in->status_column = find_column(header, 0, "status");
    in->time_column = find_column(header, count, "time_ms");
    if (in->time_column == header->count) in->time_column = find_column(header, count, "time_us");
    if (!count || in->time_column == header->count)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "expected the parameters' columns, then status, then time_ms or time_us");
    if (count > TSM_MAX_PARAMETERS)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than %d parameters", TSM_MAX_PARAMETERS);
    in->parameters = tsm_arena_array(&recording->arena, count, sizeof *in->parameters);
    if (!in->parameters) return tsm_fail_memory(error);
    recording->parameters.items = in->parameters;
    for (size_t i = 0; i < count; i++, recording->parameters.count++) {
        const char *name = header->cells[i];
        if (!*name) return tsm_fail(error, TSM_ERROR_INPUT, "column %zu has no name", i + 1);
        if (find_parameter(&recording->parameters, name) < i)
            return tsm_fail(error, TSM_ERROR_INPUT, "two columns are named %s", name);
        in->parameters[i].name = tsm_arena_copy(&recording->arena, name);
        if (!in->parameters[i].name) return tsm_fail_memory(error);
    }
    return TSM_OK;
}

static tsm_status add_value(reader *in, size_t column, tsm_value value, tsm_error *error) {
    tsm_parameter *parameter = &in->parameters[column];
    tsm_arena *arena = &in->recording->arena;
    tsm_value *values = (tsm_value *)parameter->values;
    if (parameter->count == TSM_MAX_VALUES)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s has more than %d values", parameter->name,
                        TSM_MAX_VALUES);
    if (parameter->count == in->value_capacity[column]) {
        in->value_capacity[column] = 2 * parameter->count + 16;
        values = tsm_arena_array(arena, in->value_capacity[column], sizeof *values);
        if (!values) return tsm_fail_memory(error);
        for (size_t i = 0; i < parameter->count; i++) values[i] = parameter->values[i];
        parameter->values = values;
    }
    if (value.word && !(value.word = tsm_arena_copy(arena, value.word)))
        return tsm_fail_memory(error);
    if (!tsm_map_put(&in->values, value_key(column, value), parameter->count))
        return tsm_fail_memory(error);
    values[parameter->count++] = value;
    return TSM_OK;
}

static tsm_status read_config(reader *in, const tsm_csv_row *row, tsm_config *config,
                              tsm_error *error) {
    *config = (tsm_config){0};
    for (size_t i = 0; i < in->status_column; i++) {
        tsm_value value = {0};
        size_t index = in->parameters[i].count;
        if (!*row->cells[i])
            return tsm_fail(error, TSM_ERROR_INPUT, "%s has no value", in->parameters[i].name);
        if (!tsm_csv_integer(in->csv, row->cells[i], &value.number))
            value = tsm_value_of(row->cells[i]);
        if (!tsm_map_get(&in->values, value_key(i, value), &index))
            TSM_TRY(add_value(in, i, value, error));
        config->index[i] = (uint16_t)index;
    }
    return TSM_OK;
}

static tsm_status read_time(const reader *in, const tsm_csv_row *row, double *time,
                            tsm_error *error) {
    const char *status = row->cells[in->status_column], *cell = row->cells[in->time_column];
    *time = NAN;
    if (!*status) return tsm_fail(error, TSM_ERROR_INPUT, "the status is missing");
    tsm_verdict verdict;
    TSM_TRY(tsm_read_status(status, &verdict, error));
    if (verdict != TSM_TRIAL_OK || strcasecmp(cell, "nan") == 0) return TSM_OK;
    if (!tsm_csv_real(in->csv, cell, time) || *time < 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "the status is ok, but '%s' is not a time", cell);
    if (*time == 0) *time = NAN;
    return TSM_OK;
}

static tsm_status read_row(reader *in, const tsm_csv_row *row, tsm_error *error) {
    tsm_recording *recording = in->recording;
    const size_t at = recording->count;
    size_t earlier = 0;
    if (at == TSM_SPACE_LIST_LIMIT)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than %d rows", TSM_SPACE_LIST_LIMIT);
    if (!TSM_RESERVE(recording->configs, in->config_capacity, at + 1) ||
        !TSM_RESERVE(recording->times, in->time_capacity, at + 1))
        return tsm_fail_memory(error);
    TSM_TRY(read_config(in, row, &recording->configs[at], error));
    TSM_TRY(read_time(in, row, &recording->times[at], error));
    const tsm_hash key = tsm_config_hash(&recording->configs[at]);
    if (tsm_map_get(&in->lines, key, &earlier))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "the same configuration as on line %zu; a recording is of one shape on "
                        "one device",
                        earlier);
    recording->count++;
    return tsm_map_put(&in->lines, key, (size_t)row->line) ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status read_rows(reader *in, const char *path, tsm_error *error) {
    for (;;) {
        tsm_csv_row row;
        TSM_TRY(tsm_csv_next(in->csv, &row, error));
        if (!row.count) break;
        const tsm_status status =
            in->parameters ? read_row(in, &row, error) : read_header(in, &row, error);
        if (status == TSM_OK) continue;
        tsm_error_prefix(error, "%s:%ld: ", path, row.line);
        return status;
    }
    if (!in->recording->count) return tsm_fail(error, TSM_ERROR_INPUT, "%s has no rows", path);
    return TSM_OK;
}

tsm_status tsm_recording_read(const char *path, tsm_recording *recording, tsm_error *error) {
    reader in = {.recording = recording};
    TSM_TRY(tsm_csv_open(path, &in.csv, error));
    const tsm_status status = read_rows(&in, path, error);
    tsm_csv_close(in.csv);
    tsm_map_free(&in.values);
    tsm_map_free(&in.lines);
    return status;
}

void tsm_recording_free(tsm_recording *recording) {
    free(recording->configs);
    free(recording->times);
    tsm_arena_free(&recording->arena);
}

static void restate_rows(tsm_recording *recording, const tsm_parameters *parameters,
                         const size_t *columns, const tsm_map *values) {
    const tsm_parameters *own = &recording->parameters;
    tsm_random random = {0};
    size_t kept = 0;
    for (size_t row = 0; row < recording->count; row++) {
        tsm_config config = {0};
        bool listed = true;
        for (size_t p = 0; p < parameters->count && listed; p++) {
            const size_t column = columns[p];
            size_t index = tsm_random_below(&random, parameters->items[p].count);
            if (column < own->count) {
                const size_t own_index = recording->configs[row].index[column];
                listed =
                    tsm_map_get(values, value_key(p, own->items[column].values[own_index]), &index);
            }
            config.index[p] = (uint16_t)index;
        }
        recording->configs[kept] = config;
        recording->times[kept] = recording->times[row];
        kept += listed;
    }
    recording->count = kept;
    recording->parameters = *parameters;
}

tsm_status tsm_recording_restate(tsm_recording *recording, const tsm_parameters *parameters,
                                 tsm_error *error) {
    size_t columns[TSM_MAX_PARAMETERS], shared = 0;
    tsm_map values = {0};
    bool stored = true;
    for (size_t p = 0; p < parameters->count; p++) {
        const tsm_parameter *parameter = &parameters->items[p];
        columns[p] = find_parameter(&recording->parameters, parameter->name);
        shared += columns[p] < recording->parameters.count;
        for (size_t i = 0; i < parameter->count && stored; i++)
            stored = tsm_map_put(&values, value_key(p, parameter->values[i]), i);
    }
    if (!shared) recording->count = 0;
    if (stored) restate_rows(recording, parameters, columns, &values);
    tsm_map_free(&values);
    return stored ? TSM_OK : tsm_fail_memory(error);
}
