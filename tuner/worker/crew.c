#include "tuner/worker/crew.h"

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

static tsm_status start_worker(const tsm_crew *crew, tsm_worker *worker, tsm_error *error) {
    const char *const arguments[] = {"tilesmith",  "worker",     crew->role,
                                     crew->driver, crew->device, NULL};
    worker->last_heard = tsm_now();
    return tsm_process_start(&worker->process, arguments, error);
}

/* Its jobs wait for another worker. */
static void stop_worker(tsm_crew *crew, tsm_worker *worker) {
    tsm_process_stop(&worker->process, NULL);
    tsm_queue_prepend(&crew->waiting, &worker->sent);
    tsm_text_free(&worker->incoming);
    tsm_text_free(&worker->outgoing);
    *worker = (tsm_worker){0};
}

tsm_status tsm_crew_open(tsm_crew *crew, const char *role, const char *driver, int device,
                         size_t size, size_t depth, tsm_error *error) {
    *crew = (tsm_crew){.role = role, .driver = driver, .depth = depth};
    snprintf(crew->device, sizeof crew->device, "%d", device);
    crew->workers = calloc(size, sizeof *crew->workers);
    if (!crew->workers) return tsm_fail_memory(error);
    crew->size = size;
    return start_worker(crew, crew->workers, error);
}

static void drop_jobs(tsm_crew *crew, bool idle_workers_too) {
    for (size_t i = 0; i < crew->size; i++)
        if (idle_workers_too || crew->workers[i].sent.count)
            tsm_process_kill(&crew->workers[i].process);
    for (size_t i = 0; i < crew->size; i++)
        if (idle_workers_too || crew->workers[i].sent.count) stop_worker(crew, &crew->workers[i]);
    tsm_queue_clear(&crew->waiting);
    tsm_queue_clear(&crew->finished);
}

void tsm_crew_cancel(tsm_crew *crew) {
    drop_jobs(crew, false);
}

void tsm_crew_close(tsm_crew *crew) {
    drop_jobs(crew, true);
    free(crew->workers);
    tsm_text_free(&crew->greeting);
    tsm_text_free(&crew->setup);
    *crew = (tsm_crew){0};
}

void tsm_crew_renew_setup(tsm_crew *crew) {
    for (size_t i = 0; i < crew->size; i++) crew->workers[i].has_setup = false;
}

size_t tsm_crew_load(const tsm_crew *crew) {
    size_t load = crew->waiting.count;
    for (size_t i = 0; i < crew->size; i++) load += crew->workers[i].sent.count;
    return load;
}

