#include "tuner/model/space_solver.h"

#include <math.h>
#include <string.h>

/* A step is about one slot read: a few nanoseconds. */
enum {
    COUNT_STEPS = 120000000, /* for all groups together */
    LEAST_COUNT_STEPS = 2000000,
    ESTIMATE_STEPS = 10000000,
    RESCUE_STEPS = 300000000, /* only where nothing else has found a solution */
    SAMPLE_STEPS = 200000,
    LOOKUP_STEPS = 16,
    SMALLEST_HALVED = 16,
    /* Past this many remembered counts, only one that took many steps is added. */
    FREELY_REMEMBERED = 150000,
    COSTLY_STEPS = 20000,
    MAX_EXAMPLES = 1024,
    REJECTION_TRIES = 1000,
};

typedef struct search {
    const tsm_solver *solver;
    tsm_map *counts; /* where to remember; NULL once the solver is built */
    int64_t steps_left;
    bool saw_fault;
    tsm_config *config;
    int64_t slots[TSM_SLOT_COUNT];
    tsm_range ranges[TSM_SLOT_COUNT];
} search;

/* A map's value is a size_t, and a count is a double. */
typedef union stored_count {
    size_t bits;
    double count;
} stored_count;
_Static_assert(sizeof(size_t) == sizeof(double), "a count must fit in a map");

static void start(search *run, const tsm_solver *solver, tsm_config *config, int64_t steps) {
    run->solver = solver;
    run->counts = NULL;
    run->steps_left = steps;
    run->saw_fault = false;
    run->config = config;
    memcpy(run->slots, solver->plan.slots, sizeof run->slots);
    memcpy(run->ranges, solver->plan.ranges, sizeof run->ranges);
}

static bool rules_hold(search *run, const tsm_level *level) {
    for (size_t i = 0; i < level->rule_count; i++) {
        int64_t holds;
        if (tsm_expr_evaluate(level->rules[i], run->slots, &holds)) {
            run->saw_fault = true;
            holds = run->solver->faults_pass;
        }
        if (!holds) return false;
    }
    return true;
}

static void choose(search *run, const tsm_level *level, size_t index) {
    run->config->index[level->position] = (uint16_t)index;
    run->slots[TSM_SLOT_PARAMETERS + level->position] = level->parameter->values[index].number;
}

static bool try_value(search *run, const tsm_level *level, size_t index) {
    run->steps_left -= level->cost;
    choose(run, level, index);
    return rules_hold(run, level);
}

static bool recall(search *run, const tsm_level *level, tsm_hash *state, double *count) {
    if (!level->has_parts) return false;
    int64_t values[TSM_LEVEL_MAX_PARTS + 1];
    uint64_t faults = 0;
    for (size_t i = 0; i < level->part_count; i++)
        faults = faults << 1 | !!tsm_expr_evaluate(level->parts[i], run->slots, &values[i + 1]);
    values[0] = (int64_t)(faults << 8 | level->position);
    run->steps_left -= LOOKUP_STEPS + 2 * (int64_t)level->part_count;
    *state = (tsm_hash){0};
    tsm_hash_add(state, values, (level->part_count + 1) * sizeof values[0]);
    stored_count stored;
    if (!tsm_map_get(&run->solver->counts, *state, &stored.bits)) return false;
    *count = stored.count;
    return true;
}

/* What the rules that read this level's parameter make of its values from `first` up to `end`,
 * whatever the levels below choose. */
static tsm_truth judge(search *run, const tsm_level *level, size_t first, size_t end) {
    const tsm_range *whole = run->solver->plan.ranges;
    if (!level->watch_cost) return TSM_MAYBE;
    for (const tsm_level *above = level - 1; !above->ends_group; above--) {
        const size_t slot = TSM_SLOT_PARAMETERS + above->position;
        run->ranges[slot] = (tsm_range){run->slots[slot], run->slots[slot]};
    }
    for (const tsm_level *below = level; below == level || !below[-1].ends_group; below++)
        run->ranges[TSM_SLOT_PARAMETERS + below->position] =
            whole[TSM_SLOT_PARAMETERS + below->position];
    const int64_t a = level->parameter->values[first].number;
    const int64_t b = level->parameter->values[end - 1].number;
    if (level->is_sorted)
        run->ranges[TSM_SLOT_PARAMETERS + level->position] =
            a < b ? (tsm_range){a, b} : (tsm_range){b, a};
    run->steps_left -= level->watch_cost;
    tsm_truth all = TSM_ALWAYS;
    for (size_t i = 0; i < level->watched_count && all != TSM_NEVER; i++) {
        const tsm_truth truth = tsm_expr_truth(level->watched[i], run->ranges);
        if (truth < all) all = truth;
    }
    return all;
}

static bool is_worth_halving(const tsm_level *level, tsm_truth truth, size_t count) {
    return truth == TSM_MAYBE && level->watch_cost && level->is_sorted && count > SMALLEST_HALVED;
}

static double count_from(search *run, const tsm_level *level);

