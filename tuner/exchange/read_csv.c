/* CSV: the parameters' columns, then status and time_ms, then any of the record's fields. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/csv.h"
#include "tuner/exchange/reader.h"

/* A column's role is one of these, or the number of a field. */
enum { ABSENT = TSM_CSV_MAX_COLUMNS, PARAMETER, IGNORED };

typedef struct table {
    tsm_import_reader *reader;
    tsm_csv *csv;
    const char *unread; /* of the input's last chunk */
    size_t unread_size;
    tsm_arena arena, row_arena;
    const char **names;
    size_t *roles;
    size_t status_column, time_column;
    long double unit_us;
} table;

static tsm_status supply(void *user, char *buffer, size_t size, size_t *got, tsm_error *error) {
    table *self = user;
    if (!self->unread_size)
        TSM_TRY(tsm_input_next(self->reader->input, &self->unread, &self->unread_size, error));
    *got = size < self->unread_size ? size : self->unread_size;
    memcpy(buffer, self->unread, *got);
    self->unread += *got;
    self->unread_size -= *got;
    return TSM_OK;
}

/* The last of that name, since a parameter may have it too. */
static size_t find_column(const tsm_csv_row *header, const char *name) {
    for (size_t i = header->count; i-- > 0;)
        if (!strcasecmp(header->cells[i], name)) return i;
    return ABSENT;
}

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcasecmp(word, *words) != 0) words++;
    return *words != NULL;
}

/* Parameters stand before the outcome. Where a file shows that it keeps another order, they are
 * whichever columns mean nothing else. A column with no name only numbers the rows. */
static size_t role_of(const table *self, const tsm_csv_row *header, size_t column) {
    static const char *const key_names[] = {"kernel", "shape", "device", "arch", NULL};
    const size_t outcome =
        self->status_column < self->time_column ? self->status_column : self->time_column;
    const bool is_shuffled = !outcome || find_column(header, "compile_ms") < outcome ||
                             find_column(header, "source_hash") < outcome;
    const char *name = header->cells[column], *suffix = strrchr(name, '_');
    if (!*name || column == self->status_column || column == self->time_column) return IGNORED;
    size_t field;
    const bool is_field = tsm_field_find(name, &field) && find_column(header, name) == column;
    if (is_field && (column > outcome || is_shuffled || is_one_of(name, key_names))) return field;
    const bool is_time = suffix && is_one_of(suffix, (const char *[]){"_ms", "_us", NULL});
    if (is_shuffled ? !is_time : column < outcome) return PARAMETER;
    if (!is_time)
        self->reader->warning = "columns after the status that are not known are left out";
    return IGNORED;
}

static tsm_status read_header(table *self, const tsm_csv_row *header, tsm_error *error) {
    self->status_column = find_column(header, "status");
    self->time_column = find_column(header, "time_ms");
    self->unit_us = self->time_column == ABSENT ? 1 : 1000;
    if (self->time_column == ABSENT) self->time_column = find_column(header, "time_us");
    if (self->time_column == ABSENT)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "it is neither a JSON object nor CSV with a time_ms or time_us column");
    self->names = tsm_arena_array(&self->arena, header->count, sizeof *self->names);
    self->roles = tsm_arena_array(&self->arena, header->count, sizeof *self->roles);
    if (!self->names || !self->roles) return tsm_fail_memory(error);
    for (size_t i = 0; i < header->count; i++) {
        self->roles[i] = role_of(self, header, i);
        self->names[i] = tsm_arena_copy(&self->arena, header->cells[i]);
        if (!self->names[i]) return tsm_fail_memory(error);
    }
    return TSM_OK;
}

/* A number that was saved with a comma, respelt. NULL when memory runs out. */
static const char *plain(table *self, const char *cell) {
    double value;
    if (!strchr(cell, ',') || !tsm_csv_real(self->csv, cell, &value)) return cell;
    tsm_text text = {0};
    tsm_scaled_format(value, 1, &text);
    const char *kept = text.failed ? NULL : tsm_arena_copy(&self->row_arena, text.data);
    tsm_text_free(&text);
    return kept;
}

