#include "tuner/evaluator/cached.h"

#include "tuner/evaluator/cache_key.h"
#include "tuner/evaluator/steps.h"

const char *tsm_evaluator_cache_folder(const tsm_evaluator *evaluator) {
    const tsm_text *folder = &evaluator->compiles.cache.folder;
    return folder->length ? folder->data : NULL;
}

bool tsm_evaluator_cache_overflowed(const tsm_evaluator *evaluator) {
    return tsm_cache_overflowed(&evaluator->compiles.cache);
}

static tsm_status find_key(tsm_evaluation *evaluation, const tsm_config *config, tsm_call *call,
                           tsm_hash *key, tsm_error *error) {
    tsm_compile_input input;
    TSM_TRY(tsm_problem_bind(&evaluation->problem, config, call, error));
    tsm_status status =
        tsm_compile_input_of(&evaluation->problem, TSM_PART_TUNED, config, call, &input, error);
    if (status == TSM_OK)
        status = tsm_cache_key(evaluation->evaluator->compiles.salt, &input, key, error);
    tsm_arena_free(&input.arena);
    return status;
}

tsm_status tsm_evaluation_cache_key(tsm_evaluation *evaluation, const tsm_config *config,
                                    tsm_hash *key, tsm_error *error) {
    tsm_call call;
    return find_key(evaluation, config, &call, key, error);
}

bool tsm_evaluation_peek(tsm_evaluation *evaluation, const tsm_config *config,
                         tsm_outcome *outcome) {
    tsm_compile_job job = {0};
    tsm_pending_trial pending = {
        .goal = TSM_GOAL_COMPILE,
        .compile = &job,
        .outcome = {*config, {TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN}}};
    tsm_error ignored;
    const bool found = find_key(evaluation, config, &pending.call, &job.key, &ignored) == TSM_OK &&
                       tsm_compile_queue_recall(&evaluation->evaluator->compiles, &job) &&
                       tsm_trial_accept_compile(evaluation, &pending, &ignored) == TSM_OK;
    *outcome = pending.outcome;
    tsm_binary_free(&job.binary);
    return found;
}

void tsm_evaluation_trust_cached_failures(tsm_evaluation *evaluation) {
    evaluation->trusts_cached_failures = true;
}
