/* The key verify. Whatever is left out, only the word "none" turns verification off. */
#include <math.h>
#include <string.h>

#include "tuner/spec/reader.h"

static tsm_argument *first_output(const tsm_spec_reader *reader) {
    for (size_t i = 0; i < reader->argument_count; i++)
        if (tsm_argument_is_output(&reader->arguments[i])) return &reader->arguments[i];
    return NULL;
}

static bool has_expected_files(const tsm_spec_reader *reader) {
    for (size_t i = 0; i < reader->argument_count; i++)
        if (reader->arguments[i].expected_path) return true;
    return false;
}

/* A mapping from outputs to files, or the file of the first output. */
static tsm_status read_expected(tsm_spec_reader *reader, const tsm_yaml *node) {
    const char *names[TSM_MAX_ALL_ARGUMENTS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < reader->argument_count; i++) {
        tsm_argument *argument = &reader->arguments[i];
        if (!tsm_argument_is_output(argument)) continue;
        const tsm_yaml *file =
            node->kind == TSM_YAML_SCALAR && !count ? node : tsm_yaml_get(node, argument->name);
        names[count++] = argument->name;
        TSM_TRY(tsm_read_data_path(reader, file, "an expected file", &argument->expected_path));
    }
    if (node->kind == TSM_YAML_SCALAR) return TSM_OK;
    return tsm_yaml_check_keys(node, "the expected files", names, reader->error);
}

static tsm_status read_tolerance(tsm_spec_reader *reader, const tsm_yaml *verify, const char *key,
                                 double *value) {
    const tsm_yaml *node = tsm_yaml_get(verify, key);
    *value = NAN;
    TSM_TRY(tsm_yaml_real(node, key, value, reader->error));
    return node && *value < 0 ? tsm_yaml_fail(node, reader->error, "%s cannot be negative", key)
                              : TSM_OK;
}

/* Where the reference is one kernel, `verify` itself holds the keys of its step. */
static tsm_status read_one_reference(tsm_spec_reader *reader, const tsm_yaml *node,
                                     const tsm_yaml *name, const tsm_formula *usual_threads) {
    static const char *const keys[] = {"kernel", "threads", "launch", "arguments"};
    tsm_yaml names[TSM_COUNT(keys)];
    const tsm_yaml *key_nodes[TSM_COUNT(keys)], *values[TSM_COUNT(keys)];
    tsm_yaml step = {TSM_YAML_MAPPING, name->line, name->file, "", 0, values, key_nodes};
    for (size_t i = 0; i < TSM_COUNT(keys); i++) {
        names[i] = (tsm_yaml){TSM_YAML_SCALAR, name->line, name->file, keys[i]};
        key_nodes[step.count] = &names[i];
        values[step.count] = i ? tsm_yaml_get(node, keys[i]) : name;
        if (values[step.count]) step.count++;
    }
    return tsm_read_helper_steps(reader, &step, "reference", usual_threads,
                                 &reader->spec->verify.reference);
}

static tsm_status read_reference(tsm_spec_reader *reader, const tsm_yaml *node,
                                 const tsm_yaml *reference) {
    tsm_verify *verify = &reader->spec->verify;
    const tsm_yaml *source = tsm_yaml_get(node, "source");
    tsm_formula threads = {0};
    verify->kind = TSM_VERIFY_REFERENCE;
    verify->source = reader->spec->source;
    if (first_output(reader)) threads = first_output(reader)->count;
    if (reference->kind == TSM_YAML_LIST)
        TSM_TRY(
            tsm_read_helper_steps(reader, reference, "reference", &threads, &verify->reference));
    else
        TSM_TRY(read_one_reference(reader, node, reference, &threads));
    return source ? tsm_read_source(reader, source, &verify->source) : TSM_OK;
}

static tsm_status read_method(tsm_spec_reader *reader, const tsm_yaml *node) {
    tsm_verify *verify = &reader->spec->verify;
    const tsm_yaml *reference = tsm_yaml_get(node, "reference");
    const tsm_yaml *expected = tsm_reader_either(node, TSM_KEYS("expected", "files"));
    int none = 0;
    if (node && node->kind == TSM_YAML_SCALAR) {
        TSM_TRY(tsm_yaml_choice(node, "verify, unless it is a mapping,",
                                TSM_KEYS("default", "none"), &none, reader->error));
        reference = node;
    } else if (node) {
        TSM_TRY(
            tsm_yaml_check_keys(node, "verify",
                                TSM_KEYS("reference", "source", "threads", "launch", "arguments",
                                         "expected", "files", "rtol", "atol", "equal_nan"),
                                reader->error));
    }
    if (reference && reference->kind == TSM_YAML_MAPPING && !expected) {
        expected = reference;
        reference = NULL;
    }
    if (expected) TSM_TRY(read_expected(reader, expected));
    verify->kind = expected || has_expected_files(reader) ? TSM_VERIFY_FILES : TSM_VERIFY_DEFAULT;
    if (none) verify->kind = TSM_VERIFY_NONE;
    if (reference && verify->kind == TSM_VERIFY_FILES)
        return tsm_yaml_fail(reference, reader->error,
                             "verify against a reference or against expected files, not both");
    if (reference && !none && strcmp(reference->text, "default") != 0)
        return read_reference(reader, node, reference);
    if (node && !reference &&
        tsm_reader_either(node, TSM_KEYS("source", "threads", "launch", "arguments")))
        return tsm_yaml_fail(node, reader->error, "verify needs 'reference', the kernel's name");
    return TSM_OK;
}

static tsm_status check_files(const tsm_spec_reader *reader, tsm_yaml place) {
    for (size_t i = 0; i < reader->argument_count; i++) {
        const tsm_argument *argument = &reader->arguments[i];
        place.line = argument->line;
        if (tsm_argument_is_output(argument) != (argument->expected_path != NULL))
            return tsm_yaml_fail(&place, reader->error,
                                 tsm_argument_is_output(argument)
                                     ? "%s is an output, but has no expected file"
                                     : "%s has an expected file, so its role must be out or inout",
                                 argument->name);
    }
    return TSM_OK;
}

tsm_status tsm_read_verify(tsm_spec_reader *reader) {
    tsm_verify *verify = &reader->spec->verify;
    const tsm_yaml *node = tsm_yaml_get(reader->root, "verify"),
                   *place = node ? node : reader->root;
    if (tsm_yaml_get(reader->caller, "reference"))
        verify->kind = TSM_VERIFY_CALLER;
    else
        TSM_TRY(read_method(reader, node));
    TSM_TRY(read_tolerance(reader, node, "rtol", &verify->rtol));
    TSM_TRY(read_tolerance(reader, node, "atol", &verify->atol));
    TSM_TRY(tsm_yaml_bool(tsm_yaml_get(node, "equal_nan"), "equal_nan", &verify->equal_nan,
                          reader->error));
    if (verify->kind == TSM_VERIFY_NONE || reader->space_only) return TSM_OK;
    if (verify->kind == TSM_VERIFY_FILES) TSM_TRY(check_files(reader, *place));
    if (verify->kind == TSM_VERIFY_DEFAULT && !reader->spec->has_default)
        return tsm_yaml_fail(place, reader->error,
                             "there is nothing to verify against: give 'verify' a reference kernel "
                             "or expected files, add a 'default', or write 'verify: none'");
    if (!first_output(reader))
        return tsm_yaml_fail(place, reader->error,
                             "there is nothing to verify: give a buffer the role out or inout, or "
                             "write 'verify: none'");
    return TSM_OK;
}
