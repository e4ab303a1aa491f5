/* The order in which to choose parameters so that constraints prune early.
 *
 * Each constraint is split at its `and`s and chained comparisons into rules. Parameters that no
 * rule ties together fall into separate groups, which are counted apart. A group is a run of
 * levels: each chooses one parameter, and then tests the rules that have become complete. */
#ifndef TSM_MODEL_SPACE_PLAN_H
#define TSM_MODEL_SPACE_PLAN_H

#include "tuner/model/config.h"

enum { TSM_LEVEL_MAX_PARTS = 32 };

typedef struct tsm_level {
    size_t position; /* of the parameter */
    const tsm_parameter *parameter;
    bool ends_group;
    const tsm_expr **rules;
    size_t rule_count;
    int64_t cost; /* of trying one value, in slots read */

    /* Every rule that reads this parameter, complete or not, to rule out ranges of its values. */
    const tsm_expr **watched;
    size_t watched_count;
    int64_t watch_cost; /* 0 where there are too few completions for that to pay */
    bool is_sorted;     /* its values only rise or only fall */

    /* All that the rules from here on can see of the levels above. Two paths that agree on these
     * have the same completions, which are then counted once. */
    bool has_parts;
    const tsm_expr *parts[TSM_LEVEL_MAX_PARTS];
    size_t part_count;
} tsm_level;

typedef struct tsm_space_plan {
    int64_t slots[TSM_SLOT_COUNT]; /* every parameter has its first value */
    tsm_range ranges[TSM_SLOT_COUNT];
    /* levels[0] has the rules that no choice affects, and a parameter with one value has no level
     * of its own. */
    tsm_level levels[TSM_MAX_PARAMETERS + 1];
    size_t level_count;
} tsm_space_plan;

tsm_status tsm_plan_make(const tsm_parameters *parameters, const tsm_formula *constraints,
                         size_t constraint_count, const int64_t *slots, tsm_arena *arena,
                         tsm_space_plan *plan, tsm_error *error);

#endif
