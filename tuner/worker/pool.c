#include "tuner/worker/pool.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "tuner/base/clock.h"
#include "tuner/worker/message.h"

static const double greeting_timeout = 120;

/* A signal reaches one thread only, so every thread looks at the interrupt flag this often. */
static const double longest_sleep = 0.1;

static tsm_status start_worker(const tsm_worker_pool *pool, tsm_worker *worker, tsm_error *error) {
    const char *const arguments[] = {"tilesmith",  "worker",     pool->role,
                                     pool->driver, pool->device, NULL};
    worker->last_heard = tsm_now();
    return tsm_process_start(&worker->process, arguments, error);
}

/* Its jobs wait for another worker. */
static void stop_worker(tsm_worker_pool *pool, tsm_worker *worker) {
    tsm_process_stop(&worker->process, NULL);
    tsm_queue_prepend(&pool->waiting, &worker->sent);
    tsm_text_free(&worker->incoming);
    tsm_text_free(&worker->outgoing);
    *worker = (tsm_worker){0};
}

tsm_status tsm_pool_open(tsm_worker_pool *pool, const char *role, const char *driver, int device,
                         size_t size, size_t depth, tsm_error *error) {
    *pool = (tsm_worker_pool){.role = role, .driver = driver, .depth = depth};
    snprintf(pool->device, sizeof pool->device, "%d", device);
    pool->workers = calloc(size, sizeof *pool->workers);
    if (!pool->workers) return tsm_fail_memory(error);
    pool->size = size;
    return start_worker(pool, pool->workers, error);
}

void tsm_pool_kill(tsm_worker_pool *pool) {
    for (size_t i = 0; i < pool->size; i++) tsm_process_kill(&pool->workers[i].process);
}

void tsm_pool_close(tsm_worker_pool *pool) {
    tsm_pool_kill(pool);
    for (size_t i = 0; i < pool->size; i++) stop_worker(pool, &pool->workers[i]);
    free(pool->workers);
    tsm_text_free(&pool->greeting);
    *pool = (tsm_worker_pool){0};
}

void tsm_pool_submit(tsm_worker_pool *pool, tsm_job *job) {
    job->state = TSM_JOB_PENDING;
    job->sent_at = 0;
    job->cancelled = job->retried = job->goes_alone = false;
    tsm_queue_push(&pool->waiting, job);
}

size_t tsm_pool_load(const tsm_worker_pool *pool) {
    size_t load = pool->waiting.count;
    for (size_t i = 0; i < pool->size; i++) load += pool->workers[i].sent.count;
    return load;
}

/* A running worker with room comes before one that would have to be started. */
static tsm_worker *free_worker(const tsm_worker_pool *pool) {
    tsm_worker *unstarted = NULL;
    for (size_t i = 0; i < pool->size; i++) {
        tsm_worker *worker = &pool->workers[i];
        if (!worker->process.pid && !unstarted) unstarted = worker;
        if (worker->process.pid && worker->sent.count < pool->depth) return worker;
    }
    return unstarted;
}

static void flush(tsm_worker *worker) {
    tsm_text *stream = &worker->outgoing;
    if (!stream->length) return;
    const ssize_t sent =
        send(worker->process.socket, stream->data, stream->length, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent <= 0) return; /* a dead worker shows when reading */
    memmove(stream->data, stream->data + sent, stream->length - (size_t)sent);
    tsm_text_truncate(stream, stream->length - (size_t)sent);
}

static void end_job(tsm_job *job, tsm_job_state state, const tsm_error *cause) {
    job->state = state;
    job->cause = *cause;
}

static tsm_status send_job(tsm_worker_pool *pool, tsm_worker *worker, tsm_job *job,
                           tsm_error *error) {
    tsm_setup *setup = job->setup;
    if (setup && !setup->number) setup->number = ++pool->setup_count;
    job->awaits_setup = setup && setup->number != worker->setup_number;
    if (job->awaits_setup) {
        tsm_message_frame(&worker->outgoing, TSM_MESSAGE_REQUEST, &setup->request);
        worker->setup_number = setup->number;
    }
    if (!worker->sent.count) worker->last_heard = tsm_now();
    job->sent_at = tsm_now();
    tsm_queue_push(&worker->sent, job);
    tsm_message_frame(&worker->outgoing, TSM_MESSAGE_REQUEST, &job->request);
    return tsm_text_status(&worker->outgoing, error);
}

