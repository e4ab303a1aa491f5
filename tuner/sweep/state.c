#include "tuner/sweep/state.h"

#include <math.h>

#include "tuner/base/clock.h"

const tsm_sweep_totals *tsm_sweep_count(tsm_sweep *sweep) {
    tsm_sweep_totals *totals = &sweep->totals;
    const size_t worked = totals->tuned + totals->failed;
    const size_t left = totals->problems - worked - totals->skipped;
    totals->seconds = tsm_now() - sweep->start;
    totals->seconds_left = worked ? totals->seconds * (double)left / (double)worked : NAN;
    if (sweep->options->seconds > 0)
        totals->seconds_left =
            fmin(totals->seconds_left, fmax(0, sweep->options->seconds - totals->seconds));
    return totals;
}

void tsm_sweep_fail(tsm_sweep *sweep, const tsm_error *error, bool stop_all) {
    if (sweep->failure.status == TSM_OK) sweep->failure = *error;
    sweep->stopping |= stop_all;
    pthread_cond_broadcast(&sweep->changed);
}
