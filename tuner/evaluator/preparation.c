#include "tuner/evaluator/preparation.h"

#include <math.h>

#include "tuner/evaluator/evaluator.h"
#include "tuner/evaluator/signatures.h"
#include "tuner/evaluator/steps.h"

static const double activation_timeout = 120, shortest_setup_timeout = 120;

static tsm_status start_runner(tsm_evaluator *evaluator, tsm_error *error) {
    tsm_compile_input input;
    if (evaluator->support) return TSM_OK;
    TSM_TRY(tsm_support_input(evaluator->compiles.driver, evaluator->lease.device.target, &input,
                              error));
    TSM_TRY(
        tsm_compile_queue_submit(&evaluator->compiles, &input, false, &evaluator->support, error));
    evaluator->activated = !evaluator->options.device;
    if (evaluator->activated) return TSM_OK;
    tsm_write_activation(&evaluator->activation);
    evaluator->activation.timeout = activation_timeout;
    tsm_pool_submit(&evaluator->lease.runner, &evaluator->activation);
    return TSM_OK;
}

static tsm_status accept_activation(tsm_evaluator *evaluator, tsm_error *error) {
    const tsm_job *job = &evaluator->activation;
    const char *name = evaluator->lease.device.name;
    if (evaluator->activated || job->state == TSM_JOB_PENDING) return TSM_OK;
    if (job->state == TSM_JOB_FAILED)
        return tsm_fail(error, job->cause.status, "%s", job->cause.message);
    if (job->state != TSM_JOB_ANSWERED)
        return tsm_fail(error, TSM_ERROR_DEVICE, "cannot take %s: %s", name, job->cause.message);
    evaluator->activated = true;
    if (tsm_read_activation_busy(job)) {
        tsm_error notice;
        tsm_error_set(&notice, TSM_OK, "%s is busy with other work, which will disturb the timings",
                      name);
        tsm_evaluator_warn(&evaluator->options, notice.message);
    }
    return TSM_OK;
}

static tsm_status bind_config(tsm_evaluation *evaluation, tsm_error *error) {
    const tsm_problem *problem = &evaluation->problem;
    const tsm_spec *spec = problem->spec;
    const bool is_default = spec->verify.kind == TSM_VERIFY_DEFAULT;
    tsm_preparation *self = &evaluation->preparation;
    if (!tsm_problem_default(problem, &self->config)) {
        if (is_default && spec->has_default)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "%s: verification needs the default, which the constraints forbid here",
                            spec->shown_path);
        self->config = evaluation->sample;
    }
    tsm_error cause;
    const tsm_status status = tsm_problem_bind(problem, &self->config, &self->config_call, &cause);
    if (status == TSM_ERROR_REFUSED && is_default)
        return tsm_fail(error, TSM_ERROR_INPUT, "the default cannot serve as the reference: %s",
                        cause.message);
    if (status != TSM_OK && status != TSM_ERROR_REFUSED)
        return tsm_fail(error, status, "%s", cause.message);
    return TSM_OK;
}

static const char *name_of(const tsm_preliminary *preliminary) {
    static const char *const names[TSM_PARTS] = {[TSM_PART_TUNED] =
                                                     "the default, which is the reference,",
                                                 [TSM_PART_SETUP] = "the setup",
                                                 [TSM_PART_REFERENCE] = "the reference"};
    return names[preliminary->part];
}

static tsm_status start_preliminary(tsm_evaluation *evaluation, tsm_part part,
                                    tsm_preliminary *preliminary, tsm_obstacle *obstacle,
                                    tsm_error *error) {
    const tsm_preparation *self = &evaluation->preparation;
    tsm_error cause;
    preliminary->part = part;
    if (tsm_problem_bind_part(&evaluation->problem, part, &self->config, &preliminary->call,
                              &cause) != TSM_OK) {
        *obstacle = TSM_OBSTACLE_SPEC;
        return tsm_fail(error, TSM_ERROR_INPUT, "%s cannot be launched: %s", name_of(preliminary),
                        cause.message);
    }
    return tsm_evaluation_compile(evaluation, part, &self->config, &self->config_call,
                                  &preliminary->compile, error);
}

static tsm_status start(tsm_evaluation *evaluation, tsm_obstacle *obstacle, tsm_error *error) {
    const tsm_spec *spec = evaluation->problem.spec;
    tsm_preparation *self = &evaluation->preparation;
    self->started = true;
    TSM_TRY(start_runner(evaluation->evaluator, error));
    const tsm_status status = bind_config(evaluation, error);
    if (status != TSM_OK) {
        *obstacle = TSM_OBSTACLE_SPEC;
        return status;
    }
    self->reference.call = self->config_call;
    if (spec->setup.step_count)
        TSM_TRY(start_preliminary(evaluation, TSM_PART_SETUP, &self->inputs, obstacle, error));
    if (spec->verify.kind == TSM_VERIFY_REFERENCE)
        return start_preliminary(evaluation, TSM_PART_REFERENCE, &self->reference, obstacle, error);
    if (spec->verify.kind == TSM_VERIFY_DEFAULT)
        return start_preliminary(evaluation, TSM_PART_TUNED, &self->reference, obstacle, error);
    return TSM_OK;
}

static bool has_failed(const tsm_compile_job *job) {
    return job && job->ended && (job->failure.status != TSM_OK || !job->binary.compiled);
}