static bool can_join_burst(const tsm_job *job) {
    return job->group && !job->goes_alone && !job->cancelled && !job->setup;
}

/* Sends the next job, and with it others of its group, up to this worker's share of those that
 * wait. */
static tsm_status send_jobs(tsm_worker_pool *pool, tsm_worker *worker, tsm_error *error) {
    const size_t share = pool->waiting.count / pool->size;
    const size_t most = share < pool->burst ? share : pool->burst;
    tsm_job *first = tsm_queue_pop(&pool->waiting);
    first->in_burst = false;
    TSM_TRY(send_job(pool, worker, first, error));
    tsm_job *next = can_join_burst(first) ? pool->waiting.first : NULL;
    while (next && worker->sent.count < most) {
        tsm_job *job = next;
        next = job->next;
        if (job->group != first->group || !can_join_burst(job)) continue;
        first->in_burst = job->in_burst = true;
        tsm_queue_remove(&pool->waiting, job);
        TSM_TRY(send_job(pool, worker, job, error));
    }
    flush(worker);
    return TSM_OK;
}

static tsm_status hand_out(tsm_worker_pool *pool, tsm_error *error) {
    for (tsm_worker *worker; pool->waiting.count && (worker = free_worker(pool));) {
        const tsm_job *job = pool->waiting.first;
        if (job->cancelled) {
            tsm_queue_pop(&pool->waiting)->state = TSM_JOB_IDLE;
        } else if (job->setup && job->setup->failure.status != TSM_OK) {
            end_job(tsm_queue_pop(&pool->waiting), TSM_JOB_FAILED, &job->setup->failure);
        } else {
            if (!worker->process.pid) TSM_TRY(start_worker(pool, worker, error));
            TSM_TRY(send_jobs(pool, worker, error));
        }
    }
    return TSM_OK;
}

static double allowed_silence(const tsm_worker *worker) {
    const tsm_job *job = worker->sent.first;
    if (!worker->greeted) return greeting_timeout;
    if (!job) return INFINITY;
    return job->awaits_setup ? job->setup->timeout : job->timeout;
}

static void fail_first_job(tsm_worker *worker, const tsm_error *cause) {
    tsm_job *job = tsm_queue_pop(&worker->sent);
    if (job->awaits_setup) job->setup->failure = *cause;
    end_job(job, TSM_JOB_FAILED, cause);
}

/* The worker has died or fallen silent. A kill from outside is not its job's fault, the first
 * time. */
static tsm_status lose_worker(tsm_worker_pool *pool, tsm_worker *worker, tsm_job_state state,
                              tsm_error *error) {
    tsm_process_end end = {0};
    snprintf(end.description, sizeof end.description, "no end after %g s", allowed_silence(worker));
    if (state == TSM_JOB_CRASHED) tsm_process_stop(&worker->process, &end);
    tsm_job *job = worker->sent.first;
    tsm_status status = TSM_OK;
    tsm_error cause;
    if (job && job->in_burst) {
        for (; job; job = job->next) job->goes_alone = true;
    } else if (job && end.from_outside && !job->retried) {
        job->retried = true;
    } else if (!worker->greeted && (job || !pool->greeted)) {
        status = tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the %s %s process did not start: %s",
                          pool->driver, pool->role, end.description);
    } else if (job && job->awaits_setup) {
        const tsm_status blame = end.from_outside ? TSM_ERROR_MEMORY : TSM_ERROR_INPUT;
        tsm_error_set(&cause, blame, "%s failed: %s", job->setup->name, end.description);
        fail_first_job(worker, &cause);
    } else if (job) {
        tsm_error_set(&cause, TSM_ERROR_FAULT, "%s", end.description);
        end_job(tsm_queue_pop(&worker->sent), state, &cause);
    }
    stop_worker(pool, worker);
    return status;
}

