/* The inside of an evaluator and of its evaluations. */
#ifndef TSM_EVALUATOR_STATE_H
#define TSM_EVALUATOR_STATE_H

#include "tuner/evaluator/device_lease.h"
#include "tuner/evaluator/known_results.h"
#include "tuner/evaluator/runner_messages.h"
#include "tuner/evaluator/types.h"

struct tsm_evaluator {
    tsm_evaluator_options options;
    tsm_compile_queue compiles;
    tsm_device_lease lease;
    tsm_compile_job *support; /* the runner's own kernels; NULL until a runner is needed */
    tsm_job activation;
    bool activated;
    double device_busy_seconds;
    size_t reused;
};

/* A trial skips to the end once its outcome is known. */
typedef enum tsm_stage {
    TSM_STAGE_COMPILING,
    TSM_STAGE_READY,
    TSM_STAGE_RUNNING,
    TSM_STAGE_ENDED
} tsm_stage;

typedef struct tsm_pending_trial {
    tsm_stage stage;
    tsm_goal goal;
    tsm_call call;
    tsm_compile_job *compile; /* NULL if it cannot be launched */
    tsm_run_job run;
    tsm_hash run_key; /* of its code, its call and its goal */
    tsm_outcome outcome;
} tsm_pending_trial;

/* An operation that the runner runs before any trial: the setup or the reference. */
typedef struct tsm_preliminary {
    tsm_part part;
    tsm_call call;
    tsm_compile_job *compile; /* NULL where the spec has none */
} tsm_preliminary;

/* What the runner needs before a problem's first trial. */
typedef struct tsm_preparation {
    bool started, ready;
    tsm_config config;    /* that the preliminaries are built with */
    tsm_call config_call; /* that configuration's own */
    tsm_preliminary inputs, reference;
    tsm_setup setup;
} tsm_preparation;

struct tsm_evaluation {
    tsm_evaluator *evaluator;
    tsm_problem problem;
    tsm_config sample;
    tsm_preparation preparation;
    tsm_error failure; /* once set, it ends every wait */
    tsm_obstacle obstacle;
    tsm_pending_trial **trials; /* in the order of submission */
    size_t count, capacity;
    tsm_known_results known;
    double best_us;
    char weakness[TSM_WEAKNESS_SIZE];
    bool trusts_cached_failures;
};

#endif