/* A running worker with room comes before one that would have to be started. */
static tsm_worker *free_worker(const tsm_crew *crew) {
    tsm_worker *unstarted = NULL;
    for (size_t i = 0; i < crew->size; i++) {
        tsm_worker *worker = &crew->workers[i];
        if (!worker->process.pid && !unstarted) unstarted = worker;
        if (worker->process.pid && worker->sent.count < crew->depth) return worker;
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

static tsm_status hand_out(tsm_crew *crew, tsm_error *error) {
    for (tsm_worker *worker; crew->waiting.count && (worker = free_worker(crew));) {
        if (!worker->process.pid) TSM_TRY(start_worker(crew, worker, error));
        if (crew->setup.length && !worker->has_setup) {
            tsm_message_frame(&worker->outgoing, TSM_MESSAGE_REQUEST, &crew->setup);
            worker->has_setup = worker->setting_up = true;
        }
        if (!worker->sent.count) worker->last_heard = tsm_now();
        tsm_job *job = tsm_queue_pop(&crew->waiting);
        tsm_queue_push(&worker->sent, job);
        tsm_message_frame(&worker->outgoing, TSM_MESSAGE_REQUEST, &job->request);
        TSM_TRY(tsm_text_status(&worker->outgoing, error));
        flush(worker);
    }
    return TSM_OK;
}

static double patience(const tsm_crew *crew, const tsm_worker *worker) {
    if (!worker->greeted) return greeting_timeout;
    if (worker->setting_up) return crew->setup_timeout;
    return worker->sent.first ? worker->sent.first->timeout : INFINITY;
}

/* The worker has died or fallen silent. A kill from outside is not its job's fault, the first
 * time. */
static tsm_status lose_worker(tsm_crew *crew, tsm_worker *worker, tsm_fate fate, tsm_error *error) {
    tsm_process_end end = {0};
    snprintf(end.description, sizeof end.description, "no end after %g s", patience(crew, worker));
    if (fate == TSM_JOB_CRASHED) tsm_process_stop(&worker->process, &end);
    tsm_job *job = worker->sent.first;
    tsm_status status = TSM_OK;
    if (job && end.from_outside && !job->retried) {
        job->retried = true;
    } else if (!worker->greeted && (job || !crew->greeted)) {
        status = tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the %s %s process did not start: %s",
                          crew->driver, crew->role, end.description);
    } else if (worker->setting_up) {
        const tsm_status blame = end.from_outside ? TSM_ERROR_MEMORY : TSM_ERROR_INPUT;
        status = tsm_fail(error, blame, "%s failed: %s", crew->setup_name, end.description);
    } else if (job) {
        job->fate = fate;
        tsm_copy_string(job->cause, sizeof job->cause, end.description);
        tsm_queue_push(&crew->finished, tsm_queue_pop(&worker->sent));
    }
    stop_worker(crew, worker);
    return status;
}

static tsm_status accept_reply(tsm_crew *crew, tsm_worker *worker, const char *body, size_t size,
                               tsm_error *error) {
    if (!worker->greeted) {
        if (!crew->greeted) tsm_text_add_bytes(&crew->greeting, body, size);
        worker->greeted = crew->greeted = true;
    } else if (worker->setting_up) {
        worker->setting_up = false;
    } else {
        tsm_job *job = tsm_queue_pop(&worker->sent);
        if (!job) return tsm_fail(error, TSM_ERROR_INTERNAL, "a worker answered unasked");
        job->fate = TSM_JOB_ANSWERED;
        tsm_text_truncate(&job->reply, 0);
        tsm_text_add_bytes(&job->reply, body, size);
        tsm_queue_push(&crew->finished, job);
    }
    return TSM_OK;
}

static tsm_status read_messages(tsm_crew *crew, tsm_worker *worker, tsm_error *error) {
    tsm_text *stream = &worker->incoming;
    tsm_message_header header;
    while (stream->length >= sizeof header) {
        memcpy(&header, stream->data, sizeof header);
        if (stream->length - sizeof header < header.size) break;
        const char *body = stream->data + sizeof header;
        worker->last_heard = tsm_now();
        if (header.kind == TSM_MESSAGE_ERROR && header.size == sizeof(tsm_error)) {
            tsm_error failure;
            memcpy(&failure, body, sizeof failure);
            stop_worker(crew, worker);
            return tsm_fail(error, failure.status, "%s", failure.message);
        }
        if (header.kind != TSM_MESSAGE_ALIVE)
            TSM_TRY(accept_reply(crew, worker, body, header.size, error));
        const size_t left = stream->length - sizeof header - header.size;
        memmove(stream->data, body + header.size, left);
        tsm_text_truncate(stream, left);
        if (header.kind == TSM_MESSAGE_LAST_REPLY) stop_worker(crew, worker);
    }
    return TSM_OK;
}

static tsm_status attend(tsm_crew *crew, tsm_worker *worker, short events, tsm_error *error) {
    char chunk[1 << 16];
    if (events & POLLOUT) flush(worker);
    while (events & ~POLLOUT && worker->process.pid) {
        const ssize_t got = recv(worker->process.socket, chunk, sizeof chunk, MSG_DONTWAIT);
        if (got < 0 && (errno == EAGAIN || errno == EINTR)) return TSM_OK;
        if (got <= 0) return lose_worker(crew, worker, TSM_JOB_CRASHED, error);
        tsm_text_add_bytes(&worker->incoming, chunk, (size_t)got);
        TSM_TRY(tsm_text_status(&worker->incoming, error));
        TSM_TRY(read_messages(crew, worker, error));
    }
    return TSM_OK;
}

tsm_status tsm_crews_wait(tsm_crew *const *crews, size_t count, double deadline,
                          const atomic_int *interrupt, tsm_error *error) {
    struct pollfd watched[TSM_MAX_WORKERS + 1];
    size_t total = 0;
    if (interrupt && *interrupt) return tsm_fail(error, TSM_ERROR_INTERRUPTED, "interrupted");
    for (size_t c = 0; c < count; c++) {
        TSM_TRY(hand_out(crews[c], error));
        for (size_t i = 0; i < crews[c]->size; i++) {
            const tsm_worker *worker = &crews[c]->workers[i];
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
        for (size_t i = 0; i < crews[c]->size; i++) {
            tsm_worker *worker = &crews[c]->workers[i];
            const short events = watched[total++].revents;
            if (events)
                TSM_TRY(attend(crews[c], worker, events, error));
            else if (worker->process.pid && now - worker->last_heard > patience(crews[c], worker))
                TSM_TRY(lose_worker(crews[c], worker, TSM_JOB_TIMED_OUT, error));
        }
        TSM_TRY(hand_out(crews[c], error));
    }
    return TSM_OK;
}

tsm_status tsm_crew_await_greeting(tsm_crew *crew, const atomic_int *interrupt, tsm_error *error) {
    while (!crew->greeted) TSM_TRY(tsm_crews_wait(&crew, 1, INFINITY, interrupt, error));
    return TSM_OK;
}