static tsm_status blame_compiler(const tsm_evaluator *evaluator, const tsm_compile_job *job,
                                 const char *subject, tsm_error *error) {
    if (job->failure.status != TSM_OK)
        return tsm_fail(error, job->failure.status, "%s", job->failure.message);
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s cannot compile %s: %s",
                    evaluator->compiles.version, subject, tsm_text_string(&job->binary.log));
}

static tsm_status check_compile(const tsm_evaluation *evaluation,
                                const tsm_preliminary *preliminary, tsm_obstacle *obstacle,
                                tsm_error *error) {
    const tsm_compile_job *job = preliminary->compile;
    if (!has_failed(job)) return TSM_OK;
    if (job->failure.status != TSM_OK || job->binary.unsupported)
        return blame_compiler(evaluation->evaluator, job,
                              preliminary->part == TSM_PART_SETUP ? "the setup" : "the reference",
                              error);
    *obstacle = TSM_OBSTACLE_REFERENCE;
    const tsm_spec *spec = evaluation->problem.spec;
    tsm_text cause = {0};
    const bool is_signature = tsm_describe_failed_compile(
        spec, preliminary->part, &preliminary->call, tsm_text_string(&job->binary.log),
        sizeof error->message * 3 / 4, &cause);
    tsm_error_set(error, TSM_ERROR_INPUT, "%s", tsm_text_string(&cause));
    if (!is_signature)
        tsm_error_prefix(error, "%s: %s does not compile: ", spec->shown_path,
                         name_of(preliminary));
    tsm_text_free(&cause);
    return TSM_ERROR_INPUT;
}

static bool is_compiling(const tsm_preliminary *preliminary) {
    return preliminary->compile && !preliminary->compile->ended;
}

static tsm_compiled_call copy_compiled(const tsm_spec *spec, const tsm_preliminary *preliminary) {
    tsm_compiled_call compiled = {preliminary->call};
    if (!preliminary->compile) return compiled;
    tsm_compile_job_copy_binary(preliminary->compile, &compiled.binary);
    tsm_name_missing_symbols(spec, preliminary->part, &compiled.call, &compiled.binary);
    return compiled;
}

static tsm_status write_setup(tsm_evaluation *evaluation, tsm_error *error) {
    const tsm_evaluator *evaluator = evaluation->evaluator;
    const tsm_problem *problem = &evaluation->problem;
    tsm_preparation *self = &evaluation->preparation;
    tsm_compiled_call inputs = copy_compiled(problem->spec, &self->inputs);
    tsm_compiled_call reference = copy_compiled(problem->spec, &self->reference);
    const tsm_status status = tsm_write_setup(problem, &evaluator->options, &inputs, &reference,
                                              &evaluator->support->binary, &self->setup, error);
    tsm_binary_free(&inputs.binary);
    tsm_binary_free(&reference.binary);
    TSM_TRY(status);
    self->setup.name = "preparing the inputs and running the reference";
    self->setup.timeout = fmax(shortest_setup_timeout, 30 * evaluator->options.timeout);
    /* The caller's reference may take any time, and the caller can interrupt it. */
    if (evaluation->problem.spec->verify.kind == TSM_VERIFY_CALLER) self->setup.timeout = INFINITY;
    self->ready = true;
    return TSM_OK;
}

static tsm_status advance(tsm_evaluation *evaluation, tsm_obstacle *obstacle, tsm_error *error) {
    tsm_evaluator *evaluator = evaluation->evaluator;
    const tsm_preparation *self = &evaluation->preparation;
    if (!self->started) TSM_TRY(start(evaluation, obstacle, error));
    TSM_TRY(accept_activation(evaluator, error));
    if (has_failed(evaluator->support))
        return blame_compiler(evaluator, evaluator->support, "our own kernels", error);
    TSM_TRY(check_compile(evaluation, &self->inputs, obstacle, error));
    TSM_TRY(check_compile(evaluation, &self->reference, obstacle, error));
    if (!evaluator->activated || !evaluator->support->ended) return TSM_OK;
    if (is_compiling(&self->inputs) || is_compiling(&self->reference)) return TSM_OK;
    return write_setup(evaluation, error);
}

tsm_status tsm_preparation_advance(tsm_evaluation *evaluation, tsm_error *error) {
    tsm_obstacle obstacle = TSM_OBSTACLE_NONE;
    tsm_error cause = evaluation->failure;
    if (cause.status == TSM_OK) {
        if (evaluation->preparation.ready) return TSM_OK;
        if (advance(evaluation, &obstacle, &cause) == TSM_OK) return TSM_OK;
    }
    return tsm_evaluation_fail(evaluation, obstacle, &cause, error);
}

/* What goes wrong here shows again in the next wait. */
void tsm_evaluation_start(tsm_evaluation *evaluation) {
    tsm_preparation_advance(evaluation, NULL);
    tsm_evaluator_wait(evaluation->evaluator, 0, NULL);
}

tsm_status tsm_evaluation_prepare(tsm_evaluation *evaluation, tsm_error *error) {
    for (;;) {
        TSM_TRY(tsm_preparation_advance(evaluation, error));
        if (evaluation->preparation.ready) return TSM_OK;
        TSM_TRY(tsm_evaluator_wait(evaluation->evaluator, INFINITY, error));
    }
}
