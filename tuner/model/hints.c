#include "tuner/model/hints.h"

#include <stdlib.h>

/* Replaces the space, which is NULL after a failure. */
static tsm_status add_default(const tsm_problem *problem, tsm_space **space, tsm_error *error) {
    const size_t count = tsm_space_listed(*space);
    tsm_config standard;
    if (!count || !tsm_problem_default(problem, &standard)) return TSM_OK;
    if (tsm_space_contains(*space, &standard)) return TSM_OK;

    tsm_config *configs = calloc(count + 1, sizeof *configs);
    for (size_t i = 0; configs && i < count; i++) tsm_space_get(*space, i, &configs[i + 1]);
    tsm_space_free(*space);
    *space = NULL;
    if (!configs) return tsm_fail_memory(error);
    configs[0] = standard;
    const tsm_status status =
        tsm_space_from_list(&problem->spec->parameters, configs, count + 1, space, error);
    free(configs);
    return status;
}

tsm_status tsm_problem_search_space(const tsm_problem *problem, tsm_space **space,
                                    tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    for (size_t hints = spec->hint_count; hints > 0; hints--) {
        const tsm_status status =
            tsm_space_create(&spec->parameters, spec->constraints, spec->constraint_count + hints,
                             problem->slots, space, error);
        if (status == TSM_OK) return add_default(problem, space, error);
        if (status != TSM_ERROR_NOT_FOUND) return status;
    }
    return tsm_problem_space(problem, space, error);
}
