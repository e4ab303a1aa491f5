#include "tuner/evaluator/pipeline.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/base/clock.h"
#include "tuner/evaluator/flow.h"

static const double default_timeout = 10, default_compile_timeout = 120;

/* Compiling may run this far ahead of the device, which evens out stretches of slow kernels. */
enum { LONGEST_BACKLOG = 768 };

tsm_status tsm_pipeline_open(const tsm_pipeline_options *options, tsm_pipeline **result,
                             tsm_error *error) {
    tsm_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) return tsm_fail_memory(error);
    tsm_pipeline_options *own = &pipeline->options;
    *own = *options;
    if (own->compile_timeout <= 0)
        own->compile_timeout =
            own->timeout > 0 ? fmax(20, 5 * own->timeout) : default_compile_timeout;
    if (own->timeout <= 0) own->timeout = default_timeout;
    const tsm_status status = tsm_station_open(&pipeline->station, &pipeline->builder, own, error);
    if (status != TSM_OK) tsm_pipeline_close(pipeline);
    *result = status == TSM_OK ? pipeline : NULL;
    return status;
}

static void drop_candidates(tsm_pipeline *pipeline) {
    tsm_queue_clear(&pipeline->compiled);
    tsm_queue_clear(&pipeline->done);
    pipeline->pending = 0;
}

void tsm_pipeline_close(tsm_pipeline *pipeline) {
    if (!pipeline) return;
    /* A runner takes longest to die, so it starts first. */
    if (pipeline->station.crew.size) tsm_process_kill(&pipeline->station.crew.workers->process);
    tsm_builder_close(&pipeline->builder);
    tsm_station_close(&pipeline->station);
    drop_candidates(pipeline);
    tsm_twins_free(&pipeline->twins);
    tsm_binary_free(&pipeline->service);
    tsm_binary_free(&pipeline->reference);
    free(pipeline);
}

const tsm_device *tsm_pipeline_device(const tsm_pipeline *pipeline) {
    return &pipeline->station.device;
}

const char *tsm_pipeline_compiler(const tsm_pipeline *pipeline) {
    return pipeline->builder.version;
}

/* The number rises when a change to the timer makes its times incomparable with older ones. */
const char *tsm_pipeline_method(const tsm_pipeline *pipeline) {
    return pipeline->options.warm_cache ? "warm/1" : "cold/1";
}

tsm_pipeline_load tsm_pipeline_load_of(const tsm_pipeline *pipeline) {
    return pipeline->builder.load;
}

/* A new runner costs a context and a reference run, so a short trial gets a moment to end. */
void tsm_pipeline_cancel(tsm_pipeline *pipeline) {
    tsm_crew *runner = &pipeline->station.crew;
    tsm_crew_cancel(&pipeline->builder.crew);
    tsm_queue_clear(&runner->waiting);
    const double deadline = tsm_now() + 0.15;
    while (tsm_crew_load(runner) && tsm_now() < deadline &&
           tsm_crews_wait(&runner, 1, deadline, pipeline->options.interrupt, NULL) == TSM_OK) {
    }
    tsm_crew_cancel(runner);
    drop_candidates(pipeline);
    pipeline->setup_was_cancelled = pipeline->missing_parts != 0;
}

tsm_status tsm_pipeline_begin(tsm_pipeline *pipeline, const tsm_problem *problem,
                              const tsm_config *sample, tsm_error *error) {
    tsm_pipeline_cancel(pipeline);
    tsm_twins_free(&pipeline->twins);
    pipeline->problem = problem;
    pipeline->sample = *sample;
    pipeline->best_us = INFINITY;
    return pipeline->options.device ? tsm_flow_start_setup(pipeline, sample, error) : TSM_OK;
}

void tsm_pipeline_set_best(tsm_pipeline *pipeline, double time_us) {
    pipeline->best_us = fmin(pipeline->best_us, time_us);
}

bool tsm_pipeline_hungry(const tsm_pipeline *pipeline) {
    const tsm_crew *compilers = &pipeline->builder.crew;
    return tsm_crew_load(compilers) + compilers->finished.count <= compilers->size &&
           pipeline->pending < LONGEST_BACKLOG + compilers->size;
}

