/* Takes samples: the last-level cache flushed, the host queued ahead of the device, and two events
 * round one call. */
#ifndef TSM_RUNNER_TIMER_H
#define TSM_RUNNER_TIMER_H

#include "tuner/runner/loaded_call.h"
#include "tuner/runner/samples.h"

enum { TSM_TIMER_SLOTS = TSM_BATCH_EVENT / 2 };

/* Start from one that is zero but for `support` and `stay_alive`. */
typedef struct tsm_timer {
    tsm_support *support;
    void (*stay_alive)(void *user); /* called during a slow flush, which is no kernel's time */
    void *user;
    tsm_address rates, flush;
    size_t flush_bytes;
    bool is_flush_slow;
    double highest_rate, last_used;
    size_t queued;
    tsm_samples *destinations[TSM_TIMER_SLOTS];
    double late_us[TSM_TIMER_SLOTS];
} tsm_timer;

/* Readies the timer, and brings an idle device's clocks up. Nothing may be queued on it. */
tsm_status tsm_timer_warm(tsm_timer *timer, size_t flush_bytes, tsm_error *error);

/* Queues one sample. At most TSM_TIMER_SLOTS may be queued before they are collected. */
tsm_status tsm_timer_queue(tsm_timer *timer, tsm_loaded_call *loaded, tsm_samples *destination,
                           tsm_error *error);

/* Waits, and adds each queued sample to its destination. */
tsm_status tsm_timer_collect(tsm_timer *timer, tsm_error *error);

/* Measures what a sample adds to a call's own time. Nothing may be queued. */
tsm_status tsm_timer_overhead(tsm_timer *timer, double *microseconds, tsm_error *error);

#endif
