/* Describes configurations to the model. It sees the parameters' values, and never their names or
 * the order in which they were listed. */
#ifndef TSM_SEARCH_ENCODING_H
#define TSM_SEARCH_ENCODING_H

#include "search/kernel.h"

typedef struct tsm_axis {
    uint16_t *place;  /* each value's place in sorted order, with words last */
    uint16_t *sorted; /* the value at each place */
    size_t numbers;   /* how many values are not words */
} tsm_axis;

/* An input to the model: a number for each value of one parameter. */
typedef struct tsm_feature {
    size_t parameter, input;
    float *of_value;
} tsm_feature;

typedef struct tsm_space_encoding {
    const tsm_parameters *parameters;
    tsm_axis axes[TSM_MAX_PARAMETERS];
    size_t varied[TSM_MAX_PARAMETERS], varied_count; /* parameters with more than one value */
    tsm_feature features[6 * TSM_MAX_PARAMETERS + 2 * TSM_MAX_PAIRS];
    size_t feature_count;
    tsm_kernel kernel;    /* over these inputs, with the usual weights */
    size_t first_product; /* the terms of products come last */
    tsm_arena arena;
} tsm_space_encoding;

/* The encoding starts zeroed, and is freed even when this fails. */
tsm_status tsm_encoding_create(tsm_space_encoding *encoding, const tsm_parameters *parameters,
                               tsm_error *error);
void tsm_encoding_free(tsm_space_encoding *encoding);

/* Writes a point's inputs. */
void tsm_encode(const tsm_space_encoding *encoding, const tsm_config *config, float *point);

/* How many of the values are odd: above zero and not a power of two, in a parameter that offers
 * both kinds. */
size_t tsm_encoding_odd_values(const tsm_space_encoding *encoding, const tsm_config *config);

#endif
