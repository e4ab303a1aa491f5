/* A run's beginning and end, and its record of trials. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/clock.h"
#include "tuner/tune/run.h"

void tsm_run_warn(const tsm_run *run, const char *format, ...) {
    char message[sizeof(tsm_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (run->options->warn) run->options->warn(run->options->user, message);
}

static tsm_status note_trial(tsm_run *run, const tsm_config *config, const tsm_trial *trial,
                             tsm_error *error) {
    tsm_tune_result *result = run->result;
    const tsm_hash key = tsm_config_hash(config);
    const double time_us = tsm_trial_can_win(trial) ? trial->timing.time_us : NAN;
    size_t position = result->trials;
    /* A trial is stored again only when it passed at first and has since failed. */
    if (tsm_map_get(&run->positions, key, &position))
        result->verdicts[TSM_TRIAL_OK]--;
    else if (TSM_RESERVE(run->trials, run->trial_capacity, position + 1) &&
             tsm_map_put(&run->positions, key, position))
        result->trials++;
    else
        return tsm_fail_memory(error);
    run->trials[position] = (tsm_observation){*config, time_us};
    run->best_us = fmin(run->best_us, time_us);
    result->verdicts[trial->verdict]++;
    char *example = result->examples[trial->verdict];
    if (!*example) tsm_copy_string(example, sizeof result->examples[0], trial->message);
    return TSM_OK;
}

double tsm_run_time_of(const tsm_run *run, const tsm_config *config) {
    size_t position;
    const bool tried = tsm_map_get(&run->positions, tsm_config_hash(config), &position);
    return tried ? run->trials[position].time : NAN;
}

tsm_status tsm_run_store(tsm_run *run, const tsm_config *config, const tsm_trial *trial,
                         tsm_error *error) {
    tsm_text text = {0};
    tsm_config_format(&run->problem->spec->parameters, config, &text);
    /* A fault in the source fails every trial, and should not wait for the summary to be seen. */
    if (trial->verdict != TSM_TRIAL_OK && run->problem->spec->has_default && run->has_default &&
        !memcmp(config, &run->default_config, sizeof *config))
        tsm_run_warn(run, "the default fails (%s): %s", tsm_verdict_name(trial->verdict),
                     trial->message);
    const tsm_db_trial row = {text.data, *trial, run->provenance};
    tsm_status status = tsm_text_status(&text, error);
    if (status == TSM_OK) status = tsm_db_put_trial(run->db, run->problem_id, &row, error);
    tsm_text_free(&text);
    return status == TSM_OK ? note_trial(run, config, trial, error) : status;
}

/* Trials outside today's space, or timed another way, stay in the database and are passed over. */
static tsm_status resume_trial(void *user, const tsm_db_trial *row, tsm_error *error) {
    tsm_run *run = user;
    tsm_config config;
    if (!tsm_is_measured(&row->provenance) ||
        strcmp(row->provenance.method, run->provenance.method) != 0)
        return TSM_OK;
    /* Another compiler may well succeed where that one failed. */
    const bool may_pass_now =
        run->options->retry || strcmp(row->provenance.compiler, run->provenance.compiler) != 0;
    if (row->trial.verdict != TSM_TRIAL_OK && may_pass_now) return TSM_OK;
    const tsm_status status =
        tsm_config_parse(&run->problem->spec->parameters, row->config, &config, error);
    if (status == TSM_ERROR_MEMORY) return status;
    if (status != TSM_OK || !tsm_space_contains(run->space, &config)) return TSM_OK;
    return note_trial(run, &config, &row->trial, error);
}

static const char *work_type(const tsm_problem *problem, const tsm_config *config) {
    tsm_call call = {0};
    tsm_problem_bind(problem, config, &call, NULL);
    for (size_t i = 0; i < problem->spec->argument_count; i++) {
        const tsm_type_facts *type = tsm_type_facts_of(call.arguments[i].type);
        if (problem->spec->arguments[i].kind == TSM_ARGUMENT_BUFFER && type->is_float)
            return type->name;
    }
    return "";
}