static double count_values(search *run, const tsm_level *level, size_t first, size_t end) {
    const tsm_truth truth = run->steps_left > 0 ? judge(run, level, first, end) : TSM_NEVER;
    if (truth == TSM_NEVER) return 0;
    if (truth == TSM_ALWAYS && level->ends_group) return (double)(end - first);
    if (is_worth_halving(level, truth, end - first)) {
        const double lower = count_values(run, level, first, (first + end) / 2);
        return lower + count_values(run, level, (first + end) / 2, end);
    }
    double count = 0;
    for (size_t i = first; i < end && run->steps_left > 0; i++)
        if (try_value(run, level, i)) count += level->ends_group ? 1 : count_from(run, level + 1);
    return count;
}

/* The completions from this level on; only some of them if the steps run out. */
static double count_from(search *run, const tsm_level *level) {
    tsm_hash state;
    double count = 0;
    if (recall(run, level, &state, &count)) return count;
    const int64_t steps_before = run->steps_left;
    count = count_values(run, level, 0, level->parameter->count);
    /* A count that memory has no room for is only worked out again. */
    if (run->counts && level->has_parts && run->steps_left > 0 &&
        (run->counts->count < FREELY_REMEMBERED || steps_before - run->steps_left > COSTLY_STEPS))
        tsm_map_put(run->counts, state, (stored_count){.count = count}.bits);
    return count;
}

static void list_from(search *run, const tsm_level *level, tsm_config_list *list);

/* Stops when the list has `full` rows, which is SIZE_MAX where the count was not remembered. */
static void list_values(search *run, const tsm_level *level, size_t first, size_t end, size_t full,
                        tsm_config_list *list) {
    if (list->count == full) return;
    const tsm_truth truth = full == SIZE_MAX || end - first > SMALLEST_HALVED
                                ? judge(run, level, first, end)
                                : TSM_MAYBE;
    if (is_worth_halving(level, truth, end - first)) {
        list_values(run, level, first, (first + end) / 2, full, list);
        list_values(run, level, (first + end) / 2, end, full, list);
        return;
    }
    for (size_t i = first; i < end && truth != TSM_NEVER && list->count < full; i++) {
        if (!try_value(run, level, i)) continue;
        if (level->ends_group)
            tsm_config_list_add(list, run->config);
        else
            list_from(run, level + 1, list);
    }
}

static void list_from(search *run, const tsm_level *level, tsm_config_list *list) {
    tsm_hash state;
    double count;
    const size_t full = recall(run, level, &state, &count) ? list->count + (size_t)count : SIZE_MAX;
    list_values(run, level, 0, level->parameter->count, full, list);
}

static bool seek(search *run, const tsm_level *level, bool resume);

static bool seek_value(search *run, const tsm_level *level, size_t first, size_t end) {
    if (first == end || run->steps_left <= 0) return false;
    const tsm_truth truth = judge(run, level, first, end);
    if (is_worth_halving(level, truth, end - first))
        return seek_value(run, level, first, (first + end) / 2) ||
               seek_value(run, level, (first + end) / 2, end);
    for (size_t i = first; i < end && truth != TSM_NEVER && run->steps_left > 0; i++)
        if (try_value(run, level, i) && (level->ends_group || seek(run, level + 1, false)))
            return true;
    return false;
}

/* Finds the first solution from this level on, or with `resume` the one after the current. */
static bool seek(search *run, const tsm_level *level, bool resume) {
    size_t index = 0;
    tsm_hash state;
    double count;
    if (resume) {
        index = run->config->index[level->position];
        choose(run, level, index++);
        if (!level->ends_group && seek(run, level + 1, true)) return true;
    } else if (recall(run, level, &state, &count) && count == 0) {
        return false;
    }
    return seek_value(run, level, index, level->parameter->count);
}

/* Takes one of the passing values at each level, at random, and returns the inverse of the chance
 * of that path, or 0 at a dead end. Weighed by their counts, every path is as likely as another. */
static double descend(search *run, const tsm_level_group *group, bool by_count,
                      tsm_random *random) {
    double paths = 1;
    for (const tsm_level *level = group->levels;; level++) {
        double total = 0;
        size_t taken = 0;
        for (size_t i = 0; i < level->parameter->count; i++) {
            if (!try_value(run, level, i)) continue;
            const double weight = by_count && !level->ends_group ? count_from(run, level + 1) : 1;
            total += weight;
            if (tsm_random_unit(random) * total < weight) taken = i;
        }
        choose(run, level, taken);
        paths *= total;
        if (level->ends_group || total == 0) return paths;
    }
}

static bool guess(search *run, const tsm_level_group *group, tsm_random *random) {
    for (const tsm_level *level = group->levels; level < group->levels + group->level_count;
         level++)
        if (!try_value(run, level, tsm_random_below(random, level->parameter->count))) return false;
    return true;
}

static void copy_group(const tsm_level_group *group, const tsm_config *from, tsm_config *to) {
    for (size_t i = 0; i < group->level_count; i++)
        to->index[group->levels[i].position] = from->index[group->levels[i].position];
}

