/* A request for a worker process, and first-in first-out lists of them. */
#ifndef TSM_WORKER_JOB_H
#define TSM_WORKER_JOB_H

#include <stdint.h>

#include "tuner/base/status.h"
#include "tuner/base/text.h"

/* A request that a worker must have served before a job, such as one that fills its buffers. A
 * worker holds one setup at a time. */
typedef struct tsm_setup {
    tsm_text request;
    double timeout;
    const char *name;  /* for messages */
    uint64_t number;   /* the pool's; 0 until it is first sent */
    tsm_error failure; /* once it has failed, every job that needs it fails with this */
} tsm_setup;

typedef enum tsm_job_state {
    TSM_JOB_IDLE, /* not in a pool: new, or cancelled */
    TSM_JOB_PENDING,
    TSM_JOB_ANSWERED,
    TSM_JOB_CRASHED,
    TSM_JOB_TIMED_OUT,
    TSM_JOB_FAILED /* the worker answered with an error, or the setup failed */
} tsm_job_state;

/* Its owner keeps it, and its setup, in place while it is pending. */
typedef struct tsm_job {
    tsm_text request, reply;
    tsm_setup *setup; /* may be NULL */
    double timeout;   /* seconds that the worker may stay silent */
    uint64_t group;   /* a burst holds jobs of one group; 0 is none */
    tsm_job_state state;
    tsm_error cause; /* of any end but an answer */
    double sent_at;  /* by tsm_now(), when a worker was given it; 0 until then */
    bool cancelled;  /* see tsm_pool_drop_cancelled */

    /* The pool's own. */
    struct tsm_job *next;
    bool retried, awaits_setup;
    bool in_burst, goes_alone;
} tsm_job;

/* Frees the request and the reply. */
void tsm_job_free(tsm_job *job);

/* A zeroed one is empty. */
typedef struct tsm_queue {
    tsm_job *first, *last;
    size_t count;
} tsm_queue;

void tsm_queue_push(tsm_queue *queue, tsm_job *job);
tsm_job *tsm_queue_pop(tsm_queue *queue); /* NULL if it is empty */

/* Removes a job that is in the queue. */
void tsm_queue_remove(tsm_queue *queue, tsm_job *job);

/* Moves all of `front` ahead of the queue's own jobs. */
void tsm_queue_prepend(tsm_queue *queue, tsm_queue *front);

#endif
