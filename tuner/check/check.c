#include "tuner/check/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/map.h"
#include "tuner/check/plan.h"
#include "tuner/compiler/cpu/compiler.h"
#include "tuner/evaluator/evaluator.h"
#include "tuner/spec/arch.h"

/* One column being filled. */
typedef struct column_run {
    tsm_check *check;
    const tsm_check_options *options;
    const tsm_map *positions; /* of the configurations, by hash */
    tsm_check_column *column;
    tsm_evaluator *evaluator;
    size_t done, total;
} column_run;

const char *tsm_check_status(const tsm_check_result *result) {
    return result->not_runnable ? "not_runnable" : tsm_verdict_name(result->verdict);
}

bool tsm_check_is_fault(const tsm_check_result *result) {
    return result->verdict == TSM_TRIAL_WRONG_RESULT || result->verdict == TSM_TRIAL_CRASHED ||
           result->verdict == TSM_TRIAL_TIMEOUT;
}

bool tsm_check_column_failed(const tsm_check *check, const tsm_check_column *column) {
    if (column->left_out) return false;
    bool tried = column->unavailable;
    for (size_t i = 0; i < check->config_count; i++) {
        const tsm_check_result *result = &column->results[i];
        const bool works = result->verdict == TSM_TRIAL_OK && !column->unavailable;
        if (result->shape && (works || result->not_runnable)) return false;
        tried |= result->shape != NULL;
    }
    return tried;
}

/* A target compiles a configuration once. A lane count runs it at each shape, up to a fault. */
static bool is_wanted(const column_run *run, const tsm_problem *problem, size_t position) {
    const tsm_check_result *result = &run->column->results[position];
    if (result->shape && (!run->column->lanes || tsm_check_is_fault(result))) return false;
    return tsm_problem_allows(problem, &run->check->configs[position]);
}

static void add_occupancy(const tsm_problem *problem, const tsm_config *config,
                          tsm_check_result *result) {
    tsm_call call;
    tsm_occupancy occupancy;
    if (result->resources.registers < 0 || tsm_problem_bind(problem, config, &call, NULL)) return;
    const uint32_t *block = call.launch.block;
    if (!tsm_arch_occupancy(problem->device.arch, &result->resources,
                            (int64_t)block[0] * block[1] * block[2], &occupancy))
        return;
    result->resources.occupancy = occupancy.fraction;
    result->limit = occupancy.limit;
}

/* Of a configuration's results at several shapes, the first of the gravest kind stands. */
static int gravity(const tsm_check_result *result) {
    if (!result->shape) return 0;
    if (tsm_check_is_fault(result)) return 4;
    return result->not_runnable ? 2 : result->verdict == TSM_TRIAL_OK ? 1 : 3;
}

static tsm_status record(column_run *run, const tsm_problem *problem, const tsm_outcome *outcome,
                         tsm_error *error) {
    size_t position = 0;
    if (!tsm_map_get(run->positions, tsm_config_hash(&outcome->config), &position))
        return tsm_fail(error, TSM_ERROR_INTERNAL, "a trial that was not asked for came back");
    tsm_check_result result = {.shape = &problem->shape,
                               .verdict = outcome->trial.verdict,
                               .not_runnable = outcome->unsupported && run->column->lanes,
                               .resources = outcome->trial.resources,
                               .message =
                                   tsm_arena_copy(&run->check->arena, outcome->trial.message)};
    if (!result.message) return tsm_fail_memory(error);
    if (!run->column->lanes) add_occupancy(problem, &outcome->config, &result);
    tsm_check_result *kept = &run->column->results[position];
    if (gravity(&result) > gravity(kept)) *kept = result;
    run->done++;
    if (run->options->progress)
        run->options->progress(run->options->user, run->column->name, run->done, run->total);
    return TSM_OK;
}

static tsm_status try_wanted(column_run *run, const tsm_problem *problem,
                             tsm_evaluation *evaluation, size_t next, tsm_error *error) {
    const tsm_config *configs = run->check->configs;
    while (run->done < run->total) {
        for (; next < run->check->config_count && tsm_evaluation_wants_more(evaluation); next++)
            if (is_wanted(run, problem, next))
                TSM_TRY(tsm_evaluation_submit(evaluation, &configs[next], TSM_GOAL_VERIFY, error));
        tsm_outcome outcome;
        bool got = false;
        TSM_TRY(tsm_evaluation_next(evaluation, INFINITY, &outcome, &got, error));
        if (got) TSM_TRY(record(run, problem, &outcome, error));
    }
    return TSM_OK;
}

static tsm_status run_problem(column_run *run, const tsm_problem *problem, tsm_error *error) {
    size_t first = 0;
    run->done = run->total = 0;
    for (size_t i = run->check->config_count; i-- > 0;)
        if (is_wanted(run, problem, i)) first = i, run->total++;
    if (!run->total) return TSM_OK;
    tsm_evaluation *evaluation;
    TSM_TRY(tsm_evaluation_open(run->evaluator, problem, &run->check->configs[first], &evaluation,
                                error));
    const tsm_status status = try_wanted(run, problem, evaluation, first, error);
    tsm_evaluation_close(evaluation);
    return status;
}