/* An empty cell may be a parameter of another kernel. */
static tsm_status read_cells(table *self, const tsm_csv_row *row, tsm_collector *collector,
                             tsm_record *record, tsm_error *error) {
    for (size_t i = 0; i < row->count; i++) {
        if (self->roles[i] == IGNORED || !*row->cells[i]) continue;
        const char *cell = plain(self, row->cells[i]);
        if (!cell) return tsm_fail_memory(error);
        TSM_TRY(self->roles[i] == PARAMETER
                    ? tsm_collect_text(collector, self->names[i], cell, error)
                    : tsm_field_parse(record, self->roles[i], cell, error));
    }
    return TSM_OK;
}

static tsm_status read_outcome(table *self, const tsm_csv_row *row, tsm_record *record,
                               tsm_error *error) {
    const char *status = self->status_column == ABSENT ? NULL : row->cells[self->status_column];
    const char *time = plain(self, row->cells[self->time_column]);
    if (!time) return tsm_fail_memory(error);
    double time_us;
    const bool is_number = tsm_scaled_parse(time, self->unit_us, &time_us);
    tsm_verdict verdict = TSM_TRIAL_OK;
    if (status && *status) TSM_TRY(tsm_read_status(status, &verdict, error));
    if (verdict == TSM_TRIAL_OK) {
        if (!is_number && (status || (*time && !tsm_is_failure_word(time))))
            return tsm_fail(error, TSM_ERROR_INPUT, "'%.80s' is not a time, and no status says why",
                            time);
        tsm_record_set_time(record, time, self->unit_us);
    } else if (tsm_verdict_parse(status, &record->verdict)) {
        if (is_number && isfinite(time_us)) record->timing.time_us = time_us;
    } else {
        tsm_record_fail(record, status);
    }
    return TSM_OK;
}

/* Such as a note under the table, which would pass for a failed trial of one parameter. */
static bool is_stray_line(const table *self, const tsm_csv_row *row) {
    size_t parameters = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (i && *row->cells[i]) return false;
        parameters += self->roles[i] == PARAMETER;
    }
    return self->roles[0] == PARAMETER && parameters > 1;
}

static tsm_status read_row(table *self, const tsm_csv_row *row, tsm_error *error) {
    if (is_stray_line(self, row))
        return tsm_fail(error, TSM_ERROR_INPUT, "'%.80s' is alone in its row, so it is no trial",
                        row->cells[0]);
    tsm_import_reader *reader = self->reader;
    tsm_record record = tsm_record_empty();
    tsm_collector collector = {0};
    const tsm_status status = read_cells(self, row, &collector, &record, error);
    TSM_TRY(tsm_collector_finish(&collector, status, &reader->config, error));
    record.config = reader->config.data;
    TSM_TRY(read_outcome(self, row, &record, error));
    return reader->accept(reader->user, &record, error);
}

static tsm_status read_rows(table *self, tsm_error *error) {
    for (bool is_header = true;; is_header = false) {
        tsm_csv_row row;
        TSM_TRY(tsm_csv_next(self->csv, &row, error));
        if (!row.count) return TSM_OK;
        const tsm_status status =
            is_header ? read_header(self, &row, error) : read_row(self, &row, error);
        tsm_arena_free(&self->row_arena);
        if (status == TSM_ERROR_INPUT)
            tsm_error_prefix(error, "%s:%ld: ", tsm_input_name(self->reader->input), row.line);
        TSM_TRY(status);
    }
}

tsm_status tsm_read_csv(tsm_import_reader *reader, tsm_error *error) {
    table self = {.reader = reader};
    reader->format = "csv";
    TSM_TRY(tsm_csv_open_stream(tsm_input_name(reader->input), supply, &self, &self.csv, error));
    const tsm_status status = read_rows(&self, error);
    tsm_csv_close(self.csv);
    tsm_arena_free(&self.arena);
    return status;
}
