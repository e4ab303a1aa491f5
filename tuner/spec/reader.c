#include "tuner/spec/reader.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/array.h"
#include "tuner/base/file.h"
#include "tuner/base/number.h"
#include "tuner/expr/token.h"
#include "tuner/model/problem.h"

enum { LONGEST_NAME = 128, LONGEST_TEXT = 4096 };

tsm_status tsm_reader_section(tsm_spec_reader *reader, const char *key, const tsm_yaml **node) {
    *node = tsm_yaml_get(reader->root, key);
    if (reader->space_only) return TSM_OK;
    return tsm_yaml_require(reader->root, "the spec", key, node, reader->error);
}

const tsm_yaml *tsm_reader_either(const tsm_yaml *mapping, const char *const *keys) {
    const tsm_yaml *value = NULL;
    while (*keys && !value) value = tsm_yaml_get(mapping, *keys++);
    return value;
}

tsm_status tsm_reader_keep(tsm_spec_reader *reader, const char *text, const char **kept) {
    *kept = tsm_arena_copy(&reader->spec->arena, text);
    return *kept ? TSM_OK : tsm_fail_memory(reader->error);
}

tsm_status tsm_reader_keep_text(tsm_spec_reader *reader, tsm_text *text, const char **kept) {
    const tsm_status status = text->failed ? tsm_fail_memory(reader->error)
                                           : tsm_reader_keep(reader, tsm_text_string(text), kept);
    tsm_text_free(text);
    return status;
}

tsm_status tsm_read_text(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                         const char **text) {
    const char *found = NULL;
    TSM_TRY(tsm_yaml_text(node, what, &found, reader->error));
    if (!found) return TSM_OK;
    size_t length = 0;
    while ((unsigned char)found[length] >= ' ') length++;
    if (!length || found[length] || length > LONGEST_TEXT)
        return tsm_yaml_fail(node, reader->error, "%s must be one line of 1 to %d characters", what,
                             LONGEST_TEXT);
    return tsm_reader_keep(reader, found, text);
}

tsm_status tsm_reader_declare(tsm_spec_reader *reader, const tsm_yaml *key, size_t slot) {
    static const char *const reserved[] = {"and", "or", "not", "true", "false", "True", "False"};
    const tsm_expr_token token = tsm_token_at(key->text);
    bool usable = token.kind == TSM_TOKEN_NAME && token.length == strlen(key->text) &&
                  token.length <= LONGEST_NAME;
    for (size_t i = 0; i < TSM_COUNT(reserved); i++) usable &= !tsm_token_is(token, reserved[i]);
    if (!usable && strchr(key->text, ':'))
        return tsm_yaml_fail(key, reader->error, "'%.200s' needs a space after its colon",
                             key->text);
    if (!usable)
        return tsm_yaml_fail(key, reader->error,
                             "'%.200s' cannot be a name: it must be a C identifier", key->text);
    for (size_t i = 0; i < TSM_SLOT_COUNT; i++)
        if (reader->names[i].name && !strcmp(reader->names[i].name, key->text))
            return tsm_yaml_fail(key, reader->error, "%s is already the name of %s", key->text,
                                 i < TSM_SLOT_DIMENSIONS   ? "a device fact"
                                 : i < TSM_SLOT_PARAMETERS ? "a shape's value"
                                                           : "a parameter");
    return tsm_reader_keep(reader, key->text, &reader->names[slot].name);
}

static bool is_constant(const char *text, int64_t *value, tsm_expr_fault *fault) {
    if (!strpbrk(text, "+-*/<(")) return false;
    tsm_arena arena = {0};
    const tsm_expr *expr;
    const bool compiled =
        tsm_expr_compile(text, &(tsm_expr_scope){0}, &arena, &expr, NULL) == TSM_OK;
    if (compiled) *fault = tsm_expr_evaluate(expr, NULL, value);
    tsm_arena_free(&arena);
    return compiled;
}

tsm_status tsm_read_value(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                          tsm_value *value) {
    tsm_expr_fault fault = TSM_EXPR_FINE;
    *value = (tsm_value){0};
    if (tsm_parse_integer(node->text, &value->number)) return TSM_OK;
    if (*node->text && !node->text[strspn(node->text, "-0123456789")] && strlen(node->text) > 18)
        fault = TSM_EXPR_OVERFLOW;
    if (fault || is_constant(node->text, &value->number, &fault))
        return fault ? tsm_yaml_fail(node, reader->error, "%s in '%.200s'",
                                     tsm_expr_fault_text(fault), node->text)
                     : TSM_OK;
    TSM_TRY(tsm_read_text(reader, node, what, &value->word));
    value->number = tsm_word_code(value->word);
    const tsm_status status = tsm_value_check_word(what, value->word, reader->error);
    if (status != TSM_OK) tsm_error_prefix(reader->error, "%s:%d: ", node->file, node->line);
    return status;
}

