/* What a calling program changes in a spec. load.h lists the keys of its request. */
#include <math.h>
#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/spec/reader.h"

/* Leaves the error without a place, since the caller wrote the name and no file has it. */
static tsm_status find_argument(tsm_spec_reader *reader, const char *name, tsm_argument **found) {
    tsm_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < reader->argument_count; i++) {
        tsm_argument *argument = *found = &reader->arguments[i];
        const bool has_value =
            tsm_argument_is_array(argument) || argument->kind == TSM_ARGUMENT_SCALAR;
        if (argument->is_inline || !has_value) continue;
        if (!strcmp(argument->name, name)) return TSM_OK;
        tsm_suggestion_offer(&suggestion, argument->name);
    }
    tsm_error_set(reader->error, TSM_ERROR_INPUT, "%s has no buffer or scalar named '%.100s'",
                  reader->spec->shown_path, name);
    tsm_suggestion_append(&suggestion, reader->error);
    return TSM_ERROR_INPUT;
}

static bool is_constant(const tsm_formula *formula) {
    for (size_t slot = 0; formula->expr && slot < TSM_SLOT_COUNT; slot++)
        if (tsm_expr_uses(formula->expr, slot)) return false;
    return true;
}

/* A value that follows the shape must go on doing so at other shapes, so it is left alone. */
static tsm_status replace_value(tsm_spec_reader *reader, const char *name, const tsm_yaml *given) {
    tsm_argument *scalar;
    TSM_TRY(find_argument(reader, name, &scalar));
    if (scalar->kind != TSM_ARGUMENT_SCALAR)
        return tsm_fail(reader->error, TSM_ERROR_INPUT, "%s is a buffer, so it takes an array",
                        name);
    if (!is_constant(&scalar->value)) return TSM_OK;
    const tsm_yaml value = {TSM_YAML_SCALAR, scalar->line, reader->root->file, given->text};
    scalar->value = (tsm_formula){0};
    if (scalar->type_dimension >= 0 || tsm_type_is_float(scalar->type))
        return tsm_read_real(reader, &value, name, 0, &scalar->real, &scalar->value);
    return tsm_read_formula(reader, &value, name, 0, &scalar->value);
}

static tsm_status replace_tolerance(tsm_spec_reader *reader, const char *key, double *value) {
    const tsm_yaml *node = tsm_yaml_get(reader->caller, key);
    if (!node || (!tsm_yaml_real(node, key, value, NULL) && *value >= 0)) return TSM_OK;
    return tsm_fail(reader->error, TSM_ERROR_INPUT, "%s must be a number from 0", key);
}

/* The arrays' contents are left out: they differ at each shape, and the hash is that of all. */
static tsm_status read_identity(tsm_spec_reader *reader) {
    const tsm_yaml *arrays = tsm_yaml_get(reader->caller, "arrays");
    const tsm_yaml *reference = tsm_yaml_get(reader->caller, "reference");
    tsm_argument *argument;
    for (size_t i = 0; i < tsm_yaml_length(arrays); i++)
        TSM_TRY(find_argument(reader, tsm_yaml_item(arrays, i)->text, &argument));
    if (!reference && !tsm_yaml_length(arrays)) return TSM_OK;
    tsm_text identity = {0};
    tsm_text_add(&identity, reference ? reference->text : "");
    for (size_t i = 0; i < tsm_yaml_length(arrays); i++)
        tsm_text_format(&identity, " %s", tsm_yaml_item(arrays, i)->text);
    return tsm_reader_keep_text(reader, &identity, &reader->spec->caller_identity);
}

tsm_status tsm_read_caller(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    const tsm_yaml *values = tsm_yaml_get(reader->caller, "values");
    if (!reader->caller) return TSM_OK;
    for (size_t i = 0; values && values->keys && i < values->count; i++)
        TSM_TRY(replace_value(reader, values->keys[i]->text, values->items[i]));
    for (size_t i = 0; spec->verify.kind == TSM_VERIFY_CALLER && i < reader->argument_count; i++)
        reader->arguments[i].expected_path = NULL;
    TSM_TRY(replace_tolerance(reader, "rtol", &spec->verify.rtol));
    TSM_TRY(replace_tolerance(reader, "atol", &spec->verify.atol));
    TSM_TRY(read_identity(reader));
    return tsm_read_text(reader, tsm_yaml_get(reader->caller, "socket"), "socket",
                         &spec->caller_socket);
}