static tsm_status register_problem(tsm_run *run, tsm_error *error) {
    const tsm_problem *problem = run->problem;
    tsm_text default_text = {0};
    tsm_problem_work(problem, &run->default_config, &run->result->flops, &run->result->bytes);
    tsm_config_format(&problem->spec->parameters, &run->default_config, &default_text);
    const tsm_db_problem row = {.key = run->key,
                                .flops = run->result->flops,
                                .bytes = run->result->bytes,
                                .work_type = work_type(problem, &run->default_config),
                                .spec_path = problem->spec->path,
                                .default_config = run->has_default ? default_text.data : NULL};
    tsm_status status = tsm_text_status(&default_text, error);
    if (status == TSM_OK) status = tsm_db_put_problem(run->db, &row, &run->problem_id, error);
    tsm_text_free(&default_text);
    return status;
}

static tsm_status resume(tsm_run *run, tsm_error *error) {
    const tsm_problem *problem = run->problem;
    TSM_TRY(tsm_problem_key(problem, &run->arena, &run->key, error));
    TSM_TRY(tsm_problem_space(problem, &run->space, error));
    run->has_default = tsm_problem_default(problem, &run->default_config);
    if (!run->has_default) tsm_space_first(run->space, &run->default_config);
    if (!run->has_default && problem->spec->has_default)
        tsm_run_warn(run,
                     "%s: the constraints forbid the default at %s on %s, so a gain has no base",
                     problem->spec->shown_path, run->key.shape, run->key.arch);
    /* A spec with no default still gets a base for its gain: its first configuration. */
    if (!problem->spec->has_default) run->has_default = true;
    TSM_TRY(register_problem(run, error));
    TSM_TRY(tsm_db_each_trial(run->db, run->problem_id, resume_trial, run, error));
    const tsm_status status =
        tsm_db_get_winner(run->db, run->problem_id, &run->arena, &run->incumbent, error);
    run->has_incumbent =
        status == TSM_OK && tsm_is_measured(&run->incumbent.provenance) && !run->incumbent.stale;
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

static tsm_status conduct(tsm_run *run, tsm_error *error) {
    TSM_TRY(resume(run, error));
    TSM_TRY(tsm_evaluation_open(run->evaluator, run->problem, &run->default_config,
                                &run->evaluation, error));
    tsm_evaluation_set_best(run->evaluation, run->best_us);
    tsm_status status = tsm_run_search(run, error);
    tsm_evaluation_cancel(run->evaluation);
    if (status == TSM_OK) status = tsm_run_crown(run, error);
    if (status != TSM_ERROR_INTERRUPTED) return status;
    run->result->interrupted = true;
    tsm_copy_string(run->result->stop_reason, sizeof run->result->stop_reason,
                    "it was interrupted");
    return tsm_run_crown(run, error);
}

tsm_status tsm_tune(tsm_evaluator *evaluator, tsm_db *db, const tsm_problem *problem,
                    const tsm_tune_options *options, tsm_tune_result *result, tsm_error *error) {
    *result = (tsm_tune_result){.verified = problem->spec->verify.kind != TSM_VERIFY_NONE,
                                .timing = TSM_TIMING_NONE,
                                .resources = TSM_RESOURCES_UNKNOWN,
                                .default_time_us = NAN};
    tsm_run run = {.evaluator = evaluator,
                   .db = db,
                   .problem = problem,
                   .options = options,
                   .result = result,
                   .provenance = {tsm_evaluator_compiler(evaluator), problem->device.driver,
                                  tsm_evaluator_method(evaluator), TSM_MEASURED, result->verified},
                   .start = tsm_now(),
                   .best_us = NAN};
    const tsm_status status = conduct(&run, error);
    tsm_evaluation_close(run.evaluation);
    result->seconds = tsm_now() - run.start;
    tsm_map_free(&run.positions);
    free(run.trials);
    tsm_space_free(run.space);
    tsm_arena_free(&run.arena);
    return status;
}
