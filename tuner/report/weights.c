#include "tuner/report/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/array.h"
#include "tuner/base/csv.h"
#include "tuner/base/file.h"
#include "tuner/model/value.h"

enum { MOST_WEIGHTS = 65536 };

/* A column that is not there is at the row's count. */
typedef struct weight_columns {
    size_t kernel, shape, share;
} weight_columns;

static size_t column_named(const tsm_csv_row *header, const char *name) {
    size_t column = 0;
    while (column < header->count && strcasecmp(header->cells[column], name) != 0) column++;
    return column;
}

static tsm_status read_shape(const char *cell, tsm_arena *arena, const char **shape,
                             tsm_error *error) {
    tsm_settings settings;
    tsm_text text = {0};
    TSM_TRY(tsm_settings_parse(cell, arena, &settings, error));
    tsm_settings_format(&settings, &text);
    *shape = text.failed ? NULL : tsm_arena_copy(arena, tsm_text_string(&text));
    tsm_text_free(&text);
    return *shape ? TSM_OK : tsm_fail_memory(error);
}

/* A spreadsheet writes a share as "12.5%". */
static bool read_share(const tsm_csv *csv, const char *cell, double *share) {
    char number[64];
    if (!tsm_copy_string(number, sizeof number, cell)) return false;
    char *percent = strchr(number, '%');
    if (percent && !percent[1]) number[strcspn(number, " %")] = '\0';
    if (!tsm_csv_real(csv, number, share)) return false;
    if (percent) *share /= 100;
    return *share >= 0;
}

static tsm_status add_weight(const tsm_csv *csv, const tsm_csv_row *row, weight_columns columns,
                             tsm_weights *weights, tsm_error *error) {
    tsm_weight weight = {tsm_arena_copy(&weights->arena, row->cells[columns.kernel]), ""};
    if (weights->count == MOST_WEIGHTS)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d rows", MOST_WEIGHTS);
    if (!weight.kernel || !TSM_RESERVE(weights->items, weights->capacity, weights->count + 1))
        return tsm_fail_memory(error);
    if (!*weight.kernel) return tsm_fail(error, TSM_ERROR_INPUT, "the kernel has no name");
    if (!read_share(csv, row->cells[columns.share], &weight.share))
        return tsm_fail(error, TSM_ERROR_INPUT, "a share is a number from 0 up, not '%.100s'",
                        row->cells[columns.share]);
    if (columns.shape < row->count && *row->cells[columns.shape])
        TSM_TRY(read_shape(row->cells[columns.shape], &weights->arena, &weight.shape, error));
    weights->items[weights->count++] = weight;
    return TSM_OK;
}

static tsm_status read_rows(const char *path, tsm_csv *csv, tsm_weights *weights,
                            tsm_error *error) {
    tsm_csv_row row;
    TSM_TRY(tsm_csv_next(csv, &row, error));
    const weight_columns columns = {column_named(&row, "kernel"), column_named(&row, "shape"),
                                    column_named(&row, "share")};
    if (columns.kernel == row.count || columns.share == row.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s needs the columns kernel and share", path);
    double sum = 0;
    for (;;) {
        TSM_TRY(tsm_csv_next(csv, &row, error));
        if (!row.count) break;
        const tsm_status status = add_weight(csv, &row, columns, weights, error);
        if (status != TSM_OK) {
            tsm_error_prefix(error, "%s:%ld: ", path, row.line);
            return status;
        }
        sum += weights->items[weights->count - 1].share;
    }
    if (sum <= 0 || isinf(sum))
        return tsm_fail(error, TSM_ERROR_INPUT, "%s: the shares add up to %g", path, sum);
    for (size_t i = 0; i < weights->count; i++) weights->items[i].share /= sum;
    return TSM_OK;
}

tsm_status tsm_weights_read(const char *path, tsm_weights *weights, tsm_error *error) {
    tsm_text inside = {0};
    tsm_csv *csv = NULL;
    *weights = (tsm_weights){0};
    tsm_text_format(&inside, "%s/" TSM_WEIGHTS_FILE, path);
    if (tsm_file_exists(tsm_text_string(&inside))) path = inside.data;
    tsm_status status = tsm_csv_open(path, &csv, error);
    if (status == TSM_OK) status = read_rows(path, csv, weights, error);
    tsm_csv_close(csv);
    tsm_text_free(&inside);
    return status;
}

void tsm_weights_free(tsm_weights *weights) {
    tsm_arena_free(&weights->arena);
    free(weights->items);
}
