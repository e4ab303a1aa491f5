#include "tuner/model/problem.h"

#include <math.h>
#include <string.h>

void tsm_problem_init(tsm_problem *problem, const tsm_spec *spec, const tsm_shape *shape,
                      const tsm_device *device) {
    *problem = (tsm_problem){spec, *shape, *device};
    int64_t *slots = problem->slots;
    slots[TSM_SLOT_WARP_SIZE] = problem->device.warp_size;
    slots[TSM_SLOT_MAX_THREADS] = problem->device.max_threads;
    slots[TSM_SLOT_MAX_SHARED_BYTES] = problem->device.max_shared_bytes;
    slots[TSM_SLOT_COMPUTE_UNITS] = problem->device.compute_units;
    slots[TSM_SLOT_VENDOR] = tsm_word_code(tsm_vendor_name(problem->device.vendor));
    slots[TSM_SLOT_ARCH] = tsm_word_code(problem->device.arch);
    for (size_t i = 0; i < spec->dimension_count; i++)
        slots[TSM_SLOT_DIMENSIONS + i] = problem->shape.values[i].number;
}

tsm_status tsm_problem_key(const tsm_problem *problem, tsm_arena *arena, tsm_key *key,
                           tsm_error *error) {
    tsm_text shape = {0};
    tsm_shape_format(problem->spec, &problem->shape, &shape);
    *key = (tsm_key){
        .kernel = problem->spec->name,
        .hash = problem->spec->hash,
        .shape = shape.failed ? NULL : tsm_arena_copy(arena, tsm_text_string(&shape)),
        .arch = problem->device.arch,
        .device = problem->device.name,
        .compute_units = problem->device.compute_units,
    };
    tsm_text_free(&shape);
    return key->shape ? TSM_OK : tsm_fail_memory(error);
}

tsm_status tsm_problem_space(const tsm_problem *problem, tsm_space **space, tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    const tsm_status status = tsm_space_create(
        &spec->parameters, spec->constraints, spec->constraint_count, problem->slots, space, error);
    if (status == TSM_OK || !error) return status;
    tsm_text shape = {0};
    tsm_shape_format(spec, &problem->shape, &shape);
    tsm_error_set(error, status, "%s (%s%son %s)", error->message, tsm_text_string(&shape),
                  shape.length ? " " : "", problem->device.arch);
    tsm_text_free(&shape);
    return status;
}

static void slots_of(const tsm_problem *problem, const tsm_config *config,
                     int64_t slots[TSM_SLOT_COUNT]) {
    memcpy(slots, problem->slots, sizeof problem->slots);
    if (config) tsm_config_set_slots(&problem->spec->parameters, config, slots);
}

const tsm_formula *tsm_problem_forbids(const tsm_problem *problem, const tsm_config *config) {
    int64_t slots[TSM_SLOT_COUNT];
    slots_of(problem, config, slots);
    return tsm_first_broken(problem->spec->constraints, problem->spec->constraint_count, slots);
}

bool tsm_problem_allows(const tsm_problem *problem, const tsm_config *config) {
    return !tsm_problem_forbids(problem, config);
}

bool tsm_problem_default(const tsm_problem *problem, tsm_config *config) {
    *config = problem->spec->defaults[problem->device.vendor];
    return problem->spec->has_default && tsm_problem_allows(problem, config);
}

bool tsm_formula_uses_parameters(const tsm_formula *formula) {
    return tsm_formula_reads(formula, TSM_SLOT_PARAMETERS, TSM_SLOT_COUNT);
}

tsm_status tsm_problem_blame(const tsm_problem *problem, const tsm_config *config,
                             const tsm_formula *formula, tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    const bool varies = config && tsm_formula_uses_parameters(formula);
    const tsm_status status = varies ? TSM_ERROR_REFUSED : TSM_ERROR_INPUT;
    if (!error) return status;
    tsm_setting items[TSM_SLOT_COUNT];
    tsm_settings used = {items, 0};
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (tsm_expr_uses(formula->expr, TSM_SLOT_DIMENSIONS + i))
            items[used.count++] = (tsm_setting){spec->dimensions[i].name, problem->shape.values[i]};
    for (size_t i = 0; varies && i < spec->parameters.count; i++) {
        const tsm_parameter *parameter = &spec->parameters.items[i];
        if (tsm_expr_uses(formula->expr, TSM_SLOT_PARAMETERS + i))
            items[used.count++] =
                (tsm_setting){parameter->name, parameter->values[config->index[i]]};
    }
    tsm_text values = {0};
    tsm_settings_format(&used, &values);
    tsm_error_set(error, status, "%s:%d: %s ('%.300s'%s%s)", formula->file, formula->line,
                  error->message, formula->text, used.count ? " at " : "",
                  tsm_text_string(&values));
    tsm_text_free(&values);
    return status;
}

static tsm_status status_of(const tsm_problem *problem, const tsm_config *config,
                            const tsm_formula *formula, tsm_expr_fault fault, tsm_error *error) {
    if (!fault) return TSM_OK;
    tsm_error_set(error, TSM_ERROR_INPUT, "%s", tsm_expr_fault_text(fault));
    return tsm_problem_blame(problem, config, formula, error);
}

tsm_status tsm_problem_evaluate(const tsm_problem *problem, const tsm_config *config,
                                const tsm_formula *formula, int64_t fallback, int64_t *value,
                                tsm_error *error) {
    int64_t slots[TSM_SLOT_COUNT];
    *value = fallback;
    if (!formula->expr) return TSM_OK;
    slots_of(problem, config, slots);
    return status_of(problem, config, formula, tsm_expr_evaluate(formula->expr, slots, value),
                     error);
}

tsm_status tsm_problem_evaluate_real(const tsm_problem *problem, const tsm_config *config,
                                     const tsm_formula *formula, double fallback, double *value,
                                     tsm_error *error) {
    int64_t slots[TSM_SLOT_COUNT];
    *value = fallback;
    if (!formula->expr) return TSM_OK;
    slots_of(problem, config, slots);
    return status_of(problem, config, formula, tsm_expr_evaluate_real(formula->expr, slots, value),
                     error);
}

static double amount(const tsm_problem *problem, const tsm_config *config,
                     const tsm_formula *formula) {
    double value;
    if (!config && tsm_formula_uses_parameters(formula)) return NAN;
    return tsm_problem_evaluate_real(problem, config, formula, NAN, &value, NULL) ? NAN : value;
}

void tsm_problem_work(const tsm_problem *problem, const tsm_config *config, double *flops,
                      double *bytes) {
    *flops = amount(problem, config, &problem->spec->flops);
    *bytes = amount(problem, config, &problem->spec->bytes);
}