static void keep_example(tsm_level_group *group, const tsm_config *config) {
    if (group->example_count < MAX_EXAMPLES) group->examples[group->example_count++] = *config;
}

static void estimate(search *run, tsm_level_group *group) {
    tsm_random random = {1};
    double sum = 0, descents = 0;
    for (run->steps_left = ESTIMATE_STEPS; run->steps_left > 0; descents++) {
        const double paths = descend(run, group, false, &random);
        if (paths > 0) keep_example(group, run->config);
        sum += paths;
    }
    const bool counted_some = group->valid > 0;
    group->valid = fmax(group->valid, fmin(ceil(sum / descents), group->total));
    group->wraps = !counted_some && group->example_count;
    if (group->wraps) {
        group->first = group->examples[0];
        return;
    }
    run->steps_left = RESCUE_STEPS;
    if (!seek(run, group->levels, false)) {
        group->exact = run->steps_left > 0;
        return;
    }
    group->first = *run->config;
    run->steps_left = ESTIMATE_STEPS;
    do keep_example(group, run->config);
    while (group->example_count < MAX_EXAMPLES && seek(run, group->levels, true));
    group->valid = fmax(group->valid, 1);
}

static tsm_status solve_group(tsm_solver *solver, tsm_level_group *group, int64_t *steps,
                              tsm_error *error) {
    tsm_config config = {0};
    search run;
    start(&run, solver, &config, *steps > LEAST_COUNT_STEPS ? *steps : LEAST_COUNT_STEPS);
    run.counts = &solver->counts;
    group->valid = count_from(&run, group->levels);
    group->exact = run.steps_left > 0;
    *steps = run.steps_left;
    if (group->exact) {
        run.steps_left = INT64_MAX;
        if (group->valid > 0) seek(&run, group->levels, false);
        group->first = config;
    } else {
        group->examples = tsm_arena_array(&solver->arena, MAX_EXAMPLES, sizeof(tsm_config));
        if (!group->examples) return tsm_fail_memory(error);
        estimate(&run, group);
    }
    solver->saw_fault |= run.saw_fault;
    return TSM_OK;
}

tsm_status tsm_solver_run(tsm_solver *solver, const tsm_parameters *parameters,
                          const tsm_formula *constraints, size_t constraint_count,
                          const int64_t *slots, tsm_error *error) {
    const tsm_space_plan *plan = &solver->plan;
    TSM_TRY(tsm_plan_make(parameters, constraints, constraint_count, slots, &solver->arena,
                          &solver->plan, error));
    search run;
    start(&run, solver, NULL, 0);
    solver->valid = rules_hold(&run, &plan->levels[0]);
    solver->saw_fault = run.saw_fault;
    solver->exact = true;
    int64_t steps = COUNT_STEPS;
    for (size_t next = 1; next < plan->level_count && solver->valid > 0;) {
        tsm_level_group *group = &solver->groups[solver->group_count++];
        *group = (tsm_level_group){.levels = &plan->levels[next], .total = 1};
        do {
            group->total *= (double)plan->levels[next].parameter->count;
            group->level_count++;
        } while (!plan->levels[next++].ends_group);
        TSM_TRY(solve_group(solver, group, &steps, error));
        solver->valid *= group->valid;
        solver->exact = group->exact && (solver->exact || group->valid == 0);
    }
    return TSM_OK;
}

void tsm_solver_free(tsm_solver *solver) {
    tsm_arena_free(&solver->arena);
    tsm_map_free(&solver->counts);
}

void tsm_group_list(const tsm_solver *solver, const tsm_level_group *group, tsm_config_list *list) {
    tsm_config config = {0};
    search run;
    start(&run, solver, &config, INT64_MAX);
    list_from(&run, group->levels, list);
}

void tsm_group_first(const tsm_level_group *group, tsm_config *config) {
    copy_group(group, &group->first, config);
}

bool tsm_group_next(const tsm_solver *solver, const tsm_level_group *group, tsm_config *config) {
    search run;
    start(&run, solver, config, INT64_MAX);
    const bool found =
        seek(&run, group->levels, true) || (group->wraps && seek(&run, group->levels, false));
    for (size_t i = 0; found && i < group->level_count; i++) {
        const size_t position = group->levels[i].position;
        if (config->index[position] != group->first.index[position]) return true;
    }
    tsm_group_first(group, config);
    return false;
}

void tsm_group_sample(const tsm_solver *solver, const tsm_level_group *group, tsm_random *random,
                      tsm_config *config) {
    search run;
    start(&run, solver, config, INT64_MAX);
    if (group->valid * REJECTION_TRIES >= group->total)
        for (int tries = 0; tries < 8 * REJECTION_TRIES; tries++)
            if (guess(&run, group, random)) return;
    if (group->exact) {
        descend(&run, group, true, random);
        return;
    }
    for (run.steps_left = SAMPLE_STEPS; run.steps_left > 0;)
        if (descend(&run, group, false, random) > 0) return;
    copy_group(group, &group->examples[tsm_random_below(random, group->example_count)], config);
}
