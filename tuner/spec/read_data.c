/* What buffers start as and must end as: fills, and the names of data files. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/file.h"
#include "tuner/base/number.h"
#include "tuner/base/suggest.h"
#include "tuner/spec/reader.h"

/* A name that holds shape values is kept as it is. The first shape's file must exist, which catches
 * a misspelling; another shape's is missed only when that shape is run. */
tsm_status tsm_read_data_path(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                              const char **found) {
    const tsm_spec *spec = reader->spec;
    const char *pattern = NULL;
    TSM_TRY(tsm_read_text(reader, node, what, &pattern));
    if (!pattern) return TSM_OK;
    tsm_text path = {0};
    const bool varies = tsm_shape_path(spec, &spec->shapes.items[0], pattern, &path);
    tsm_status status = tsm_reader_find(reader, node, tsm_text_string(&path), false, found);
    tsm_text_truncate(&path, 0);
    if (status == TSM_OK && varies) {
        tsm_path_beside(&path, spec->path, pattern);
        status = tsm_reader_keep_text(reader, &path, found);
    }
    tsm_text_free(&path);
    return status;
}

/* A plain number or an infinity goes into `real`, and anything else into the formula. */
tsm_status tsm_read_real(tsm_spec_reader *reader, const tsm_yaml *node, const char *what, int flags,
                         double *real, tsm_formula *formula) {
    const char *magnitude = node->text + (*node->text == '-');
    if (tsm_parse_real(node->text, real)) return TSM_OK;
    *real = 0;
    if (strcasecmp(magnitude + (*magnitude == '.'), "inf") != 0)
        return tsm_read_formula(reader, node, what, flags | TSM_FORMULA_REAL, formula);
    *real = magnitude == node->text ? INFINITY : -INFINITY;
    return TSM_OK;
}

tsm_status tsm_read_constant_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill) {
    fill->kind = TSM_FILL_CONSTANT;
    return tsm_read_real(reader, node, "a fill", TSM_FORMULA_NO_PARAMETERS, &fill->low,
                         &fill->low_formula);
}

static tsm_status read_range_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill) {
    const bool is_pair = node->kind == TSM_YAML_LIST && node->count == 2;
    const tsm_yaml *low =
        is_pair ? node->items[0] : tsm_reader_either(node, TSM_KEYS("from", "min", "low"));
    const tsm_yaml *high =
        is_pair ? node->items[1] : tsm_reader_either(node, TSM_KEYS("to", "max", "high"));
    if (!low || !high)
        return tsm_yaml_fail(node, reader->error,
                             "a range to fill from is [low, high] or {from: low, to: high}");
    TSM_TRY(tsm_read_constant_fill(reader, low, fill));
    fill->kind = TSM_FILL_RANGE;
    return tsm_read_real(reader, high, "a fill", TSM_FORMULA_NO_PARAMETERS, &fill->high,
                         &fill->high_formula);
}

static tsm_status read_file_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill) {
    *fill = (tsm_fill){.kind = TSM_FILL_FILE};
    return tsm_read_data_path(reader, node, "a fill's file", &fill->path);
}

static tsm_status read_word_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill) {
    static const char *const words[] = {"random", "zero", "zeros", "one", "ones"};
    tsm_suggestion suggestion = {.word = node->text};
    for (size_t i = 0; i < TSM_COUNT(words); i++) {
        tsm_suggestion_offer(&suggestion, words[i]);
        if (strcmp(node->text, words[i]) != 0) continue;
        *fill = (tsm_fill){i ? TSM_FILL_CONSTANT : TSM_FILL_RANDOM, .low = *words[i] == 'o'};
        return TSM_OK;
    }
    tsm_status status = tsm_read_constant_fill(reader, node, fill);
    if (status != TSM_ERROR_INPUT || fill->low_formula.expr) return status;
    status = read_file_fill(reader, node, fill);
    if (status != TSM_ERROR_INPUT || strpbrk(node->text, "./")) return status;
    tsm_yaml_error(node, reader->error,
                   "'%.200s' is not a fill: use random, zero, a number, [low, high] or a file",
                   node->text);
    tsm_suggestion_append(&suggestion, reader->error);
    return TSM_ERROR_INPUT;
}

tsm_status tsm_read_fill(tsm_spec_reader *reader, const tsm_yaml *node, tsm_fill *fill) {
    if (!node) return TSM_OK;
    if (node->kind == TSM_YAML_SCALAR) return read_word_fill(reader, node, fill);
    if (node->kind == TSM_YAML_LIST) return read_range_fill(reader, node, fill);
    TSM_TRY(tsm_yaml_check_keys(node, "a fill",
                                TSM_KEYS("from", "to", "min", "max", "low", "high", "range",
                                         "random", "file", "path", "value"),
                                reader->error));
    const tsm_yaml *only = node->count == 1 ? node->items[0] : NULL;
    if (only && tsm_reader_either(node, TSM_KEYS("file", "path")))
        return read_file_fill(reader, only, fill);
    if (only && tsm_yaml_get(node, "value")) return tsm_read_constant_fill(reader, only, fill);
    if (node->count > 2)
        return tsm_yaml_fail(node, reader->error, "a fill is one file, one value or one range");
    return read_range_fill(reader, only && only->count ? only : node, fill);
}
