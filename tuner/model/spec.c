#include "tuner/model/spec.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/suggest.h"

void tsm_spec_free(tsm_spec *spec) {
    if (!spec) return;
    tsm_arena_free(&spec->arena);
    free(spec);
}

const tsm_operation *tsm_spec_operation(const tsm_spec *spec, tsm_part part) {
    const tsm_operation *const parts[] = {&spec->operation, &spec->setup, &spec->verify.reference};
    return parts[part];
}

const tsm_source *tsm_spec_source(const tsm_spec *spec, tsm_part part) {
    const tsm_source *const parts[] = {&spec->source, &spec->setup_source, &spec->verify.source};
    return parts[part];
}

tsm_dependency tsm_dependency_of(const char *path) {
    struct stat facts;
    if (stat(path, &facts)) return (tsm_dependency){path, -1, 0};
    return (tsm_dependency){path, facts.st_size,
                            facts.st_mtim.tv_sec * INT64_C(1000000000) + facts.st_mtim.tv_nsec};
}

const char *tsm_spec_changed_file(const tsm_spec *spec) {
    for (size_t i = 0; i < spec->dependency_count; i++) {
        const tsm_dependency then = spec->dependencies[i], now = tsm_dependency_of(then.path);
        if (now.size != then.size || now.modified_ns != then.modified_ns) return then.path;
    }
    return NULL;
}

static tsm_settings settings_of(const tsm_spec *spec, const tsm_shape *shape,
                                tsm_setting items[TSM_MAX_DIMENSIONS]) {
    for (size_t i = 0; i < spec->dimension_count; i++)
        items[i] = (tsm_setting){spec->dimensions[i].name, shape->values[i]};
    return (tsm_settings){items, spec->dimension_count};
}

void tsm_shape_format(const tsm_spec *spec, const tsm_shape *shape, tsm_text *text) {
    tsm_setting items[TSM_MAX_DIMENSIONS];
    const tsm_settings settings = settings_of(spec, shape, items);
    tsm_settings_format(&settings, text);
}

void tsm_shape_json(const tsm_spec *spec, const tsm_shape *shape, tsm_text *json, const char *key) {
    tsm_setting items[TSM_MAX_DIMENSIONS];
    const tsm_settings settings = settings_of(spec, shape, items);
    tsm_settings_json(&settings, json, key);
}

/* The dimension that `text` starts by naming in braces, or the count of dimensions. */
static size_t braced_dimension(const tsm_spec *spec, const char *text) {
    for (size_t i = 0; *text == '{' && i < spec->dimension_count; i++) {
        const size_t length = strlen(spec->dimensions[i].name);
        if (!strncmp(text + 1, spec->dimensions[i].name, length) && text[length + 1] == '}')
            return i;
    }
    return spec->dimension_count;
}

bool tsm_shape_path(const tsm_spec *spec, const tsm_shape *shape, const char *pattern,
                    tsm_text *path) {
    bool varies = false;
    for (; *pattern; pattern++) {
        const size_t dimension = braced_dimension(spec, pattern);
        if (dimension == spec->dimension_count) {
            tsm_text_add_bytes(path, pattern, 1);
            continue;
        }
        tsm_value_format(shape->values[dimension], path);
        pattern = strchr(pattern, '}');
        varies = true;
    }
    return varies;
}

static tsm_status check_name(const tsm_spec *spec, const char *name, tsm_error *error) {
    tsm_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < spec->dimension_count; i++) {
        if (!strcmp(name, spec->dimensions[i].name)) return TSM_OK;
        tsm_suggestion_offer(&suggestion, spec->dimensions[i].name);
    }
    tsm_error_set(error, TSM_ERROR_INPUT, "the spec's shapes have no '%.100s'", name);
    tsm_suggestion_append(&suggestion, error);
    for (size_t i = 0; error && !suggestion.best && i < spec->dimension_count; i++)
        tsm_error_set(error, TSM_ERROR_INPUT, "%s%s%s", error->message, i ? ", " : "; they have ",
                      spec->dimensions[i].name);
    return TSM_ERROR_INPUT;
}

static tsm_status check_types(const tsm_spec *spec, const tsm_shape *shape, tsm_error *error) {
    for (size_t i = 0; i < spec->operation.argument_count; i++) {
        const tsm_argument *argument = &spec->operation.arguments[i];
        const int dimension = argument->type_dimension;
        tsm_type type;
        if (dimension < 0 || tsm_type_parse(shape->values[dimension].word, &type)) continue;
        return tsm_fail(
            error, TSM_ERROR_INPUT,
            "%s is the type of %s, so it must be one of " TSM_TYPE_SUMMARY ", not '%.100s'",
            spec->dimensions[dimension].name, argument->name, shape->values[dimension].word);
    }
    return TSM_OK;
}

tsm_status tsm_shape_from_settings(const tsm_spec *spec, const tsm_settings *settings,
                                   tsm_shape *shape, tsm_error *error) {
    *shape = (tsm_shape){0};
    for (size_t i = 0; i < settings->count; i++)
        TSM_TRY(check_name(spec, settings->items[i].name, error));
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const tsm_dimension *dimension = &spec->dimensions[i];
        const tsm_value *value = tsm_settings_find(settings, dimension->name);
        if (!value || (value->word && !*value->word))
            return tsm_fail(error, TSM_ERROR_INPUT, "the shape needs a value for %s",
                            dimension->name);
        if (value->word && !dimension->is_word)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s must be a whole number, not '%.100s'",
                            dimension->name, value->word);
        if (!value->word && dimension->is_word)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s must be a word, as in the first shape",
                            dimension->name);
        TSM_TRY(tsm_value_check_word(dimension->name, value->word, error));
        shape->values[i] = *value;
    }
    return check_types(spec, shape, error);
}

tsm_status tsm_shape_parse(const tsm_spec *spec, const char *text, tsm_arena *arena,
                           tsm_shape *shape, tsm_error *error) {
    tsm_settings settings;
    TSM_TRY(tsm_settings_parse(text, arena, &settings, error));
    const tsm_status status = tsm_shape_from_settings(spec, &settings, shape, error);
    if (status != TSM_OK) tsm_error_prefix(error, "shape '%.200s': ", text);
    return status;
}
