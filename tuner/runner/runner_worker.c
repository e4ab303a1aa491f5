/* The runner process: it holds the device, the buffers and the expected outputs. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/base/process.h"
#include "tuner/runner/expectation.h"
#include "tuner/runner/sustained.h"
#include "tuner/runner/timer.h"
#include "tuner/runner/verify.h"
#include "tuner/worker/worker.h"

typedef struct runner {
    tsm_compiled_call compiled[TSM_MAX_RACERS];
    tsm_loaded_call loaded[TSM_MAX_RACERS];
    tsm_samples samples[TSM_MAX_RACERS];
    tsm_trial trials[TSM_MAX_RACERS];
    tsm_support support;
    tsm_workload workload;
    tsm_timer timer;
    bool active;
    bool trampled;     /* a kernel wrote where it must not */
    bool spent;        /* a kernel faulted */
    tsm_error refusal; /* why the last workload could not be prepared, if it could not */
    double last_spoke;
} runner;

/* The timeout is for one launch, so the coordinator hears from us between them. */
static void stay_alive(void *user) {
    runner *self = user;
    const tsm_text nothing = {0};
    if (tsm_now() - self->last_spoke < 0.005) return;
    tsm_worker_send(TSM_MESSAGE_ALIVE, &nothing, TSM_OK, NULL);
    self->last_spoke = tsm_now();
}

static tsm_status activate(runner *self, tsm_error *error) {
    if (!self->active) TSM_TRY(self->support.driver->activate(self->support.context, error));
    self->active = true;
    return TSM_OK;
}

static tsm_status prepare(runner *self, tsm_text *body, tsm_reader *reader, tsm_error *error) {
    tsm_workload *workload = &self->workload;
    TSM_TRY(activate(self, error));
    tsm_workload_clear(workload);
    workload->description = *body;
    *body = (tsm_text){0};
    tsm_binary *support = &self->compiled[0].binary;
    tsm_get_binary(reader, support);
    TSM_TRY(tsm_get_workload(reader, workload, error));
    if (!self->support.module) TSM_TRY(tsm_support_load(&self->support, support, error));
    self->trampled = false;
    TSM_TRY(tsm_workload_allocate(workload, error));
    return tsm_establish_expectation(workload, &self->spent, error);
}