/* A worker ends after an error. */
static tsm_status accept_error(tsm_worker_pool *pool, tsm_worker *worker, const char *body,
                               tsm_error *error) {
    tsm_error failure;
    memcpy(&failure, body, sizeof failure);
    const bool has_job = worker->greeted && worker->sent.count;
    if (has_job) fail_first_job(worker, &failure);
    stop_worker(pool, worker);
    return has_job ? TSM_OK : tsm_fail(error, failure.status, "%s", failure.message);
}

/* The worker refuses the setup, and then each job that was sent to follow it. */
static tsm_status accept_refusal(tsm_worker *worker, const char *body, tsm_error *error) {
    tsm_job *job = worker->sent.first;
    tsm_error cause;
    if (!job) return tsm_fail(error, TSM_ERROR_INTERNAL, "a worker refused unasked");
    memcpy(&cause, body, sizeof cause);
    if (job->awaits_setup) {
        job->setup->failure = cause;
        job->awaits_setup = false;
    } else {
        fail_first_job(worker, &cause);
    }
    return TSM_OK;
}

static tsm_status accept_reply(tsm_worker_pool *pool, tsm_worker *worker, const char *body,
                               size_t size, tsm_error *error) {
    tsm_job *job = worker->sent.first;
    if (!worker->greeted) {
        if (!pool->greeted) tsm_text_add_bytes(&pool->greeting, body, size);
        worker->greeted = pool->greeted = true;
    } else if (!job) {
        return tsm_fail(error, TSM_ERROR_INTERNAL, "a worker answered unasked");
    } else if (job->awaits_setup) {
        job->awaits_setup = false;
    } else {
        tsm_queue_pop(&worker->sent);
        job->state = TSM_JOB_ANSWERED;
        tsm_text_truncate(&job->reply, 0);
        tsm_text_add_bytes(&job->reply, body, size);
    }
    return TSM_OK;
}

static tsm_status read_messages(tsm_worker_pool *pool, tsm_worker *worker, tsm_error *error) {
    tsm_text *stream = &worker->incoming;
    tsm_message_header header;
    while (stream->length >= sizeof header) {
        memcpy(&header, stream->data, sizeof header);
        if (stream->length - sizeof header < header.size) break;
        const char *body = stream->data + sizeof header;
        worker->last_heard = tsm_now();
        if (header.kind == TSM_MESSAGE_ERROR && header.size == sizeof(tsm_error))
            return accept_error(pool, worker, body, error);
        if (header.kind == TSM_MESSAGE_REFUSAL && header.size == sizeof(tsm_error))
            TSM_TRY(accept_refusal(worker, body, error));
        else if (header.kind != TSM_MESSAGE_ALIVE)
            TSM_TRY(accept_reply(pool, worker, body, header.size, error));
        const size_t left = stream->length - sizeof header - header.size;
        memmove(stream->data, body + header.size, left);
        tsm_text_truncate(stream, left);
        if (header.kind == TSM_MESSAGE_LAST_REPLY) stop_worker(pool, worker);
    }
    return TSM_OK;
}

static tsm_status attend(tsm_worker_pool *pool, tsm_worker *worker, short events,
                         tsm_error *error) {
    char chunk[1 << 16];
    if (events & POLLOUT) flush(worker);
    while (events & ~POLLOUT && worker->process.pid) {
        const ssize_t got = recv(worker->process.socket, chunk, sizeof chunk, MSG_DONTWAIT);
        if (got < 0 && (errno == EAGAIN || errno == EINTR)) return TSM_OK;
        if (got <= 0) return lose_worker(pool, worker, TSM_JOB_CRASHED, error);
        tsm_text_add_bytes(&worker->incoming, chunk, (size_t)got);
        TSM_TRY(tsm_text_status(&worker->incoming, error));
        TSM_TRY(read_messages(pool, worker, error));
    }
    return TSM_OK;
}

