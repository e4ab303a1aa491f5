/* Worker processes of one kind, and the jobs that wait for them. Workers start when needed. One
 * that dies or falls silent costs the job that it was on, and is replaced. */
#ifndef TSM_WORKER_POOL_H
#define TSM_WORKER_POOL_H

#include <stdatomic.h>

#include "tuner/base/process.h"
#include "tuner/worker/job.h"

enum { TSM_MAX_WORKERS = 512 };

typedef struct tsm_worker {
    tsm_process process;
    tsm_text incoming, outgoing;
    tsm_queue sent;
    bool greeted;
    uint64_t setup_number; /* of the last setup that it was sent */
    double last_heard;
} tsm_worker;

typedef struct tsm_worker_pool {
    const char *role, *driver; /* as `tilesmith worker` takes them */
    char device[16];
    size_t depth; /* jobs sent to a worker at once, so that it never waits for the next */
    /* While many jobs wait, an idle worker is sent up to this many of one group at once, which it
     * may serve together. If it then dies or falls silent, each is sent again by itself. */
    size_t burst;
    tsm_worker *workers;
    size_t size;
    tsm_text greeting; /* the first that a worker sent */
    bool greeted;
    uint64_t setup_count;
    tsm_queue waiting;
} tsm_worker_pool;

/* Starts the first worker. */
tsm_status tsm_pool_open(tsm_worker_pool *pool, const char *role, const char *driver, int device,
                         size_t size, size_t depth, tsm_error *error);

/* Pending jobs are forgotten. A zeroed pool may be closed. `kill` only signals the workers, so
 * that several pools can end at the same time. */
void tsm_pool_close(tsm_worker_pool *pool);
void tsm_pool_kill(tsm_worker_pool *pool);

/* The job is pending until a wait ends it. */
void tsm_pool_submit(tsm_worker_pool *pool, tsm_job *job);

/* Jobs waiting or under way. */
size_t tsm_pool_load(const tsm_worker_pool *pool);

/* Afterwards no job with `cancelled` set is pending. A worker that is still on one after
 * `grace_seconds` is killed, and its other jobs start again. */
void tsm_pool_drop_cancelled(tsm_worker_pool *pool, double grace_seconds);

/* Hands out waiting jobs, sleeps until a worker speaks or tsm_now() reaches `deadline`, and sets
 * the state of the jobs that have ended. It may return early. An error is no one job's fault.
 * `interrupt` may be NULL. */
tsm_status tsm_pools_wait(tsm_worker_pool *const *pools, size_t count, double deadline,
                          const atomic_int *interrupt, tsm_error *error);

/* Waits until `greeting` is set. */
tsm_status tsm_pool_await_greeting(tsm_worker_pool *pool, const atomic_int *interrupt,
                                   tsm_error *error);

/* Starts the first worker if it has ended, and waits for its greeting, which may be an error. */
tsm_status tsm_pool_revive(tsm_worker_pool *pool, const atomic_int *interrupt, tsm_error *error);

#endif