/* A shape that has no data, no reference or no room need not cost a new context. */
static tsm_status prepare_or_refuse(runner *self, tsm_text *body, tsm_reader *reader,
                                    tsm_error *error) {
    const tsm_status status = prepare(self, body, reader, error);
    const bool is_own_fault = status == TSM_ERROR_INPUT || status == TSM_ERROR_MEMORY;
    self->refusal.status = TSM_OK;
    if (!is_own_fault || self->spent || !self->support.module) return status;
    tsm_workload_clear(&self->workload);
    tsm_error_set(&self->refusal, status, "%s", error->message);
    return status;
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
static tsm_status launch_and_check(runner *self, size_t i, bool timed, tsm_complaint *complaint,
                                   tsm_error *error) {
    tsm_loaded_call *loaded = &self->loaded[i];
    if (timed) TSM_TRY(tsm_timer_warm(&self->timer, self->workload.options.flush_bytes, error));
    stay_alive(self);
    TSM_TRY(tsm_support_begin_batch(&self->support, error));
    TSM_TRY(tsm_verify_before(loaded, error));
    if (timed) {
        TSM_TRY(tsm_timer_queue(&self->timer, loaded, &self->samples[i], error));
    } else {
        TSM_TRY(tsm_loaded_call_reset(loaded, error));
        TSM_TRY(tsm_loaded_call_launch(loaded, error));
    }
    TSM_TRY(tsm_verify_after(loaded, TSM_VERIFY_INPUTS | TSM_VERIFY_OUTPUTS, complaint, error));
    self->trampled = complaint->trampled;
    return timed ? tsm_timer_collect(&self->timer, error) : TSM_OK;
}

static tsm_status verify(runner *self, size_t i, bool timed, tsm_complaint *complaint,
                         tsm_error *error) {
    TSM_TRY(launch_and_check(self, i, timed, complaint, error));
    const bool is_in_doubt = complaint->text.length && complaint->may_be_rounding;
    if (!is_in_doubt || !tsm_can_learn_allowances(&self->workload)) return TSM_OK;
    const tsm_status status = tsm_learn_allowances(&self->workload, stay_alive, self, error);
    /* A reference that cannot take the changed inputs leaves the complaint standing. */
    self->spent |= status == TSM_ERROR_FAULT;
    if (status == TSM_ERROR_FAULT) return TSM_OK;
    TSM_TRY(status);
    return launch_and_check(self, i, timed, complaint, error);
}

static tsm_status repair(runner *self, tsm_error *error) {
    if (self->trampled) TSM_TRY(tsm_establish_expectation(&self->workload, &self->spent, error));
    self->trampled = false;
    return TSM_OK;
}

/* The host runs warps in one order on a first launch and in the opposite on a second, and a missing
 * barrier may show in only one of them. */
static tsm_status qualify(runner *self, size_t i, bool timed, tsm_error *error) {
    tsm_trial *trial = &self->trials[i];
    tsm_complaint complaint = {0};
    TSM_TRY(repair(self, error));
    tsm_status status =
        tsm_loaded_call_load(&self->loaded[i], &self->workload, &self->compiled[i], error);
    for (int launches = self->support.driver->is_host ? 2 : 1;
         launches && status == TSM_OK && !complaint.text.length; launches--)
        status = verify(self, i, timed, &complaint, error);
    trial->resources.occupancy = self->loaded[i].occupancy;
    if (complaint.text.length) {
        trial->verdict = TSM_TRIAL_WRONG_RESULT;
        tsm_copy_string(trial->message, sizeof trial->message, complaint.text.data);
    }
    tsm_text_free(&complaint.text);
    return blame(self, trial, status, error);
}

static tsm_status sample_alone(runner *self, double best_us, tsm_error *error) {
    for (size_t wanted; (wanted = tsm_samples_wanted(self->samples, best_us));) {
        stay_alive(self);
        while (wanted--) TSM_TRY(tsm_timer_queue(&self->timer, self->loaded, self->samples, error));
        TSM_TRY(tsm_timer_collect(&self->timer, error));
    }
    return TSM_OK;
}

/* Each round starts one call later, so that none always runs after the same other. */
static tsm_status race(runner *self, const tsm_run_request *run, tsm_error *error) {
    const double start = tsm_now(), slow_us = 5e3;
    size_t field[TSM_MAX_RACERS], count = 0;
    tsm_samples samples[TSM_MAX_RACERS] = {0};
    for (size_t i = 0; i < run->call_count; i++)
        if (self->trials[i].verdict == TSM_TRIAL_OK) field[count++] = i;
    TSM_TRY(repair(self, error));
    for (size_t round = 0; count; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            const size_t lane = (round + turn) % count, i = field[lane];
            stay_alive(self);
            TSM_TRY(tsm_timer_queue(&self->timer, &self->loaded[i], &samples[lane], error));
            if (turn + 1 == count || self->samples[i].items[0].time_us > slow_us)
                TSM_TRY(tsm_timer_collect(&self->timer, error));
        }
        if (tsm_race_is_over(samples, count, tsm_now() - start, run->race_seconds)) break;
    }
    for (size_t lane = 0; lane < count; lane++) self->samples[field[lane]] = samples[lane];
    return TSM_OK;
}

static tsm_status measure_metrics(runner *self, const tsm_run_request *run, tsm_error *error) {
    double overhead_us = NAN;
    if (run->race_seconds > 0 && self->timer.last_used > 0)
        TSM_TRY(tsm_timer_overhead(&self->timer, &overhead_us, error));
    for (size_t i = 0; i < run->call_count; i++) {
        tsm_trial *trial = &self->trials[i];
        const tsm_sustained_request request = {run->sustained_seconds, trial->timing.time_us,
                                               stay_alive, self};
        if (!tsm_trial_can_win(trial)) continue;
        if (trial->timing.time_us > overhead_us)
            trial->metrics.values[TSM_NET_TIME] = trial->timing.time_us - overhead_us;
        if (request.seconds > 0)
            TSM_TRY(tsm_measure_sustained(&self->loaded[i], &request, &trial->metrics, error));
    }
    return TSM_OK;
}

