#include "tuner/tune/compiled_space.h"

#include <stdlib.h>

#include "tuner/evaluator/cached.h"

enum { SAMPLES = 16, MOST_MISSES = 4, LARGEST_SPACE = 1 << 16 };

bool tsm_space_is_compiled(tsm_evaluation *evaluation, const tsm_space *space) {
    const size_t count = tsm_space_listed(space);
    if (!count || count > LARGEST_SPACE) return false;
    tsm_random random = {0};
    size_t misses = 0;
    for (size_t i = 0; i < SAMPLES && misses <= MOST_MISSES; i++) {
        tsm_config config;
        tsm_outcome outcome;
        tsm_space_sample(space, &random, &config);
        misses += !tsm_evaluation_peek(evaluation, &config, &outcome);
    }
    return misses <= MOST_MISSES;
}

tsm_status tsm_compiled_space_read(tsm_evaluation *evaluation, const tsm_space *space,
                                   tsm_compiled_space *compiled, tsm_error *error) {
    const size_t count = tsm_space_listed(space);
    tsm_config *configs = calloc(count, sizeof *configs);
    *compiled = (tsm_compiled_space){NULL, calloc(count, sizeof *compiled->resources)};
    tsm_status status = configs && compiled->resources ? TSM_OK : tsm_fail_memory(error);
    size_t kept = 0;
    for (size_t i = 0; status == TSM_OK && i < count; i++) {
        tsm_outcome outcome;
        tsm_space_get(space, i, &configs[kept]);
        tsm_evaluation_peek(evaluation, &configs[kept], &outcome);
        const tsm_trial *trial = &outcome.trial;
        if (trial->verdict == TSM_TRIAL_OK && trial->resources.occupancy != 0)
            compiled->resources[kept++] = trial->resources;
    }
    if (status == TSM_OK && kept)
        status = tsm_space_from_list(tsm_space_parameters(space), configs, kept, &compiled->space,
                                     error);
    free(configs);
    return status;
}

void tsm_compiled_space_free(tsm_compiled_space *compiled) {
    tsm_space_free(compiled->space);
    free(compiled->resources);
    *compiled = (tsm_compiled_space){0};
}
