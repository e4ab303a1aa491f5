/* A request for a worker, and first-in first-out lists of them. */
#ifndef TSM_WORKER_QUEUE_H
#define TSM_WORKER_QUEUE_H

#include "tuner/base/text.h"

typedef enum tsm_fate { TSM_JOB_ANSWERED, TSM_JOB_CRASHED, TSM_JOB_TIMED_OUT } tsm_fate;

/* It comes from malloc, and may be the first member of a larger struct. */
typedef struct tsm_job {
    struct tsm_job *next;
    tsm_text request, reply;
    double timeout; /* seconds that the worker may stay silent */
    tsm_fate fate;
    char cause[320]; /* of a crash */
    bool retried;
} tsm_job;

/* A zeroed one is empty. */
typedef struct tsm_queue {
    tsm_job *first, *last;
    size_t count;
} tsm_queue;

void tsm_queue_push(tsm_queue *queue, tsm_job *job);
tsm_job *tsm_queue_pop(tsm_queue *queue); /* NULL if it is empty */

/* Moves all of `front` ahead of the queue's own jobs. */
void tsm_queue_prepend(tsm_queue *queue, tsm_queue *front);

/* Frees its jobs. */
void tsm_queue_clear(tsm_queue *queue);
void tsm_job_free(tsm_job *job);

#endif