tsm_status tsm_pools_wait(tsm_worker_pool *const *pools, size_t count, double deadline,
                          const atomic_int *interrupt, tsm_error *error) {
    struct pollfd watched[TSM_MAX_WORKERS + 1];
    size_t total = 0;
    if (interrupt && *interrupt) return tsm_fail(error, TSM_ERROR_INTERRUPTED, "interrupted");
    for (size_t c = 0; c < count; c++) {
        TSM_TRY(hand_out(pools[c], error));
        for (size_t i = 0; i < pools[c]->size; i++) {
            const tsm_worker *worker = &pools[c]->workers[i];
            watched[total++] = (struct pollfd){worker->process.pid ? worker->process.socket : -1,
                                               POLLIN | (worker->outgoing.length ? POLLOUT : 0)};
        }
    }
    /* Silence is judged by the time before the poll, so that our own delays blame no worker. */
    const double now = tsm_now(), sleep = fmax(0, fmin(longest_sleep, deadline - now));
    if (poll(watched, total, (int)ceil(sleep * 1e3)) < 0)
        return errno == EINTR ? TSM_OK : tsm_fail_errno(error, "cannot wait for the workers");
    total = 0;
    for (size_t c = 0; c < count; c++) {
        for (size_t i = 0; i < pools[c]->size; i++) {
            tsm_worker *worker = &pools[c]->workers[i];
            const short events = watched[total++].revents;
            if (events)
                TSM_TRY(attend(pools[c], worker, events, error));
            else if (worker->process.pid && now - worker->last_heard > allowed_silence(worker))
                TSM_TRY(lose_worker(pools[c], worker, TSM_JOB_TIMED_OUT, error));
        }
        TSM_TRY(hand_out(pools[c], error));
    }
    return TSM_OK;
}

tsm_status tsm_pool_await_greeting(tsm_worker_pool *pool, const atomic_int *interrupt,
                                   tsm_error *error) {
    while (!pool->greeted) TSM_TRY(tsm_pools_wait(&pool, 1, INFINITY, interrupt, error));
    return TSM_OK;
}

tsm_status tsm_pool_revive(tsm_worker_pool *pool, const atomic_int *interrupt, tsm_error *error) {
    tsm_worker *worker = pool->workers;
    if (!worker->process.pid) TSM_TRY(start_worker(pool, worker, error));
    while (worker->process.pid && !worker->greeted)
        TSM_TRY(tsm_pools_wait(&pool, 1, INFINITY, interrupt, error));
    return TSM_OK;
}

static bool has_cancelled_job(const tsm_worker *worker) {
    for (const tsm_job *job = worker->sent.first; job; job = job->next)
        if (job->cancelled) return true;
    return false;
}

static bool works_on_cancelled_job(const tsm_worker_pool *pool) {
    for (size_t i = 0; i < pool->size; i++)
        if (has_cancelled_job(&pool->workers[i])) return true;
    return false;
}

void tsm_pool_drop_cancelled(tsm_worker_pool *pool, double grace_seconds) {
    const double deadline = tsm_now() + grace_seconds;
    while (works_on_cancelled_job(pool) && tsm_now() < deadline)
        if (tsm_pools_wait(&pool, 1, deadline, NULL, NULL) != TSM_OK) break;
    /* All are killed before any is waited for, so that they die at the same time. */
    for (size_t i = 0; i < pool->size; i++)
        if (has_cancelled_job(&pool->workers[i])) tsm_process_kill(&pool->workers[i].process);
    for (size_t i = 0; i < pool->size; i++)
        if (has_cancelled_job(&pool->workers[i])) stop_worker(pool, &pool->workers[i]);
    tsm_queue kept = {0};
    for (tsm_job *job; (job = tsm_queue_pop(&pool->waiting));) {
        if (job->cancelled)
            job->state = TSM_JOB_IDLE;
        else
            tsm_queue_push(&kept, job);
    }
    pool->waiting = kept;
}