tsm_status tsm_read_formula(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                            int flags, tsm_formula *formula) {
    if (!node) return TSM_OK;
    if (node->kind != TSM_YAML_SCALAR)
        return tsm_yaml_fail(node, reader->error, "%s must be an expression", what);
    *formula = (tsm_formula){.file = reader->spec->shown_path, .line = node->line};
    /* YAML has these spellings too. A stored formula keeps the one that every release reads. */
    const char *text = node->text;
    if (!strcmp(text, "TRUE")) text = "true";
    if (!strcmp(text, "FALSE")) text = "false";
    TSM_TRY(tsm_reader_keep(reader, text, &formula->text));
    const tsm_expr_scope scope = {reader->names, TSM_SLOT_COUNT};
    const tsm_status status = (flags & TSM_FORMULA_REAL ? tsm_expr_compile_real : tsm_expr_compile)(
        formula->text, &scope, &reader->spec->arena, &formula->expr, reader->error);
    if (status != TSM_OK) {
        tsm_error_prefix(reader->error, "%s:%d: in %s, '%.200s': ", node->file, node->line, what,
                         node->text);
        return status;
    }
    if (flags & TSM_FORMULA_NO_PARAMETERS && tsm_formula_uses_parameters(formula))
        return tsm_yaml_fail(node, reader->error,
                             "%s cannot use a parameter, as '%.200s' does: every configuration "
                             "gets the same data, but for buffers with 'role: scratch'",
                             what, node->text);
    return TSM_OK;
}

tsm_status tsm_read_formulas(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                             size_t most, tsm_formula *formulas) {
    const size_t count = tsm_yaml_length(node);
    if (!count || count > most)
        return tsm_yaml_fail(node, reader->error, "%s must have 1 to %zu entries, not %zu", what,
                             most, count);
    for (size_t i = 0; i < count; i++)
        TSM_TRY(tsm_read_formula(reader, tsm_yaml_item(node, i), what, 0, &formulas[i]));
    return TSM_OK;
}

static const char *const vendor_keys[] = {"nvidia", "amd", "cpu",    "cuda", "hip",
                                          "rocm",   "all", "common", NULL};

bool tsm_is_per_vendor(const tsm_yaml *node) {
    return tsm_reader_either(node, vendor_keys);
}

tsm_status tsm_read_vendors(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                            const tsm_yaml *entries[TSM_VENDOR_COUNT]) {
    entries[TSM_VENDOR_NVIDIA] = tsm_reader_either(node, TSM_KEYS("nvidia", "cuda"));
    entries[TSM_VENDOR_AMD] = tsm_reader_either(node, TSM_KEYS("amd", "hip", "rocm"));
    entries[TSM_VENDOR_CPU] = tsm_yaml_get(node, "cpu");
    return tsm_yaml_check_keys(node, what, vendor_keys, reader->error);
}

/* Only the folder is resolved, so a link keeps its own name and its own neighbours. */
tsm_status tsm_reader_absolute(tsm_spec_reader *reader, const char *path, const char **absolute) {
    char resolved[PATH_MAX];
    tsm_text text = {0};
    tsm_path_beside(&text, path, ".");
    const char *slash = strrchr(path, '/');
    const char *folder = text.failed ? NULL : realpath(text.data, resolved);
    tsm_text_truncate(&text, 0);
    if (folder)
        tsm_text_format(&text, "%s/%s", folder[1] ? folder : "", slash ? slash + 1 : path);
    else
        tsm_text_add(&text, path);
    return tsm_reader_keep_text(reader, &text, absolute);
}

tsm_status tsm_reader_find(tsm_spec_reader *reader, const tsm_yaml *node, const char *path,
                           bool is_folder, const char **found) {
    tsm_text whole = {0};
    tsm_path_beside(&whole, reader->spec->path, path);
    TSM_TRY(tsm_reader_keep_text(reader, &whole, found));
    TSM_TRY(tsm_reader_absolute(reader, *found, found));
    struct stat facts;
    if (stat(*found, &facts)) {
        tsm_fail_errno(reader->error, "%s:%d: cannot open %s", node->file, node->line, *found);
        return TSM_ERROR_INPUT;
    }
    if (is_folder ? S_ISDIR(facts.st_mode) : S_ISREG(facts.st_mode)) return TSM_OK;
    return tsm_yaml_fail(node, reader->error, "%s is not a %s", *found,
                         is_folder ? "folder" : "regular file");
}

tsm_status tsm_read_path(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                         const char **found) {
    const char *path = NULL;
    TSM_TRY(tsm_read_text(reader, node, what, &path));
    return path ? tsm_reader_find(reader, node, path, false, found) : TSM_OK;
}

tsm_status tsm_reader_depend_on(tsm_spec_reader *reader, const char *path) {
    size_t *count = &reader->spec->dependency_count;
    for (size_t i = 0; i < *count; i++)
        if (!strcmp(reader->dependencies[i].path, path)) return TSM_OK;
    if (!TSM_RESERVE(reader->dependencies, reader->dependency_capacity, *count + 1))
        return tsm_fail_memory(reader->error);
    reader->dependencies[(*count)++] = tsm_dependency_of(path);
    return TSM_OK;
}