static tsm_status run_calls(runner *self, const tsm_run_request *run, tsm_error *error) {
    for (size_t i = 0; i < run->call_count; i++)
        TSM_TRY(tsm_workload_reserve(&self->workload, &self->compiled[i].call, error));
    for (size_t i = 0; i < run->call_count && !self->spent; i++)
        TSM_TRY(qualify(self, i, run->timed, error));
    if (!run->timed || self->spent) return TSM_OK;
    tsm_status status = TSM_OK;
    if (run->race_seconds > 0)
        status = race(self, run, error);
    else if (self->trials[0].verdict == TSM_TRIAL_OK)
        status = sample_alone(self, run->best_us, error);
    for (size_t i = 0; i < run->call_count; i++)
        if (status == TSM_OK && self->trials[i].verdict == TSM_TRIAL_OK)
            self->trials[i].timing = tsm_samples_timing(&self->samples[i]);
    if (status == TSM_OK) status = measure_metrics(self, run, error);
    return blame(self, &self->trials[0], status, error);
}

static tsm_status try(runner *self, tsm_reader *reader, tsm_text *reply, tsm_error *error) {
    tsm_run_request run;
    TSM_GET(reader, run);
    for (size_t i = 0; i < run.call_count; i++) {
        self->samples[i].count = 0;
        self->trials[i] = (tsm_trial){TSM_TRIAL_OK, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN};
        tsm_get_call(reader, &self->workload, TSM_PART_TUNED, &self->compiled[i]);
    }
    TSM_TRY(tsm_reader_status(reader, error));
    TSM_TRY(run_calls(self, &run, error));
    for (size_t i = 0; i < run.call_count && !self->spent; i++)
        tsm_loaded_call_unload(&self->loaded[i]);
    TSM_PUT(reply, self->support.busy_seconds);
    self->support.busy_seconds = 0;
    tsm_put_string(reply, self->workload.weakness);
    for (size_t i = 0; i < run.call_count; i++) TSM_PUT(reply, self->trials[i]);
    return TSM_OK;
}

static tsm_status answer(runner *self, tsm_text *body, tsm_text *reply, tsm_error *error) {
    const tsm_driver *driver = self->support.driver;
    tsm_reader reader = tsm_reader_of(body);
    tsm_runner_request request;
    TSM_GET(&reader, request);
    self->last_spoke = tsm_now();
    if (request == TSM_RUNNER_PREPARE) return prepare_or_refuse(self, body, &reader, error);
    if (self->refusal.status != TSM_OK)
        return tsm_fail(error, self->refusal.status, "%s", self->refusal.message);
    if (request == TSM_RUNNER_TRY) return try(self, &reader, reply, error);
    const bool busy = driver->is_busy && driver->is_busy(self->support.context);
    TSM_PUT(reply, busy);
    return activate(self, error);
}

/* Returns whether the runner can go on. */
static bool send_reply(const runner *self, const tsm_text *reply, tsm_status status,
                       const tsm_error *error) {
    const bool refuses = self->refusal.status != TSM_OK;
    tsm_message_kind kind = self->spent ? TSM_MESSAGE_LAST_REPLY : TSM_MESSAGE_REPLY;
    if (refuses) kind = TSM_MESSAGE_REFUSAL;
    if (!tsm_worker_send(kind, reply, status, error)) return false;
    return refuses || (status == TSM_OK && !self->spent);
}

/* The process ends with it, so nothing is released: after a fault the driver could not. */
int tsm_runner_worker(const tsm_driver *driver, int index) {
    tsm_process_become_worker("tilesmith-run");
    /* On the host a kernel's fault is our own. A sanitizer must not take it for ours to report. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
    for (size_t i = 0; driver->is_host && i < TSM_COUNT(faults); i++) signal(faults[i], SIG_DFL);

    runner self = {.support.driver = driver};
    self.workload.support = &self.support;
    self.timer = (tsm_timer){&self.support, stay_alive, &self};
    tsm_runner_greeting greeting = {0};
    tsm_text body = {0}, reply = {0};
    tsm_error error;
    tsm_status status = driver->open(index, &self.support.context, &greeting.device,
                                     &greeting.device_count, &error);
    self.support.device = greeting.device;
    TSM_PUT(&reply, greeting);
    while (send_reply(&self, &reply, status, &error) && tsm_worker_receive(&body)) {
        tsm_text_truncate(&reply, 0);
        status = answer(&self, &body, &reply, &error);
    }
    return status != TSM_OK;
}
