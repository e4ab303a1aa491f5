/* Says which padding removes bank conflicts on each target, and what that does on the others. */
#ifndef TSM_EXPLAIN_ADVICE_H
#define TSM_EXPLAIN_ADVICE_H

#include "tuner/explain/explanation.h"

/* Each takes one configuration's explanations, one for each target, and adds findings to them. */

/* By moving the addresses of each array that has conflicts, which is a guess. */
void tsm_advise_padding(tsm_explanation *explanations, size_t count);

/* What another value of one parameter gave on one target, when it was compiled and counted. */
typedef struct tsm_variant {
    size_t parameter, value;
    tsm_explained_figures figures; /* NaN if it does not work there */
} tsm_variant;

/* `variants` has `count` for each of the values that were tried. */
void tsm_advise_parameter(tsm_explanation *explanations, size_t count, const tsm_variant *variants,
                          size_t tried);

#endif