size_t tsm_pipeline_pending(const tsm_pipeline *pipeline) {
    return pipeline->pending;
}

static tsm_status submit(tsm_pipeline *pipeline, const tsm_config *config, tsm_purpose purpose,
                         size_t position, tsm_error *error) {
    tsm_candidate *candidate;
    if (pipeline->setup_was_cancelled && purpose != TSM_FOR_BINARY)
        TSM_TRY(tsm_flow_start_setup(pipeline, &pipeline->sample, error));
    TSM_TRY(tsm_flow_create(pipeline, config, purpose, &candidate, error));
    candidate->position = position;
    pipeline->pending++;
    if (candidate->outcome.trial.verdict == TSM_TRIAL_OK)
        return tsm_builder_submit(&pipeline->builder, pipeline->problem, candidate, error);
    tsm_queue_push(&pipeline->done, &candidate->job);
    return TSM_OK;
}

static tsm_purpose usual_purpose(const tsm_pipeline *pipeline) {
    return pipeline->options.verify_only ? TSM_FOR_VERIFYING : TSM_FOR_TRIAL;
}

tsm_status tsm_pipeline_submit(tsm_pipeline *pipeline, const tsm_config *config, tsm_error *error) {
    return submit(pipeline, config, usual_purpose(pipeline), 0, error);
}

static tsm_candidate *take_done(tsm_pipeline *pipeline) {
    pipeline->pending--;
    return (tsm_candidate *)tsm_queue_pop(&pipeline->done);
}

tsm_status tsm_pipeline_next(tsm_pipeline *pipeline, double deadline, tsm_outcome *outcome,
                             bool *got, tsm_error *error) {
    const bool was_hungry = tsm_pipeline_hungry(pipeline);
    *got = false;
    while (pipeline->pending && !pipeline->done.count) {
        TSM_TRY(tsm_flow_advance(pipeline, deadline, error));
        if (tsm_now() >= deadline || (!was_hungry && tsm_pipeline_hungry(pipeline))) break;
    }
    if (!pipeline->done.count) return TSM_OK;
    tsm_candidate *candidate = take_done(pipeline);
    *outcome = candidate->outcome;
    *got = true;
    tsm_job_free(&candidate->job);
    return TSM_OK;
}

static tsm_status await_done(tsm_pipeline *pipeline, tsm_error *error) {
    while (pipeline->done.count < pipeline->pending)
        TSM_TRY(tsm_flow_advance(pipeline, INFINITY, error));
    return TSM_OK;
}

static tsm_status try_one(tsm_pipeline *pipeline, const tsm_config *config, tsm_purpose purpose,
                          tsm_outcome *outcome, tsm_error *error) {
    bool got;
    TSM_TRY(submit(pipeline, config, purpose, 0, error));
    TSM_TRY(await_done(pipeline, error));
    return tsm_pipeline_next(pipeline, INFINITY, outcome, &got, error);
}

tsm_status tsm_pipeline_try(tsm_pipeline *pipeline, const tsm_config *config, tsm_outcome *outcome,
                            tsm_error *error) {
    return try_one(pipeline, config, usual_purpose(pipeline), outcome, error);
}

tsm_status tsm_pipeline_verify(tsm_pipeline *pipeline, const tsm_config *config,
                               tsm_outcome *outcome, tsm_error *error) {
    return try_one(pipeline, config, TSM_FOR_VERIFYING, outcome, error);
}

tsm_status tsm_pipeline_binary(tsm_pipeline *pipeline, const tsm_config *config, tsm_binary *binary,
                               tsm_error *error) {
    TSM_TRY(submit(pipeline, config, TSM_FOR_BINARY, 0, error));
    TSM_TRY(await_done(pipeline, error));
    tsm_candidate *candidate = take_done(pipeline);
    tsm_status status = TSM_OK;
    tsm_binary_free(binary);
    if (candidate->job.reply.length) status = tsm_candidate_binary(candidate, binary, error);
    tsm_job_free(&candidate->job);
    return status;
}

