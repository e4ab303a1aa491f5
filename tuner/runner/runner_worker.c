/* The runner process: it holds the device, the buffers and the expected outputs. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/base/process.h"
#include "tuner/runner/timer.h"
#include "tuner/runner/verify.h"
#include "tuner/worker/worker.h"

typedef struct runner {
    tsm_entrant entrants[TSM_MAX_RACERS];
    tsm_binary binaries[TSM_MAX_RACERS];
    tsm_samples samples[TSM_MAX_RACERS];
    tsm_trial trials[TSM_MAX_RACERS];
    tsm_service service;
    tsm_workload workload;
    tsm_timer timer;
    bool active;
    bool trampled; /* a kernel wrote where it must not */
    bool spent;    /* a kernel faulted */
    double last_spoke;
} runner;

/* The timeout is for one launch, so the coordinator hears from us between them. */
static void stay_alive(runner *self) {
    const tsm_text nothing = {0};
    if (tsm_now() - self->last_spoke < 0.005) return;
    tsm_worker_send(TSM_MESSAGE_ALIVE, &nothing, TSM_OK, NULL);
    self->last_spoke = tsm_now();
}

static tsm_status activate(runner *self, tsm_error *error) {
    if (!self->active) TSM_TRY(self->service.driver->activate(self->service.context, error));
    self->active = true;
    return TSM_OK;
}

static tsm_status prepare(runner *self, tsm_text *body, tsm_reader *reader, tsm_error *error) {
    tsm_workload *workload = &self->workload;
    TSM_TRY(activate(self, error));
    tsm_workload_clear(workload);
    workload->description = *body;
    *body = (tsm_text){0};
    tsm_get_binary(reader, &self->binaries[0]);
    tsm_get_workload(reader, workload);
    TSM_TRY(tsm_reader_status(reader, error));
    if (!self->service.module) TSM_TRY(tsm_service_load(&self->service, &self->binaries[0], error));
    TSM_TRY(tsm_workload_allocate(workload, error));
    return tsm_verify_establish(workload, error);
}

/* A kernel's own failure becomes its verdict. Any other is passed on. */
static tsm_status blame(runner *self, tsm_trial *trial, tsm_status status, const tsm_error *error) {
    if (status != TSM_ERROR_REFUSED && status != TSM_ERROR_FAULT) return status;
    trial->verdict = status == TSM_ERROR_FAULT ? TSM_TRIAL_CRASHED : TSM_TRIAL_LAUNCH_FAILED;
    tsm_copy_string(trial->message, sizeof trial->message, error->message);
    self->spent |= status == TSM_ERROR_FAULT;
    return TSM_OK;
}

/* The launch that is verified is also the first sample, so a clear loser is launched once. */
static tsm_status verify(runner *self, size_t i, bool timed, tsm_text *complaint,
                         tsm_error *error) {
    tsm_entrant *entrant = &self->entrants[i];
    if (timed) TSM_TRY(tsm_timer_warm(&self->timer, self->workload.facts.flush_bytes, error));
    stay_alive(self);
    TSM_TRY(tsm_service_begin_batch(&self->service, error));
    TSM_TRY(tsm_verify_before(entrant, error));
    if (timed) {
        TSM_TRY(tsm_timer_queue(&self->timer, entrant, &self->samples[i], error));
    } else {
        TSM_TRY(tsm_entrant_reset(entrant, error));
        TSM_TRY(tsm_entrant_launch(entrant, error));
    }
    TSM_TRY(tsm_verify_after(entrant, complaint, &self->trampled, error));
    return timed ? tsm_timer_collect(&self->timer, error) : TSM_OK;
}

static tsm_status repair(runner *self, tsm_error *error) {
    if (self->trampled) TSM_TRY(tsm_verify_establish(&self->workload, error));
    self->trampled = false;
    return TSM_OK;
}

/* The host runs warps in one order on a first launch and in the opposite on a second, and a missing
 * barrier may show in only one of them. */
static tsm_status qualify(runner *self, size_t i, bool timed, tsm_error *error) {
    tsm_trial *trial = &self->trials[i];
    tsm_text complaint = {0};
    TSM_TRY(repair(self, error));
    tsm_status status = tsm_entrant_load(&self->entrants[i], &self->binaries[i], error);
    for (int launches = self->service.driver->is_host ? 2 : 1;
         launches && status == TSM_OK && !complaint.length; launches--)
        status = verify(self, i, timed, &complaint, error);
    trial->resources.occupancy = self->entrants[i].occupancy;
    if (complaint.length) {
        trial->verdict = TSM_TRIAL_WRONG_RESULT;
        tsm_copy_string(trial->message, sizeof trial->message, complaint.data);
    }
    tsm_text_free(&complaint);
    return blame(self, trial, status, error);
}

static tsm_status sample_alone(runner *self, double best_us, tsm_error *error) {
    for (size_t wanted; (wanted = tsm_samples_wanted(self->samples, best_us));) {
        stay_alive(self);
        while (wanted--)
            TSM_TRY(tsm_timer_queue(&self->timer, self->entrants, self->samples, error));
        TSM_TRY(tsm_timer_collect(&self->timer, error));
    }
    return TSM_OK;
}

