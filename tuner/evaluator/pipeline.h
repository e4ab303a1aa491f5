/* Turns configurations into trials: compile processes feed one runner process, which verifies and
 * times. A worker that dies or hangs costs one trial. A pipeline belongs to the thread that opened
 * it, and that thread never loads a vendor's library. */
#ifndef TSM_EVALUATOR_PIPELINE_H
#define TSM_EVALUATOR_PIPELINE_H

#include <stdatomic.h>

#include "tuner/compiler/compiler.h"
#include "tuner/model/problem.h"

typedef struct tsm_pipeline tsm_pipeline;

typedef struct tsm_pipeline_options {
    const char *device; /* auto, cuda:N, hip:N, cpu or cpu:64; or NULL, to compile for `target` */
    const char *target;
    int jobs;                    /* compile processes; 0 is one per core */
    double timeout;              /* seconds for one launch; 0 is the default */
    double compile_timeout;      /* seconds for one compile; 0 follows `timeout` */
    bool warm_cache;             /* time without flushing the last-level cache */
    bool verify_only;            /* run each candidate for its result, and do not time it */
    const atomic_int *interrupt; /* once it is nonzero, waits end with TSM_ERROR_INTERRUPTED */
    void (*warn)(void *user, const char *message);
    void *user;
} tsm_pipeline_options;

typedef struct tsm_outcome {
    tsm_config config;
    tsm_trial trial;
    bool unsupported; /* compile_failed only because the back end lacks matrix instructions */
    bool twin;        /* the same code and launch as an earlier trial, whose result this is */
} tsm_outcome;

/* Totals since the pipeline was opened. */
typedef struct tsm_pipeline_load {
    double compile_cpu_seconds, device_busy_seconds;
    size_t compiled, cache_hits, twins;
    int jobs;
} tsm_pipeline_load;

/* One for each core that this process may use. */
int tsm_pipeline_default_jobs(void);

/* A missing compiler, device or target is TSM_ERROR_UNAVAILABLE, and the error says which. */
tsm_status tsm_pipeline_open(const tsm_pipeline_options *options, tsm_pipeline **result,
                             tsm_error *error);
void tsm_pipeline_close(tsm_pipeline *pipeline);

const tsm_device *tsm_pipeline_device(const tsm_pipeline *pipeline);
const char *tsm_pipeline_compiler(const tsm_pipeline *pipeline);
const char *tsm_pipeline_method(const tsm_pipeline *pipeline);
tsm_pipeline_load tsm_pipeline_load_of(const tsm_pipeline *pipeline);

/* Drops what is in flight and turns to a problem, which is borrowed until the next call. `sample`
 * is a valid configuration for the reference to be built with where the default is not. A reference
 * that does not compile or run is TSM_ERROR_INPUT, from this call or from tsm_pipeline_next. */
tsm_status tsm_pipeline_begin(tsm_pipeline *pipeline, const tsm_problem *problem,
                              const tsm_config *sample, tsm_error *error);

/* The best time known, against which clear losers stop early. It falls by itself as trials end. */
void tsm_pipeline_set_best(tsm_pipeline *pipeline, double time_us);

/* Whether a worker would go idle without another submission. More may be submitted anyway. */
bool tsm_pipeline_hungry(const tsm_pipeline *pipeline);
size_t tsm_pipeline_pending(const tsm_pipeline *pipeline);
tsm_status tsm_pipeline_submit(tsm_pipeline *pipeline, const tsm_config *config, tsm_error *error);

/* Waits for a trial to end, in any order. `got` stays false if nothing is pending, if tsm_now()
 * passes `deadline` (which may be INFINITY), or if the pipeline has turned hungry. */
tsm_status tsm_pipeline_next(tsm_pipeline *pipeline, double deadline, tsm_outcome *outcome,
                             bool *got, tsm_error *error);

/* Submits one configuration and waits for it. Nothing else may be pending. */
tsm_status tsm_pipeline_try(tsm_pipeline *pipeline, const tsm_config *config, tsm_outcome *outcome,
                            tsm_error *error);

/* The same, for its result alone: it is not timed. */
tsm_status tsm_pipeline_verify(tsm_pipeline *pipeline, const tsm_config *config,
                               tsm_outcome *outcome, tsm_error *error);

/* Drops what is in flight. */
void tsm_pipeline_cancel(tsm_pipeline *pipeline);

/* Verifies the configurations again and times them interleaved, for about `seconds`. */
tsm_status tsm_pipeline_race(tsm_pipeline *pipeline, const tsm_config *configs, size_t count,
                             double seconds, tsm_trial *trials, tsm_error *error);

/* A configuration's binary, from the cache or else compiled now. Nothing may be pending. */
tsm_status tsm_pipeline_binary(tsm_pipeline *pipeline, const tsm_config *config, tsm_binary *binary,
                               tsm_error *error);

#endif
