/* The evaluator's handles, and what is asked of it and comes back. */
#ifndef TSM_EVALUATOR_TYPES_H
#define TSM_EVALUATOR_TYPES_H

#include "tuner/model/config.h"
#include "tuner/model/trial.h"

typedef struct tsm_evaluator tsm_evaluator;
typedef struct tsm_evaluation tsm_evaluation;

/* How far a configuration is taken. With no device, every one ends once it is compiled. */
typedef enum tsm_goal { TSM_GOAL_COMPILE, TSM_GOAL_VERIFY, TSM_GOAL_TIME } tsm_goal;

typedef struct tsm_outcome {
    tsm_config config;
    tsm_trial trial;
    tsm_hash identity; /* the binary's, equal for the same instructions; zero if there is none */
    bool unsupported;  /* compile_failed only because the back end lacks matrix instructions */
    bool cached;       /* it was not compiled in this run */
    bool reused;       /* the same code and launch as an earlier trial, whose result this is */
} tsm_outcome;

/* Why no configuration of a problem can be judged. A configuration that is wrong is no obstacle:
 * its trial says so. */
typedef enum tsm_obstacle {
    TSM_OBSTACLE_NONE,
    TSM_OBSTACLE_SPEC,      /* it has no meaning here: a size out of range, a forbidden default */
    TSM_OBSTACLE_REFERENCE, /* that does not compile or run here, or a data file does not fit */
    TSM_OBSTACLE_MEMORY     /* the device has no room for the buffers */
} tsm_obstacle;

#endif
