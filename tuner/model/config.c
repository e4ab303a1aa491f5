#include "tuner/model/config.h"

#include <string.h>

#include "tuner/base/suggest.h"

size_t tsm_parameter_find(const tsm_parameter *parameter, tsm_value value) {
    size_t index = 0;
    while (index < parameter->count && parameter->values[index].number != value.number) index++;
    return index;
}

tsm_hash tsm_config_hash(const tsm_config *config) {
    tsm_hash hash = {0};
    tsm_hash_add(&hash, config, sizeof *config);
    return hash;
}

static tsm_settings settings_of(const tsm_parameters *parameters, const tsm_config *config,
                                tsm_setting items[TSM_MAX_PARAMETERS]) {
    for (size_t i = 0; i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        items[i] = (tsm_setting){parameter->name, parameter->values[config->index[i]]};
    }
    return (tsm_settings){items, parameters->count};
}

void tsm_config_format(const tsm_parameters *parameters, const tsm_config *config, tsm_text *text) {
    tsm_setting items[TSM_MAX_PARAMETERS];
    const tsm_settings settings = settings_of(parameters, config, items);
    tsm_settings_format(&settings, text);
}

void tsm_config_json(const tsm_parameters *parameters, const tsm_config *config, tsm_text *json,
                     const char *key) {
    tsm_setting items[TSM_MAX_PARAMETERS];
    const tsm_settings settings = settings_of(parameters, config, items);
    tsm_settings_json(&settings, json, key);
}

static tsm_status match(const tsm_parameters *parameters, const tsm_settings *settings,
                        tsm_config *config, tsm_error *error) {
    *config = (tsm_config){0};
    for (size_t i = 0; i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        const tsm_value *value = tsm_settings_find(settings, parameter->name);
        const size_t index = value ? tsm_parameter_find(parameter, *value) : parameter->count;
        if (index == parameter->count)
            return tsm_fail(error, TSM_ERROR_NOT_FOUND, "%s is not set to one of its values",
                            parameter->name);
        config->index[i] = (uint16_t)index;
    }
    if (settings->count != parameters->count)
        return tsm_fail(error, TSM_ERROR_NOT_FOUND, "a name is not one of the parameters");
    return TSM_OK;
}

tsm_status tsm_config_parse(const tsm_parameters *parameters, const char *text, tsm_config *config,
                            tsm_error *error) {
    tsm_arena arena = {0};
    tsm_settings settings;
    tsm_status status = tsm_settings_parse(text, &arena, &settings, error);
    if (status == TSM_OK) status = match(parameters, &settings, config, error);
    tsm_arena_free(&arena);
    return status;
}

static tsm_status apply(const tsm_parameters *parameters, const tsm_setting *setting,
                        tsm_config *config, tsm_error *error) {
    tsm_suggestion suggestion = {.word = setting->name};
    for (size_t i = 0; i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        tsm_suggestion_offer(&suggestion, parameter->name);
        if (strcmp(parameter->name, setting->name) != 0) continue;
        for (size_t j = 0; j < parameter->count; j++) {
            config->index[i] = (uint16_t)j;
            if (parameter->values[j].number == setting->value.number) return TSM_OK;
        }
        return tsm_fail(error, TSM_ERROR_INPUT, "the spec does not list that value of %s",
                        parameter->name);
    }
    tsm_error_set(error, TSM_ERROR_INPUT, "there is no parameter '%s'", setting->name);
    tsm_suggestion_append(&suggestion, error);
    return TSM_ERROR_INPUT;
}

tsm_status tsm_config_change(const tsm_parameters *parameters, const tsm_config *usual,
                             const char *text, tsm_config *config, tsm_error *error) {
    tsm_arena arena = {0};
    tsm_settings settings;
    *config = usual ? *usual : (tsm_config){0};
    tsm_status status = tsm_settings_parse(text, &arena, &settings, error);
    for (size_t i = 0; status == TSM_OK && i < settings.count; i++)
        status = apply(parameters, &settings.items[i], config, error);
    for (size_t i = 0; status == TSM_OK && !usual && i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        if (parameter->count > 1 && !tsm_settings_find(&settings, parameter->name))
            status = tsm_fail(error, TSM_ERROR_INPUT, "%s is not set, and no default applies",
                              parameter->name);
    }
    tsm_arena_free(&arena);
    return status;
}
