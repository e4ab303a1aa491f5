#include "tuner/runner/timer.h"

#include <math.h>

#include "tuner/base/clock.h"

/* Longer than the host takes to queue two events and a launch. */
static const double gate_us = 40;

/* And what each further launch of a call adds. A stream holds only so many, so a call of thousands
 * starts before all are queued, as it would in an application. */
static const double gate_us_per_launch = 6, longest_gate_us = 3000;

static const double idle_seconds = 0.25, shortest_warm_up = 0.01, longest_warm_up = 0.25;

/* A GPU writes this much in microseconds, unless it is shared or emulated. */
static const size_t flush_piece_bytes = 4 << 20;
static const double slow_piece_seconds = 0.005;

static tsm_status flush_piece(const tsm_timer *timer, size_t offset, tsm_error *error) {
    const tsm_support *support = timer->support;
    size_t bytes = timer->flush_bytes - offset;
    if (bytes > flush_piece_bytes) bytes = flush_piece_bytes;
    TSM_TRY(support->driver->fill(support->context, timer->flush + offset, 0, bytes, error));
    TSM_TRY(support->driver->synchronize(support->context, error));
    timer->stay_alive(timer->user);
    return TSM_OK;
}

/* One quick piece settles it, since the first also pays for the driver's own start. */
static tsm_status judge_flush(tsm_timer *timer, tsm_error *error) {
    enum { ATTEMPTS = 5 };
    timer->is_flush_slow = true;
    for (int attempt = 0; attempt < ATTEMPTS && timer->is_flush_slow; attempt++) {
        const double start = tsm_now();
        TSM_TRY(flush_piece(timer, 0, error));
        timer->is_flush_slow = tsm_now() - start > slow_piece_seconds;
    }
    return TSM_OK;
}

static tsm_status flush(const tsm_timer *timer, tsm_error *error) {
    const tsm_support *support = timer->support;
    if (!timer->is_flush_slow)
        return support->driver->fill(support->context, timer->flush, 0, timer->flush_bytes, error);
    for (size_t offset = 0; offset < timer->flush_bytes; offset += flush_piece_bytes)
        TSM_TRY(flush_piece(timer, offset, error));
    return TSM_OK;
}

static tsm_status spin_up(tsm_timer *timer, tsm_error *error) {
    tsm_support *support = timer->support;
    double rate = 0, earlier = 0;
    for (const double start = tsm_now();;) {
        TSM_TRY(tsm_support_begin_batch(support, error));
        TSM_TRY(tsm_support_gate(support, timer->rates, 5 * gate_us, error));
        TSM_TRY(tsm_support_end_batch(support, error));
        TSM_TRY(
            support->driver->download(support->context, &rate, timer->rates, sizeof rate, error));
        const double elapsed = tsm_now() - start;
        const bool steady = rate <= 1.02 * earlier && rate >= 0.9 * timer->highest_rate;
        if (elapsed >= (steady ? shortest_warm_up : longest_warm_up)) break;
        earlier = rate;
    }
    timer->highest_rate = fmax(timer->highest_rate, rate);
    return TSM_OK;
}

tsm_status tsm_timer_warm(tsm_timer *timer, size_t flush_bytes, tsm_error *error) {
    const tsm_driver *driver = timer->support->driver;
    tsm_context *context = timer->support->context;
    timer->queued = 0;
    if (driver->is_host) return TSM_OK;
    if (!timer->rates)
        TSM_TRY(driver->allocate(context, TSM_TIMER_SLOTS * sizeof(double), &timer->rates, error));
    if (flush_bytes && !timer->flush) {
        TSM_TRY(driver->allocate(context, flush_bytes, &timer->flush, error));
        timer->flush_bytes = flush_bytes;
        TSM_TRY(judge_flush(timer, error));
    }
    return tsm_now() - timer->last_used > idle_seconds ? spin_up(timer, error) : TSM_OK;
}

static bool first_launch_waits(const tsm_support *support, const tsm_loaded_call *loaded) {
    const tsm_driver *driver = support->driver;
    for (size_t step = 0; driver->first_launch_waits && step < TSM_MAX_STEPS; step++) {
        tsm_function *function = loaded->functions[step];
        if (function && driver->first_launch_waits(support->context, function)) return true;
    }
    return false;
}