/* Gives every configuration that is still open the reason why the column has no answer: a missing
 * compiler, an unknown target, or a reference that the cpu device cannot run. */
static tsm_status give_up(column_run *run, tsm_error *error) {
    tsm_check_column *column = run->column;
    column->unavailable = tsm_arena_copy(&run->check->arena, error->message);
    if (!column->unavailable) return tsm_fail_memory(error);
    column->left_out = !column->lanes && run->options->targets_optional;
    const bool not_runnable = column->lanes && strstr(error->message, TSM_NOT_RUNNABLE);
    for (size_t i = 0; i < column->problem_count && !column->left_out; i++)
        for (size_t j = 0; j < run->check->config_count; j++)
            if (!column->results[j].shape && is_wanted(run, &column->problems[i], j))
                column->results[j] = (tsm_check_result){.shape = &column->problems[i].shape,
                                                        .verdict = TSM_TRIAL_COMPILE_FAILED,
                                                        .not_runnable = not_runnable,
                                                        .resources = TSM_RESOURCES_UNKNOWN,
                                                        .message = column->unavailable};
    return TSM_OK;
}

static tsm_status run_column(column_run *run, tsm_error *error) {
    tsm_check_column *column = run->column;
    column->results =
        tsm_arena_array(&run->check->arena, run->check->config_count, sizeof *column->results);
    if (!column->results) return tsm_fail_memory(error);
    const tsm_check_options *given = run->options;
    const tsm_evaluator_options options = {
        .device = column->lanes == 64 ? "cpu:64"
                  : column->lanes     ? "cpu"
                                      : NULL,
        .target = column->lanes ? NULL : column->name,
        .jobs = given->jobs,
        .timeout = given->timeout,
        .interrupt = given->interrupt,
        .warn = given->warn,
        .user = given->user,
    };
    tsm_status status = tsm_evaluator_open(&options, &run->evaluator, error);
    for (size_t i = 0; i < column->problem_count && !status; i++)
        status = run_problem(run, &column->problems[i], error);
    if (run->evaluator) tsm_evaluator_close(run->evaluator);
    return status == TSM_ERROR_UNAVAILABLE ? give_up(run, error) : status;
}

/* What a GPU's compiler takes, and the host's does not at the same lane count, is a gap in the cpu
 * device and no mistake in the kernel. */
static void excuse_host_compiler(tsm_check *check, const tsm_check_column *target) {
    for (tsm_check_column *host = check->columns; host < target && host->lanes; host++) {
        if (host->lanes != target->problems->device.warp_size || host->unavailable) continue;
        for (size_t i = 0; i < check->config_count; i++) {
            const tsm_check_result *compiled = &target->results[i];
            tsm_check_result *ran = &host->results[i];
            if (ran->verdict == TSM_TRIAL_COMPILE_FAILED && compiled->shape &&
                compiled->verdict == TSM_TRIAL_OK &&
                tsm_check_compile_alike(check->spec, ran->shape, compiled->shape))
                ran->not_runnable = true;
        }
    }
}

static void warn_of_blind_spots(const tsm_spec *spec, const tsm_check_options *options) {
    if (!options->warn || !(options->at_32 || options->at_64)) return;
    if (!spec->check_shapes.count && !options->shapes.count)
        options->warn(options->user, "the spec has no check_shapes, so its shapes run on the CPU, "
                                     "where a large one is slow");
    if (spec->verify.kind == TSM_VERIFY_NONE)
        options->warn(options->user, "the spec says `verify: none`, so only crashes can be found");
    if (spec->verify.kind == TSM_VERIFY_DEFAULT && options->at_64)
        options->warn(options->user,
                      "results are compared with the default's at the same lane count, so a "
                      "mistake that the default shares is not found; give a reference kernel");
}

tsm_status tsm_check_run(const tsm_spec *spec, const tsm_check_options *options, tsm_check *check,
                         tsm_error *error) {
    *check = (tsm_check){.spec = spec};
    TSM_TRY(tsm_check_plan_columns(check, options, error));
    TSM_TRY(tsm_check_choose(check, options, error));
    warn_of_blind_spots(spec, options);
    tsm_map positions = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; i < check->config_count && !status; i++)
        if (!tsm_map_put(&positions, tsm_config_hash(&check->configs[i]), i))
            status = tsm_fail_memory(error);
    for (size_t i = 0; i < check->column_count && !status; i++) {
        tsm_check_column *column = &check->columns[i];
        status = run_column(&(column_run){check, options, &positions, column}, error);
        if (!status && !column->lanes) excuse_host_compiler(check, column);
    }
    tsm_map_free(&positions);
    return status;
}

void tsm_check_free(tsm_check *check) {
    free(check->configs);
    tsm_arena_free(&check->arena);
    *check = (tsm_check){0};
}
