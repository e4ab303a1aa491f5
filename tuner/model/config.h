/* Tunable parameters, and a configuration: one value of each. */
#ifndef TSM_MODEL_CONFIG_H
#define TSM_MODEL_CONFIG_H

#include "tuner/base/hash.h"
#include "tuner/model/value.h"
#include "tuner/operation/formula.h"

enum { TSM_MAX_VALUES = 65535 };

typedef struct tsm_parameter {
    const char *name;
    const tsm_value *values; /* distinct, in the user's order, which need not be sorted */
    size_t count;
} tsm_parameter;

typedef struct tsm_parameters {
    const tsm_parameter *items;
    size_t count;
} tsm_parameters;

/* Positions in each parameter's values. Unused entries are zero, so memcmp compares two. */
typedef struct tsm_config {
    uint16_t index[TSM_MAX_PARAMETERS];
} tsm_config;

/* The value's position, or the parameter's count if it is not listed. */
size_t tsm_parameter_find(const tsm_parameter *parameter, tsm_value value);

tsm_hash tsm_config_hash(const tsm_config *config);

/* Append the canonical text, and a JSON object in the parameters' order. */
void tsm_config_format(const tsm_parameters *parameters, const tsm_config *config, tsm_text *text);
void tsm_config_json(const tsm_parameters *parameters, const tsm_config *config, tsm_text *json,
                     const char *key);

/* TSM_ERROR_NOT_FOUND unless the text sets exactly these parameters, each to a listed value. */
tsm_status tsm_config_parse(const tsm_parameters *parameters, const char *text, tsm_config *config,
                            tsm_error *error);

/* `usual` with the values that the text sets. Where that is NULL, the text must set every parameter
 * that has a choice. */
tsm_status tsm_config_change(const tsm_parameters *parameters, const tsm_config *usual,
                             const char *text, tsm_config *config, tsm_error *error);

#endif
