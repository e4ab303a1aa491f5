#include "tuner/model/space_plan.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"

enum {
    STEP_COST = 2,
    SMALLEST_REMEMBERED = 8,
    SMALLEST_WATCHED = 32,
    RANGE_COST = 4,
    MAX_SPLIT_RULES = 4096,
    SLOTS_IN_ORDER = 256
};

typedef struct rule {
    const tsm_expr *expr;
    uint64_t reads; /* a bit for each parameter that has a choice of values */
    bool placed;
} rule;

typedef struct planner {
    const tsm_parameters *parameters;
    tsm_space_plan *plan;
    tsm_arena *arena;
    rule *rules;
    size_t rule_count, rule_capacity;
    uint64_t open; /* the parameters still to choose */
    tsm_slot_state states[TSM_SLOT_COUNT];
} planner;

static uint64_t bit(size_t position) {
    return UINT64_C(1) << position;
}

static bool add_rules(planner *work, const tsm_expr *expr) {
    const tsm_expr *left, *right;
    for (; work->rule_count < MAX_SPLIT_RULES && tsm_expr_split(expr, work->arena, &left, &right);
         expr = right)
        if (!add_rules(work, left)) return false;
    if (!TSM_RESERVE(work->rules, work->rule_capacity, work->rule_count + 1)) return false;
    rule *added = &work->rules[work->rule_count++];
    *added = (rule){.expr = expr};
    for (size_t i = 0; i < work->parameters->count; i++)
        if (work->open & bit(i) && tsm_expr_uses(expr, TSM_SLOT_PARAMETERS + i))
            added->reads |= bit(i);
    return true;
}

static bool is_under_way(const planner *work, const rule *candidate) {
    return !candidate->placed && candidate->reads & ~work->open;
}

static double combinations(const planner *work, uint64_t positions) {
    double product = 1;
    for (; positions; positions &= positions - 1)
        product *= (double)work->parameters->items[__builtin_ctzll(positions)].count;
    return product;
}

/* The rule that is nearest to complete, among those under way if there are any. */
static const rule *next_rule(const planner *work) {
    const rule *best = NULL;
    for (size_t i = 0; i < work->rule_count; i++) {
        const rule *candidate = &work->rules[i];
        if (candidate->placed) continue;
        const int lead = best ? is_under_way(work, candidate) - is_under_way(work, best) : 1;
        if (lead > 0 || (!lead && combinations(work, candidate->reads & work->open) <
                                      combinations(work, best->reads & work->open)))
            best = candidate;
    }
    return best;
}

/* From the innermost operator out, so that a sum or a product so far is a single part. */
static size_t next_parameter(const planner *work) {
    const rule *chosen = next_rule(work);
    if (!chosen) return (size_t)__builtin_ctzll(work->open);
    size_t slots[SLOTS_IN_ORDER];
    const size_t count = tsm_expr_list_slots(chosen->expr, slots, SLOTS_IN_ORDER);
    for (size_t i = 0; i < count && i < SLOTS_IN_ORDER; i++)
        if (work->states[slots[i]] == TSM_SLOT_OPEN) return slots[i] - TSM_SLOT_PARAMETERS;
    return (size_t)__builtin_ctzll(chosen->reads & work->open);
}

static void find_parts(const planner *work, tsm_level *level) {
    uint64_t ahead = 0;
    for (size_t i = 0; i < work->rule_count; i++) {
        if (!work->rules[i].placed) ahead |= work->rules[i].reads & work->open;
        if (!is_under_way(work, &work->rules[i])) continue;
        level->part_count += tsm_expr_list_settled(work->rules[i].expr, work->states,
                                                   level->parts + level->part_count,
                                                   TSM_LEVEL_MAX_PARTS - level->part_count);
        if (level->part_count > TSM_LEVEL_MAX_PARTS) return;
    }
    level->has_parts = level->part_count && combinations(work, ahead) >= SMALLEST_REMEMBERED;
}