/* Each round starts one entrant later, so that none always runs after the same other. */
static tsm_status race(runner *self, const tsm_heat *heat, tsm_error *error) {
    const double start = tsm_now(), slow_us = 5e3;
    size_t field[TSM_MAX_RACERS], count = 0;
    tsm_samples samples[TSM_MAX_RACERS] = {0};
    for (size_t i = 0; i < heat->entrants; i++)
        if (self->trials[i].verdict == TSM_TRIAL_OK) field[count++] = i;
    TSM_TRY(repair(self, error));
    for (size_t round = 0; count; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            const size_t lane = (round + turn) % count, i = field[lane];
            stay_alive(self);
            TSM_TRY(tsm_timer_queue(&self->timer, &self->entrants[i], &samples[lane], error));
            if (turn + 1 == count || self->samples[i].items[0].time_us > slow_us)
                TSM_TRY(tsm_timer_collect(&self->timer, error));
        }
        if (tsm_race_is_over(samples, count, tsm_now() - start, heat->race_seconds)) break;
    }
    for (size_t lane = 0; lane < count; lane++) self->samples[field[lane]] = samples[lane];
    return TSM_OK;
}

static tsm_status run_heat(runner *self, const tsm_heat *heat, tsm_error *error) {
    for (size_t i = 0; i < heat->entrants; i++)
        TSM_TRY(tsm_workload_reserve(&self->workload, &self->entrants[i].call, error));
    for (size_t i = 0; i < heat->entrants && !self->spent; i++)
        TSM_TRY(qualify(self, i, heat->timed, error));
    if (!heat->timed || self->spent) return TSM_OK;
    tsm_status status = TSM_OK;
    if (heat->race_seconds > 0)
        status = race(self, heat, error);
    else if (self->trials[0].verdict == TSM_TRIAL_OK)
        status = sample_alone(self, heat->best_us, error);
    for (size_t i = 0; i < heat->entrants; i++)
        if (status == TSM_OK && self->trials[i].verdict == TSM_TRIAL_OK)
            self->trials[i].timing = tsm_samples_timing(&self->samples[i]);
    return blame(self, &self->trials[0], status, error);
}

static tsm_status try(runner *self, tsm_reader *reader, tsm_text *reply, tsm_error *error) {
    tsm_heat heat;
    TSM_GET(reader, heat);
    for (size_t i = 0; i < heat.entrants; i++) {
        self->entrants[i].workload = &self->workload;
        self->samples[i].count = 0;
        self->trials[i] = (tsm_trial){TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN};
        TSM_GET(reader, self->entrants[i].call);
        tsm_get_binary(reader, &self->binaries[i]);
    }
    TSM_TRY(tsm_reader_status(reader, error));
    TSM_TRY(run_heat(self, &heat, error));
    for (size_t i = 0; i < heat.entrants && !self->spent; i++)
        tsm_entrant_unload(&self->entrants[i]);
    TSM_PUT(reply, self->service.busy_seconds);
    self->service.busy_seconds = 0;
    for (size_t i = 0; i < heat.entrants; i++) TSM_PUT(reply, self->trials[i]);
    return TSM_OK;
}

static tsm_status answer(runner *self, tsm_text *body, tsm_text *reply, tsm_error *error) {
    const tsm_driver *driver = self->service.driver;
    tsm_reader reader = tsm_reader_of(body);
    tsm_runner_request request;
    TSM_GET(&reader, request);
    self->last_spoke = tsm_now();
    if (request == TSM_RUNNER_PREPARE) return prepare(self, body, &reader, error);
    if (request == TSM_RUNNER_TRY) return try(self, &reader, reply, error);
    const bool busy = driver->is_busy && driver->is_busy(self->service.context);
    TSM_PUT(reply, busy);
    return activate(self, error);
}

/* The process ends with it, so nothing is released: after a fault the driver could not. */
int tsm_runner_worker(const tsm_driver *driver, int index) {
    tsm_process_become_worker("tilesmith-run");
    /* On the host a kernel's fault is our own. A sanitizer must not take it for ours to report. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
    for (size_t i = 0; driver->is_host && i < TSM_COUNT(faults); i++) signal(faults[i], SIG_DFL);

    runner self = {.service.driver = driver};
    self.workload.service = self.timer.service = &self.service;
    tsm_runner_greeting greeting = {0};
    tsm_text body = {0}, reply = {0};
    tsm_error error;
    tsm_status status = driver->open(index, &self.service.context, &greeting.device,
                                     &greeting.device_count, &error);
    self.service.device = greeting.device;
    TSM_PUT(&reply, greeting);
    while (tsm_worker_send(self.spent ? TSM_MESSAGE_LAST_REPLY : TSM_MESSAGE_REPLY, &reply, status,
                           &error) &&
           status == TSM_OK && !self.spent && tsm_worker_receive(&body)) {
        tsm_text_truncate(&reply, 0);
        status = answer(&self, &body, &reply, &error);
    }
    return status != TSM_OK;
}
