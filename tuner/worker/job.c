#include "tuner/worker/job.h"

void tsm_queue_push(tsm_queue *queue, tsm_job *job) {
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    queue->count++;
}

tsm_job *tsm_queue_pop(tsm_queue *queue) {
    tsm_job *job = queue->first;
    if (job) tsm_queue_remove(queue, job);
    return job;
}

void tsm_queue_remove(tsm_queue *queue, tsm_job *job) {
    tsm_job *before = NULL, **link = &queue->first;
    for (; *link != job; link = &before->next) before = *link;
    *link = job->next;
    if (queue->last == job) queue->last = before;
    queue->count--;
}

void tsm_queue_prepend(tsm_queue *queue, tsm_queue *front) {
    if (!front->first) return;
    front->last->next = queue->first;
    if (!queue->first) queue->last = front->last;
    queue->first = front->first;
    queue->count += front->count;
    *front = (tsm_queue){0};
}

void tsm_job_free(tsm_job *job) {
    tsm_text_free(&job->request);
    tsm_text_free(&job->reply);
}