static bool find_watched(const planner *work, tsm_level *level) {
    const tsm_parameter *parameter = level->parameter;
    uint64_t ahead = 0;
    level->watched = tsm_arena_array(work->arena, work->rule_count, sizeof(tsm_expr *));
    if (!level->watched) return false;
    for (size_t i = 0; i < work->rule_count; i++) {
        const rule *candidate = &work->rules[i];
        if (!(candidate->reads & bit(level->position))) continue;
        ahead |= candidate->reads & work->open;
        level->watched[level->watched_count++] = candidate->expr;
        level->watch_cost += RANGE_COST * (int64_t)tsm_expr_list_slots(candidate->expr, NULL, 0);
    }
    if (combinations(work, ahead) < SMALLEST_WATCHED) level->watch_cost = 0;
    size_t rises = 0;
    for (size_t i = 1; i < parameter->count; i++)
        rises += parameter->values[i].number > parameter->values[i - 1].number;
    level->is_sorted = !rises || rises == parameter->count - 1;
    return true;
}

static bool place_rules(planner *work, tsm_level *level) {
    size_t count = 0;
    for (size_t i = 0; i < work->rule_count; i++)
        count += !work->rules[i].placed && !(work->rules[i].reads & work->open);
    level->rules = tsm_arena_array(work->arena, count, sizeof(tsm_expr *));
    if (!level->rules) return false;
    level->ends_group = true;
    level->cost = STEP_COST;
    for (size_t i = 0; i < work->rule_count; i++) {
        rule *candidate = &work->rules[i];
        if (!candidate->placed && !(candidate->reads & work->open)) {
            candidate->placed = true;
            level->rules[level->rule_count++] = candidate->expr;
            level->cost += (int64_t)tsm_expr_list_slots(candidate->expr, NULL, 0);
        }
        if (is_under_way(work, candidate)) level->ends_group = false;
    }
    return true;
}

static bool add_levels(planner *work) {
    tsm_space_plan *plan = work->plan;
    if (!place_rules(work, &plan->levels[plan->level_count++])) return false;
    while (work->open) {
        tsm_level *level = &plan->levels[plan->level_count++];
        level->position = next_parameter(work);
        level->parameter = &work->parameters->items[level->position];
        find_parts(work, level);
        if (!find_watched(work, level)) return false;
        work->open &= ~bit(level->position);
        work->states[TSM_SLOT_PARAMETERS + level->position] = TSM_SLOT_CHOSEN;
        if (!place_rules(work, level)) return false;
    }
    return true;
}

static tsm_range range_of(const tsm_parameter *parameter) {
    tsm_range range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < parameter->count; i++) {
        const int64_t value = parameter->values[i].number;
        if (value < range.low) range.low = value;
        if (value > range.high) range.high = value;
    }
    return range;
}

tsm_status tsm_plan_make(const tsm_parameters *parameters, const tsm_formula *constraints,
                         size_t constraint_count, const int64_t *slots, tsm_arena *arena,
                         tsm_space_plan *plan, tsm_error *error) {
    planner work = {.parameters = parameters, .plan = plan, .arena = arena};
    memset(plan, 0, sizeof *plan);
    if (slots) memcpy(plan->slots, slots, sizeof plan->slots);
    for (size_t i = 0; i < TSM_SLOT_COUNT; i++)
        plan->ranges[i] = (tsm_range){plan->slots[i], plan->slots[i]};
    for (size_t i = 0; i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        if (!parameter->count)
            return tsm_fail(error, TSM_ERROR_NOT_FOUND, "%s has no values", parameter->name);
        plan->slots[TSM_SLOT_PARAMETERS + i] = parameter->values[0].number;
        plan->ranges[TSM_SLOT_PARAMETERS + i] = range_of(parameter);
        if (parameter->count == 1) continue;
        work.open |= bit(i);
        work.states[TSM_SLOT_PARAMETERS + i] = TSM_SLOT_OPEN;
    }
    bool made = true;
    for (size_t i = 0; made && i < constraint_count; i++)
        made = add_rules(&work, constraints[i].expr);
    made = made && add_levels(&work);
    free(work.rules);
    return made ? TSM_OK : tsm_fail_memory(error);
}
