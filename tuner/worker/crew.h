/* Worker processes of one kind, and the jobs that wait for them. Workers start when needed. One
 * that dies or falls silent costs the job that it was on, and is replaced. Only tsm_crews_wait
 * blocks. */
#ifndef TSM_WORKER_CREW_H
#define TSM_WORKER_CREW_H

#include <stdatomic.h>

#include "tuner/base/process.h"
#include "tuner/worker/queue.h"

enum { TSM_MAX_WORKERS = 512 };

typedef struct tsm_worker {
    tsm_process process;
    tsm_text incoming, outgoing;
    tsm_queue sent;
    bool greeted;
    bool has_setup, setting_up;
    double last_heard;
} tsm_worker;

typedef struct tsm_crew {
    const char *role, *driver; /* as `tilesmith worker` takes them */
    char device[16];
    size_t depth; /* jobs sent to a worker at once, so that it never waits for the next */
    tsm_worker *workers;
    size_t size;
    tsm_text greeting; /* the first that a worker sent */
    bool greeted;

    /* If not empty, each worker gets this before its next job. Failing at it is an error. */
    tsm_text setup;
    double setup_timeout;
    const char *setup_name;

    tsm_queue waiting, finished;
} tsm_crew;

/* Starts the first worker. */
tsm_status tsm_crew_open(tsm_crew *crew, const char *role, const char *driver, int device,
                         size_t size, size_t depth, tsm_error *error);
void tsm_crew_close(tsm_crew *crew); /* a zeroed crew may be closed */

/* Call after changing `setup`, with no job under way. */
void tsm_crew_renew_setup(tsm_crew *crew);

/* Jobs waiting or under way. */
size_t tsm_crew_load(const tsm_crew *crew);

/* Frees every job, and kills the workers that are on one. */
void tsm_crew_cancel(tsm_crew *crew);

/* Hands out waiting jobs, sleeps until a worker speaks or tsm_now() reaches `deadline`, and moves
 * what has ended to `finished`. It may return early. An error is the machine's fault, or the
 * setup's. `interrupt` may be NULL. */
tsm_status tsm_crews_wait(tsm_crew *const *crews, size_t count, double deadline,
                          const atomic_int *interrupt, tsm_error *error);

/* Waits until `greeting` is set. */
tsm_status tsm_crew_await_greeting(tsm_crew *crew, const atomic_int *interrupt, tsm_error *error);

#endif
