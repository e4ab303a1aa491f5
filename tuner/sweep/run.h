/* The state of one sweep, shared by its threads. */
#ifndef TSM_SWEEP_RUN_H
#define TSM_SWEEP_RUN_H

#include <pthread.h>

#include "tuner/sweep/list.h"
#include "tuner/sweep/sweep.h"

typedef struct tsm_sweep tsm_sweep;

/* The devices of one model. */
typedef struct tsm_sweep_team {
    const tsm_sweep_device *first;
    tsm_work_list list;
    size_t size, working;
    bool dismissed; /* nothing is left for it */
} tsm_sweep_team;

/* One device and its thread. */
typedef struct tsm_sweep_hand {
    tsm_sweep *sweep;
    tsm_sweep_team *team;
    size_t taker; /* its number in the team */
    const tsm_sweep_device *device;
    pthread_t thread;
    atomic_int stop;
    tsm_db *db;
    tsm_evaluator *evaluator;
    tsm_evaluator_options opened_with;
} tsm_sweep_hand;

struct tsm_sweep {
    const tsm_sweep_options *options;
    double start;
    tsm_sweep_team teams[TSM_MAX_DEVICES];
    tsm_sweep_hand hands[TSM_MAX_DEVICES];
    size_t team_count;

    pthread_mutex_t lock; /* guards the teams, the callbacks and all that follows */
    pthread_cond_t changed;
    size_t running;
    tsm_sweep_totals totals;
    tsm_error failure; /* the first */
    bool stopping;
};

/* A thread's body. The argument is its hand. */
void *tsm_sweep_work(void *argument);

/* Call with the lock held. They return the present totals, and keep the first failure. */
const tsm_sweep_totals *tsm_sweep_count(tsm_sweep *sweep);
void tsm_sweep_fail(tsm_sweep *sweep, const tsm_error *error, bool stop_all);

/* `db` may be NULL. A winner counts if it was measured by this method, raced, and is not stale. */
tsm_status tsm_sweep_look_up(tsm_db *db, const tsm_problem *problem, const char *cache,
                             tsm_sweep_stored *stored, tsm_error *error);

#endif
