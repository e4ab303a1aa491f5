#include "tuner/runner/timer.h"

#include <math.h>

#include "tuner/base/clock.h"

/* Longer than the host takes to queue two events and a launch. */
static const double gate_us = 40;

static const double idle_seconds = 0.25, shortest_warm_up = 0.01, longest_warm_up = 0.25;

static tsm_status spin_up(tsm_timer *timer, tsm_error *error) {
    tsm_service *service = timer->service;
    double rate = 0, earlier = 0;
    for (const double start = tsm_now();;) {
        TSM_TRY(tsm_service_begin_batch(service, error));
        TSM_TRY(tsm_service_gate(service, timer->rates, 5 * gate_us, error));
        TSM_TRY(tsm_service_end_batch(service, error));
        TSM_TRY(
            service->driver->download(service->context, &rate, timer->rates, sizeof rate, error));
        const double elapsed = tsm_now() - start;
        const bool steady = rate <= 1.02 * earlier && rate >= 0.9 * timer->highest_rate;
        if (elapsed >= (steady ? shortest_warm_up : longest_warm_up)) break;
        earlier = rate;
    }
    timer->highest_rate = fmax(timer->highest_rate, rate);
    return TSM_OK;
}

tsm_status tsm_timer_warm(tsm_timer *timer, size_t flush_bytes, tsm_error *error) {
    const tsm_driver *driver = timer->service->driver;
    tsm_context *context = timer->service->context;
    timer->queued = 0;
    if (driver->is_host) return TSM_OK;
    if (!timer->rates)
        TSM_TRY(driver->allocate(context, TSM_TIMER_SLOTS * sizeof(double), &timer->rates, error));
    if (flush_bytes && !timer->flush) {
        TSM_TRY(driver->allocate(context, flush_bytes, &timer->flush, error));
        timer->flush_bytes = flush_bytes;
    }
    return tsm_now() - timer->last_used > idle_seconds ? spin_up(timer, error) : TSM_OK;
}

tsm_status tsm_timer_queue(tsm_timer *timer, tsm_entrant *entrant, tsm_samples *destination,
                           tsm_error *error) {
    tsm_service *service = timer->service;
    const tsm_driver *driver = service->driver;
    const int slot = (int)timer->queued;
    TSM_TRY(tsm_service_begin_batch(service, error));
    TSM_TRY(tsm_entrant_reset(entrant, error));
    if (timer->flush)
        TSM_TRY(driver->fill(service->context, timer->flush, 0, timer->flush_bytes, error));
    const double start = tsm_now();
    if (!driver->is_host)
        TSM_TRY(tsm_service_gate(service, timer->rates + slot * sizeof(double), gate_us, error));
    TSM_TRY(driver->record(service->context, 2 * slot, error));
    TSM_TRY(tsm_entrant_launch(entrant, error));
    TSM_TRY(driver->record(service->context, 2 * slot + 1, error));
    timer->queueing_us[slot] = (tsm_now() - start) * 1e6;
    timer->destinations[timer->queued++] = destination;
    return TSM_OK;
}

tsm_status tsm_timer_collect(tsm_timer *timer, tsm_error *error) {
    tsm_service *service = timer->service;
    const tsm_driver *driver = service->driver;
    double rates[TSM_TIMER_SLOTS] = {0};
    const int count = (int)timer->queued;
    timer->queued = 0;
    TSM_TRY(tsm_service_end_batch(service, error));
    if (!driver->is_host)
        TSM_TRY(driver->download(service->context, rates, timer->rates, sizeof rates, error));
    for (int slot = 0; slot < count; slot++) {
        tsm_sample sample = {.clock = 1};
        TSM_TRY(driver->elapsed(service->context, 2 * slot, 2 * slot + 1, &sample.time_us, error));
        if (rates[slot] > 0 && timer->highest_rate > 0)
            sample.clock = rates[slot] / timer->highest_rate;
        if (!driver->is_host) sample.late_us = fmax(0, timer->queueing_us[slot] - gate_us);
        tsm_samples_add(timer->destinations[slot], sample);
    }
    timer->last_used = tsm_now();
    return TSM_OK;
}
