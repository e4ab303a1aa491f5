#include "tuner/model/space.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/model/space_list.h"
#include "tuner/model/space_solver.h"

struct tsm_space {
    tsm_parameters parameters;
    const tsm_formula *constraints;
    size_t constraint_count;
    int64_t slots[TSM_SLOT_COUNT];
    tsm_space_size size;
    tsm_config_list list;
    tsm_solver *solver; /* only where there is no list */
};

void tsm_config_set_slots(const tsm_parameters *parameters, const tsm_config *config,
                          int64_t *slots) {
    for (size_t i = 0; i < parameters->count; i++)
        slots[TSM_SLOT_PARAMETERS + i] = parameters->items[i].values[config->index[i]].number;
}

const tsm_formula *tsm_first_broken(const tsm_formula *constraints, size_t count,
                                    const int64_t *slots) {
    for (size_t i = 0; i < count; i++) {
        int64_t holds;
        if (tsm_expr_evaluate(constraints[i].expr, slots, &holds) || !holds) return &constraints[i];
    }
    return NULL;
}

static const tsm_formula *broken_at(const tsm_space *space, const tsm_config *config,
                                    int64_t slots[TSM_SLOT_COUNT]) {
    memcpy(slots, space->slots, sizeof space->slots);
    tsm_config_set_slots(&space->parameters, config, slots);
    return tsm_first_broken(space->constraints, space->constraint_count, slots);
}

static void release(tsm_solver **solver) {
    if (*solver) tsm_solver_free(*solver);
    free(*solver);
    *solver = NULL;
}

/* Solves the first `count` constraints. The caller releases the solver whatever the status. */
static tsm_status solve(const tsm_space *space, size_t count, bool faults_pass, tsm_solver **solver,
                        tsm_error *error) {
    *solver = calloc(1, sizeof **solver);
    if (!*solver) return tsm_fail_memory(error);
    (*solver)->faults_pass = faults_pass;
    return tsm_solver_run(*solver, &space->parameters, space->constraints, count, space->slots,
                          error);
}

static void first_of(const tsm_solver *solver, tsm_config *config) {
    *config = (tsm_config){0};
    for (size_t i = 0; i < solver->group_count; i++) tsm_group_first(&solver->groups[i], config);
}

static bool next_of(const tsm_solver *solver, tsm_config *config) {
    for (size_t i = solver->group_count; i--;)
        if (tsm_group_next(solver, &solver->groups[i], config)) return true;
    return false;
}

static tsm_status report_fault(const tsm_space *space, const tsm_formula *constraint,
                               const tsm_config *config, const int64_t *slots, tsm_error *error) {
    int64_t value;
    tsm_text values = {0};
    tsm_config_format(&space->parameters, config, &values);
    tsm_error_set(error, TSM_ERROR_INPUT, "%s:%d: %s in '%.500s' at %s", constraint->file,
                  constraint->line,
                  tsm_expr_fault_text(tsm_expr_evaluate(constraint->expr, slots, &value)),
                  constraint->text, tsm_text_string(&values));
    tsm_text_free(&values);
    return TSM_ERROR_INPUT;
}

/* A fault is the spec's mistake only at a point that nothing else rules out. The walk is short,
 * since every point before that one is valid. */
static tsm_status check_faults(const tsm_space *space, tsm_error *error) {
    tsm_solver *lenient;
    tsm_status status = solve(space, space->constraint_count, true, &lenient, error);
    if (status == TSM_OK && lenient->valid > space->size.valid) {
        tsm_config config;
        int64_t slots[TSM_SLOT_COUNT];
        const tsm_formula *faulty;
        first_of(lenient, &config);
        while (!(faulty = broken_at(space, &config, slots)) && next_of(lenient, &config)) continue;
        if (faulty) status = report_fault(space, faulty, &config, slots, error);
    }
    release(&lenient);
    return status;
}

/* Bisects for the first constraint that leaves nothing. */
static tsm_status explain_empty(const tsm_space *space, tsm_error *error) {
    size_t leaves_some = 0, leaves_none = space->constraint_count;
    double left = space->size.total;
    while (leaves_none - leaves_some > 1) {
        const size_t middle = (leaves_some + leaves_none) / 2;
        tsm_solver *solver;
        const tsm_status status = solve(space, middle, false, &solver, error);
        const double valid = status == TSM_OK ? solver->valid : 0;
        release(&solver);
        TSM_TRY(status);
        *(valid > 0 ? &leaves_some : &leaves_none) = middle;
        if (valid > 0) left = valid;
    }
    const tsm_formula *last = &space->constraints[leaves_none - 1];
    return tsm_fail(error, TSM_ERROR_NOT_FOUND,
                    "%s:%d: the space is empty: the constraint '%.500s' holds for none of the %.0f "
                    "configurations%s",
                    last->file, last->line, last->text, left,
                    left < space->size.total ? " that the earlier constraints allow" : "");
}

static tsm_status multiply_by_group(tsm_space *space, const tsm_level_group *group,
                                    tsm_error *error) {
    tsm_config_list rows;
    const tsm_status status =
        tsm_config_list_init(&rows, &space->parameters, (size_t)group->valid, error);
    if (status == TSM_OK) {
        tsm_group_list(space->solver, group, &rows);
        tsm_config_list_multiply(&space->list, &rows);
    }
    tsm_config_list_free(&rows);
    return status;
}

