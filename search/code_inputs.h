/* What the compiler said of each configuration, as further inputs of the model. Spills and
 * occupancy jump where a parameter's neighbouring values look alike. */
#ifndef TSM_SEARCH_CODE_INPUTS_H
#define TSM_SEARCH_CODE_INPUTS_H

#include "search/kernel.h"
#include "tuner/model/space.h"
#include "tuner/model/trial.h"

enum { TSM_CODE_INPUT_COUNT = 3 };

/* A zeroed one adds nothing. */
typedef struct tsm_code_inputs {
    const tsm_space *space;
    float (*values)[TSM_CODE_INPUT_COUNT]; /* for each of the space's positions */
    size_t first;                          /* among the kernel's inputs */
} tsm_code_inputs;

/* `resources` has an item for each position of a listed space. Adds terms to the kernel. */
tsm_status tsm_code_inputs_create(tsm_code_inputs *inputs, const tsm_space *space,
                                  const tsm_resources *resources, tsm_kernel *kernel,
                                  tsm_error *error);
void tsm_code_inputs_free(tsm_code_inputs *inputs);

void tsm_code_inputs_encode(const tsm_code_inputs *inputs, const tsm_config *config, float *point);

#endif
