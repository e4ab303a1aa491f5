#include "tuner/runner/sustained.h"

#include <math.h>

#include "tuner/base/clock.h"
#include "tuner/runner/meter.h"

static const double settling_share = 0.4, batch_us = 10e3;

/* Batches take two pairs of events in turn, so that one is always queued behind the one that runs.
 */
static int first_event(size_t batch) {
    return 2 * (int)(batch % 2);
}

/* An application, too, has to set counters and flags before every call. */
static tsm_status refill_constant_scratch(const tsm_loaded_call *loaded, tsm_error *error) {
    tsm_workload *workload = loaded->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_argument *argument = workload->buffers[i].argument;
        const tsm_array array = loaded->arrays[i];
        if (argument->role != TSM_ROLE_SCRATCH || argument->fill.kind != TSM_FILL_CONSTANT)
            continue;
        if (array.address && array.count)
            TSM_TRY(tsm_buffer_fill(workload, &workload->buffers[i], array, error));
    }
    return TSM_OK;
}

/* Inout buffers are restored before a batch, outside its time. */
static tsm_status queue_batch(tsm_loaded_call *loaded, size_t batch, size_t calls,
                              tsm_error *error) {
    const tsm_support *support = loaded->workload->support;
    TSM_TRY(tsm_loaded_call_reset(loaded, error));
    TSM_TRY(support->driver->record(support->context, first_event(batch), error));
    for (size_t i = 0; i < calls; i++) {
        TSM_TRY(refill_constant_scratch(loaded, error));
        TSM_TRY(tsm_loaded_call_launch(loaded, error));
    }
    return support->driver->record(support->context, first_event(batch) + 1, error);
}

/* Gives the mean time of a call in the batches that end within about `seconds`, at least one. */
static tsm_status keep_loaded(tsm_loaded_call *loaded, const tsm_sustained_request *request,
                              double seconds, size_t *queued, double *time_us, tsm_error *error) {
    const tsm_support *support = loaded->workload->support;
    const size_t calls = (size_t)ceil(batch_us / fmax(request->about_us, 1));
    const double end = tsm_now() + seconds;
    double sum_us = 0, counted = 0;
    if (!*queued) TSM_TRY(queue_batch(loaded, (*queued)++, calls, error));
    do {
        const int event = first_event(*queued - 1);
        double elapsed_us;
        request->stay_alive(request->user);
        TSM_TRY(queue_batch(loaded, (*queued)++, calls, error));
        TSM_TRY(support->driver->elapsed(support->context, event, event + 1, &elapsed_us, error));
        sum_us += elapsed_us;
        counted += (double)calls;
    } while (tsm_now() < end);
    *time_us = sum_us / counted;
    return TSM_OK;
}

static tsm_status settle_and_measure(tsm_loaded_call *loaded, const tsm_sustained_request *request,
                                     tsm_meter *meter, double *time_us, tsm_error *error) {
    size_t queued = 0;
    TSM_TRY(tsm_support_begin_batch(loaded->workload->support, error));
    TSM_TRY(
        keep_loaded(loaded, request, settling_share * request->seconds, &queued, time_us, error));
    tsm_meter_start(meter);
    return keep_loaded(loaded, request, (1 - settling_share) * request->seconds, &queued, time_us,
                       error);
}

tsm_status tsm_measure_sustained(tsm_loaded_call *loaded, const tsm_sustained_request *request,
                                 tsm_metrics *metrics, tsm_error *error) {
    tsm_support *support = loaded->workload->support;
    tsm_meter meter;
    double time_us = 0;
    tsm_meter_open(&meter, support->driver, &support->device);
    const tsm_status status = settle_and_measure(loaded, request, &meter, &time_us, error);
    tsm_meter_close(&meter);
    TSM_TRY(status);
    metrics->values[TSM_SUSTAINED_TIME] = time_us;
    metrics->values[TSM_CLOCK] = tsm_power_log_clock_mhz(&meter.log);
    metrics->values[TSM_POWER] = tsm_power_log_watts(&meter.log);
    metrics->values[TSM_ENERGY] = metrics->values[TSM_POWER] * time_us;
    return tsm_support_end_batch(support, error);
}
