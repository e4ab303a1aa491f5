/* Counts, walks and samples the solutions of a plan, one group at a time.
 *
 * Counting is a depth-first search that remembers how many completions each state has, so a sum, a
 * product or a chain over many parameters costs far less than its points. Interval
 * arithmetic settles whole ranges of values at once. Work is bounded in steps
 * and not in seconds, so that every machine finds the same space. A group that uses up its steps is
 * estimated by random descents (Knuth's method). */
#ifndef TSM_MODEL_SPACE_SOLVER_H
#define TSM_MODEL_SPACE_SOLVER_H

#include "tuner/base/map.h"
#include "tuner/base/random.h"
#include "tuner/model/space_list.h"
#include "tuner/model/space_plan.h"

typedef struct tsm_level_group {
    const tsm_level *levels;
    size_t level_count;
    double total, valid;
    bool exact;
    bool wraps; /* `first` is only some solution, so a walk goes round to it */
    tsm_config first;
    tsm_config *examples; /* of an estimated group, for when sampling finds nothing */
    size_t example_count;
} tsm_level_group;

typedef struct tsm_solver {
    bool faults_pass; /* set by the caller: a rule that faults then counts as holding */
    bool saw_fault;
    double valid;
    bool exact; /* with `valid` 0 and not exact, the search gave up */
    tsm_arena arena;
    tsm_space_plan plan;
    tsm_map counts;
    tsm_level_group groups[TSM_MAX_PARAMETERS];
    size_t group_count;
} tsm_solver;

/* `solver` starts zeroed and must not move. Free it whatever the status. */
tsm_status tsm_solver_run(tsm_solver *solver, const tsm_parameters *parameters,
                          const tsm_formula *constraints, size_t constraint_count,
                          const int64_t *slots, tsm_error *error);
void tsm_solver_free(tsm_solver *solver);

/* Adds every solution of an exactly counted group, with the other parameters at position 0. */
void tsm_group_list(const tsm_solver *solver, const tsm_level_group *group, tsm_config_list *list);

/* These change only the group's own parameters. After the last solution, `next` returns false and
 * is back at the first. */
void tsm_group_first(const tsm_level_group *group, tsm_config *config);
bool tsm_group_next(const tsm_solver *solver, const tsm_level_group *group, tsm_config *config);
void tsm_group_sample(const tsm_solver *solver, const tsm_level_group *group, tsm_random *random,
                      tsm_config *config);

#endif