/* A sample of the call, or where that is NULL of so many empty launches. */
static tsm_status queue_sample(tsm_timer *timer, tsm_loaded_call *loaded, size_t launches,
                               tsm_samples *destination, tsm_error *error) {
    tsm_support *support = timer->support;
    const tsm_driver *driver = support->driver;
    const int slot = (int)timer->queued;
    if (timer->flush) TSM_TRY(flush(timer, error));
    const double start = tsm_now();
    const double held_us =
        fmin(gate_us + gate_us_per_launch * (double)(launches - 1), longest_gate_us);
    if (!driver->is_host)
        TSM_TRY(tsm_support_gate(support, timer->rates + slot * sizeof(double), held_us, error));
    TSM_TRY(driver->record(support->context, 2 * slot, error));
    if (loaded) TSM_TRY(tsm_loaded_call_launch(loaded, error));
    for (size_t i = 0; !loaded && i < launches; i++) TSM_TRY(tsm_support_empty(support, error));
    TSM_TRY(driver->record(support->context, 2 * slot + 1, error));
    timer->late_us[slot] = fmax(0, (tsm_now() - start) * 1e6 - held_us);
    timer->destinations[timer->queued++] = destination;
    return TSM_OK;
}

tsm_status tsm_timer_queue(tsm_timer *timer, tsm_loaded_call *loaded, tsm_samples *destination,
                           tsm_error *error) {
    TSM_TRY(tsm_support_begin_batch(timer->support, error));
    TSM_TRY(tsm_loaded_call_reset(loaded, error));
    TSM_TRY(queue_sample(timer, loaded, loaded->call.launch_count, destination, error));
    if (!loaded->was_timed && first_launch_waits(timer->support, loaded))
        timer->late_us[timer->queued - 1] = INFINITY;
    loaded->was_timed = true;
    return TSM_OK;
}

tsm_status tsm_timer_collect(tsm_timer *timer, tsm_error *error) {
    tsm_support *support = timer->support;
    const tsm_driver *driver = support->driver;
    double rates[TSM_TIMER_SLOTS] = {0};
    const int count = (int)timer->queued;
    timer->queued = 0;
    TSM_TRY(tsm_support_end_batch(support, error));
    if (!driver->is_host)
        TSM_TRY(driver->download(support->context, rates, timer->rates, sizeof rates, error));
    for (int slot = 0; slot < count; slot++) {
        tsm_sample sample = {.clock = 1};
        TSM_TRY(driver->elapsed(support->context, 2 * slot, 2 * slot + 1, &sample.time_us, error));
        if (rates[slot] > 0 && timer->highest_rate > 0)
            sample.clock = rates[slot] / timer->highest_rate;
        if (!driver->is_host) sample.late_us = timer->late_us[slot];
        tsm_samples_add(timer->destinations[slot], sample);
    }
    timer->last_used = tsm_now();
    return TSM_OK;
}

/* An application pays for each launch too, in a graph or a busy stream, so the overhead is what one
 * empty launch costs beyond each further one. */
tsm_status tsm_timer_overhead(tsm_timer *timer, double *microseconds, tsm_error *error) {
    enum { FURTHER = 8 };
    tsm_samples alone = {0}, followed = {0};
    TSM_TRY(tsm_support_begin_batch(timer->support, error));
    for (int left = timer->is_flush_slow ? 1 : 15; left > 0; left--) {
        TSM_TRY(queue_sample(timer, NULL, 1, &alone, error));
        TSM_TRY(queue_sample(timer, NULL, 1 + FURTHER, &followed, error));
    }
    TSM_TRY(tsm_timer_collect(timer, error));
    const double first_us = tsm_samples_timing(&alone).time_us;
    const double further_us = (tsm_samples_timing(&followed).time_us - first_us) / FURTHER;
    *microseconds = further_us > first_us ? 0 : first_us - further_us; /* NaN with no samples */
    return TSM_OK;
}