static tsm_status make_list(tsm_space *space, tsm_error *error) {
    TSM_TRY(
        tsm_config_list_init(&space->list, &space->parameters, (size_t)space->size.valid, error));
    tsm_config_list_add(&space->list, &(tsm_config){0});
    for (size_t i = 0; i < space->solver->group_count; i++)
        TSM_TRY(multiply_by_group(space, &space->solver->groups[i], error));
    release(&space->solver);
    tsm_config_list_sort(&space->list);
    return tsm_config_list_index(&space->list, error);
}

static tsm_status fill(tsm_space *space, tsm_error *error) {
    TSM_TRY(solve(space, space->constraint_count, false, &space->solver, error));
    space->size.valid = space->solver->valid;
    space->size.exact = space->solver->exact;
    if (!space->size.exact && space->size.valid == 0)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s: a long search of the %.3g configurations found no valid one; shorten "
                        "the lists, or add constraints that each use only a few parameters",
                        space->constraints[0].file, space->size.total);
    if (!space->size.exact || space->size.valid > TSM_SPACE_LIST_LIMIT) return TSM_OK;
    if (space->solver->saw_fault) TSM_TRY(check_faults(space, error));
    return space->size.valid > 0 ? make_list(space, error) : explain_empty(space, error);
}

static tsm_space *allocate(const tsm_parameters *parameters) {
    tsm_space *space = calloc(1, sizeof *space);
    if (!space) return NULL;
    space->parameters = *parameters;
    space->size.total = tsm_parameters_total(parameters);
    return space;
}

static tsm_status finish(tsm_status status, tsm_space **space) {
    if (status == TSM_OK) return status;
    tsm_space_free(*space);
    *space = NULL;
    return status;
}

double tsm_parameters_total(const tsm_parameters *parameters) {
    double total = 1;
    for (size_t i = 0; i < parameters->count; i++) total *= (double)parameters->items[i].count;
    return total;
}

tsm_status tsm_space_create(const tsm_parameters *parameters, const tsm_formula *constraints,
                            size_t constraint_count, const int64_t *slots, tsm_space **space,
                            tsm_error *error) {
    if (!(*space = allocate(parameters))) return tsm_fail_memory(error);
    (*space)->constraints = constraints;
    (*space)->constraint_count = constraint_count;
    if (slots) memcpy((*space)->slots, slots, sizeof(*space)->slots);
    return finish(fill(*space, error), space);
}

tsm_status tsm_space_from_list(const tsm_parameters *parameters, const tsm_config *configs,
                               size_t count, tsm_space **space, tsm_error *error) {
    *space = NULL;
    if (!count) return tsm_fail(error, TSM_ERROR_NOT_FOUND, "the space is empty");
    if (!(*space = allocate(parameters))) return tsm_fail_memory(error);
    (*space)->size.valid = (double)count;
    (*space)->size.exact = true;
    tsm_config_list *list = &(*space)->list;
    tsm_status status = tsm_config_list_init(list, parameters, count, error);
    for (size_t i = 0; status == TSM_OK && i < count; i++) tsm_config_list_add(list, &configs[i]);
    if (status == TSM_OK) status = tsm_config_list_index(list, error);
    return finish(status, space);
}

void tsm_space_free(tsm_space *space) {
    if (!space) return;
    release(&space->solver);
    tsm_config_list_free(&space->list);
    free(space);
}

const tsm_parameters *tsm_space_parameters(const tsm_space *space) {
    return &space->parameters;
}

tsm_space_size tsm_space_size_of(const tsm_space *space) {
    return space->size;
}

bool tsm_space_contains(const tsm_space *space, const tsm_config *config) {
    if (!space->solver) return tsm_space_find(space, config, NULL);
    for (size_t i = 0; i < space->parameters.count; i++)
        if (config->index[i] >= space->parameters.items[i].count) return false;
    int64_t slots[TSM_SLOT_COUNT];
    return !broken_at(space, config, slots);
}

size_t tsm_space_listed(const tsm_space *space) {
    return space->list.count;
}

void tsm_space_get(const tsm_space *space, size_t position, tsm_config *config) {
    tsm_config_list_get(&space->list, position, config);
}

bool tsm_space_find(const tsm_space *space, const tsm_config *config, size_t *position) {
    return tsm_config_list_find(&space->list, config, position);
}

void tsm_space_sample(const tsm_space *space, tsm_random *random, tsm_config *config) {
    if (!space->solver) {
        tsm_space_get(space, tsm_random_below(random, space->list.count), config);
        return;
    }
    *config = (tsm_config){0};
    for (size_t i = 0; i < space->solver->group_count; i++)
        tsm_group_sample(space->solver, &space->solver->groups[i], random, config);
}

void tsm_space_first(const tsm_space *space, tsm_config *config) {
    if (space->solver)
        first_of(space->solver, config);
    else
        tsm_space_get(space, 0, config);
}

bool tsm_space_next(const tsm_space *space, tsm_config *config) {
    if (space->solver) return next_of(space->solver, config);
    size_t position;
    if (!tsm_space_find(space, config, &position) || ++position == space->list.count) return false;
    tsm_space_get(space, position, config);
    return true;
}
