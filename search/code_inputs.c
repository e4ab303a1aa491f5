#include "search/code_inputs.h"

#include <math.h>
#include <stdlib.h>

enum { SPILLS, OCCUPANCY, REGISTERS };

/* Only spills are expected to cost time. Fast kernels have any occupancy and any registers, so
 * those two say which configurations are alike. */
static const tsm_term terms[] = {
    {TSM_TERM_TREND, SPILLS, .usual = 0.2f, .slope = -1},
    {TSM_TERM_GAP, SPILLS, .usual = 0.15f},
    {TSM_TERM_GAP, OCCUPANCY, .usual = 0.1f},
    {TSM_TERM_GAP, REGISTERS, .usual = 0.1f},
};

/* Each spans about 1 over what GPUs show, and is NaN if unknown. A few spilled words cost little.
 */
static void describe(const tsm_resources *resources, float values[TSM_CODE_INPUT_COUNT]) {
    values[SPILLS] = values[OCCUPANCY] = values[REGISTERS] = NAN;
    if (resources->spill_bytes >= 0)
        values[SPILLS] = log2f(1 + (float)resources->spill_bytes / 32) / 4;
    if (resources->occupancy > 0) values[OCCUPANCY] = log2f((float)resources->occupancy) / 4;
    if (resources->registers > 0) values[REGISTERS] = log2f((float)resources->registers) / 3;
}

/* Afterwards 0 is the mean, and stands for what is unknown. */
static void centre(tsm_code_inputs *inputs, size_t count, size_t input) {
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(inputs->values[i][input])) continue;
        sum += inputs->values[i][input];
        known++;
    }
    for (size_t i = 0; i < count; i++) {
        float *value = &inputs->values[i][input];
        *value = isnan(*value) ? 0 : *value - (float)(sum / known);
    }
}

tsm_status tsm_code_inputs_create(tsm_code_inputs *inputs, const tsm_space *space,
                                  const tsm_resources *resources, tsm_kernel *kernel,
                                  tsm_error *error) {
    const size_t count = tsm_space_listed(space);
    *inputs = (tsm_code_inputs){space, calloc(count, sizeof *inputs->values), kernel->input_count};
    if (!inputs->values) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++) describe(&resources[i], inputs->values[i]);
    for (size_t input = 0; input < TSM_CODE_INPUT_COUNT; input++) centre(inputs, count, input);
    for (size_t t = 0; t < TSM_COUNT(terms); t++) {
        tsm_term term = terms[t];
        term.input += inputs->first;
        tsm_kernel_add(kernel, term);
    }
    return TSM_OK;
}

void tsm_code_inputs_free(tsm_code_inputs *inputs) {
    free(inputs->values);
}

void tsm_code_inputs_encode(const tsm_code_inputs *inputs, const tsm_config *config, float *point) {
    if (!inputs->values) return;
    size_t position;
    const bool known = tsm_space_find(inputs->space, config, &position);
    for (size_t input = 0; input < TSM_CODE_INPUT_COUNT; input++)
        point[(inputs->first + input) * TSM_BLOCK] = known ? inputs->values[position][input] : 0;
}
