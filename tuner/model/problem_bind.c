/* Binds a problem's operations, and checks the data that the tuner makes for them. */
#include <math.h>
#include <string.h>

#include "tuner/model/problem.h"

/* Small enough that sums and products of random integers stay in range. */
enum { RANDOM_INTEGER_LIMIT = 100 };

static tsm_status report(const tsm_problem *problem, const tsm_config *config,
                         const tsm_objection *objection, tsm_error *error) {
    tsm_objection_describe(objection, error);
    if (objection->formula && objection->formula->expr)
        return tsm_problem_blame(problem, config, objection->formula, error);
    if (!objection->argument) return TSM_ERROR_REFUSED;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s:%d: %s", problem->spec->shown_path,
                    objection->argument->line, error ? error->message : "");
}

static void start_call(const tsm_problem *problem, tsm_part part, const tsm_config *config,
                       tsm_call *call) {
    memset(call, 0, sizeof *call);
    call->operation = tsm_spec_operation(problem->spec, part);
    call->vendor = problem->device.vendor;
    call->arch = problem->device.arch;
    memcpy(call->slots, problem->slots, sizeof call->slots);
    if (config) tsm_config_set_slots(&problem->spec->parameters, config, call->slots);
}

static tsm_status fill_does_not_fit(const tsm_problem *problem, const tsm_argument *argument,
                                    tsm_type type, const tsm_formula *formula, double value,
                                    tsm_error *error) {
    const tsm_objection objection = {TSM_OBJECTION_TYPE, formula, argument,
                                     "the fill of",      value,   .type = type};
    return report(problem, NULL, &objection, error);
}

tsm_status tsm_problem_fill(const tsm_problem *problem, size_t index, double *low, double *high,
                            tsm_error *error) {
    const tsm_argument *argument = &problem->spec->operation.arguments[index];
    const tsm_fill *fill = &argument->fill;
    tsm_call call;
    start_call(problem, TSM_PART_TUNED, NULL, &call);
    const tsm_type type = tsm_call_type(&call, index);
    const bool is_float = tsm_type_is_float(type), is_range = fill->kind == TSM_FILL_RANGE;
    const double end = tsm_type_highest(type) + !is_float;
    *low = is_float ? -1 : 0;
    *high = is_float ? 1 : fmin(RANDOM_INTEGER_LIMIT, end);
    if (fill->kind == TSM_FILL_RANDOM || fill->kind == TSM_FILL_FILE) return TSM_OK;
    TSM_TRY(tsm_problem_evaluate_real(problem, NULL, &fill->low_formula, fill->low, low, error));
    *high = *low;
    if (!tsm_type_holds(type, *low) || (is_range && isinf(*low)))
        return fill_does_not_fit(problem, argument, type, &fill->low_formula, *low, error);
    if (!is_range) return TSM_OK;
    TSM_TRY(tsm_problem_evaluate_real(problem, NULL, &fill->high_formula, fill->high, high, error));
    if (*high > end)
        return fill_does_not_fit(problem, argument, type, &fill->high_formula, *high, error);
    if (*high > *low) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s:%d: the fill of %s is the empty range [%g, %g)",
                    problem->spec->shown_path, argument->line, argument->name, *low, *high);
}

/* The tuner needs something to verify, and has to allocate it. */
static tsm_status check_buffer(const tsm_problem *problem, const tsm_config *config,
                               const tsm_call *call, size_t index, tsm_error *error) {
    const tsm_argument *argument = &call->operation->arguments[index];
    const uint64_t least = argument->role != TSM_ROLE_SCRATCH;
    const uint64_t most = TSM_MAX_BUFFER_BYTES / tsm_type_size(tsm_call_type(call, index));
    tsm_objection objection;
    tsm_buffer_size size;
    double low, high;
    if (!tsm_call_size(call, index, &size, &objection))
        return report(problem, config, &objection, error);
    if (size.elements >= least && size.elements <= most)
        return tsm_problem_fill(problem, index, &low, &high, error);
    objection = (tsm_objection){
        TSM_OBJECTION_RANGE, &argument->count,      argument,
        "the count of",      (double)size.elements, (double)(size.elements < least ? least : most)};
    return report(problem, config, &objection, error);
}

static tsm_status check_buffers(const tsm_problem *problem, const tsm_config *config,
                                const tsm_call *call, bool scratch, tsm_error *error) {
    for (size_t i = 0; i < call->operation->argument_count; i++) {
        const tsm_argument *argument = &call->operation->arguments[i];
        if (tsm_argument_is_array(argument) && (argument->role == TSM_ROLE_SCRATCH) == scratch)
            TSM_TRY(check_buffer(problem, config, call, i, error));
    }
    return TSM_OK;
}

static tsm_status check_types(const tsm_problem *problem, const tsm_call *call, tsm_error *error) {
    for (size_t i = 0; i < call->operation->argument_count; i++) {
        const tsm_argument *argument = &call->operation->arguments[i];
        if (tsm_call_type(call, i) == TSM_TYPE_COUNT)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s:%d: the shape names no type for %s",
                            problem->spec->shown_path, argument->line, argument->name);
    }
    return TSM_OK;
}

/* What no configuration changes comes first, so that the spec is blamed before a configuration. */
tsm_status tsm_problem_bind_part(const tsm_problem *problem, tsm_part part,
                                 const tsm_config *config, tsm_call *call, tsm_error *error) {
    tsm_objection objection;
    start_call(problem, part, config, call);
    TSM_TRY(check_types(problem, call, error));
    TSM_TRY(check_buffers(problem, config, call, false, error));
    if (!tsm_call_bind(call, &objection)) return report(problem, config, &objection, error);
    return check_buffers(problem, config, call, true, error);
}

tsm_status tsm_problem_bind(const tsm_problem *problem, const tsm_config *config, tsm_call *call,
                            tsm_error *error) {
    return tsm_problem_bind_part(problem, TSM_PART_TUNED, config, call, error);
}