/* Compiles the racers, and puts those that can run into one request. `lanes` gets their positions.
 */
static tsm_status line_up(tsm_pipeline *pipeline, const tsm_config *configs, size_t count,
                          tsm_trial *trials, tsm_heat *heat, size_t *lanes, tsm_text *request,
                          tsm_error *error) {
    if (pipeline->setup_was_cancelled)
        TSM_TRY(tsm_flow_start_setup(pipeline, &pipeline->sample, error));
    for (size_t i = 0; i < count; i++)
        TSM_TRY(submit(pipeline, &configs[i], TSM_FOR_BINARY, i, error));
    TSM_TRY(await_done(pipeline, error));
    while (pipeline->missing_parts) TSM_TRY(tsm_flow_advance(pipeline, INFINITY, error));
    for (const tsm_job *job = pipeline->done.first; job; job = job->next) {
        const tsm_candidate *candidate = (const tsm_candidate *)job;
        trials[candidate->position] = candidate->outcome.trial;
        if (candidate->outcome.trial.verdict == TSM_TRIAL_OK)
            lanes[heat->entrants++] = candidate->position;
    }
    tsm_flow_put_heat(request, heat);
    for (const tsm_job *job = pipeline->done.first; job; job = job->next)
        if (((const tsm_candidate *)job)->outcome.trial.verdict == TSM_TRIAL_OK)
            TSM_TRY(tsm_flow_put_entrant(request, (const tsm_candidate *)job, error));
    drop_candidates(pipeline);
    return TSM_OK;
}

/* False if the race was cut short by a crash or a hang, which no one racer can be blamed for. */
static bool read_race(tsm_pipeline *pipeline, const tsm_job *job, const size_t *lanes, size_t count,
                      tsm_trial *trials) {
    tsm_reader reader = tsm_reader_of(&job->reply);
    double busy_seconds;
    bool whole = job->fate == TSM_JOB_ANSWERED;
    TSM_GET(&reader, busy_seconds);
    pipeline->builder.load.device_busy_seconds += busy_seconds;
    for (size_t i = 0; i < count; i++) {
        tsm_trial found;
        TSM_GET(&reader, found);
        tsm_flow_merge(&trials[lanes[i]], &found);
        whole = whole && !reader.failed && found.verdict != TSM_TRIAL_CRASHED;
    }
    return whole;
}

static tsm_status time_apart(tsm_pipeline *pipeline, const tsm_config *configs, size_t count,
                             tsm_trial *trials, tsm_error *error) {
    tsm_twins_free(&pipeline->twins);
    for (size_t i = 0; i < count; i++) {
        tsm_outcome outcome;
        pipeline->best_us = INFINITY;
        TSM_TRY(try_one(pipeline, &configs[i], TSM_FOR_TRIAL, &outcome, error));
        trials[i] = outcome.trial;
    }
    return TSM_OK;
}

tsm_status tsm_pipeline_race(tsm_pipeline *pipeline, const tsm_config *configs, size_t count,
                             double seconds, tsm_trial *trials, tsm_error *error) {
    tsm_heat heat = {0, true, INFINITY, fmax(seconds, 1e-3)};
    size_t lanes[TSM_MAX_RACERS];
    tsm_candidate *race = calloc(1, sizeof *race);
    if (!race) return tsm_fail_memory(error);
    const tsm_status status =
        line_up(pipeline, configs, count, trials, &heat, lanes, &race->job.request, error);
    if (status != TSM_OK || !heat.entrants) {
        tsm_job_free(&race->job);
        return status;
    }
    race->purpose = TSM_FOR_RACE;
    race->job.timeout = pipeline->options.timeout;
    tsm_queue_push(&pipeline->station.crew.waiting, &race->job);
    pipeline->pending++;
    TSM_TRY(await_done(pipeline, error));
    const bool whole = read_race(pipeline, pipeline->done.first, lanes, heat.entrants, trials);
    drop_candidates(pipeline);
    return whole ? TSM_OK : time_apart(pipeline, configs, count, trials, error);
}
