/* The inside of a pipeline. A candidate goes from the builder's crew to `compiled`, to the
 * station's crew, and to `done`; it skips ahead once its outcome is known. flow.c moves candidates
 * along, and pipeline.c is the interface over that. */
#ifndef TSM_EVALUATOR_FLOW_H
#define TSM_EVALUATOR_FLOW_H

#include "tuner/evaluator/station.h"
#include "tuner/evaluator/twins.h"
#include "tuner/worker/worker.h"

typedef enum tsm_purpose {
    TSM_FOR_TRIAL,
    TSM_FOR_VERIFYING,
    TSM_FOR_BINARY,    /* done once compiled */
    TSM_FOR_SERVICE,   /* the runner's own kernels */
    TSM_FOR_REFERENCE, /* the kernel that gives the expected outputs */
    TSM_FOR_ACTIVATION,
    TSM_FOR_RACE /* done once the runner has answered, with the reply unread */
} tsm_purpose;

struct tsm_pipeline {
    tsm_pipeline_options options;
    tsm_builder builder;
    tsm_station station;
    tsm_binary service;
    bool activated;

    const tsm_problem *problem;
    tsm_call reference_call;
    tsm_binary reference;
    tsm_config sample;
    int missing_parts; /* of the runner's setup */
    bool setup_was_cancelled;
    tsm_queue compiled, done;
    size_t pending;
    tsm_twins twins;
    tsm_hash last_sent;
    double best_us;
};

/* A candidate for the current problem, with its call bound. If it cannot be launched, its trial
 * says so. */
tsm_status tsm_flow_create(tsm_pipeline *pipeline, const tsm_config *config, tsm_purpose purpose,
                           tsm_candidate **result, tsm_error *error);

/* Starts what the runner needs before the current problem's first trial. */
tsm_status tsm_flow_start_setup(tsm_pipeline *pipeline, const tsm_config *sample, tsm_error *error);

/* Moves every candidate as far as it can go. If none could move, waits for a worker first. */
tsm_status tsm_flow_advance(tsm_pipeline *pipeline, double deadline, tsm_error *error);

/* Appends the start of a request to the runner, and one entrant of it. */
void tsm_flow_put_heat(tsm_text *request, const tsm_heat *heat);
tsm_status tsm_flow_put_entrant(tsm_text *request, const tsm_candidate *candidate,
                                tsm_error *error);

/* Adds what the runner found to what the compiler did. */
void tsm_flow_merge(tsm_trial *trial, const tsm_trial *found);

#endif
